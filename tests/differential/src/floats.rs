//! Rows of short floating-point formulas, each of which has one right result.
//!
//! Every operation is correctly rounded, and nothing shows what OpenCL C leaves open: the bits of a
//! NaN, the sign of `fmin(0, -0)`, or whether denormals are kept.

use std::fmt;

use fastrand::Rng;

use crate::Marked;
use crate::check::{ITEM_BYTES, PARAMETERS};
use crate::marked::{optional, part};

const HEADER: &str = "\
#pragma OPENCL FP_CONTRACT OFF
float stored_as_half(float x) {
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}
";
const FORMULAS: usize = ITEM_BYTES / 8;
/// Each type has a table of inputs. Constants come from it too, so that they meet their equals.
const INPUTS: usize = 32;
/// Inputs are whole numbers of quarters.
const INPUT_PLACES: u32 = 2;
/// A `half` with no more binary places than this is no denormal.
const MAX_PLACES: u32 = 14;
const ROUNDINGS: [&str; 6] = ["", "", "_rte", "_rtz", "_rtp", "_rtn"];
const INTS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "int", "int", "uint", "long", "ulong"];

#[derive(Clone, Copy, PartialEq)]
enum Float {
    Half,
    Single,
    Double,
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["half", "float", "double"][*self as usize])
    }
}

impl Float {
    /// The integer of its size, and that integer's mask of the magnitude.
    fn bits(self) -> (&'static str, u64) {
        [("ushort", 0x7fff), ("uint", 0x7fff_ffff), ("ulong", u64::MAX >> 1)][self as usize]
    }

    fn infinity(self) -> u64 {
        [0x7c00, f32::INFINITY.to_bits().into(), f64::INFINITY.to_bits()][self as usize]
    }

    fn literal(self, value: f64) -> String {
        let suffix = if self == Self::Double { "" } else { "f" };
        match value {
            _ if value.is_nan() => format!("({self})NAN"),
            _ if value.is_infinite() => format!("({self})({:?}f * INFINITY)", value.signum()),
            _ => format!("({self}){value:?}{suffix}"),
        }
    }
}

/// What is asked of an expression.
#[derive(Clone, Copy)]
struct Demand {
    float: Float,
    depth: u32,
    /// The most binary places that its value may have.
    places: u32,
    /// Whether the sign of a zero will be seen.
    signs_zero: bool,
}

struct Generator {
    rng: Rng,
    floats: Vec<Float>,
    inputs: Vec<f64>,
    /// Those of the formula that is being written.
    variables: Vec<(&'static str, Float)>,
    constants: [f64; 2],
}

pub(crate) fn generate(seed: u64) -> Marked {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from(HEADER);
    let mut floats = vec![Float::Single];
    for (float, extension) in [(Float::Half, "cl_khr_fp16"), (Float::Double, "cl_khr_fp64")] {
        if rng.u8(..5) < 2 {
            text += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
            floats.push(float);
        }
    }
    let mut inputs = vec![0.0, -0.0, 1.0, -1.0, 0.5, 2.0, f64::NAN, f64::INFINITY, -f64::INFINITY];
    inputs.resize_with(INPUTS, || input(&mut rng));
    for float in &floats {
        let literals: Vec<_> = inputs.iter().map(|&value| float.literal(value)).collect();
        text += &format!("constant {float} {float}s[] = {{{}}};\n", literals.join(", "));
    }
    let mut make = Generator { rng, floats, inputs, variables: Vec::new(), constants: [0.0; 2] };
    let body: String = (0..FORMULAS).map(|index| make.formula(index)).collect();
    Marked(format!("{text}kernel void k({PARAMETERS}) {{\nuint id = get_global_id(0);\n{body}}}\n"))
}

/// Small, of many bits, or next to the limit of an integer or of a significand.
fn input(rng: &mut Rng) -> f64 {
    let limit = 2f64.powi([7, 8, 10, 11, 15, 16, 23, 24, 31, 32, 52, 63, 64, 127][rng.usize(..14)]);
    let quarters = match rng.u8(..3) {
        0 => f64::from(rng.u8(..16)),
        1 => (rng.u64(..) >> rng.u32(..60)) as f64,
        _ => 4.0 * limit + f64::from([0, 0, -4, 4, -2, 2][rng.usize(..6)]),
    };
    quarters / if rng.bool() { 4.0 } else { -4.0 }
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn float(&mut self) -> Float {
        self.floats[self.rng.usize(..self.floats.len())]
    }

    fn formula(&mut self, index: usize) -> String {
        let (float, mut start) = (self.float(), String::new());
        self.variables.clear();
        for name in ["x", "y", "z"].into_iter().take(self.pick(&[1, 1, 2, 2, 3])) {
            let other = self.float();
            let own = if name == "x" { float } else { self.pick(&[float, float, other]) };
            let step = self.pick(&["id", "id", "id * 3", "id / 2", "n"]);
            let first = self.rng.usize(..INPUTS);
            start += &format!("{own} {name} = {own}s[({step} + {first}) % {INPUTS}]; ");
            self.variables.push((name, own));
        }
        self.constants = [4, INPUTS].map(|among| self.inputs[self.rng.usize(..among)]);
        let (depth, signs_zero) = (self.rng.u32(2..5), self.rng.bool());
        let value = self.expr(Demand { float, depth, places: MAX_PLACES, signs_zero });
        let ((int, magnitude), infinity) = (float.bits(), float.infinity());
        let zero = if signs_zero { String::new() } else { format!("!(r & {magnitude}) ? 0 : ") };
        optional(&format!(
            "{{ {start}{int} r = as_{int}({value}); ((global ulong *)data)[id * {FORMULAS} + {index}] = \
             (r & {magnitude}) > {infinity} ? 1 : {zero}r; }}"
        ))
    }

    fn variable(&mut self, float: Float) -> String {
        let (name, own) = self.variables[self.rng.usize(..self.variables.len())];
        if own == float { name.into() } else { format!("({float}){name}") }
    }

    fn expr(&mut self, demand: Demand) -> String {
        let text = match (demand.depth, self.rng.u8(..12)) {
            (0, 0..7) | (_, 0) => self.variable(demand.float),
            (0, _) | (_, 1) => demand.float.literal(self.pick(&self.constants.clone())),
            _ => self.operation(demand),
        };
        // The two differ so that shrinking cannot bring the sign of a zero into view.
        part(&demand.float.literal(if demand.signs_zero { 1.0 } else { 2.0 }), &text)
    }

    /// One operand is as deep as it may be, and the rest are `minor`.
    fn operation(&mut self, demand: Demand) -> String {
        let depths = [demand.depth - 1, self.rng.u32(..demand.depth)];
        let ([major, minor], float) =
            (depths.map(|depth| Demand { depth, ..demand }), demand.float);
        let (first, second) = if self.rng.bool() { (major, minor) } else { (minor, major) };
        let factor = |it: Demand| Demand { places: it.places / 2, ..it };
        let multiplies = minor.places >= 2 * INPUT_PLACES;
        match self.rng.u8(..22) {
            0..3 if multiplies => {
                format!("({} * {})", self.expr(factor(first)), self.expr(factor(second)))
            }
            3 if multiplies => {
                let [x, y, z] = [factor(first), factor(minor), second].map(|it| self.expr(it));
                format!("fma({x}, {y}, {z})")
            }
            4..7 if !minor.signs_zero => {
                let name = self.pick(&["fmin", "fmax", "fmin", "fmax", "fdim", "step"]);
                format!("{name}({}, {})", self.expr(first), self.expr(second))
            }
            7 | 8 => format!("(-{})", self.expr(major)),
            9 | 10 => format!("fabs({})", self.expr(Demand { signs_zero: false, ..major })),
            11 => {
                let name = self.pick(&["floor", "ceil", "trunc", "rint", "round", "sign"]);
                format!("{name}({})", self.expr(major))
            }
            12 | 13 => {
                format!(
                    "({} ? {} : {})",
                    self.condition(first),
                    self.expr(second),
                    self.expr(minor)
                )
            }
            14 => {
                let source = Demand { float: self.float(), ..major };
                format!("convert_{float}{}({})", self.pick(&ROUNDINGS), self.expr(source))
            }
            15 => {
                let (int, down, up) =
                    (self.pick(&INTS), self.pick(&ROUNDINGS), self.pick(&ROUNDINGS));
                let source = Demand { float: self.float(), signs_zero: false, ..major };
                format!("convert_{float}{up}(convert_{int}_sat{down}({}))", self.expr(source))
            }
            16 => format!("({float}){}", self.condition(major)),
            17 => {
                let sign = self.variable(float);
                format!("copysign({}, isnan({sign}) ? ({float})1 : {sign})", self.expr(major))
            }
            18 if float == Float::Single => format!("stored_as_half({})", self.expr(major)),
            _ => format!("({} {} {})", self.expr(first), self.pick(&["+", "-"]), self.expr(second)),
        }
    }

    fn condition(&mut self, demand: Demand) -> String {
        let demand = Demand { signs_zero: false, ..demand };
        let shallow = Demand { depth: 0, ..demand };
        let text = match self.rng.u8(..10) {
            0 => format!("{}({})", self.pick(&["isnan", "isinf", "isfinite"]), self.expr(demand)),
            1 => format!("!{}", self.condition(demand)),
            2 => {
                let op = self.pick(&["&&", "||", "^"]);
                format!("({} {op} {})", self.condition(demand), self.condition(shallow))
            }
            _ => {
                let op = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
                format!("({} {op} {})", self.expr(demand), self.expr(shallow))
            }
        };
        part("1", &text)
    }
}
