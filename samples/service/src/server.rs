//! Each request is decoded, scored and ranked in a task of its own.
use futures::future::{self, FutureExt, TryFutureExt};
use futures::stream::{self, StreamExt};
use tokio::sync::mpsc;

pub struct Request {
    body: String,
}

impl Request {
    pub fn new(seed: u64) -> Self {
        let fields: Vec<_> = (1..=64).map(|field| (seed * field % 9973).to_string()).collect();
        Request { body: fields.join(",") }
    }
}

async fn decode(request: Request) -> Result<Vec<u64>, std::num::ParseIntError> {
    tokio::task::yield_now().await;
    request.body.split(',').map(|field| field.parse()).collect()
}

#[inline(never)]
fn rank<const ROUTE: u64>(values: &[u64]) -> Vec<u64> {
    let mut scores: Vec<u64> = values
        .iter()
        .filter(|value| *value % 7 != 0)
        .map(|&value| {
            let mut score = value + ROUTE;
            let mut round = 0;
            while round < 600 {
                score = (score ^ score >> 7) % 1_000_003 * 31 + round;
                round += 1;
            }
            score
        })
        .collect();
    scores.sort_unstable_by(|left, right| right.cmp(left));
    scores
}

async fn handle<const ROUTE: u64>(request: Request) -> u64 {
    decode(request)
        .and_then(|values| async move { Ok(rank::<ROUTE>(&values)) })
        .map_ok(|scores| scores.iter().take(10).fold(0, |sum, score| sum ^ score))
        .map(|outcome| outcome.unwrap_or(0))
        .await
}

/// Answers requests until every client has gone, and returns how many there were.
pub async fn serve<const ROUTE: u64>(mut requests: mpsc::Receiver<Request>) -> u64 {
    stream::poll_fn(|context| requests.poll_recv(context))
        .map(|request| tokio::spawn(handle::<ROUTE>(request)))
        .buffer_unordered(16)
        .fold(0, |served, answer| future::ready(served + u64::from(black_box(answer).is_ok())))
        .await
}

/// Hides a value from the optimiser. `std::hint::black_box` is newer than Debian 12's rustc.
fn black_box<T>(value: T) -> T {
    let value = std::mem::ManuallyDrop::new(value);
    // SAFETY: the original is never used or dropped again.
    unsafe { std::ptr::read_volatile(&*value) }
}
