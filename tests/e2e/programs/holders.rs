// Threads that wait in the way that the argument names. With none, three queue for a lock whose
// holder sleeps, and it prints how long they waited, in seconds.
use std::future::Future;
use std::hint::black_box;
use std::sync::{mpsc, Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

static CACHE: Mutex<f64> = Mutex::new(0.0);

#[inline(never)]
fn look_up() {
    let start = Instant::now();
    let mut waited = CACHE.lock().unwrap(); // waits for the cache
    *waited += start.elapsed().as_secs_f64();
}

#[inline(never)]
fn flush() -> [thread::JoinHandle<()>; 3] {
    let _guard = CACHE.lock().unwrap();
    let threads = [(); 3].map(|_| thread::spawn(look_up));
    thread::sleep(Duration::from_millis(500)); // sleeps
    threads
}

fn pool() {
    let (sender, receiver) = mpsc::channel::<u32>();
    let receiver = Arc::new(Mutex::new(receiver));
    for receiver in [(); 4].map(|_| receiver.clone()) {
        thread::spawn(move || loop {
            let job = receiver.lock().unwrap().recv();
            black_box(job.is_ok());
        });
    }
    for job in 0..3 {
        thread::park_timeout(Duration::from_millis(250));
        sender.send(job).unwrap();
    }
    std::mem::forget(sender);
}

fn read_config() -> u32 {
    thread::sleep(Duration::from_millis(150)); // blocks
    black_box(1)
}

async fn handle() -> u32 {
    read_config() + 1
}

struct Nobody;

impl Wake for Nobody {
    fn wake(self: Arc<Self>) {}
}

fn run_task() {
    let waker = Waker::from(Arc::new(Nobody));
    black_box(Box::pin(handle()).as_mut().poll(&mut Context::from_waker(&waker)).is_ready());
}

#[inline(never)]
fn block_on() {
    run_task();
    black_box(0);
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("pool") => pool(),
        Some("task") => run_task(),
        Some("block_on") => block_on(),
        _ => {
            flush().into_iter().for_each(|thread| thread.join().unwrap());
            println!("{}", CACHE.lock().unwrap());
        }
    }
}
