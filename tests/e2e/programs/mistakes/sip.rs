mod rounds;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};

#[derive(Default)]
struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, _: &[u8]) {}
    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    fn finish(&self) -> u64 {
        self.0
    }
}

fn count<S: BuildHasher + Default>() {
    let mut counts: HashMap<u64, u64, S> = HashMap::default();
    for turn in 0..200_000 {
        *counts.entry(turn % 100).or_default() += 1; // mistake
    }
    std::hint::black_box(counts);
}

fn main() {
    rounds::run(count::<RandomState>, count::<BuildHasherDefault<Multiply>>);
}
