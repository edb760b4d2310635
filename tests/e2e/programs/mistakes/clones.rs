mod rounds;
use std::hint::black_box;

#[derive(Clone)]
struct Settings {
    name: String,
    weights: Vec<u64>,
}

fn settings() -> Settings {
    Settings { name: "default".repeat(8), weights: vec![3; 4000] }
}

#[inline(never)]
fn score(settings: &Settings, turn: usize) -> u64 {
    settings.weights[turn % 4000] + settings.name.len() as u64
}

fn planted() {
    let settings = settings();
    for turn in 0..5000 {
        let own = settings.clone(); // mistake
        black_box(score(black_box(&own), turn));
    }
}

fn repaired() {
    let settings = settings();
    for turn in 0..500_000 {
        black_box(score(black_box(&settings), turn));
    }
}

fn main() {
    rounds::run(planted, repaired);
}
