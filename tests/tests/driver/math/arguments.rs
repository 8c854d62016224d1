//! The arguments that every function is tried on.

use std::env;
use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;

use super::format::Format;
use super::reference::scale;

const RANDOM_ROWS: usize = 2000;

/// The arguments of one call. A function takes those that it needs.
#[derive(Clone, Copy)]
pub struct Row {
    pub format: Format,
    pub a: f64,
    pub b: f64,
    pub c: f64,
    pub n: i32,
}

fn specials(format: Format) -> Vec<f64> {
    let (tiny, infinity) = (format.least_normal(), f64::INFINITY);
    let odd = scale(1.0, format.precision) - 1.0;
    let ends = [(0.0, 0), (0.0, 1), (tiny, -1), (tiny, 0), (infinity, -1), (infinity, 0)];
    let ends = ends.into_iter().map(|(end, places)| format.step(end, places));
    let sizes = ends.chain([0.5, 1.0, 1.5, 2.0, 3.0, odd, f64::NAN]);
    sizes.flat_map(|size| [size, -size]).collect()
}

/// A number from one of the regions where an algorithm is likely to be weak.
fn number(format: Format, rng: &mut Rng) -> f64 {
    let range = f64::from(format.bias() + format.precision);
    let size = match rng.u8(..10) {
        0 | 1 => format.decode(rng.u64(..) >> (65 - format.bits)),
        2 => scale(rng.f64(), rng.i32(-2 * format.precision..2 * format.precision)),
        3 => scale(rng.f64(), rng.i32(-format.precision..4) - format.bias()),
        4 => 1.0 + scale(rng.f64() - 0.5, -rng.i32(0..format.precision)),
        5 => rng.f64() * range,
        6 => scale(rng.f64(), rng.i32(1..40)).ceil() * FRAC_PI_2,
        7 => format.step(f64::from(rng.u8(1..)) / 4.0, rng.i64(-1..=1)),
        _ => scale(rng.f64(), rng.i32(0..4)),
    };
    format.round(if rng.bool() { size } else { -size })
}

fn random_row(format: Format, rng: &mut Rng) -> Row {
    let [a, mut b, mut c] = [(); 3].map(|()| number(format, rng));
    let mut n = rng.i32(..) >> rng.u32(..32);
    match rng.u8(..4) {
        // Powers that span the format's range.
        0 => {
            b = format.round((rng.f64() * 2.2 - 1.1) * f64::from(format.bias()) / a.abs().log2());
            n = b as i32;
        }
        // Products that the addend cancels.
        1 => c = format.round(-a * b),
        _ => {}
    }
    Row { format, a, b, c, n }
}

/// Every pair of special values, and then random rows.
pub fn rows(format: Format) -> Vec<Row> {
    let mut rng = Rng::with_seed(format.bits.into());
    let specials = specials(format);
    let counts = [0, 1, -1, 2, -2, 3, -3, i32::MAX, i32::MIN];
    let mut rows = Vec::new();
    for &a in &specials {
        for (&b, &n) in specials.iter().zip(counts.iter().cycle()) {
            rows.push(Row { format, a, b, c: specials[rng.usize(..specials.len())], n });
        }
    }
    let count = env::var("TEST_MATH_ROWS").map_or(RANDOM_ROWS, |text| text.parse().unwrap());
    rows.extend((0..count).map(|_| random_row(format, &mut rng)));
    rows
}
