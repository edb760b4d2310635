//! Calls of every kind, in a graph that test_verify.py lists.
static mut SINK: u32 = 0;

macro_rules! sink {
    () => {
        unsafe { std::ptr::read_volatile(std::ptr::addr_of!(SINK)) }
    };
}

macro_rules! apart {
    ($(fn $name:ident($n:ident) $body:block)*) => {
        $(#[no_mangle] #[inline(never)] pub fn $name($n: u32) -> u32 $body)*
    };
}

extern "C" {
    fn strlen(text: *const u8) -> usize;
}

#[no_mangle]
pub static mut POINTERS: [fn(u32) -> u32; 3] = [pointed_leaf, pointed_tail, pointed_caller];

macro_rules! pointer {
    ($n:expr) => {
        unsafe { std::ptr::read_volatile(std::ptr::addr_of!(POINTERS[$n as usize % 3])) }
    };
}

apart! {
    fn tiny(n) { n * 3 + sink!() }
    fn looping(n) { n + sink!() * sink!() * sink!() * sink!() }
    fn middle(n) { tiny(n) + looping(n) + 1 }
    fn tail_end(n) { n / (sink!() | 7) }
    fn tail_second(n) { tail_end(n + sink!()) }
    fn tail_first(n) { tail_second(n ^ sink!()) }
    fn join(n) { n % (sink!() | 11) }
    fn left(n) { join(n + 1) }
    fn right(n) { join(n * 5) }
    fn either(n) { if n & 1 == 1 { left(n) } else { right(n) } }
    fn direct(n) { (if n > 0 { direct(n - 1) } else { tiny(n) }) / (sink!() | 1) }
    fn ping(n) { if n > 0 { pong(n - 1) + sink!() } else { 0 } }
    fn pong(n) { ping(n + sink!()) ^ sink!() }
    fn even(n) { if n > 0 { odd(n - 1 + sink!()) } else { 1 } }
    fn odd(n) { if n > 0 { even(n - 1 - sink!()) } else { 0 } }
    fn behind_pointer(n) { n / (sink!() | 13) + 1 }
    fn pointed_leaf(n) { n % (sink!() | 17) }
    fn pointed_tail(n) { behind_pointer(n + 2) }
    fn pointed_caller(n) { looping(n) + 9 }
    fn dispatch(n) { pointer!(n)(n) + 1 }
    fn dispatch_last(n) { pointer!(n)(n + 1) }
    fn library(n) {
        let text = b"some text\0" as *const u8 as usize;
        let mut sum = 0;
        while sum < 20 + n % 2 {
            sum += unsafe { strlen((text + sink!() as usize) as *const u8) } as u32;
        }
        sum
    }
    fn round_of_calls(n) {
        middle(n) + tail_first(n) + either(n) + direct(n % 4) + ping(n % 3) + even(n % 8)
            + dispatch(n) + dispatch_last(n) + library(n)
    }
}

fn main() {
    let mut rounds: u32 = std::env::args().nth(1).map_or(1, |word| word.parse().unwrap());
    while rounds > 0 {
        round_of_calls(rounds);
        rounds -= 1;
    }
}
