//! Shares the worker's memory for messages among its tasks.
//!
//! Shares are set aside in advance, so a stalled task keeps its own, and takes no other's.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A larger batch would be no quicker.
const LARGEST_BATCH: usize = 8 * 1024 * 1024;
/// Every task gets this much, whatever is left.
const SMALLEST_BATCH: usize = 32 * 1024;
/// The most batches that a task has in memory at once: as got, as converted, staged or fetched ahead, and on the wire.
const BATCHES_HELD: usize = 8;
/// Before a share grows, or a change is tried again. A sink needs a new consumer for each.
const PAUSE: Duration = Duration::from_secs(5);

pub(crate) struct Budget {
    bytes: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    holders: usize,
    granted: usize,
}

/// One task's share, or one receiver's.
pub(crate) struct Ration<'a> {
    budget: &'a Budget,
    granted: usize,
    batch_bytes: usize,
    changed_at: Option<Instant>,
    postponed_at: Option<Instant>,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, ledger: Mutex::default() }
    }

    /// It has its size from its first renewal.
    pub fn ration(&self) -> Ration<'_> {
        self.ledger.lock().holders += 1;
        Ration { budget: self, granted: 0, batch_bytes: SMALLEST_BATCH, changed_at: None, postponed_at: None }
    }
}

impl Ration<'_> {
    /// A batch ends once it holds this much.
    pub fn batch_bytes(&self) -> usize {
        self.batch_bytes
    }

    /// Follows the number of tasks, between batches. `held` bytes stay counted. Says whether the size has changed.
    pub fn renew(&mut self, held: usize) -> bool {
        self.renew_at(Instant::now(), held)
    }

    /// Whether a renewal would change anything.
    pub fn is_outdated(&self) -> bool {
        let is_postponed = self.postponed_at.is_some_and(|at| at.elapsed() < PAUSE);
        let due = self.due_size(&self.budget.ledger.lock(), Instant::now());
        !is_postponed && (self.granted == 0 || due != self.batch_bytes)
    }

    pub fn postpone(&mut self) {
        self.postponed_at = Some(Instant::now());
    }

    fn renew_at(&mut self, now: Instant, held: usize) -> bool {
        let mut ledger = self.budget.ledger.lock();
        let size = self.due_size(&ledger, now);
        let changes = std::mem::replace(&mut self.batch_bytes, size) != size;
        if changes {
            self.changed_at = Some(now);
        }
        ledger.granted -= self.granted;
        self.granted = held.max(size * BATCHES_HELD);
        ledger.granted += self.granted;
        changes
    }

    fn due_size(&self, ledger: &Ledger, now: Instant) -> usize {
        let left = self.budget.bytes.saturating_sub(ledger.granted - self.granted);
        let share = left.min(self.budget.bytes / ledger.holders);
        // A power of two changes seldom.
        let size = 1 << (share / BATCHES_HELD).clamp(SMALLEST_BATCH, LARGEST_BATCH).ilog2();
        if self.changed_at.is_none_or(|at| now - at >= PAUSE) { size } else { self.batch_bytes.min(size) }
    }
}

impl Drop for Ration<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger.lock();
        ledger.holders -= 1;
        ledger.granted -= self.granted;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1024 * 1024;

    #[test]
    fn a_stalled_task_keeps_its_share_and_gives_half_back_once_it_moves() {
        let (budget, now) = (Budget::new(32 * MIB), Instant::now());
        let mut first = budget.ration();
        first.renew_at(now, 0);
        let mut second = budget.ration();
        second.renew_at(now, 0);
        assert_eq!([first.batch_bytes(), second.batch_bytes()], [4 * MIB, SMALLEST_BATCH]);
        assert!(first.renew_at(now, 0) && second.renew_at(now, 0));
        assert_eq!([first.batch_bytes(), second.batch_bytes()], [2 * MIB; 2]);

        drop(first);
        assert!(!second.renew_at(now, 0));
        assert!(second.renew_at(now + PAUSE, 0));
        assert_eq!(second.batch_bytes(), 4 * MIB);
    }

    #[test]
    fn the_shares_never_pass_the_budget_but_for_the_smallest() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let (budget, mut now) = (Budget::new(random.usize(MIB..1024 * MIB)), Instant::now());
            let mut rations: Vec<Ration> = Vec::new();
            for _ in 0..500 {
                now += Duration::from_millis(random.u64(..2000));
                match (random.u8(..8), random.usize(..rations.len().max(1))) {
                    (0, place) if !rations.is_empty() => drop(rations.swap_remove(place)),
                    (3.., place) if !rations.is_empty() => drop(rations[place].renew_at(now, 0)),
                    _ => rations.push(budget.ration()),
                }
                let sizes = rations.iter().map(Ration::batch_bytes).filter(|size| *size > SMALLEST_BATCH);
                assert!(sizes.sum::<usize>() * BATCHES_HELD <= budget.bytes);
            }
            rations.clear();
            assert_eq!(budget.ledger.lock().granted, 0);
        }
    }
}
