//! Expressions. They have no side effects, and no operand can make one undefined.

use super::Generator;
use super::shape::{Int, Shape};
use crate::marked::part;

impl Generator {
    /// An expression of exactly this type, which any operator can take as its operand.
    pub(super) fn expr(&mut self, int: Int, depth: u32) -> String {
        let text = match depth.checked_sub(1).filter(|_| self.rng.u8(..6) > 0) {
            Some(depth) => self.operation(int, depth),
            None => self.leaf(int, depth),
        };
        part(&format!("({int})1"), &text)
    }

    /// An `int` that is 0 or 1.
    pub(super) fn condition(&mut self, depth: u32) -> String {
        let (int, below) = (self.int(), depth.saturating_sub(1));
        let text = match self.rng.u8(..10) {
            0 | 1 if depth > 0 => {
                let op = self.pick(&["&&", "||", "&&", "||", "&", "^"]);
                format!("({} {op} {})", self.condition(below), self.condition(below))
            }
            2 => format!("!({} & {})", self.expr(int.lanes(1), below), self.pick(&[1, 2, 3, 0x80])),
            3 if let Some(text) = self.pointer_comparison(below) => text,
            4 if int.is_vector() => {
                format!("{}{}", self.pick(&["any", "all"]), self.comparison(int, below))
            }
            _ => self.comparison(int.lanes(1), below),
        };
        part("(n > 0)", &text)
    }

    fn comparison(&mut self, int: Int, depth: u32) -> String {
        let op = self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
        format!("({} {op} {})", self.expr(int, depth), self.operand(int, depth))
    }

    fn pointer_comparison(&mut self, depth: u32) -> Option<String> {
        let place = self.find(depth, |place| matches!(place.shape, Shape::Pointer(..)))?;
        Some(format!("({} == {})", place.text, self.address(&place.shape, depth)?))
    }

    pub(super) fn constant(&mut self, int: Int) -> String {
        if int.is_vector() {
            let count = self.pick(&[1, int.lanes]);
            let lanes: Vec<_> = (0..count).map(|_| self.constant(int.lanes(1))).collect();
            return format!("({int})({})", lanes.join(", "));
        }
        format!("({int}){:#x}", self.bits(int) & u64::MAX >> (64 - int.bits))
    }

    /// The value of a constant.
    pub(super) fn bits(&mut self, int: Int) -> u64 {
        if let Some(same) = self.refrain
            && self.rng.u8(..4) > 0
        {
            let [less, more] = [same.wrapping_sub(1), same.wrapping_add(1)];
            let shifts = [7, 8, 15, 16, 24, 31, 32, 48];
            let shift = self.pick(&shifts);
            return self.pick(&[
                same,
                same,
                same,
                same.wrapping_neg(),
                less,
                more,
                shift,
                1 << shift,
            ]);
        }
        let (bit, any) = (1u64 << self.rng.u32(..int.bits), self.rng.u64(..));
        let top = 1 << (int.bits - 1);
        self.pick(&[0, 1, !0, bit, bit - 1, !(bit - 1), top, top - 1, any % 70, any])
    }

    /// A second operand, which is often a constant.
    fn operand(&mut self, int: Int, depth: u32) -> String {
        let often = if self.refrain.is_some() { 2 } else { 1 };
        if self.rng.u8(..3) < often { self.constant(int) } else { self.expr(int, depth) }
    }

    fn leaf(&mut self, int: Int, depth: u32) -> String {
        const IDS: [&str; 4] = ["global_id", "local_id", "group_id", "local_size"];
        let index_depth = depth.max(self.pick(&[0, 0, 0, 0, 0, 1]));
        let (text, from) = match self.rng.u8(..16) {
            0 => return self.constant(int),
            1 => (format!("get_{}(0)", self.pick(&IDS)), Int::UINT.width(64)),
            2 if let Some((address, from)) = self.run_in_blob(depth, false) => {
                (format!("vload{}(0, {address})", from.lanes), from)
            }
            _ if let Some(found) = self.find_int(index_depth, false) => found,
            _ => return self.constant(int),
        };
        self.adapt(&text, from, int)
    }

    /// Makes a postfix expression one of another type.
    fn adapt(&mut self, text: &str, from: Int, to: Int) -> String {
        if from == to {
            return text.to_owned();
        } else if !from.is_vector() {
            return format!("({to})({}){text}", to.lanes(1));
        }
        if from.lanes == to.lanes && self.rng.bool() {
            return to.convert(text);
        }
        let lanes = (0..to.lanes).map(|_| format!("{:x}", self.rng.u32(..from.lanes)));
        to.convert(&format!("{text}.s{}", lanes.collect::<String>()))
    }

    fn operation(&mut self, int: Int, depth: u32) -> String {
        let unsigned = int.sign(false);
        match self.rng.u8(..24) {
            0..6 => {
                // Arithmetic must not overflow, even after promotion to `int`.
                let wide =
                    if int.is_vector() { unsigned } else { unsigned.width(int.bits.max(32)) };
                let op = self.pick(&["+", "+", "-", "*", "<<"]);
                let (a, b) = (self.expr(int, depth), self.operand(int, depth));
                int.convert(&format!("({} {op} {})", wide.convert(&a), wide.convert(&b)))
            }
            6..10 => {
                let op = self.pick(&["&", "|", "^", ">>"]);
                format!("({int})({} {op} {})", self.expr(int, depth), self.operand(int, depth))
            }
            10 => {
                let op = if int.signed { "~" } else { self.pick(&["~", "-"]) };
                format!("({int}){op}{}", self.expr(int, depth))
            }
            11 => self.division(int, depth),
            12 | 13 => self.choice(int, depth),
            14 if int.is_vector() => int.convert(&self.comparison(int, depth)),
            14 => int.convert(&self.condition(depth)),
            15 | 16 => {
                let from = self.int();
                let text = format!("({})", self.expr(from, depth));
                self.adapt(&text, from, int)
            }
            17 => self.reinterpretation(int, depth),
            18 if int.is_vector() => self.vector(int, depth),
            18 => self.exact_float(int, depth),
            19..22 => self.built_in(int, depth),
            _ => self.leaf(int, depth + 1),
        }
    }

    fn division(&mut self, int: Int, depth: u32) -> String {
        let divisor = match self.rng.u8(..4) {
            0 => format!("max({}, ({int})1)", self.expr(int, depth)),
            1 if int.signed => format!("min({}, ({int})-2)", self.expr(int, depth)),
            _ => format!("({int}){}", self.pick(&[2, 3, 4, 7, 10, 64, -2, -5])),
        };
        format!("({int})({} {} {divisor})", self.expr(int, depth), self.pick(&["/", "%"]))
    }

    fn choice(&mut self, int: Int, depth: u32) -> String {
        let (a, b) = (self.expr(int, depth), self.operand(int, depth));
        match self.rng.u8(..4) {
            0 => format!("select({a}, {b}, {})", self.expr(int, depth)),
            1 if int.is_vector() => format!("({} ? {a} : {b})", self.comparison(int, depth)),
            _ => format!("({int})({} ? {a} : {b})", self.condition(depth)),
        }
    }

    fn reinterpretation(&mut self, int: Int, depth: u32) -> String {
        let bits = self.pick(&[8, 16, 32, 64]);
        let lanes = int.bytes().map(|bytes| bytes * 8 / bits).filter(|it| (1..=16).contains(it));
        let from = lanes.map_or(int.sign(!int.signed), |lanes| int.width(bits).lanes(lanes));
        format!("as_{int}({})", self.expr(from, depth))
    }

    fn vector(&mut self, int: Int, depth: u32) -> String {
        if int.lanes != 3 && self.rng.u8(..3) == 0 {
            let (from, mask) = (int.lanes(self.pick(&[2, 4])), int.sign(false));
            return format!("shuffle({}, {})", self.expr(from, depth), self.operand(mask, depth));
        }
        let [a, b] = [int.lanes / 2, int.lanes.div_ceil(2)].map(|n| self.expr(int.lanes(n), depth));
        format!("({int})({a}, {b})")
    }

    /// Floating-point arithmetic on numbers so small that nothing is rounded.
    fn exact_float(&mut self, int: Int, depth: u32) -> String {
        let [a, b] = [8, 16].map(|bits| self.expr(Int::INT.width(bits), depth));
        let text = match self.rng.u8(..3) {
            0 => format!("(float){a} * {b} - 0.5f"),
            1 => format!("fmax({a} * 0.25f, -(float){b})"),
            _ => format!("floor({a} * -0.125f) + {b}"),
        };
        format!("({int})(int)({text})")
    }

    fn built_in(&mut self, int: Int, depth: u32) -> String {
        const TWO: [&str; 9] =
            ["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "abs_diff"];
        let a = self.expr(int, depth);
        match self.rng.u8(..10) {
            0 | 1 => int.convert(&format!("{}({a})", self.pick(&["clz", "popcount", "abs"]))),
            2 => format!("bitselect({a}, {}, {})", self.expr(int, depth), self.operand(int, depth)),
            3 => {
                let from = self.int().lanes(int.lanes);
                format!("convert_{int}_sat({})", self.expr(from, depth))
            }
            4 if int.bits > 8 => {
                let half = int.width(int.bits / 2);
                format!("upsample({}, {})", self.expr(half, depth), self.expr(half.sign(false), 0))
            }
            _ => int.convert(&format!("{}({a}, {})", self.pick(&TWO), self.operand(int, depth))),
        }
    }
}
