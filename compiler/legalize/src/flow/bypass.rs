//! Keeps the number of equally short paths through a loop small.
//!
//! SwiftShader searches a loop breadth first, and visits a block once for each such path. Thirty
//! selections in a row take it gigabytes. So a long row is gathered into groups, each behind a guard
//! that always holds. The search finds the end of a group by the way around it, and only once.

use super::clears::take_outer_clears;
use super::statement::{Flag, Statement};

/// The most branching statements in a row.
const GROUP: usize = 4;
/// A loop with no more selections than this has few enough paths.
const HARMLESS: usize = 12;

fn branches(statement: &mut Statement) -> bool {
    !statement.lists().is_empty()
}

/// A switch counts as many, since it has a path for each arm.
fn selections(list: &mut [Statement]) -> usize {
    let within = |statement: &mut Statement| {
        let arms = statement.lists();
        arms.len().div_ceil(2) + arms.into_iter().map(|arm| selections(arm)).sum::<usize>()
    };
    list.iter_mut().map(within).sum()
}

pub fn add_bypasses(list: &mut [Statement]) {
    for statement in list {
        if let Statement::Loop(_, body) = statement {
            if selections(body) > HARMLESS {
                group(body);
            }
        } else {
            statement.lists().into_iter().for_each(|inner| add_bypasses(inner));
        }
    }
}

fn group(list: &mut Vec<Statement>) {
    list.iter_mut().flat_map(Statement::lists).for_each(group);
    // A group's values are cleared before it, and a loop that is left at its start still needs them.
    let kept = usize::from(matches!(list.first(), Some(Statement::Guard(Flag::Leaving(_), _))));
    while list[kept..].iter_mut().map(branches).filter(|&it| it).count() > GROUP {
        let (mut members, mut count) = (Vec::new(), 0);
        for mut statement in list.split_off(kept) {
            count += usize::from(branches(&mut statement));
            members.push(statement);
            if count == GROUP {
                // On the way around the group they would not be cleared, as far as the driver can tell.
                list.append(&mut take_outer_clears(&mut members));
                list.push(Statement::Guard(Flag::Always, std::mem::take(&mut members)));
                count = 0;
            }
        }
        list.append(&mut members);
    }
}
