//! Moves the clearing of each flag to just before the first statement that needs it.
//!
//! A driver's compiler pays for each branch that a variable lives through. Cleared at the start of
//! a chain, the flags of its links would all live through most of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::statement::{Flag, Statement};

pub fn sink_clears(list: &mut Vec<Statement>) {
    let mut waiting = FxHashMap::<Flag, Vec<Statement>>::default();
    for mut statement in std::mem::take(list) {
        if let Some(flag) = cleared(&statement) {
            waiting.entry(flag).or_default().push(statement);
            continue;
        }
        each_statement(&mut statement, &mut |inner| {
            list.extend(needed(inner).and_then(|flag| waiting.remove(&flag)).into_iter().flatten());
        });
        statement.lists().into_iter().for_each(sink_clears);
        list.push(statement);
    }
}

/// Takes out of a part of a list the clears that are for guards in a later part.
pub fn take_outer_clears(part: &mut Vec<Statement>) -> Vec<Statement> {
    let mut tested = FxHashSet::default();
    part.iter_mut().for_each(|statement| {
        each_statement(statement, &mut |inner| {
            if let Statement::Guard(flag, _) = inner {
                tested.insert(*flag);
            }
        })
    });
    part.extract_if(.., |it| cleared(it).is_some_and(|flag| !tested.contains(&flag))).collect()
}

fn cleared(statement: &Statement) -> Option<Flag> {
    match *statement {
        Statement::Set(flag @ Flag::Reached(_), false) => Some(flag),
        Statement::ClearParams(block) => Some(Flag::Reached(block)),
        _ => None,
    }
}

/// The flag that a statement sets or tests, or that of the block which it passes values to.
fn needed(statement: &Statement) -> Option<Flag> {
    match statement {
        Statement::Set(flag, _) | Statement::Guard(flag, _) => Some(*flag),
        Statement::Pass(edge) => Some(Flag::Reached(edge.block)),
        _ => None,
    }
}

fn each_statement(statement: &mut Statement, visit: &mut impl FnMut(&Statement)) {
    visit(statement);
    statement.lists().into_iter().flatten().for_each(|inner| each_statement(inner, visit));
}
