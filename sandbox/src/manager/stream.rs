//! Streaming queues: STREAMQ and STRMQOS.

use std::time::Instant;

use libmqm_sys::{self as mqi, MQMD};

use super::put::Outgoing;
use super::queue::{Message, Position};
use super::{DEFAULT_QUEUE, QueueId, QueueManager};
use crate::Reason;

/// The reports that the queue manager would send a second time, for the copy.
const REPORTS_NOT_COPIED: i32 = mqi::MQRO_ACTIVITY
    | mqi::MQRO_COA_WITH_FULL_DATA
    | mqi::MQRO_COD_WITH_FULL_DATA
    | mqi::MQRO_EXCEPTION_WITH_FULL_DATA
    | mqi::MQRO_EXPIRATION_WITH_FULL_DATA;

/// The only local `SYSTEM.*` queues that may stream, besides the default one.
const SYSTEM_SOURCES: [&str; 10] = [
    "SYSTEM.ADMIN.ACCOUNTING.QUEUE",
    "SYSTEM.ADMIN.ACTIVITY.QUEUE",
    "SYSTEM.ADMIN.CHANNEL.EVENT",
    "SYSTEM.ADMIN.COMMAND.EVENT",
    "SYSTEM.ADMIN.CONFIG.EVENT",
    "SYSTEM.ADMIN.LOGGER.EVENT",
    "SYSTEM.ADMIN.PERFM.EVENT",
    "SYSTEM.ADMIN.PUBSUB.EVENT",
    "SYSTEM.ADMIN.QMGR.EVENT",
    "SYSTEM.ADMIN.STATISTICS.QUEUE",
];

/// A message that a queue has room for and that is charged to the memory limit, but is not yet on it.
pub(super) struct Admitted {
    pub queue: QueueId,
    pub position: Position,
    pub message: Box<Message>,
}

impl QueueManager {
    /// Admits the copy of `original`, if its queue streams. An error means that the original is refused too.
    pub(super) fn admit_copy(
        &mut self,
        original: &Admitted,
        now: Instant,
    ) -> Result<Option<Admitted>, Reason> {
        let attributes = &self.queues[original.queue].attributes;
        if attributes.stream_queue.is_empty() {
            return Ok(None);
        }
        let must_duplicate = attributes.must_duplicate;
        let Message { descriptor, data, topic, .. } = &*original.message;
        let descriptor = MQMD {
            Expiry: mqi::MQEI_UNLIMITED,
            Report: descriptor.Report & !REPORTS_NOT_COPIED,
            ..*descriptor
        };
        let copy = Outgoing { descriptor, data: data.clone(), topic: topic.clone() };
        match self.queue_id(&attributes.stream_queue).and_then(|id| self.admit(id, copy, now)) {
            Err(reason) if must_duplicate => {
                self.withdraw(original);
                Err(reason)
            }
            copy => Ok(copy.ok()),
        }
    }

    /// Refuses what IBM's manual lists as not supported. `target` need not exist yet.
    pub fn check_streaming(&self, source: &str, target: &str) -> Result<(), String> {
        if target.is_empty() {
            return Ok(());
        }
        let is_reserved = |name: &str| name.starts_with("SYSTEM.") && name != DEFAULT_QUEUE;
        if is_reserved(target) {
            return Err(format!("STREAMQ cannot name the system queue {target}"));
        }
        if is_reserved(source) && !SYSTEM_SOURCES.contains(&source) {
            return Err(format!("the system queue {source} cannot have a STREAMQ"));
        }
        if source == target {
            return Err(format!("queue {source} cannot stream to itself"));
        }
        let target_of = |name: &str| self.queue(name).map_or("", |queue| &queue.attributes.stream_queue);
        let (first, second, third) =
            match self.queue_ids.keys().filter(|name| target_of(name) == source).min() {
                Some(upstream) => (upstream.as_str(), source, target),
                None if !target_of(target).is_empty() => (source, target, target_of(target)),
                None => return Ok(()),
            };
        Err(format!("streaming queues cannot form a chain: {first} to {second} to {third}"))
    }
}
