// As known_waits.c, with the standard library's locks.
use std::sync::{mpsc, Condvar, Mutex, MutexGuard, RwLock, RwLockWriteGuard};
use std::thread;
use std::time::{Duration, Instant};

struct Server {
    is_filled: Mutex<bool>,
    filled: Condvar,
    index: RwLock<u64>,
}

static CACHE: Mutex<Vec<u64>> = Mutex::new(Vec::new());
static SERVER: Server =
    Server { is_filled: Mutex::new(false), filled: Condvar::new(), index: RwLock::new(0) };

extern "C" {
    fn gettid() -> i32;
}

#[inline(never)]
fn wait_global() {
    CACHE.lock().unwrap().push(1);
}

#[inline(never)]
fn wait_reader() {
    std::hint::black_box(*SERVER.index.read().unwrap());
}

#[inline(never)]
fn wait_writer() {
    *SERVER.index.write().unwrap() += 1;
}

#[inline(never)]
fn wait_condition() {
    let mut is_filled = SERVER.is_filled.lock().unwrap();
    while !*is_filled {
        is_filled = SERVER.filled.wait(is_filled).unwrap();
    }
}

#[inline(never)]
fn wait_channel(receiver: mpsc::Receiver<u64>) {
    std::hint::black_box(receiver.recv().unwrap());
}

#[inline(never)]
fn wait_sleep() {
    thread::sleep(Duration::from_millis(300));
    std::hint::black_box(0);
}

fn start(name: &'static str, run: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    let created = Instant::now();
    let job = move || {
        let began = Instant::now();
        run();
        let (waited, lived) = (began.elapsed().as_secs_f64(), created.elapsed().as_secs_f64());
        println!("{name} {} {waited} {lived}", unsafe { gettid() });
    };
    thread::Builder::new().name(name.into()).spawn(job).unwrap()
}

#[inline(never)]
fn release_all(cache: MutexGuard<Vec<u64>>, index: RwLockWriteGuard<u64>, to: &mpsc::Sender<u64>) {
    drop(cache);
    drop(index);
    *SERVER.is_filled.lock().unwrap() = true;
    SERVER.filled.notify_one();
    to.send(1).unwrap();
}

fn main() {
    let (cache, index) = (CACHE.lock().unwrap(), SERVER.index.write().unwrap());
    let (sender, receiver) = mpsc::channel();
    let threads = [
        start("global", wait_global),
        start("reader", wait_reader),
        start("writer", wait_writer),
        start("condition", wait_condition),
        start("channel", || wait_channel(receiver)),
        start("sleep", wait_sleep),
    ];
    thread::sleep(Duration::from_millis(600));
    release_all(cache, index, &sender);
    for thread in threads {
        thread.join().unwrap();
    }
}
