// Two threads count. The modes are those of sharing.c, and `scoped` lends each thread one field.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::thread;

const ROUNDS: u64 = 30_000_000;

#[derive(Default)]
#[repr(align(64))]
struct Near {
    produced: AtomicU64,
    consumed: AtomicU64,
}

#[derive(Default)]
#[repr(align(64))]
struct Line(AtomicU64);

#[derive(Default)]
struct Padded {
    produced: Line,
    consumed: Line,
}

static GLOBAL: Near = Near { produced: AtomicU64::new(0), consumed: AtomicU64::new(0) };

macro_rules! count {
    ($counter:expr) => {
        for _ in 0..ROUNDS {
            $counter.fetch_add(1, Relaxed);
        }
    };
}

macro_rules! run {
    ($type:ty, $($first:tt).+; $($second:tt).+) => {{
        let one = Arc::new(<$type>::default());
        let two = Arc::clone(&one);
        let first = thread::spawn(move || count!(one.$($first).+));
        let second = thread::spawn(move || count!(two.$($second).+));
        first.join().unwrap();
        second.join().unwrap();
    }};
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "near" => run!(Near, produced; consumed),
        "padded" => run!(Padded, produced.0; consumed.0),
        "atomic" => run!(Near, produced; produced),
        "global" => thread::scope(|scope| {
            scope.spawn(|| count!(GLOBAL.produced));
            scope.spawn(|| count!(GLOBAL.consumed));
        }),
        _ => {
            let near = Near::default();
            thread::scope(|scope| {
                scope.spawn(|| {
                    for _ in 0..ROUNDS {
                        near.produced.fetch_add(1, Relaxed);
                    }
                });
                scope.spawn(|| {
                    for _ in 0..ROUNDS {
                        near.consumed.fetch_add(2, Relaxed);
                    }
                });
            })
        }
    }
}
