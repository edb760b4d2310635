// Pounds on known fields. A comment lists all the memory that its line touches; `*` stands for
// what the compiler chooses.
use std::hint::black_box;

#[derive(Clone, Default)]
struct Particle {
    alive: u8,
    mass: u64,
    charge: u16,
    speed: u32,
    age: u64,
}

#[derive(Default)]
struct Totals {
    count: u32,
    energy: u64,
}

struct Link {
    value: u64,
    next: Option<Box<Link>>,
}

struct World {
    ticks: u8,
    particles: Vec<Particle>,
    totals: Box<Totals>,
    bins: [u32; 64],
}

#[inline(always)]
fn speed(particle: &Particle) -> u64 {
    particle.speed as u64 // Particle +* (speed)
}

#[inline(never)]
fn pound_slice(particles: &[Particle]) -> u64 {
    let mut sum = 0u64;
    for particle in particles {
        sum = sum.wrapping_mul(3) ^ particle.mass; // Particle +* (mass)
        sum ^= speed(particle);
    }
    sum
}

#[inline(never)]
fn pound_vec(world: &World, turns: usize) -> u64 {
    let mut sum = 0u64;
    for turn in 0..turns {
        let particle = &world.particles[turn * 31 & 16383]; // World +* (particles.*)
        sum = sum.wrapping_mul(3) ^ particle.alive as u64; // Particle +* (alive)
        sum ^= particle.charge as u64; // Particle +* (charge)
    }
    sum
}

#[inline(never)]
#[rustfmt::skip] // it would move a comment off its line
fn pound_owned_vec(particles: &mut Vec<Particle>) {
    for particle in particles.iter_mut() { // Vec<*> +* (*)
        particle.age += 1; // Particle +* (age)
    }
}

#[inline(never)]
fn pound_box(world: &mut World, turn: usize) {
    world.totals.energy += 7; // World +* (totals); Totals +* (energy)
    world.bins[turn & 63] += 1; // World +* (bins[])
    world.ticks ^= 1; // World +* (ticks)
}

#[inline(never)]
#[rustfmt::skip] // it would move a comment off its line
fn pound_links(mut link: &Link) -> u64 {
    let mut sum = 0u64;
    loop {
        sum = sum.wrapping_mul(3) ^ link.value; // Link +* (value)
        match &link.next { // Link +* (next.Some.0)
            Some(next) => link = next,
            None => return sum,
        }
    }
}

fn main() {
    let rounds = std::env::args().nth(1).map_or(1, |word| word.parse().unwrap());
    let particles = vec![Particle::default(); 16384];
    let mut world = World { ticks: 0, particles, totals: Box::default(), bins: [0; 64] };
    let mut list = Link { value: 0, next: None };
    for value in 0..2000 {
        list = Link { value, next: Some(Box::new(list)) };
    }
    for _ in 0..rounds {
        black_box(pound_slice(black_box(&world.particles)));
        black_box(pound_vec(black_box(&world), black_box(16384)));
        pound_owned_vec(black_box(&mut world.particles));
        for turn in 0..4096 {
            pound_box(black_box(&mut world), turn);
        }
        black_box(pound_links(black_box(&list)));
    }
    black_box(world.totals.count);
    let offsets = [
        ("alive", std::mem::offset_of!(Particle, alive)),
        ("mass", std::mem::offset_of!(Particle, mass)),
        ("charge", std::mem::offset_of!(Particle, charge)),
        ("speed", std::mem::offset_of!(Particle, speed)),
        ("age", std::mem::offset_of!(Particle, age)),
    ];
    for (name, offset) in offsets {
        println!("{name} {offset}");
    }
}
