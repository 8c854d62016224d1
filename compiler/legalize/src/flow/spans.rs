//! Refuses control flow that would exhaust SwiftShader's identifiers.
//!
//! Its optimiser takes one for each variable at each join that the variable lives through, and
//! crashes when it has none left. The flags of a ladder of labels all live through much of it.

use rustc_hash::FxHashMap;

use super::statement::{Flag, Statement};
use crate::error::{Error, MAX_FLAG_SPANS};

#[derive(Default)]
struct Spans {
    joins: u64,
    /// How many joins came before each flag was first set.
    starts: FxHashMap<Flag, u64>,
    total: u64,
}

impl Spans {
    fn walk(&mut self, list: &[Statement]) {
        for statement in list {
            match statement {
                Statement::Set(flag, _) => {
                    self.starts.entry(*flag).or_insert(self.joins);
                    continue;
                }
                Statement::Guard(flag, body) => {
                    self.total += self.starts.remove(flag).map_or(0, |start| self.joins - start);
                    self.walk(body);
                }
                Statement::If(_, yes, no) => [yes, no].into_iter().for_each(|arm| self.walk(arm)),
                Statement::Switch(_, arms) => arms.iter().for_each(|arm| self.walk(&arm.body)),
                Statement::Loop(_, body) => self.walk(body),
                _ => continue,
            }
            self.joins += 1;
        }
    }
}

pub fn check_spans(body: &[Statement]) -> Result<(), Error> {
    let mut spans = Spans::default();
    spans.walk(body);
    if spans.total > MAX_FLAG_SPANS { Err(Error::Jumps(spans.total)) } else { Ok(()) }
}
