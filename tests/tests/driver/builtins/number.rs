//! The scalar types, with values held as bits, and exact conversion between them.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use vkcl_tests::Rig;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub kind: Kind,
    pub bits: u32,
}

pub const INT: Number = Number { kind: Kind::Signed, bits: 32 };
pub const HALF: Number = Number { kind: Kind::Float, bits: 16 };
pub const FLOAT: Number = Number { kind: Kind::Float, bits: 32 };
pub const DOUBLE: Number = Number { kind: Kind::Float, bits: 64 };

pub const MODES: [(&str, Round); 4] = [
    ("_rte", Round::NearestTiesToEven),
    ("_rtz", Round::TowardZero),
    ("_rtp", Round::TowardPositive),
    ("_rtn", Round::TowardNegative),
];

/// Evaluates `$body` with `$F` naming the format of a floating-point type.
macro_rules! in_format {
    ($number:expr, $F:ident => $body:expr) => {
        match $number.bits {
            16 => {
                type $F = Half;
                $body
            }
            32 => {
                type $F = Single;
                $body
            }
            _ => {
                type $F = Double;
                $body
            }
        }
    };
}

pub fn integers() -> impl Iterator<Item = Number> {
    let both = |bits| [Kind::Signed, Kind::Unsigned].map(|kind| Number { kind, bits });
    [8, 16, 32, 64].into_iter().flat_map(both)
}

/// The floating-point types that the device has.
pub fn floats(rig: &Rig) -> Vec<Number> {
    let optional = [(HALF, "cl_khr_fp16"), (DOUBLE, "cl_khr_fp64")];
    let present = optional.into_iter().filter(|(_, extension)| rig.has(extension));
    present.map(|(number, _)| number).chain([FLOAT]).collect()
}

pub fn all(rig: &Rig) -> Vec<Number> {
    integers().chain(floats(rig)).collect()
}

impl Number {
    pub fn name(self) -> &'static str {
        let names = match self.kind {
            Kind::Signed => ["char", "short", "int", "long"],
            Kind::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Kind::Float => ["", "half", "float", "double"],
        };
        names[self.bits.ilog2() as usize - 3]
    }

    pub fn with(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The value of an integer.
    pub fn integer(self, bits: u64) -> i128 {
        let negative = self.kind == Kind::Signed && bits >> (self.bits - 1) == 1;
        i128::from(bits) - (i128::from(negative) << self.bits)
    }

    /// The integer of this type that is nearest to `value`.
    pub fn saturate(self, value: i128) -> i128 {
        let least = if self.kind == Kind::Signed { -1 << (self.bits - 1) } else { 0 };
        value.clamp(least, least + i128::from(self.mask()))
    }

    /// Quadruple precision holds every value of every type.
    pub fn decode(self, bits: u64) -> Quad {
        match self.kind {
            Kind::Float => {
                in_format!(self, F => F::from_bits(bits.into()).convert(&mut false).value)
            }
            _ => Quad::from_i128(self.integer(bits)).value,
        }
    }

    /// Rounds, and for an integer saturates.
    pub fn encode(self, value: Quad, mode: Round) -> u64 {
        if self.kind == Kind::Float {
            return in_format!(self, F => {
                let rounded: F = value.convert_r(mode, &mut false).value;
                rounded.to_bits() as u64
            });
        }
        self.saturate(value.to_i128_r(128, mode, &mut false).value) as u64 & self.mask()
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        self.kind == Kind::Float && in_format!(self, F => F::from_bits(bits.into()).is_denormal())
    }

    /// Values at, and next to, the places where some conversion changes its behaviour.
    pub fn edges(self) -> Vec<u64> {
        let exponents = [-150, -149, -126, -25, -24, -14, -1, 0, 1, 7, 8, 11, 15, 16, 24, 25, 31];
        let exponents = exponents.into_iter().chain([32, 53, 54, 63, 64, 127, 128, 5000]);
        let tie = |digits| 1.0 + 0.5f64.powi(digits);
        let factors =
            [1.0, 1.25, 1.5, tie(11), tie(11) + 0.5f64.powi(10), tie(24), 2.0 - 0.5f64.powi(11)];
        let exact = |x: f64| DOUBLE.decode(x.to_bits());
        let mut edges: Vec<_> = exponents
            .flat_map(|exponent| factors.map(|factor| exact(factor).scalbn(exponent)))
            .chain([Quad::ZERO, Quad::NAN])
            .flat_map(|value| {
                [value, -value].map(|value| self.encode(value, Round::NearestTiesToEven))
            })
            .flat_map(|bits| [-1, 0, 1].map(|step| bits.wrapping_add_signed(step) & self.mask()))
            .collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// A few bit patterns, to be tried in every combination.
    pub fn corners(self) -> Vec<u64> {
        let top = 1 << (self.bits - 1);
        let middle = 1 << (self.bits / 2);
        let patterns =
            [0, 1, 3, middle, !middle, top - 1, top, top + 1, !1, !0, 0x5a3c_96e1_47b8_2d6f];
        patterns.map(|bits| bits & self.mask()).to_vec()
    }
}
