//! A service on Tokio's multi-thread runtime, with its own clients. Usage: service [SECONDS]
#[cfg(feature = "large")]
mod large;
mod server;

use futures::future::join_all;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;

const CLIENTS: u64 = 4;

async fn client(id: u64, end: Instant, requests: mpsc::Sender<server::Request>) {
    for number in 0.. {
        let request = server::Request::new(id << 32 | number);
        if requests.send(request).await.is_err() || Instant::now() >= end {
            break;
        }
    }
}

async fn session<const ROUTE: u64>(duration: Duration) -> u64 {
    let end = Instant::now() + duration;
    let (sender, receiver) = mpsc::channel(64);
    let server = tokio::spawn(server::serve::<ROUTE>(receiver));
    let clients: Vec<_> =
        (0..CLIENTS).map(|id| tokio::spawn(client(id, end, sender.clone()))).collect();
    drop(sender);
    join_all(clients).await;
    server.await.expect("the server failed")
}

fn main() {
    let seconds: f64 = std::env::args().nth(1).map_or(1.0, |text| text.parse().expect("SECONDS"));
    let duration = Duration::from_secs_f64(seconds);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).build();
    #[cfg(feature = "large")]
    let work = large::sessions(duration);
    #[cfg(not(feature = "large"))]
    let work = session::<0>(duration);
    println!("{} requests served", runtime.expect("no runtime").block_on(work));
}
