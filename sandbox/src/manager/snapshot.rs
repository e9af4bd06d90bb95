//! Looking at committed messages without taking them, and going back to how they were.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use libmqm_sys::MQMD;

use super::QueueManager;
use super::queue::{Message, Position, Queue};

/// The committed messages of every queue at one moment, like a backup.
pub struct Snapshot(HashMap<String, BTreeMap<Position, Message>>);

/// A message stays committed until the get that has locked it is committed too.
fn committed(queue: &Queue) -> BTreeMap<Position, Message> {
    let locked = queue.locked.iter().filter(|(_, locked)| !locked.own_put);
    let all = queue.committed.iter().chain(locked.map(|(position, locked)| (position, &locked.message)));
    all.map(|(&position, message)| (position, Message::clone(message))).collect()
}

impl QueueManager {
    pub fn committed_messages(&self, queue: &str, now: Instant) -> Option<Vec<(MQMD, Arc<[u8]>)>> {
        let live = committed(self.queue(queue)?).into_values().filter(|message| !message.has_expired(now));
        Some(live.map(|message| message.into_parts(now)).collect())
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(
            self.queue_ids.iter().map(|(name, &id)| (name.clone(), committed(&self.queues[id]))).collect(),
        )
    }

    /// No connection may be open.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        for (name, &id) in &self.queue_ids {
            self.memory_used -= self.queues[id].clear();
            for (&position, message) in snapshot.0.get(name).into_iter().flatten() {
                self.memory_used += message.footprint();
                // The snapshot may be another sandbox's.
                self.last_sequence = self.last_sequence.max(position.sequence);
                self.queues[id].release(position, Box::new(message.clone()));
            }
        }
    }
}
