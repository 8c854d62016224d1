//! The host memory that recorded transfers will write when their batches are complete.
//!
//! An upload reads the host's memory as it is recorded, which would be too early if a download
//! that it follows has yet to write there.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Streams, Ticket};

/// How many downloads are told apart. One hull stands for the older ones, which bounds a search.
const DISTINCT: usize = 16;

/// Ranges of addresses, each with the last batch that writes there.
#[derive(Default)]
pub(super) struct Downloads(VecDeque<(Range<u64>, u64)>);

impl Downloads {
    fn add(&mut self, range: Range<u64>, batch: u64, retired: u64) {
        self.0.retain(|&(_, batch)| batch > retired);
        self.0.push_back((range, batch));
        if self.0.len() > DISTINCT
            && let Some((oldest, oldest_batch)) = self.0.pop_front()
        {
            let (next, batch) = &mut self.0[0];
            *next = next.start.min(oldest.start)..next.end.max(oldest.end);
            *batch = oldest_batch.max(*batch);
        }
    }

    /// The last batch that may write to a range.
    fn last_to(&self, range: &Range<u64>) -> Option<u64> {
        let overlaps = |other: &Range<u64>| range.start < other.end && other.start < range.end;
        self.0.iter().filter(|(other, _)| overlaps(other)).map(|&(_, batch)| batch).max()
    }
}

impl Streams {
    /// The batches that may still write to a range of addresses.
    pub fn pending_downloads(&self, range: Range<u64>) -> impl Iterator<Item = Ticket> {
        self.iter().filter_map(move |stream| {
            let batch = stream.downloads.lock().last_to(&range)?;
            (batch > stream.retired()).then_some(Ticket::new(stream, batch))
        })
    }
}

impl Ticket {
    /// Notes that its batch writes to a range of addresses.
    pub fn note_download(self, range: Range<u64>) {
        self.stream.downloads.lock().add(range, self.batch, self.stream.retired());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_between_two_downloads_waits_for_neither() {
        let mut downloads = Downloads::default();
        downloads.add(100..200, 1, 0);
        downloads.add(300..400, 2, 0);
        let found = [200..300, 199..300, 200..301, 0..500].map(|range| downloads.last_to(&range));
        assert_eq!(found, [None, Some(1), Some(2), Some(2)]);
    }

    #[test]
    fn no_download_is_forgotten_before_its_batch_is_retired() {
        let mut downloads = Downloads::default();
        let place = |batch: u64| batch * 37 % 101 * 10..batch * 37 % 101 * 10 + 5;
        (1..=100).for_each(|batch| downloads.add(place(batch), batch, 0));
        assert_eq!(downloads.0.len(), DISTINCT);
        assert!((1..=100).all(|batch| downloads.last_to(&place(batch)) >= Some(batch)));
        downloads.add(place(101), 101, 100);
        assert_eq!(downloads.last_to(&place(100)), None);
    }
}
