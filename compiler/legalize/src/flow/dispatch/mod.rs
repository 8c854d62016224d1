//! Runs a kernel as a state machine, which is how it gets calls, and loops of any depth.
//!
//! Mesa inlines every `OpFunctionCall`, so a call must not look like one. The code is cut into
//! [segments](segments), which stand side by side in one loop. A program counter names the next.
//! OpenCL C has no recursion, so each routine's return address and saved values have
//! [registers](registers) that are fixed.
//!
//! ```text
//! while (pc != done) {
//!     if (pc == 0) { argument = 7; back = 1; pc = 2; }    // f(7);
//!     if (pc == 1) { pc = done; }
//!     if (pc == 2) { ...; pc = back; }                    // void f(int)
//! }
//! ```
//!
//! Callers come before callees, so that work-items which call from different places run the callee
//! together. Only a return, or a loop around a call, takes another pass.
//!
//! Work-items drift apart in that loop, so what they must do together stands after it, in a loop
//! around it. All of a work-group come to the same barrier next. The work-items of a sub-group may
//! be waiting at different operations, and those go first whose operation would come first if every
//! call were inlined. The end of a loop's pass counts as such an operation, so none runs ahead.

mod registers;
mod scheduler;
mod segments;

use std::mem::take;

use rustc_hash::FxHashMap;
use vkcl_ir::analysis::{Cfg, Dominators, Loops, routine_entries};
use vkcl_ir::{BinaryOp, Block, Builder, Edge, Function, Inst, Op, Terminator, Type, Value};

use self::registers::{Registers, get, set};
use self::scheduler::Scheduler;
use self::segments::{Level, Segments, loop_heights};
use super::depth::loops_fit;
use crate::sub_groups::Exchange;
use crate::{Error, Workarounds};

/// Whether a reducible function has routines, or loops that nest too deeply.
pub fn needs_dispatch(func: &Function, workarounds: Workarounds) -> bool {
    let cfg = Cfg::new(func);
    let heights = loop_heights(&Loops::new(&cfg, &Dominators::new(&cfg)));
    let loops = heights.values().copied().max().unwrap_or(0);
    routine_entries(func).next().is_some() || !loops_fit(func, loops, workarounds)
}

/// Makes a state machine of a reducible function. The result is reducible too.
///
/// With an exchange, each barrier of a sub-group becomes a wait for one of its rounds.
pub fn dispatch(func: &mut Function, exchange: Option<&Exchange>) -> Result<(), Error> {
    let segments = Segments::new(func, exchange.is_some())?;
    let registers = Registers::new(func, &segments);
    let mut b = Builder::new(func, Function::ENTRY);
    registers.clear(&mut b);
    exchange.inspect(|exchange| exchange.begin(&mut b));
    let scheduler = Scheduler::new(&mut b, &segments, exchange);
    for routine in &segments.routines {
        for &block in &routine.blocks {
            let rewriter = Rewriter {
                segments: &segments,
                registers: &registers,
                scheduler: &scheduler,
                routine: routine.id,
                block,
                restored: FxHashMap::default(),
            };
            rewriter.run(&mut Builder::new(func, block));
        }
    }
    Ok(())
}

/// Rewrites one block, so that all that enters or leaves its segment does so through registers.
struct Rewriter<'a> {
    segments: &'a Segments,
    registers: &'a Registers,
    scheduler: &'a Scheduler,
    routine: u32,
    block: Block,
    /// This block's copies of other segments' values.
    restored: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    fn run(mut self, b: &mut Builder) {
        let data = &mut b.func.blocks[self.block];
        let (insts, mut term) = (take(&mut data.insts), take(&mut data.term));
        self.params(b);
        let mut callee = None;
        for value in insts {
            let mut inst = b.func.values[value].clone();
            match &mut inst.op {
                Op::Enter(_) => continue,
                Op::Invoke(id) => {
                    callee = Some(*id);
                    continue;
                }
                Op::SetRegister(register) | Op::GetRegister(register) => {
                    let Some(carrier) = self.registers.carrier(*register) else { continue };
                    *register = carrier;
                }
                _ => {}
            }
            inst.args.iter_mut().for_each(|arg| *arg = self.restore(b, *arg));
            b.func.values[value] = inst;
            b.func.blocks[self.block].insts.push(value);
            self.save(b, value);
        }
        term.map_values(|value| self.restore(b, value));
        match (callee, term) {
            (Some(callee), Terminator::Jump(after)) => self.call(b, callee, after.block),
            (_, Terminator::Return(_)) if self.routine != 0 => {
                let back = get(b, self.registers.return_address(self.routine), Type::I32);
                self.scheduler.leave(b, self.head(), back);
            }
            (_, Terminator::Return(_) | Terminator::Unreachable) => {
                let done = b.i32(self.scheduler.done);
                self.scheduler.leave(b, self.head(), done);
            }
            (_, mut term) => {
                self.edges(b.func, &mut term);
                b.terminate(term);
            }
        }
    }

    fn head(&self) -> Block {
        self.segments.head_of(self.block)
    }

    fn params(&self, b: &mut Builder) {
        if self.head() != self.block {
            return b.func.blocks[self.block]
                .params
                .clone()
                .iter()
                .for_each(|&it| self.save(b, it));
        }
        for param in take(&mut b.func.blocks[self.block].params) {
            let register = self.registers.holder(param).expect("a head's parameters are saved");
            b.func.values[param] = Inst::new(Op::GetRegister(register), b.ty(param), &[]);
            b.func.blocks[self.block].insts.push(param);
        }
    }

    fn save(&self, b: &mut Builder, value: Value) {
        if let Some(register) = self.registers.holder(value) {
            set(b, register, value);
        }
    }

    fn restore(&mut self, b: &mut Builder, value: Value) -> Value {
        if !self.segments.is_foreign(value, self.block) {
            return value;
        }
        *self.restored.entry(value).or_insert_with(|| {
            let Inst { op, ty, .. } = b.func.values[value];
            b.emit(self.registers.holder(value).map_or(op, Op::GetRegister), ty, &[])
        })
    }

    fn call(&self, b: &mut Builder, callee: u32, after: Block) {
        let back = b.i32(self.scheduler.number(after));
        set(b, self.registers.return_address(callee), back);
        if let Some(register) = self.registers.first_turn(callee) {
            let turn = self.turn(b, after);
            set(b, register, turn);
        }
        let entry = b.i32(self.scheduler.number(self.segments.entry(callee)));
        self.scheduler.leave(b, self.head(), entry);
    }

    /// Where a head stands in the kernel with every call inlined.
    fn turn(&self, b: &mut Builder, head: Block) -> Value {
        let register = self.registers.first_turn(self.routine).expect("the routine takes turns");
        let first = get(b, register, Type::I32);
        b.binary_const(BinaryOp::Add, first, self.segments.turn(head).into())
    }

    /// Leads each edge to a head through the scheduler.
    fn edges(&self, func: &mut Function, term: &mut Terminator) {
        let mut detours = FxHashMap::default();
        for edge in term.edges_mut() {
            let Some(level) = self.segments.level(edge.block) else { continue };
            let detour = detours.entry((edge.block, edge.args.clone())).or_insert_with(|| {
                let detour = func.add_block();
                self.go_to(&mut Builder::new(func, detour), edge, level);
                detour
            });
            *edge = Edge::from(*detour);
        }
    }

    fn go_to(&self, b: &mut Builder, edge: &Edge, level: Level) {
        for (&register, &arg) in self.registers.params(edge.block).iter().zip(&edge.args) {
            set(b, register, arg);
        }
        if level == Level::SubGroup {
            let turn = self.turn(b, edge.block);
            set(b, Registers::TURN, turn);
        }
        let target = b.i32(self.scheduler.number(edge.block));
        self.scheduler.leave(b, self.head(), target);
    }
}
