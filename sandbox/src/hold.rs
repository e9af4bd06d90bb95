//! Calls that a test stops half way, so that it can act at that exact moment.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::ids::Id;
use crate::{Call, When};

/// Chooses one call to hold, on whichever connection makes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    call: Call,
    when: When,
    skip: u32,
    browsing: bool,
    queue: Option<String>,
    correl_id: Vec<u8>,
}

impl Hold {
    pub fn new(when: When, call: Call) -> Self {
        Self { call, when, skip: 0, browsing: false, queue: None, correl_id: Vec::new() }
    }

    /// Only a call on this queue, or one that ends a unit of work which has got from it or put to it.
    pub fn on(self, queue: &str) -> Self {
        Self { queue: Some(queue.to_owned()), ..self }
    }

    /// Only a call for a message whose CorrelId starts like this, or one that ends a unit of work with such a message.
    pub fn correlated(self, start: &[u8]) -> Self {
        Self { correl_id: start.to_vec(), ..self }
    }

    /// Only a get that browses. Without this, those are passed over.
    pub fn browsing(self) -> Self {
        Self { browsing: true, ..self }
    }

    /// Lets this many chosen calls through first.
    pub fn skip(self, skip: u32) -> Self {
        Self { skip, ..self }
    }

    fn chooses(&self, call: Call, when: When, scope: &Scope) -> bool {
        let fits = |(queue, correl_id): &(String, Id)| {
            self.queue.as_ref().is_none_or(|wanted| wanted == queue) && correl_id.starts_with(&self.correl_id)
        };
        let any = self.queue.is_none() && self.correl_id.is_empty();
        (self.call, self.when, self.browsing) == (call, when, scope.browsing)
            && (any || scope.messages.iter().any(fits))
    }
}

/// What a call touches.
#[derive(Default)]
pub(crate) struct Scope {
    pub browsing: bool,
    /// Each queue with a CorrelId, which is zeros if the call has none.
    pub messages: Vec<(String, Id)>,
}

#[derive(Default)]
struct Progress {
    reached: bool,
    released: bool,
}

#[derive(Default)]
pub(crate) struct Gate {
    progress: Mutex<Progress>,
    changed: Condvar,
}

impl Gate {
    /// Waits up to `patience`, and returns whether the call may go on.
    pub fn pass(&self, patience: Duration) -> bool {
        let mut progress = self.progress.lock();
        progress.reached = true;
        self.changed.notify_all();
        self.changed.wait_while_for(&mut progress, |progress| !progress.released, patience);
        progress.released
    }
}

/// Dropping it releases the call, or cancels the hold if no call has come.
#[must_use]
pub struct HeldCall(Arc<Gate>);

impl HeldCall {
    /// Whether the call has come, which stays true after its connection ends.
    pub fn is_reached(&self) -> bool {
        self.0.progress.lock().reached
    }

    /// As `is_reached`, but waits up to `patience` for it.
    #[must_use]
    pub fn wait_until_reached(&self, patience: Duration) -> bool {
        let mut progress = self.0.progress.lock();
        self.0.changed.wait_while_for(&mut progress, |progress| !progress.reached, patience);
        progress.reached
    }

    pub fn release(self) {}
}

impl Drop for HeldCall {
    fn drop(&mut self) {
        self.0.progress.lock().released = true;
        self.0.changed.notify_all();
    }
}

#[derive(Default)]
pub(crate) struct Holds(Vec<(Hold, Arc<Gate>)>);

impl Holds {
    pub fn add(&mut self, hold: Hold) -> HeldCall {
        let gate = Arc::<Gate>::default();
        self.0.push((hold, gate.clone()));
        HeldCall(gate)
    }

    pub fn watch(&self, call: Call) -> bool {
        self.0.iter().any(|(hold, _)| hold.call == call)
    }

    /// Counts a call against every hold that chooses it, and takes the oldest that is due.
    pub fn take_due(&mut self, call: Call, when: When, scope: &Scope) -> Option<Arc<Gate>> {
        self.0.retain(|(_, gate)| !gate.progress.lock().released);
        let due = self.0.iter().position(|(hold, _)| hold.skip == 0 && hold.chooses(call, when, scope));
        for (hold, _) in self.0.iter_mut().filter(|(hold, _)| hold.chooses(call, when, scope)) {
            hold.skip = hold.skip.saturating_sub(1);
        }
        due.map(|index| self.0.remove(index).1)
    }
}
