//! Structured code.

use vkcl_ir::{Block, Edge, Unroll, Value};

/// A condition variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    /// Control is on its way to this block.
    Reached(Block),
    /// Control is on its way out of the loop with this header.
    Leaving(Block),
    /// It is true, which the driver must not be able to tell.
    Always,
}

/// One arm of a switch. Arms do not fall through.
#[derive(Debug)]
pub struct Arm {
    /// The values that choose it.
    pub cases: Vec<u64>,
    /// Whether all unlisted values choose it too.
    pub is_default: bool,
    /// What it does.
    pub body: Vec<Statement>,
}

/// A piece of structured code.
#[derive(Debug)]
pub enum Statement {
    /// Reads a block's parameters from their variables, and runs its instructions.
    Code(Block),
    /// Sets the variables of an edge's target.
    Pass(Edge),
    /// Sets the variables of a block's parameters to zero. A driver cannot see that a guard runs
    /// only after they are set, and would keep their values from one pass of a loop to the next.
    ClearParams(Block),
    /// Sets the variable of an escaping value to zero, for the same reason.
    ClearValue(Value),
    /// Sets a flag.
    Set(Flag, bool),
    /// Runs the first list if the condition holds, else the second.
    If(Value, Vec<Statement>, Vec<Statement>),
    /// Runs a list if a flag is set.
    Guard(Flag, Vec<Statement>),
    /// Runs the arm that an `i32` chooses.
    Switch(Value, Vec<Arm>),
    /// Repeats a list until it breaks.
    Loop(Unroll, Vec<Statement>),
    /// Leaves the innermost loop.
    Break,
    /// Ends the work-item.
    Return,
    /// Reports to the status word if the driver no longer repeats loops. It follows each loop.
    CheckEnded,
}

impl Statement {
    /// The lists of statements that stand directly in it.
    pub(super) fn lists(&mut self) -> Vec<&mut Vec<Self>> {
        match self {
            Self::If(_, yes, no) => vec![yes, no],
            Self::Guard(_, body) | Self::Loop(_, body) => vec![body],
            Self::Switch(_, arms) => arms.iter_mut().map(|arm| &mut arm.body).collect(),
            _ => Vec::new(),
        }
    }
}
