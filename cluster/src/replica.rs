//! This worker's copy of the state, shared between Raft, which writes it, and its readers.

use std::collections::BTreeSet;
use std::mem;

use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};

use crate::State;

#[derive(Default)]
pub(crate) struct Replica {
    state: RwLock<State>,
    /// A set, so that a slow reader costs one name per connector however many changes it misses.
    changed: Mutex<BTreeSet<String>>,
    wake: Notify,
    /// The index of the last entry applied. It is sent while `state` is locked.
    pub applied: watch::Sender<u64>,
}

/// Follows the applying of the log. It never lends out the channel's lock, because reading the state under
/// that lock would deadlock with the next entry.
pub struct Applied(watch::Receiver<u64>);

impl Applied {
    pub fn index(&self) -> u64 {
        *self.0.borrow()
    }

    /// Waits for an entry that it has not seen. False once the cluster is gone.
    pub async fn changed(&mut self) -> bool {
        self.0.changed().await.is_ok()
    }

    pub fn mark_unchanged(&mut self) {
        self.0.mark_unchanged();
    }

    /// Asks now, and after each entry.
    pub async fn until(mut self, is_met: impl Fn() -> bool) {
        while !is_met() && self.changed().await {}
    }
}

impl Replica {
    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.state.read())
    }

    pub fn follow(&self) -> Applied {
        Applied(self.applied.subscribe())
    }

    pub fn write<T>(&self, write: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.write();
        let result = write(&mut state);
        let changed = state.take_changed();
        drop(state);
        if !changed.is_empty() {
            self.changed.lock().extend(changed);
            self.wake.notify_one();
        }
        result
    }

    pub async fn changed_connectors(&self) -> BTreeSet<String> {
        loop {
            let changed = mem::take(&mut *self.changed.lock());
            if !changed.is_empty() {
                return changed;
            }
            self.wake.notified().await;
        }
    }
}
