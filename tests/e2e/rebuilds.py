"""Pairs of programs that do the same work, and differ by an edit that changes names or lines."""

from dataclasses import dataclass

from harness import compile_program, import_recording, record

RUST = """use std::hint::black_box;
#[inline(never)]
fn apply(f: &dyn Fn(u64) -> u64, n: u64) -> u64 { f(n) }
#[inline(never)]
fn each<F: Fn(u64) -> u64>(f: F, n: u64) -> u64 { f(black_box(n)) }
trait Mix { fn mix(self, n: u64) -> u64; }
impl<T: Into<u64>> Mix for T {
    #[inline(never)]
    fn mix(self, n: u64) -> u64 {
        let mut x: u64 = self.into();
        for i in 0..n { x = x.wrapping_mul(x | 7) ^ (i >> 1); }
        x
    }
}
struct Wheel<V>(V);
impl<V: Copy + Into<u64>> Wheel<V> {
    #[inline(never)]
    fn spin(&self, n: u64) -> u64 {
        let mut x: u64 = self.0.into();
        for i in 0..n { x = x.wrapping_mul(x | 9).wrapping_sub(i); }
        x
    }
}
fn main() {
    //top
    let hot = |n: u64| {
        //inner
        let step = |x: u64, i: u64| x.wrapping_mul(x | 3).wrapping_add(i);
        let (mut x, mut i) = (1u64, 0);
        while i < n { x = step(x, i); i += 1 }
        x
    };
    //middle
    let warm = |n: u64| { let mut x = 1u64; for i in 0..n { x = x.wrapping_mul(x | 5) ^ i } x };
    for _ in 0..500 {
        black_box(CALL(black_box(&hot), 200_000));
        black_box(CALL(black_box(&warm), 60_000));
        black_box(black_box(3u8).mix(black_box(50_000)));
        black_box(black_box(Wheel(3u32)).spin(black_box(50_000)));
    }
}
"""

CPP = """#include <functional>
using u64 = unsigned long;
static volatile u64 sink = 1;
__attribute__((noinline)) u64 apply(const std::function<u64(u64)> &f, u64 n) { return f(n); }
template <class F> __attribute__((noinline)) u64 each(F f, u64 n) { return f(n); }
template <class T> struct Wheel {
    __attribute__((noinline)) T spin(T x, u64 n) const
    {
        for (u64 i = 0; i < n; i++) x = x * (x | 9) - i;
        return x;
    }
};
int main(int count, char **)
{
    //top
    auto hot = [](u64 n) NOINLINE {
        u64 x = sink;
        for (u64 i = 0; i < n; i++) x = x * (x | 3) + i;
        return x;
    };
    //middle
    auto warm = [](u64 n) NOINLINE { u64 x = sink; while (n--) x = x * (x | 5) ^ n; return x; };
    for (int round = 0; round < 500; round++) {
        sink = CALL(hot, 200000 + count);
        sink = CALL(warm, 60000 + count);
        sink = Wheel<u64>().spin(sink, 50000 + count);
    }
}
"""

COLD = {
    "rs": "black_box(apply(black_box(&|n: u64| n + 41), 1));",
    "cpp": "sink = apply([](u64 n) { return n + 41; }, count);",
}


def cold_at(*marks):
    def edit(text, language):
        for mark in marks:
            text = text.replace(f"//{mark}", f"{COLD[language]}\n//{mark}")
        return text

    return edit


def replacing(*pairs):
    def edit(text, _):
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        return text

    return edit


def swapped(text, _):
    """Moves the warm closure above the hot one."""
    (warm,) = [line for line in text.splitlines(True) if "warm =" in line]
    return text.replace(warm, "").replace("//top\n", "//top\n" + warm)


def moved(text, _):
    return "\n" * 7 + text.replace("//middle", "//middle\n\n\n")


slower = replacing(
    ("for i in 0..n { x = x.wrapping_mul(x | 5)", "for i in 0..3 * n { x = x.wrapping_mul(x | 5)")
)
slower_lambda = replacing(("u64 x = sink; while", "u64 x = sink; n *= 3; while"))
new_parameter = replacing(("impl<T: Into<u64>> Mix for T", "impl<Seed: Into<u64>> Mix for Seed"))
new_type = replacing(("Wheel", "Rotor"))
new_method = replacing(("spin", "whirl"))

RUSTC, GCC, CLANG = ("rustc", "-O"), ("g++", "-O2"), ("clang++", "-O2")
V0 = "-Csymbol-mangling-version=v0"


@dataclass
class Pair:
    command: tuple
    edits: tuple
    call: str = "apply"  # through a pointer, or "each" for a generic function
    inlined: bool = True
    backwards: bool = False

    def record(self, folder, *import_options):
        """Builds both sides from one path, as an edit does, and returns their databases."""
        language = "rs" if self.command[0] == "rustc" else "cpp"
        text = (RUST if language == "rs" else CPP).replace("CALL", self.call)
        texts = [text.replace("NOINLINE", "" if self.inlined else "__attribute__((noinline))")] * 2
        for edit in self.edits:
            texts[1] = edit(texts[1], language)
        databases = []
        for side, text in zip(("old", "new"), texts[::-1] if self.backwards else texts):
            source = folder / f"app.{language}"
            source.write_text(text)
            program = compile_program(self.command[0], source, folder / "app", *self.command[1:])
            recording = record(folder / f"{side}.data", program, mode="fp", rate=10000)
            databases.append(import_recording(recording, *import_options))
        return databases


PAIRS = {
    "rust-cold-above": Pair((*RUSTC, "-g"), (cold_at("top"),)),
    "rust-cold-between": Pair((*RUSTC, "-g"), (cold_at("middle"), moved), "each"),
    "rust-cold-inside": Pair((*RUSTC, "-g"), (cold_at("top", "inner"),)),
    "rust-cold-removed": Pair((*RUSTC, "-g", V0), (cold_at("top", "middle"),), backwards=True),
    "rust-swapped": Pair((*RUSTC, "-g"), (swapped,), "each"),
    "rust-line-tables": Pair((*RUSTC, "-Cdebuginfo=line-tables-only"), (cold_at("top"), moved)),
    "rust-no-debug-info": Pair((*RUSTC, V0), (cold_at("top"), swapped)),
    "rust-legacy-symbols": Pair(RUSTC, (cold_at("top"), new_parameter)),
    "rust-type-parameter": Pair((*RUSTC, "-g"), (new_parameter, moved)),
    "rust-generic-type": Pair((*RUSTC, "-g", V0), (new_type, new_parameter)),
    "rust-generic-method": Pair((*RUSTC, "-g"), (new_method, cold_at("top"))),
    "gcc-cold-above": Pair((*GCC, "-g"), (cold_at("top"),)),
    "gcc-cold-between": Pair((*GCC, "-g"), (cold_at("top", "middle"),), "each", False),
    "gcc-swapped": Pair((*GCC, "-g"), (swapped, moved), "each", False),
    "gcc-no-debug-info": Pair(GCC, (cold_at("top"), swapped), "each", False),
    "gcc-template": Pair((*GCC, "-g"), (new_type, moved)),
    "clang-cold-above": Pair((*CLANG, "-g"), (cold_at("top"), moved)),
    "clang-cold-removed": Pair((*CLANG, "-g"), (cold_at("top"),), "each", False, True),
    "clang-swapped": Pair((*CLANG, "-g"), (swapped, new_method), "each"),
    "clang-no-debug-info": Pair(CLANG, (cold_at("top", "middle"), new_type), "each", False),
}
