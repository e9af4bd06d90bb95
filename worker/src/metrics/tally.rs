//! What became of a batch.

use std::time::Duration;

use super::histogram::{Histogram, LATENCY_SECONDS};
use crate::errors::Diversion;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub messages: usize,
    pub bytes: usize,
    /// How long the batch took to commit. `None` if that is still to come.
    pub commit: Option<Duration>,
    /// In the order of [`Diversion`].
    pub(super) diverted: [u64; 3],
    pub(super) latencies: Histogram,
}

impl Tally {
    pub fn deliver(&mut self, bytes: usize) {
        self.messages += 1;
        self.bytes += bytes;
    }

    pub fn divert(&mut self, diversion: Diversion) {
        self.diverted[diversion as usize] += 1;
    }

    /// `sent_ms` is by its sender's clock, which may be ahead of ours.
    pub fn note_latency(&mut self, sent_ms: Option<i64>, now_ms: i64) {
        if let Some(sent_ms) = sent_ms {
            self.latencies.observe(&LATENCY_SECONDS, now_ms.saturating_sub(sent_ms).max(0) as f64 / 1000.);
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.messages as u64 + self.diverted.iter().sum::<u64>()
    }
}
