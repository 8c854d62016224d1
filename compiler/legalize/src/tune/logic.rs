//! Gives each bitwise function of three values its shortest formula.
//!
//! NVIDIA's GPUs compute any such function in one instruction, but SPIR-V cannot name it. The driver
//! must find it among the gates, and finds fewer the more of them there are to share.

use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use vkcl_ir::BinaryOp::{self, And, Or, Xor};
use vkcl_ir::{Builder, Function, Op, Type, UnaryOp, Value};

use super::replace_binary_ops;
use crate::rewrite::count_uses;

/// The truth tables of three inputs, and of their majority.
const INPUTS: [u8; 3] = [0xaa, 0xcc, 0xf0];
const MAJORITY: u8 = 0xe8;

/// The most cuts that are kept of one value.
const MAX_CUTS: usize = 6;

/// The last step to a truth table, from others.
#[derive(Clone, Copy)]
enum Step {
    Input(usize),
    Not(u8),
    Gate(BinaryOp, u8, u8),
}

#[derive(Clone, Copy)]
struct Formula {
    step: Step,
    /// Those with two inputs. Most instructions invert their operands for nothing.
    gates: u8,
    inversions: u8,
}

/// The shortest for each truth table that is not a constant.
static FORMULAS: LazyLock<[Option<Formula>; 256]> = LazyLock::new(search);

fn apply(op: BinaryOp, x: u8, y: u8) -> u8 {
    match op {
        And => x & y,
        Or => x | y,
        _ => x ^ y,
    }
}

fn search() -> [Option<Formula>; 256] {
    let mut best: [Option<Formula>; 256] = [None; 256];
    let offer = |best: &mut [Option<Formula>; 256], table: u8, new: Formula| {
        let inverse = Formula { step: Step::Not(table), inversions: new.inversions + 1, ..new };
        for (table, new) in [(table, new), (!table, inverse)] {
            let known = &mut best[usize::from(table)];
            if known.is_none_or(|it| (new.gates, new.inversions) < (it.gates, it.inversions)) {
                *known = Some(new).filter(|_| table != 0 && table != u8::MAX);
            }
        }
    };
    for (index, table) in INPUTS.into_iter().enumerate() {
        offer(&mut best, table, Formula { step: Step::Input(index), gates: 0, inversions: 0 });
    }
    let mut by_gates: Vec<Vec<(u8, u8)>> = Vec::new();
    // No function of three inputs needs more than four gates.
    for gates in 1..=4 {
        let found = (0..=u8::MAX).zip(best).filter_map(|(table, it)| Some((table, it?)));
        let newest = found.filter(|(_, it)| it.gates == gates - 1);
        by_gates.push(newest.map(|(table, it)| (table, it.inversions)).collect());
        for op in [Xor, And, Or] {
            for (left, right) in by_gates.iter().zip(by_gates.iter().rev()) {
                for (&(x, in_x), &(y, in_y)) in
                    left.iter().flat_map(|x| right.iter().map(move |y| (x, y)))
                {
                    let new =
                        Formula { step: Step::Gate(op, x, y), gates, inversions: in_x + in_y };
                    offer(&mut best, apply(op, x, y), new);
                }
            }
        }
    }
    // The one spelling that NVIDIA's driver makes a single instruction in the rounds of a hash.
    let [a, b, c] = INPUTS;
    let step = Step::Gate(Or, a & (b | c), b & c);
    best[usize::from(MAJORITY)] = Some(Formula { step, gates: 4, inversions: 0 });
    best
}

fn emit(b: &mut Builder, table: u8, inputs: &[Value]) -> Value {
    match FORMULAS[usize::from(table)].expect("a formula has no constant part").step {
        Step::Input(index) => inputs[index],
        Step::Not(table) => {
            let inverse = emit(b, table, inputs);
            b.unary(UnaryOp::Not, inverse)
        }
        Step::Gate(op, x, y) => {
            let (x, y) = (emit(b, x, inputs), emit(b, y, inputs));
            b.binary(op, x, y)
        }
    }
}

/// A value as a function of at most three others.
#[derive(Clone)]
struct Cut {
    inputs: SmallVec<[Value; 3]>,
    table: u8,
    /// The gates in between that nothing else uses.
    gates: u8,
    has_xor: bool,
}

impl Cut {
    fn of(value: Value) -> Self {
        Self { inputs: smallvec![value], table: INPUTS[0], gates: 0, has_xor: false }
    }

    fn join(&self, op: BinaryOp, other: &Self) -> Option<Self> {
        let (mut inputs, mut moved) = (self.inputs.clone(), [0; 3]);
        for (table, input) in moved.iter_mut().zip(&other.inputs) {
            let at = inputs.iter().position(|it| it == input).unwrap_or(inputs.len());
            *table = *INPUTS.get(at)?;
            if at == inputs.len() {
                inputs.push(*input);
            }
        }
        // The other's table over these inputs is the union of its true rows.
        let row = |row: u8| {
            let literal = |at: usize| if row >> at & 1 == 1 { moved[at] } else { !moved[at] };
            literal(0) & literal(1) & literal(2)
        };
        let theirs =
            (0..8).filter(|at| other.table >> at & 1 == 1).fold(0, |all, at| all | row(at));
        Some(Self {
            inputs,
            table: apply(op, self.table, theirs),
            gates: self.gates.saturating_add(other.gates).saturating_add(1),
            has_xor: self.has_xor || other.has_xor || op == Xor,
        })
    }

    /// How many gates its formula would save, if it is to be preferred.
    fn saving(&self) -> Option<u8> {
        if self.table == MAJORITY && self.has_xor {
            return Some(u8::MAX);
        }
        let formula = FORMULAS[usize::from(self.table)]?;
        self.gates.checked_sub(formula.gates).filter(|&saved| saved > 0)
    }
}

/// The cuts of a block's bitwise operations on integers. They stay in the block, so that no gate
/// moves into a loop.
fn find_cuts(
    func: &Function,
    block: &[Value],
    uses: &SecondaryMap<Value, u32>,
) -> FxHashMap<Value, Vec<Cut>> {
    let mut cuts: FxHashMap<Value, Vec<Cut>> = FxHashMap::default();
    for &value in block {
        let inst = &func.values[value];
        let of = |operand: Value| {
            let share = move |cut: &Cut| Cut {
                gates: if uses[operand] > 1 { 0 } else { cut.gates },
                ..cut.clone()
            };
            cuts.get(&operand).into_iter().flatten().map(share).chain([Cut::of(operand)])
        };
        let mut found: Vec<Cut> = match (inst.op, &inst.args[..]) {
            _ if inst.ty.lane() == Type::BOOL => continue,
            (Op::Unary(UnaryOp::Not), &[x]) => {
                of(x).map(|cut| Cut { table: !cut.table, ..cut }).collect()
            }
            (Op::Binary(op @ (And | Or | Xor)), &[x, y]) => {
                of(x).flat_map(|x| of(y).filter_map(move |y| x.join(op, &y))).collect()
            }
            _ => continue,
        };
        found.sort_by_key(|cut| (cut.inputs.len(), u8::MAX - cut.gates));
        found.truncate(MAX_CUTS);
        cuts.insert(value, found);
    }
    cuts
}

/// Returns whether any formula was replaced.
pub fn run(func: &mut Function) -> bool {
    let uses = count_uses(func);
    let cuts: FxHashMap<_, _> =
        func.blocks.values().flat_map(|block| find_cuts(func, &block.insts, &uses)).collect();
    replace_binary_ops(func, |b, value, _, _| {
        let savings = cuts.get(&value)?.iter().filter_map(|cut| Some((cut.saving()?, cut)));
        let (_, cut) = savings.max_by_key(|&(saved, cut)| (saved, cut.gates))?;
        Some(emit(b, cut.table, &cut.inputs))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its truth table and its gates.
    fn evaluate(table: u8, inputs: &mut u8) -> (u8, u8) {
        match FORMULAS[usize::from(table)].unwrap().step {
            Step::Input(index) => {
                *inputs |= 1 << index;
                (INPUTS[index], 0)
            }
            Step::Not(table) => {
                let (table, gates) = evaluate(table, inputs);
                (!table, gates)
            }
            Step::Gate(op, x, y) => {
                let ((x, in_x), (y, in_y)) = (evaluate(x, inputs), evaluate(y, inputs));
                (apply(op, x, y), in_x + in_y + 1)
            }
        }
    }

    #[test]
    fn each_formula_has_its_table_and_only_the_inputs_that_matter() {
        for table in 1..u8::MAX {
            let mut inputs = 0;
            let (found, gates) = evaluate(table, &mut inputs);
            assert!(found == table && gates <= 4, "{table:#x}");
            for (at, input) in INPUTS.into_iter().enumerate() {
                let matters = (table & input) >> (1 << at) != table & !input;
                assert_eq!(inputs >> at & 1 == 1, matters, "{table:#x}");
            }
        }
    }
}
