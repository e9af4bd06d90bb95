//! What the messages on a state queue hold: a version byte, and then a protocol buffer.

use bytes::Bytes;

use crate::{Slot, StateId, Stop};

const VERSION: u8 = 1;

pub trait Stored: prost::Message + Default {
    fn to_bytes(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(1 + self.encoded_len());
        bytes.push(VERSION);
        self.encode_raw(&mut bytes);
        bytes.into()
    }

    fn from_bytes(bytes: &Bytes) -> Result<Self, Stop> {
        match bytes.first() {
            Some(&VERSION) => Self::decode(bytes.slice(1..)).map_err(|_| Stop::Damaged),
            Some(&version) if version > VERSION => Err(Stop::NewerFormat(version.into())),
            _ => Err(Stop::Damaged),
        }
    }
}

impl Stored for Directory {}
impl Stored for Token {}
impl Stored for Part {}
impl Stored for Batch {}
impl Stored for Marker {}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Directory {
    #[prost(fixed64, tag = 1)]
    pub id: u64,
    #[prost(string, tag = 2)]
    pub connector: String,
    #[prost(bool, tag = 3)]
    pub is_sink: bool,
    #[prost(string, tag = 4)]
    pub offsets_topic: String,
    /// With a hyphen and a token's number, its transactional id. Stored, so that a new `group.id` still fences the old.
    #[prost(string, tag = 5)]
    pub transactional_prefix: String,
    /// A source's are numbered from 0.
    #[prost(uint32, tag = 6)]
    pub tokens: u32,
    /// A sink's, by the numbers of their markers.
    #[prost(message, repeated, tag = 7)]
    pub partitions: Vec<Partition>,
    /// Where IBM's sink had got to, in partitions that have no marker yet.
    #[prost(message, repeated, tag = 8)]
    pub inherited: Vec<Inherited>,
}

impl Directory {
    pub fn state(&self) -> StateId {
        StateId(self.id)
    }

    pub fn slot(&self, number: u32) -> Slot {
        Slot { state: self.state(), number }
    }

    pub fn slot_of(&self, partition: &Partition) -> Option<Slot> {
        self.partitions.iter().position(|listed| listed == partition).map(|number| self.slot(number as u32))
    }
}

/// Under its topic's name before any transform.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, prost::Message)]
pub struct Partition {
    #[prost(string, tag = 1)]
    pub topic: String,
    #[prost(int32, tag = 2)]
    pub number: i32,
}

impl std::fmt::Display for Partition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.topic, self.number)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Inherited {
    #[prost(message, required, tag = 1)]
    pub partition: Partition,
    #[prost(int64, tag = 2)]
    pub next: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, prost::Message)]
pub struct Token {
    /// Chosen at random by each run of a task.
    #[prost(fixed64, tag = 1)]
    pub owner: u64,
    /// The parts above this one, up to `staged`, are on the queue.
    #[prost(uint64, tag = 2)]
    pub removed: u64,
    #[prost(uint64, tag = 3)]
    pub staged: u64,
}

impl Token {
    pub const NOBODY: u64 = 0;

    /// Whether it was given up, with nothing left to send.
    pub fn is_at_rest(&self) -> bool {
        self.owner == Self::NOBODY && self.removed == self.staged
    }
}

/// A piece of a stored [`Batch`], which may be longer than the queue's MAXMSGL.
#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Part {
    #[prost(bool, tag = 1)]
    pub is_last: bool,
    #[prost(bytes = "bytes", tag = 2)]
    pub data: Bytes,
}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Batch {
    #[prost(message, repeated, tag = 1)]
    pub records: Vec<Record>,
}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Record {
    #[prost(string, tag = 1)]
    pub topic: String,
    #[prost(int32, optional, tag = 2)]
    pub partition: Option<i32>,
    #[prost(int64, optional, tag = 3)]
    pub timestamp: Option<i64>,
    #[prost(bytes = "bytes", optional, tag = 4)]
    pub key: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 5)]
    pub value: Option<Bytes>,
    #[prost(message, repeated, tag = 6)]
    pub headers: Vec<Header>,
    /// The length of its message's data, for the metrics.
    #[prost(uint64, tag = 7)]
    pub message_bytes: u64,
    #[prost(bool, tag = 8)]
    pub is_dead_letter: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Header {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "bytes", optional, tag = 2)]
    pub value: Option<Bytes>,
}

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Marker {
    /// Rises with each change, so a lower one shows a restore.
    #[prost(uint64, tag = 1)]
    pub version: u64,
    /// The next offset to deliver. `None` after it was deleted over REST.
    #[prost(int64, optional, tag = 2)]
    pub next: Option<i64>,
    #[prost(string, optional, tag = 3)]
    pub topic_id: Option<String>,
    /// Another program's offset that the consumer group had when this was set, and which it overrules.
    #[prost(int64, optional, tag = 4)]
    pub overruled: Option<i64>,
    #[prost(bool, tag = 5)]
    pub has_delivered: bool,
    /// Where the partition ended when `next` was found to be past that. It may grow past `next` with other records.
    #[prost(int64, optional, tag = 6)]
    pub ended_at: Option<i64>,
}
