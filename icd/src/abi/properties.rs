//! Zero-terminated lists of names and values.

use super::{Answer, In, Plain, Result};

/// A copy of a property list. Queries return it as it came, so null and empty lists differ.
#[derive(Clone, Default)]
pub struct Properties<T>(Vec<T>);

impl<T: Plain + Default + PartialEq> Properties<T> {
    /// Copies the application's list.
    pub fn read(list: In<T>) -> Self {
        let mut words = Vec::new();
        while let Some(name) = list.at(words.len()) {
            words.push(name);
            if name == T::default() {
                break;
            }
            words.extend(list.at(words.len()));
        }
        Self(words)
    }

    /// The names and their values.
    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }

    /// The value of a name.
    pub fn get(&self, name: T) -> Option<T> {
        self.pairs().find_map(|(other, value)| (other == name).then_some(value))
    }

    /// A name that is given more than once, if there is one.
    pub fn repeated(&self) -> Option<T> {
        let seen = |index, name| self.pairs().take(index).any(|(other, _)| other == name);
        self.pairs().enumerate().find_map(|(index, (name, _))| seen(index, name).then_some(name))
    }

    /// Answers a `*_PROPERTIES` query.
    pub fn answer(&self, answer: Answer) -> Result {
        answer.list(&self.0)
    }
}
