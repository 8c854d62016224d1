//! Rows of the idioms that optimisers look for, on every integer type. Random formulas seldom
//! happen upon one.

use fastrand::Rng;

use crate::Marked;
use crate::check::{ITEM_BYTES, PARAMETERS};
use crate::generate::WIDENED_ZERO;
use crate::marked::{optional, part};

const ROWS: usize = ITEM_BYTES / 8;
const TYPES: [(&str, u32); 6] =
    [("char", 8), ("short", 16), ("int", 32), ("int", 32), ("long", 64), ("long", 64)];

/// Each sets `r` from `x` and `y`, which hold values of the type `U` in `W`, a word or more. `S` is
/// the signed `U`, and `E` is either. `B` is their width, `M` the greatest `U`, `H` the greatest `S`,
/// and `K` a shift from 1 to `B` - 1.
const IDIOMS: &[&str] = &[
    // Three-way comparisons.
    "r = ((E)x > (E)y) - ((E)x < (E)y);",
    "r = (E)x < (E)y ? -1 : x != y;",
    "r = x == y ? 0 : (E)x > (E)y ? 1 : -1;",
    "if ((E)x < (E)y) return 1; if ((E)x > (E)y) return -1; r = 0;",
    "r = (S)x >> B - 1 | (x != 0);",
    // Saturation, and tests for overflow.
    "r = (E)x > (E)y ? x - y : 0;",
    "r = x - min((E)x, (E)y);",
    "r = max((E)x, (E)y) - y;",
    "r = x - (x != 0);",
    "r = x + (x != M);",
    "r = (U)(x + y) < x ? M : x + y;",
    "r = x + y | -(W)((U)(x + y) < y);",
    "r = min((U)x, (U)~y) + y;",
    "r = add_sat((E)x, (E)y);",
    "r = sub_sat((E)x, (E)y);",
    "r = mad_sat((E)x, (E)y, (E)x);",
    "r = (S)((x ^ x + y) & (y ^ x + y)) < 0 ? (x >> B - 1) + H : x + y;",
    "r = (S)((x ^ y) & (x ^ x - y)) < 0;",
    "r = clamp((long)((ulong)(S)x + (S)y), -(long)H - 1, (long)H);",
    "r = min((ulong)x + y, (ulong)M);",
    "r = x && (U)(x * y) / x != y;",
    "r = x ? y > M / x : 0;",
    "r = (ulong)x * y > M;",
    "r = (ulong)x * y >> B / 2 >> B / 2 ? M : x * y;",
    "r = (long)((ulong)(E)x * (E)y) != (E)(x * y);",
    "r = mul_hi((E)x, (E)y) ? M : x * y;",
    // Carries.
    "r = x + y + ((U)(x + y) < x);",
    "r = x - y - (x < y);",
    "r = x > (U)~y;",
    // Magnitudes and means.
    "r = (S)x < 0 ? -x : x;",
    "r = (S)x < 0 ? x : -x;",
    "r = (x ^ (S)x >> B - 1) - ((S)x >> B - 1);",
    "r = x + ((S)x >> B - 1) ^ (S)x >> B - 1;",
    "r = (E)x > (E)y ? x - y : y - x;",
    "r = abs_diff((E)x, (E)y);",
    "r = (x & y) + ((E)(x ^ y) >> 1);",
    "r = (x | y) - ((E)(x ^ y) >> 1);",
    "r = (ulong)(E)x + (E)y + 1 >> 1;",
    // Bounds.
    "r = y ^ (x ^ y) & -(W)((E)x < (E)y);",
    "r = x & ~((S)x >> B - 1);",
    "r = (S)x < 0 ? 0 : x > M >> K ? M >> K : x;",
    "r = max(min((E)x, (E)y), min(max((E)x, (E)y), (E)K));",
    "r = (U)(x - K) < y;",
    // Rotations and fields.
    "r = x << K | x >> B - K;",
    "r = (x << K) + ((E)x >> B - K);",
    "r = x << K ^ (E)y >> B - K;",
    "r = x << y % B | x >> -y % B;",
    "r = y % B ? x >> y % B | y << B - y % B : x;",
    "r = (S)(x << K) >> K;",
    "r = (S)(x << K) >> K == (S)x;",
    "r = x >> y % B & ((W)1 << K) - 1;",
    "r = x & ((W)1 << y % B) - 1;",
    "r = x >> y % B & 1 ? x : y;",
    "r = x & ~(M >> K) | y & M >> K;",
    "for (int i = 0; i < B; i += 8) r |= (x >> i & 255) << B - 8 - i;",
    "for (int i = 0; i < B; i++) r |= (x >> i & 1) << B - 1 - i;",
    // Counts of bits.
    "r = (x & x - 1) == 0;",
    "r = popcount((U)x) == 1;",
    "r = popcount((U)(x ^ y)) & 1;",
    "r = popcount((U)((x & -x) - 1));",
    "r = x ? B - 1 - clz((U)x) : -1;",
    "r = x > 1 ? (W)1 << (B - clz((U)(x - 1))) % B : 1;",
    "for (; x; x &= x - 1) r++;",
    "for (; x; x >>= 1) r++;",
    "for (; x && !(x & 1); x >>= 1) r++;",
    // Division.
    "r = y ? (x + y - 1) / y * y : 0;",
    "r = y ? x - x / y * y : x;",
    "r = (S)y > 0 ? (S)x / (S)y - ((S)x % (S)y < 0) : 0;",
    "r = (E)x % K == 0;",
    "r = (S)x / ((S)1 << K - 1);",
    "r = y ? (x % y + 1) % y : 0;",
    // Loops with a closed form, and tables.
    "for (W i = 0; i < x % 16; i++) r += i * y;",
    "for (S i = (S)x % 9; i < (S)y % 9; i += 2) r++;",
    "switch (x % 4) { case 0: r = K; break; case 1: r = M; break; case 2: r = H; }",
    "r = x == 1 || x == K || x == 255 || x == H;",
];

struct Generator {
    rng: Rng,
    /// The definitions of the idioms that have been used.
    functions: Vec<String>,
}

pub(crate) fn generate(seed: u64) -> Marked {
    let mut make = Generator { rng: Rng::with_seed(seed), functions: Vec::new() };
    let mut body = format!("size_t first = get_global_id(0) * {ROWS};\n");
    if make.rng.u8(..4) > 0 {
        body += &optional(&format!("first += {WIDENED_ZERO};"));
    }
    for row in 0..ROWS {
        let (ty, depth) = (make.ty(), make.rng.u32(..2));
        let call = make.call(ty, row, depth);
        body += &optional(&format!("((global ulong *)data)[first + {row}] = {call};"));
    }
    Marked(format!("{}kernel void k({PARAMETERS}) {{\n{body}}}\n", make.functions.concat()))
}

impl Generator {
    fn ty(&mut self) -> (&'static str, u32) {
        TYPES[self.rng.usize(..TYPES.len())]
    }

    fn sign(&mut self) -> &'static str {
        if self.rng.bool() { "u" } else { "" }
    }

    fn call(&mut self, ty: (&'static str, u32), row: usize, depth: u32) -> String {
        let (name, bits) = ty;
        let (sign, shift, greatest) = (self.sign(), self.rng.u32(1..bits), u64::MAX >> (64 - bits));
        let suffix = if bits == 64 { "ul" } else { "u" };
        let statements = IDIOMS[self.rng.usize(..IDIOMS.len())];
        let (index, result) = (self.functions.len(), self.sign());
        let template = format!(
            "{result}S f{index}(U a, U b) {{ W x = a, y = b, r = 0; {statements} return r; }}"
        );
        let fill = |letter: char| match letter {
            'U' => format!("u{name}"),
            'S' => name.into(),
            'E' => format!("{sign}{name}"),
            'W' => if bits == 64 { "ulong" } else { "uint" }.into(),
            'B' => bits.to_string(),
            'K' => shift.to_string(),
            'M' => format!("{greatest}{suffix}"),
            'H' => format!("{}{suffix}", greatest >> 1),
            _ => letter.into(),
        };
        self.functions.push(optional(&template.chars().map(fill).collect::<String>()));
        let first = self.operand(ty, row, depth);
        let second = match self.rng.u8(..8) {
            0 => format!("{}{suffix}", greatest >> self.rng.u32(..bits)),
            1 => self.rng.u8(..3).to_string(),
            _ => self.operand(ty, (row + 1) % ROWS, 0),
        };
        part("1", &format!("f{index}({first}, {second})"))
    }

    /// It is usually of the idiom's own type.
    fn operand(&mut self, mut ty: (&'static str, u32), row: usize, depth: u32) -> String {
        if self.rng.u8(..4) == 0 {
            ty = self.ty();
        }
        let load = format!("*(global const {}{} *)(in + 8 * (first + {row}))", self.sign(), ty.0);
        if depth == 0 { part("1", &load) } else { self.call(ty, row, depth - 1) }
    }
}
