//! Notices tasks that are stuck inside an MQ call, and so cannot say themselves what they wait for.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::Monitor;

const ROUND: Duration = Duration::from_secs(1);
/// Above the longest wait that a task asks MQGET for.
const SILENT_ROUNDS: u32 = 3;

struct Watched {
    monitor: Weak<Monitor>,
    call: Option<u64>,
    rounds: u32,
}

/// One thread for all tasks, which ends when this is dropped.
pub(crate) struct Watchdog(Arc<Mutex<Vec<Watched>>>);

impl Watchdog {
    pub fn start() -> std::io::Result<Self> {
        let tasks = Arc::new(Mutex::new(Vec::new()));
        let weak = Arc::downgrade(&tasks);
        std::thread::Builder::new().name("watchdog".into()).spawn(move || {
            while weak.upgrade().map(|tasks| tasks.lock().retain_mut(Watched::check)).is_some() {
                std::thread::sleep(ROUND);
            }
        })?;
        Ok(Self(tasks))
    }

    pub fn watch(&self, monitor: &Arc<Monitor>) {
        self.0.lock().push(Watched { monitor: Arc::downgrade(monitor), call: None, rounds: 0 });
    }
}

impl Watched {
    /// Whether the task still exists.
    fn check(&mut self) -> bool {
        let Some(monitor) = self.monitor.upgrade() else { return false };
        let call = monitor.current_mq_call();
        let was_silent = self.rounds >= SILENT_ROUNDS;
        self.rounds = if call.is_some() && call == self.call { self.rounds + 1 } else { 0 };
        self.call = call;
        if self.rounds == SILENT_ROUNDS {
            monitor.mq_is_silent();
        }
        if was_silent != (self.rounds >= SILENT_ROUNDS) {
            monitor.metrics().set_mq_silent(!was_silent);
        }
        true
    }
}
