//! The messages on one local queue.
//!
//! A message that a unit of work has got is locked away, and one that it has put
//! stands apart until the commit. So the next message to deliver is always at the front of a map.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

use libmqm_sys::{self as mqi, MQHOBJ, MQMD};

use super::messages::Messages;
use super::{QueueAttributes, rfh2};
use crate::ids::Id;

pub const HIGHEST_PRIORITY: i32 = 9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueStatus {
    /// CURDEPTH: counts uncommitted puts, and leaves out uncommitted gets.
    pub depth: usize,
    pub uncommitted_gets: usize,
    pub uncommitted_puts: usize,
    pub open_input: usize,
    pub open_output: usize,
}

/// A message's place in delivery order. It is fixed by the put, and survives a backout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    rank: i32,
    pub(super) sequence: u64,
}

impl Position {
    pub const FIRST: Self = Self { rank: i32::MIN, sequence: 0 };
    pub const LAST: Self = Self { rank: i32::MAX, sequence: u64::MAX };

    pub fn new(priority: i32, sequence: u64) -> Self {
        Self { rank: HIGHEST_PRIORITY - priority.min(HIGHEST_PRIORITY), sequence }
    }

    /// MQGMO's MsgToken.
    pub fn token(self) -> [u8; 16] {
        u128::from(self.sequence).to_le_bytes()
    }
}

#[derive(Clone)]
pub struct Message {
    pub descriptor: MQMD,
    pub data: Arc<[u8]>,
    pub expires: Option<Instant>,
    /// Of a publication. It becomes a property when the message is got.
    pub topic: Option<Arc<str>>,
}

impl Message {
    /// What the message counts against the memory limit: its data, and an allowance for the rest.
    pub fn footprint(&self) -> usize {
        self.data.len() + 512
    }

    pub fn has_expired(&self, now: Instant) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }

    /// The descriptor as a get returns it, with Expiry counting what is left.
    pub fn descriptor_at(&self, now: Instant) -> MQMD {
        let tenths_left = |expires: Instant| (expires.duration_since(now).as_millis() / 100).max(1) as i32;
        MQMD { Expiry: self.expires.map_or(mqi::MQEI_UNLIMITED, tenths_left), ..self.descriptor }
    }

    /// The descriptor and the data, as a get with no options returns them.
    pub fn into_parts(self, now: Instant) -> (MQMD, Arc<[u8]>) {
        let mut descriptor = self.descriptor_at(now);
        let data = self.topic.map(|topic| rfh2::with_topic(&mut descriptor, &self.data, &topic, false));
        (descriptor, data.unwrap_or(self.data))
    }
}

/// A message that a unit of work has got.
pub struct Locked {
    pub message: Box<Message>,
    /// The same unit of work put it, so it is gone whichever way that ends.
    pub own_put: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Defined,
    /// It belongs to a subscription.
    Managed,
    /// It goes as soon as nothing uses it.
    Abandoned,
    Deleted,
}

pub struct Queue {
    pub name: String,
    pub life: Life,
    /// Messages that the put in progress has admitted, and not yet placed.
    pub admitted: usize,
    pub attributes: QueueAttributes,
    pub committed: Messages,
    /// By the id of the connection that put them.
    pub uncommitted_puts: HashMap<Id, Messages>,
    pub locked: BTreeMap<Position, Locked>,
    pub open_handles: usize,
    pub open_input: usize,
    pub open_output: usize,
    pub open_exclusively: bool,
    /// Gets to wake, once, when there may be something new for them.
    pub waiters: HashMap<(Id, MQHOBJ), Waker>,
}

impl Queue {
    pub fn new(name: &str, attributes: QueueAttributes) -> Self {
        Self {
            name: name.to_owned(),
            life: Life::Defined,
            admitted: 0,
            attributes,
            committed: Messages::default(),
            uncommitted_puts: HashMap::new(),
            locked: BTreeMap::new(),
            open_handles: 0,
            open_input: 0,
            open_output: 0,
            open_exclusively: false,
            waiters: HashMap::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.committed.len() + self.uncommitted_put_count()
    }

    fn uncommitted_put_count(&self) -> usize {
        self.uncommitted_puts.values().map(|puts| puts.len()).sum()
    }

    pub fn status(&self) -> QueueStatus {
        QueueStatus {
            depth: self.depth(),
            uncommitted_gets: self.locked.len(),
            uncommitted_puts: self.uncommitted_put_count(),
            open_input: self.open_input,
            open_output: self.open_output,
        }
    }

    pub fn is_in_use(&self) -> bool {
        self.open_handles > 0 || !self.locked.is_empty() || !self.uncommitted_puts.is_empty()
    }

    /// Makes a message available to every connection.
    pub fn release(&mut self, position: Position, message: Box<Message>) {
        self.committed.insert(position, message);
        self.wake_waiters();
    }

    pub fn wake_waiters(&mut self) {
        if !self.waiters.is_empty() {
            self.waiters.drain().for_each(|(_, waker)| waker.wake());
        }
    }

    /// Removes every committed message, and returns the memory that frees.
    pub fn clear(&mut self) -> usize {
        std::mem::take(&mut self.committed).values().map(|message| message.footprint()).sum()
    }
}
