//! Writes a function out as nested statements, in the places that [`Nesting`] chose.
//!
//! Block parameters become variables, and so do values that are used outside the statement that
//! defines them. Every Vulkan driver turns variables back into values, and those that mishandle a
//! value leaving a loop get variables right.

use cranelift_entity::EntitySet;
use vkcl_ir::{Block, Edge, Function, Terminator, Value};

use super::bypass::add_bypasses;
use super::clears::sink_clears;
use super::depth::{MAX_CONVERGENT_DEPTH, limit_depth};
use super::escaping::find_escaping;
use super::nesting::Nesting;
use super::statement::{Arm, Flag, Statement};
use crate::Workarounds;

/// A function as nested statements.
pub struct Structure {
    /// The statements, which nest at most [`MAX_DEPTH`](super::MAX_DEPTH) deep, but for guards
    /// of [`Flag::Always`].
    pub body: Vec<Statement>,
    /// The values that are used outside a statement that defines them.
    pub escaping: EntitySet<Value>,
}

impl Structure {
    /// Structures a function that has been through [`Phase::Flow`](crate::Phase::Flow).
    pub(crate) fn new(func: &Function, workarounds: Workarounds) -> Self {
        let mut nesting = Nesting::new(func, !workarounds.exit_loops_at_header);
        limit_depth(func, &mut nesting, workarounds);
        let depth = nesting.nodes[Function::ENTRY].height;
        debug_assert!(
            depth <= MAX_CONVERGENT_DEPTH || !workarounds.always_converge,
            "{depth} deep"
        );
        let writer = Writer { func, nesting, checks_loops: workarounds.report_cut_loops };
        let mut body = writer.sequence(Step::Node(Function::ENTRY));
        sink_clears(&mut body);
        if workarounds.bypass_selections {
            add_bypasses(&mut body);
        }
        Self { escaping: find_escaping(func, &mut body), body }
    }
}

/// What is still to be written in a list of statements.
enum Step<'f> {
    /// A block with its loop, if it heads one, and all that follows them.
    Node(Block),
    /// A block and what follows its branch.
    Body(Block),
    /// A node that may need a guard.
    Follower(Block),
    Edge(Block, &'f Edge),
}

struct Writer<'f> {
    func: &'f Function,
    nesting: Nesting<'f>,
    checks_loops: bool,
}

impl<'f> Writer<'f> {
    /// Writes a step and those that it leads to. Only real nesting recurses.
    fn sequence(&self, first: Step<'f>) -> Vec<Statement> {
        let (mut steps, mut out) = (vec![first], Vec::new());
        while let Some(step) = steps.pop() {
            match step {
                Step::Follower(block) if self.nesting.nodes[block].is_guarded => {
                    let body = self.sequence(Step::Node(block));
                    out.push(Statement::Guard(Flag::Reached(block), body));
                }
                Step::Node(block) | Step::Follower(block)
                    if self.nesting.loops.is_header(block) =>
                {
                    self.expect(&self.nesting.nodes[block].after_loop, &mut steps, &mut out);
                    self.repeat(block, &mut out);
                }
                Step::Node(block) | Step::Follower(block) | Step::Body(block) => {
                    out.push(Statement::Code(block));
                    self.expect(&self.nesting.nodes[block].after_branch, &mut steps, &mut out);
                    self.terminator(block, &mut steps, &mut out);
                }
                Step::Edge(from, edge) => self.edge(from, edge, &mut steps, &mut out),
            }
        }
        out
    }

    /// Clears the flags of followers, and leaves the followers to be written next.
    fn expect(&self, followers: &[Block], steps: &mut Vec<Step>, out: &mut Vec<Statement>) {
        for &block in followers.iter().filter(|&&block| self.nesting.nodes[block].is_guarded) {
            out.push(Statement::Set(Flag::Reached(block), false));
            if self.nesting.loops.around(block).any(|header| header != block) {
                out.push(Statement::ClearParams(block));
            }
        }
        steps.extend(followers.iter().rev().map(|&block| Step::Follower(block)));
    }

    fn repeat(&self, header: Block, out: &mut Vec<Statement>) {
        let leaving = Flag::Leaving(header);
        let mut body = self.sequence(Step::Body(header));
        if self.nesting.nodes[header].leaves_at_end {
            let at = if self.nesting.is_tested_first(header) { 0 } else { body.len() };
            body.insert(at, Statement::Guard(leaving, vec![Statement::Break]));
            out.push(Statement::Set(leaving, false));
        }
        out.push(Statement::Loop(self.func.blocks[header].unroll, body));
        out.extend(self.checks_loops.then_some(Statement::CheckEnded));
    }

    fn terminator(&self, block: Block, steps: &mut Vec<Step<'f>>, out: &mut Vec<Statement>) {
        let arm = |edge| self.sequence(Step::Edge(block, edge));
        match &self.func.blocks[block].term {
            Terminator::Unreachable | Terminator::Return(_) => out.push(Statement::Return),
            Terminator::Jump(edge) => steps.push(Step::Edge(block, edge)),
            Terminator::Branch(condition, edges) => {
                let mut arms = [Vec::new(), Vec::new()];
                if let Some(side) = self.nesting.ending_side(block, edges) {
                    arms[side] = arm(&edges[side]);
                    steps.push(Step::Edge(block, &edges[1 - side]));
                } else {
                    arms = [arm(&edges[0]), arm(&edges[1])];
                }
                let [yes, no] = arms;
                out.push(Statement::If(*condition, yes, no));
            }
            Terminator::Switch { value, .. } => {
                let arms = self.nesting.exits(block).into_iter().map(|exit| Arm {
                    cases: exit.cases,
                    is_default: exit.is_default,
                    body: arm(exit.edge),
                });
                out.push(Statement::Switch(*value, arms.collect()));
            }
        }
    }

    fn edge(&self, from: Block, edge: &Edge, steps: &mut Vec<Step>, out: &mut Vec<Statement>) {
        let (to, node) = (edge.block, &self.nesting.nodes[edge.block]);
        out.extend((!edge.args.is_empty()).then(|| Statement::Pass(edge.clone())));
        if self.nesting.is_forward(from, to) {
            steps.extend(node.is_inline.then_some(Step::Node(to)));
            out.extend(node.is_guarded.then_some(Statement::Set(Flag::Reached(to), true)));
        }
        let left =
            self.nesting.loops_left(from, to).filter(|&l| self.nesting.nodes[l].leaves_at_end);
        out.extend(left.map(|header| Statement::Set(Flag::Leaving(header), true)));
        out.extend(self.nesting.breaks(from, to).then_some(Statement::Break));
    }
}
