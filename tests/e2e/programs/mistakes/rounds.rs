//! Each program repeats one round of work for a fixed CPU time. With an argument it is repaired.
extern "C" {
    fn clock() -> i64;
}

pub fn run(planted: fn(), repaired: fn()) {
    let round = [planted, repaired][std::env::args().len() - 1];
    while unsafe { clock() } < 170_000 {
        round();
    }
}
