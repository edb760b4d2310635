// Nests generic types until the v0 symbols of `run` and its closure pass 1,024 characters.
use std::hint::black_box;

trait Work {
    fn work(&self, value: u64) -> u64;
}

impl Work for () {
    fn work(&self, value: u64) -> u64 {
        black_box(value) + 1
    }
}

struct Layer<Inner, const TAG: u128>(Inner);

impl<Inner: Work, const TAG: u128> Work for Layer<Inner, TAG> {
    #[inline(always)]
    fn work(&self, value: u64) -> u64 {
        black_box(self.0.work(value)) ^ TAG as u64
    }
}

macro_rules! nest {
    () => { () };
    ($tag:literal $($rest:literal)*) => { Layer::<_, { u128::MAX - $tag }>(nest!($($rest)*)) };
}

#[inline(never)]
fn run<W: Work>(work: W) -> u64 {
    (0..black_box(9)).map(|value| work.work(value)).sum()
}

fn main() {
    black_box(run(nest!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
    )));
}
