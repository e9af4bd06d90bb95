//! How long a task waits for a message at a time, which is also how long it can take to stop.

use std::time::{Duration, Instant};

const BUSY: Duration = Duration::from_millis(500);
/// Each wait that ends costs CPU time. A message ends one at once, however long it is.
const IDLE: Duration = Duration::from_secs(2);
const IDLE_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub(crate) struct Slice {
    busy_at: Instant,
}

impl Slice {
    pub fn new() -> Self {
        Self { busy_at: Instant::now() }
    }

    pub fn note_work(&mut self) {
        self.busy_at = Instant::now();
    }

    pub fn is_idle(&self) -> bool {
        self.busy_at.elapsed() >= IDLE_AFTER
    }

    pub fn length(&self) -> Duration {
        if self.is_idle() { IDLE } else { BUSY }
    }
}
