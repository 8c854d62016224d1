//! Rows of short formulas, which are dense in the patterns that a driver's optimiser rewrites.

use super::Generator;
use super::place::Place;
use super::shape::{Int, Shape, Space};
use crate::check::{ITEM_BYTES, PARAMETERS};
use crate::marked::optional;

/// Each has a `ulong` of input, and one for its result.
const FORMULAS: usize = ITEM_BYTES / 8;

impl Generator {
    pub(super) fn formulas(&mut self) -> String {
        let start = self.perhaps_widened("first");
        let body: String = (0..FORMULAS).map(|index| self.formula(index)).collect();
        format!(
            "kernel void k({PARAMETERS}) {{\n\
             size_t first = get_global_id(0) * {FORMULAS};\n{start}{body}}}\n"
        )
    }

    /// It has one or two variables of different types, and a constant that recurs.
    fn formula(&mut self, index: usize) -> String {
        // A vector's arithmetic stays narrow, where a scalar's is promoted.
        let lanes = self.pick(&[1, 1, 2]);
        let mut int = || Int { bits: 8 << self.rng.u32(..4), signed: self.rng.u8(..3) > 0, lanes };
        self.palette = vec![int(), int()];
        let (mut start, mut variables) = (String::new(), Vec::new());
        for (name, shift) in [("x", 0), ("y", 1)].into_iter().take(self.pick(&[1, 1, 2])) {
            let (int, item) = (self.palette[shift], self.pick(&["first", "first", "first", "0"]));
            let (lane, column) = (int.lanes(1), (index + shift) % FORMULAS);
            let loaded = self.pick(&[lane, lane, Int::UINT.width(64)]);
            let address = format!("(global const {loaded} *)(in + 8 * ({item} + {column}))");
            start += &format!("{int} {name} = ({lane})*{address}; ");
            variables.push(Place::new(name, Shape::Int(int), Space::Private));
        }
        self.scope.variables = variables;
        self.refrain = None;
        let refrain = self.int();
        self.refrain = Some(self.bits(refrain));
        let (int, depth) = (self.int(), self.rng.u32(2..5));
        let (value, lane) = (self.expr(int, depth), if lanes > 1 { ".x" } else { "" });
        optional(&format!(
            "{{ {start}((global ulong *)data)[first + {index}] = ({value}){lane}; }}"
        ))
    }
}
