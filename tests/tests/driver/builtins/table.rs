//! Evaluates many expressions over many inputs in one kernel, and compares them with the host's.

use std::fmt::Write;

use rustc_apfloat::Float;
use vkcl_tests::Rig;

use super::number::{Kind, Number};

/// The bits that an expression must give for the bits of `a`, `b` and `c`, if that is defined.
type Oracle<'a> = Box<dyn Fn([u64; 3]) -> Option<u64> + 'a>;

/// Expressions in `a`, `b` and `c`, which are scalars or vectors of one type.
pub struct Table<'a> {
    operand: Number,
    lanes: usize,
    columns: Vec<(String, Number, Oracle<'a>)>,
}

impl<'a> Table<'a> {
    pub fn new(operand: Number, lanes: usize) -> Self {
        Self { operand, lanes, columns: Vec::new() }
    }

    /// Adds an expression, where `#` stands for the width.
    pub fn add(
        &mut self,
        text: &str,
        result: Number,
        oracle: impl Fn([u64; 3]) -> Option<u64> + 'a,
    ) {
        self.columns.push((text.into(), result, Box::new(oracle)));
    }

    /// Lanes travel as `ulong`, whatever their type.
    fn source(&self) -> String {
        let (name, bits) = (self.operand.name(), self.operand.with(Kind::Unsigned).name());
        let mut source = String::from(
            "kernel void k(global const ulong *in, global ulong *out) {
                size_t i = get_global_id(0), n = get_global_size(0);\n",
        );
        for (index, operand) in ["a", "b", "c"].iter().enumerate() {
            let loaded = format!("convert_{bits}#(LOAD(i + {index} * n, in))");
            writeln!(source, "{name}# {operand} = as_{name}#({loaded});").unwrap();
        }
        for (index, (text, result, _)) in self.columns.iter().enumerate() {
            let bits = result.with(Kind::Unsigned).name();
            writeln!(source, "STORE(convert_ulong#(as_{bits}#({text})), i + {index} * n, out);")
                .unwrap();
        }
        let (width, macros) = match self.lanes {
            1 => {
                (String::new(), "#define LOAD(i, p) p[i]\n#define STORE(x, i, p) p[i] = x\n".into())
            }
            n => (n.to_string(), format!("#define LOAD vload{n}\n#define STORE vstore{n}\n")),
        };
        format!("{HALVES}{macros}{}}}", source.replace('#', &width))
    }

    pub fn check(&self, rig: &Rig, rows: &[[u64; 3]]) {
        let count = rows.len().next_multiple_of(self.lanes);
        let column = |index: usize| rows.iter().cycle().take(count).map(move |row| row[index]);
        let mut inputs: Vec<_> = (0..3).flat_map(column).collect();
        let mut outputs = vec![0u64; count * self.columns.len()];
        let kernel = rig.kernel(self.source(), "-cl-std=CL3.0");
        rig.launch(&kernel, &[count / self.lanes], &[], &mut [&mut inputs, &mut outputs]);

        for ((text, result, oracle), outputs) in self.columns.iter().zip(outputs.chunks(count)) {
            for (&row, &actual) in rows.iter().zip(outputs) {
                let Some(expected) = oracle(row).map(|bits| bits & result.mask()) else { continue };
                assert!(
                    same(*result, actual, expected),
                    "{text} of {} x {} {row:x?} gave {actual:x}, not {expected:x}",
                    self.operand.name(),
                    self.lanes,
                );
            }
        }
    }
}

/// Enables `half` where there is one.
pub const HALVES: &str =
    "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n";

/// Whether two values have the same bits, or are both NaN.
pub fn same(number: Number, a: u64, b: u64) -> bool {
    a == b || number.decode(a).is_nan() && number.decode(b).is_nan()
}

pub fn triples(values: &[u64]) -> Vec<[u64; 3]> {
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    pairs.flat_map(|(a, b)| values.iter().map(move |&c| [a, b, c])).collect()
}
