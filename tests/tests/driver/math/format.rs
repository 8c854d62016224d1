//! The floating-point formats. A double holds the numbers of them all.

use half::f16;
use vkcl_tests::sys::{CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM};
use vkcl_tests::{Info, Rig};

use super::reference::{exponent, scale};

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    /// The unsigned integer of the same size.
    pub word: &'static str,
    pub bits: u32,
    pub precision: i32,
}

pub const HALF: Format = Format { name: "half", word: "ushort", bits: 16, precision: 11 };
pub const FLOAT: Format = Format { name: "float", word: "uint", bits: 32, precision: 24 };
pub const DOUBLE: Format = Format { name: "double", word: "ulong", bits: 64, precision: 53 };

impl Format {
    pub fn is_offered(self, rig: &Rig) -> bool {
        self == FLOAT || rig.has(&format!("cl_khr_fp{}", self.bits))
    }

    pub fn may_flush(self, rig: &Rig) -> bool {
        match self {
            HALF => rig.device.info::<u64>(CL_DEVICE_HALF_FP_CONFIG).unwrap() & CL_FP_DENORM == 0,
            _ => self == FLOAT,
        }
    }

    /// The exponent of the largest finite number.
    pub fn bias(self) -> i32 {
        (1 << (self.bits as i32 - self.precision - 1)) - 1
    }

    pub fn least_normal(self) -> f64 {
        scale(1.0, 1 - self.bias())
    }

    /// The distance between the numbers around `x`.
    pub fn ulp(self, x: f64) -> f64 {
        let exponent = exponent(x).clamp((1 - self.bias()).into(), self.bias().into());
        scale(1.0, exponent as i32 + 1 - self.precision)
    }

    pub fn round(self, x: f64) -> f64 {
        // A direct conversion to `f16` may round twice.
        let nearest = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
        self.decode(self.encode(nearest))
    }

    pub fn encode(self, x: f64) -> u64 {
        match self {
            HALF => f16::from_f64(x).to_bits().into(),
            FLOAT => (x as f32).to_bits().into(),
            _ => x.to_bits(),
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            HALF => f16::from_bits(bits as u16).to_f64(),
            FLOAT => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The number so many places further from zero.
    pub fn step(self, x: f64, places: i64) -> f64 {
        self.decode(self.encode(x).wrapping_add_signed(places))
    }
}
