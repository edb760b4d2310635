//! Runs the service under many route numbers. Each is a separate instantiation of the handlers,
//! the combinators and Tokio's task machinery.
use futures::future::{BoxFuture, FutureExt};
use std::time::Duration;

type Session = fn(Duration) -> BoxFuture<'static, u64>;

fn boxed<const ROUTE: u64>(duration: Duration) -> BoxFuture<'static, u64> {
    crate::session::<ROUTE>(duration).boxed()
}

macro_rules! routes {
    ($($tens:literal)*) => { [$(routes!(@ $tens: 0 1 2 3 4 5 6 7 8 9)),*] };
    (@ $tens:literal: $($ones:literal)*) => { [$(boxed::<{ $tens * 10 + $ones }> as Session),*] };
}

pub async fn sessions(duration: Duration) -> u64 {
    let routes = routes!(0 1 2 3 4 5 6 7 8 9).concat();
    let mut served = 0;
    for session in &routes {
        served += session(duration / routes.len() as u32).await;
    }
    served
}
