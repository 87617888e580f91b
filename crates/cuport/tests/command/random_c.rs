//! Generates small C kernels whose behaviour is defined: signed values stay small, shifts are
//! masked, divisors are never zero, and floats stay finite.

use drand48::DRAND48;

/// The type of a generated expression. A `Small` is a signed integer of magnitude at most 2^15.
#[derive(Clone, Copy, PartialEq)]
enum CType {
    Small,
    Unsigned,
    Wide,
    Float,
    Double,
}
use CType::*;

const KINDS: [CType; 8] = [Small, Small, Unsigned, Unsigned, Unsigned, Wide, Float, Double];

const HEAD: &str = "#include <stdio.h>
#define SHIFT 3
#define BIG 0x9e3779b9u
#define TWICE(x) ((x) + (x))
enum Colour { RED, GREEN = 5, BLUE };
struct Pair { unsigned char low; unsigned high; __device__ unsigned sum() const { return low + high; } };
__device__ unsigned mix(unsigned a, unsigned &b) { b ^= a >> 3; return a * 31 + b; }
__device__ unsigned nth(const unsigned *p, int n) { p += n; return *p++; }
template <class T> __device__ T least(T a, T b) { return a < b ? a : b; }
#define ROOT(x) sqrtf(fabsf(x))
#define LOWER(x, y) least<unsigned>(x, y)
#define SWAP(x, y) do { unsigned kept = x; x = y; y = kept; } while (0)
struct Bits { unsigned three : 3; int five : 5; };
struct Span { unsigned *start; int count; __device__ unsigned &operator[](unsigned i) const { return start[i % count]; } };
struct Tally { unsigned &total; __device__ Tally(unsigned &t) : total(t) { total += 3; } __device__ ~Tally() { total *= 5; } };
__device__ Pair operator+(const Pair &x, Pair y) { y.low += x.low; y.high ^= x.high; return y; }
__device__ void addTwice(unsigned &to, const unsigned &term) { to += term; to += term; }
__device__ unsigned &larger(unsigned &x, unsigned &y) { return x > y ? x : y; }
__device__ void advance(unsigned **at, unsigned *start) { *at = *at - start < 2 ? *at + 1 : start; }
";

struct Generator {
    random: DRAND48,
    /// Whether the current statement may still change `k`. A second change in one statement could
    /// be undefined behaviour.
    may_step: bool,
    counters: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        (self.random.drand48() * count as f64) as usize
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    fn word(&mut self, all: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(all.split('#')))
    }

    fn leaf(&mut self, kind: CType) -> String {
        match kind {
            Small if self.counters > 0 && self.below(3) == 0 => format!("i{}", self.below(self.counters)),
            Unsigned if self.below(5) == 0 && std::mem::take(&mut self.may_step) => self.word("k++#--k#(k += 5)#a[k++ & 3]#mix(u, k)").into(),
            Small => self.word("s#c#b#flag#pair.low#+bits.three#bits.five#p > a#(int)(p - a)#7#-3#1000#'a'#SHIFT#BLUE").into(),
            Unsigned => self.word("u#v#a[1]#a[u & 3]#*p#p[1]#pair.high#pair.sum()#BIG#3u#threadIdx.x#nth(a, 2)#span[v]#same#(&pair)->high#(pair + pair).high#tile[v % 32]").into(),
            Wide => self.word("w#12345678901ull#sizeof(Pair)").into(),
            Float => self.word("f#0.1f#2.5f").into(),
            Double => self.word("d#0.3#1e-2").into(),
        }
    }

    /// Fills in the placeholders of `pattern`. `$s`, `$u`, `$w`, `$f` and `$d` become an expression
    /// of the `CType` with that initial, and `$x` one of any kind. `$o` becomes an integer operator,
    /// `$r` a floating-point operator and `$c` a comparison.
    fn filled(&mut self, pattern: &str, depth: usize) -> String {
        let mut parts = pattern.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &match &part[..1] {
                "o" => self.word("+#-#*#&#|#^").into(),
                "r" => self.word("+#-#*").into(),
                "c" => self.word("<#<=#==#!=#>#>=").into(),
                letter => {
                    let kind = "suwfd".find(letter).map_or_else(
                        || self.pick(&KINDS),
                        |index| [Small, Unsigned, Wide, Float, Double][index],
                    );
                    self.expression(kind, depth)
                }
            };
            text += &part[1..];
        }
        text
    }

    fn expression(&mut self, kind: CType, depth: usize) -> String {
        if depth == 0 || self.below(6) == 0 {
            return format!("({})", self.leaf(kind));
        }
        let pattern = self.word(match kind {
            Small => "(short)($s $o $s)#($s $o $s) % 1000#$s / ($s & 15 | 1)#$s >> ($u & 7)#(signed char)$u#(unsigned char)$s#$x $c $x#$x && $x#$x || $x#!$x#~$s % 999#-$s / 2#$x ? $s : $s#min($s, $s)#abs($s) / 2#__popc($u)#(int)fminf(fmaxf($f, -999), 999)#(short)$w",
            Unsigned => "$u $o $u#$u $o $s#$s $o $u#$u << ($s & 31)#$u >> ($u % 32)#$u / ($u | 1)#$s % ($u | 1)#-$u#~$u#TWICE(u)#(unsigned)$w#$x ? $u : $s#least($u, $u)#LOWER($u, $s)#+$u#max($u, $u)#__umul24($u, $u)#__umulhi($u, $u)#(unsigned)__mul24($s, $s)#(unsigned)fminf(fabsf($f), 1e6f)",
            Wide => "$w $o $u#$s $o $w#$w << ($u & 63)#$w / ($u | 1)#(unsigned long long)$s",
            Float => "$f $r $f#$f $r $s#$u % 99 * $f#$f / (fabsf($f) + 1)#(float)$d#ROOT($f)#floorf($f)#-$f#$x ? $f : $s#fmaxf($f, $s)",
            Double => "$f $r $d#$d $r $s#$f * 0.7#$d / (fabs($d) + 1)#(double)($u >> 20)#least($d, $d)",
        });
        format!("({})", self.filled(pattern, depth - 1))
    }

    fn block(&mut self, depth: usize) -> String {
        let statements = String::from_iter((0..1 + self.below(3)).map(|_| self.statement(depth)));
        format!("{{\n{statements}}}\n")
    }

    fn statement(&mut self, depth: usize) -> String {
        self.may_step = true;
        if depth == 0 || self.below(2) == 0 {
            let jumps = self.counters > 0 && self.below(4) == 0;
            let pattern = self.word(match jumps {
                true => "if ($x $c $x) break;#if ($x $c $x) continue;",
                false => "u = $u;#v $o= $u;#u $o= $s;#s = (short)$u;#c $o= $s;#b = $s;#b++;#v--;#flag = $x;#w $o= $w;#u = v = $u;#a[$u & 3] $o= $u;#*p = $u;#p = a + $u % 3;#pair.low $o= $u;#pair.high >>= $u & 7;#f = fminf(fmaxf($f, -99), 99);#f *= 0.9;#s *= 0.5f;#d = fmin(fmax($d, -99.0), 99.0);#{ unsigned v = $s; u += v; }#u += $u, v ^= u;#u /= $u | 1;#v %= $u | 1;#w <<= $u & 7;#bits.three $o= $u;#bits.five = $s;#bits.five--;#SWAP(u, a[2]);#addTwice(u, same);#addTwice(*p, a[1]);#larger(u, v) ^= 77;#(flag ? u : v) += b;#advance(&p, a);#span[u] $o= $u;#pair = pair + pair;#same += $u;#if ($x $c $x) goto done;#if ($u % 64 == 9) return;",
            });
            // The pattern in braces declares a new `v`. A random initialiser might read that `v`,
            // which is undefined behaviour, so it gets the plain `s`.
            let pattern =
                if pattern.starts_with('{') { pattern.replace("$s", "s") } else { pattern.into() };
            return self.filled(&pattern, 3) + "\n";
        }
        let i = format!("i{}", self.counters);
        match self.below(5) {
            4 => {
                let head = self.word(
                    "Tally tally(v);#const unsigned &was = a[1];#Pair copy = pair; pair.low++;",
                );
                let tail = if head.starts_with("const") {
                    "u += was;"
                } else if head.starts_with("Pair") {
                    "v += copy.sum();"
                } else {
                    ""
                };
                format!("{{ {head} {}{tail} }}\n", self.block(depth - 1))
            }
            0 => format!(
                "if {} {}else {}",
                self.filled("($x $c $x)", 2),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            1 => {
                let head = self.filled("switch ($u % 7) {\n", 2);
                let arms = ["case 0: case 1", "case 2", "default", "case GREEN"].map(|label| {
                    format!("{label}: {}{}", self.block(depth - 1), self.word("break;\n#break;\n#"))
                });
                format!("{head}{}}}\n", arms.concat())
            }
            _ => {
                let pattern = self.word("for (int I = 0; I < 3; I++) BODY#for (int I = 4; I > (b & 3); --I) BODY#for (int I = 1; I <= 7; I += SHIFT) BODY#for (int I = 8; I; I >>= 1) BODY#{ int I = 0; while (I++ < 2) BODY }#for (int I = 0, n = 5; I < n; I++, n--) BODY#for (int I = 0;; I++) { if (I == 2) break; BODY }#{ int I = 3; do BODY while (--I > 0); }#{ int I; for (I = 0; I < 4; I++) BODY v += I; }");
                self.counters += 1;
                let body = self.block(depth - 1);
                self.counters -= 1;
                pattern
                    .replace("SHIFT", "@")
                    .replace('I', &i)
                    .replace('@', "SHIFT")
                    .replace("BODY", &body)
                    + "\n"
            }
        }
    }
}

/// A CUDA source with `count` random kernels, and a function `launch_random` that launches each.
pub(crate) fn source(seed: i32, count: usize) -> String {
    let mut generator = Generator { random: drand48::srand48(seed), may_step: false, counters: 0 };
    let (mut text, mut launches) = (HEAD.to_owned(), String::new());
    for index in 0..count {
        let body = String::from_iter((0..2).map(|_| generator.statement(2)));
        text += &format!(
            "__global__ void random{index}(unsigned *out, unsigned seed) {{
    __shared__ unsigned tile[32];
    unsigned u = (threadIdx.x + seed) * BIG, v = u >> 7, k = 0, a[4] = {{1, u, v}}, *p = a;
    short s = u >> 9; signed char c = u >> 3; unsigned char b = u >> 11; bool flag = u & 64;
    unsigned long long w = u * 77777ull; float f = c / 3.0f; double d = b / 7.0; Pair pair = {{b, v}};
    Bits bits = {{u & 7, c / 16}}; Span span = {{a + 1, 3}}; unsigned &same = u;
    tile[threadIdx.x] = v;
    __syncthreads();
    out += 12 * threadIdx.x;
{body}done:
    *out++ = u; *out++ = v; *out++ = k; *out++ = s; *out++ = c; *out++ = b + 256 * flag; *out++ = w ^ w >> 32;
    *out++ = __float_as_int(f + 0.0f); *out++ = __double2loint(d); *out++ = pair.sum() + 99 * bits.three + 999 * bits.five;
    *out++ = a[0] + 3 * a[1] + 5 * a[2] + 7 * a[3]; *out = p - a;
}}
"
        );
        launches +=
            &format!("    cudaMemset(out, 0, 1536); random{index}<<<1, 32>>>(out, {index});\n");
    }
    text + "void launch_random() {\n    unsigned *out;\n    cudaMalloc(&out, 1536);\n"
        + &launches
        + "}\n"
}
