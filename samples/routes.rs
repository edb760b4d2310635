//! Finds shortest routes in generated road maps. Usage: routes [SECONDS]
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::time::Instant;

const TOWNS: u32 = 2000;

struct Road {
    to: u32,
    length: u64,
}

struct RoadMap {
    roads: Vec<Vec<Road>>,
}

fn scramble(seed: u64) -> u64 {
    (0..4).fold(seed, |bits, _| (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

impl RoadMap {
    #[inline(never)]
    fn generate(seed: u64) -> Self {
        let roads_from = |town: u32| {
            (0..6)
                .map(|exit| scramble((seed << 32) | (u64::from(town) << 8) | exit))
                .map(|bits| Road { to: (bits >> 32) as u32 % TOWNS, length: bits % 97 + 1 })
                .collect()
        };
        RoadMap { roads: (0..TOWNS).map(roads_from).collect() }
    }

    #[inline(never)]
    fn distances(&self, start: u32) -> HashMap<u32, u64> {
        let mut reached = HashMap::new();
        let mut frontier = BinaryHeap::from([Reverse((0, start))]);
        while let Some(Reverse((distance, town))) = frontier.pop() {
            if reached.contains_key(&town) {
                continue;
            }
            reached.insert(town, distance);
            frontier.extend(
                self.roads[town as usize]
                    .iter()
                    .filter(|road| !reached.contains_key(&road.to))
                    .map(|road| Reverse((distance + road.length, road.to))),
            );
        }
        reached
    }
}

#[inline(never)]
fn median(distances: HashMap<u32, u64>) -> u64 {
    let mut towns: Vec<_> = distances.into_iter().collect();
    towns.sort_by_key(|&(town, distance)| (distance, town));
    towns[towns.len() / 2].1
}

fn main() {
    let seconds: f64 = std::env::args().nth(1).map_or(1.0, |text| text.parse().expect("SECONDS"));
    let start = Instant::now();
    let (mut maps, mut sum) = (0, 0);
    while maps == 0 || start.elapsed().as_secs_f64() < seconds {
        maps += 1;
        sum += median(RoadMap::generate(maps).distances(0));
    }
    println!("{maps} maps; the median route was {} long on average", sum / maps);
}
