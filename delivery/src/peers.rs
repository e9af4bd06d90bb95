//! What the protocols ask of MQ and Kafka. A call that fails may still have taken effect.

use bytes::Bytes;

use crate::notes::{Claim, Notes};
use crate::stored::Partition;
use crate::{Label, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sharing {
    Shared,
    Exclusive,
}

/// A message that browsing came across.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glimpse {
    /// `None` for another program's.
    pub label: Option<Label>,
    /// All of a token or a marker, and perhaps only the start of anything else.
    pub data: Bytes,
}

/// The state queue, as one connection sees it. What a unit of work has got or put is absent for all others.
pub trait StateQueue {
    type Error;

    /// Browses all of it, or up to another program's message. A message that is rewritten meanwhile may be missed, or seen twice.
    fn survey(&mut self) -> Result<Vec<Glimpse>, Self::Error>;

    /// Browses one message, and waits a moment for it.
    fn peek(&mut self, label: Label) -> Result<Option<Bytes>, Self::Error>;

    /// Opens it for gets, in place of any earlier handle. `false` means that another's handle is in the way.
    fn open(&mut self, sharing: Sharing) -> Result<bool, Self::Error>;

    fn close(&mut self) -> Result<(), Self::Error>;

    /// Gets one message, and waits a moment for it.
    fn take(&mut self, label: Label) -> Result<Option<Bytes>, Self::Error>;

    /// Gets one message without its data, if it is there.
    fn remove(&mut self, label: Label) -> Result<(), Self::Error>;

    fn put(&mut self, label: Label, data: Bytes) -> Result<(), Self::Error>;

    /// `false` means that it is too long, and that the unit of work is intact.
    fn put_if_it_fits(&mut self, label: Label, data: Bytes) -> Result<bool, Self::Error>;

    /// Covers all that the connection has got and put, on any queue.
    fn commit(&mut self) -> Result<(), Self::Error>;

    fn back_out(&mut self) -> Result<(), Self::Error>;
}

/// Which records of the offsets topic to read. Either way, it is past all that was written before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// It never waits. A claim is in no transaction, and even an aborted marker proves that its part was staged.
    Uncommitted,
    /// It waits for open transactions to end, whoever's they are.
    Committed,
}

/// One connector's keys in the offsets topic.
pub trait Ledger {
    type Error;

    fn read(&mut self, reach: Reach) -> Result<Notes, Self::Error>;

    fn claim(&mut self, claim: &Claim) -> Result<(), Self::Error>;

    /// Deletes every claim and marker.
    fn erase(&mut self) -> Result<(), Self::Error>;
}

/// A producer with one token's transactional id. A write begins a transaction if none is open.
pub trait Transactions {
    type Error;
    type Batch;

    /// Ends the transaction of any earlier producer with this id, which can then commit no other.
    fn fence(&mut self) -> Result<(), Self::Error>;

    /// Returns once every record is acknowledged.
    fn write(&mut self, batches: &[Staged<Self::Batch>]) -> Result<(), Self::Error>;

    fn mark(&mut self, slot: Slot, reached: u64) -> Result<(), Self::Error>;

    fn commit(&mut self) -> Result<(), Self::Error>;
}

/// A batch that is on the state queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Staged<B> {
    /// The sequence number of its last part.
    pub last: u64,
    pub batch: B,
}

pub trait Topics {
    type Error;

    /// Whether each of these topics has the id beside it, as the brokers say now.
    fn still_have(&mut self, ids: &[(&str, &str)]) -> Result<bool, Self::Error>;

    /// The offset after its last record, now.
    fn end_of(&mut self, partition: &Partition) -> Result<i64, Self::Error>;
}
