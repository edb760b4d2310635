mod rounds;
use std::hint::black_box;
use std::sync::Mutex;

static TOTAL: Mutex<u64> = Mutex::new(0);

fn planted() {
    for turn in 0..200_000 {
        *TOTAL.lock().unwrap() += black_box(turn); // mistake
    }
}

fn repaired() {
    let sum: u64 = (0..2_000_000).map(black_box).sum();
    *TOTAL.lock().unwrap() += sum;
}

fn main() {
    rounds::run(planted, repaired);
}
