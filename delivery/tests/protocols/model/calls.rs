//! The product's traits, with each call and its answer as a value that a model can store.

use bytes::Bytes;
use mqferry_delivery::notes::{Claim, Notes};
use mqferry_delivery::peers::{Glimpse, Ledger, Reach, Sharing, Staged, StateQueue, Topics, Transactions};
use mqferry_delivery::sink::{Sighting, Stamp};
use mqferry_delivery::source::Successor;
use mqferry_delivery::stored::Partition;
use mqferry_delivery::{Label, Slot};

/// A message or a record. Its last digit is its place, and the rest names its queue, or its partition and topic.
pub type Number = u8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Mq(MqCall),
    Kafka(KafkaCall),
    Own(OwnCall),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MqCall {
    Survey,
    Peek(Label),
    Open(Sharing),
    Close,
    Take(Label),
    Put(Label, Bytes),
    Commit,
    BackOut,
    /// Up to this many from the source queue.
    Get(usize),
    /// To the target queue.
    Deliver(Vec<Number>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KafkaCall {
    Read(Reach),
    Claim(Claim),
    Erase,
    /// Makes a producer with this token's transactional id.
    NewProducer(u32),
    Fence,
    Write(Vec<Number>),
    Mark(Slot, u64),
    Commit,
    StillHave(Vec<String>),
    End,
    Sight(Partition),
    /// Up to this many records of each partition, from the offset beside it.
    Fetch(usize, Vec<(i32, i64)>),
    /// Starts to commit the group's offset of a partition.
    Follow(i32, i64, Stamp),
}

/// What a run does within its own process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OwnCall {
    Connect,
    /// Drops the connection and the producer, and stops the sender.
    Disconnect {
        tries_next_address: bool,
    },
    Successor,
    /// From now on it deposes another owner only if a quorum confirms it.
    BecomeOwner,
    /// Gives the sender batches.
    Hand(Slot, Vec<Staged<Bytes>>),
    /// Waits for those.
    Collect,
    Confirm(u64),
    Confirmed,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Done,
    Failed,
    Flag(bool),
    Count(u64),
    Data(Option<Bytes>),
    Glimpses(Vec<Glimpse>),
    Notes(Notes),
    Numbers(Vec<Number>),
    Sighting(Sighting),
    Successor(Successor),
    Batches((Slot, Vec<Staged<Bytes>>)),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Interrupt {
    Failed,
    /// The procedure has got as far as this call, which has no answer yet.
    Suspended(Call),
}

/// Makes a call, and gives what is in the one kind of answer that it has.
macro_rules! ask {
    ($peers:expr, $call:expr => $kind:ident) => {
        $peers.call($call).map(|answer| match answer {
            $crate::model::calls::Answer::$kind(value) => value,
            other => panic!("a procedure strayed from its earlier calls, and got {other:?}"),
        })
    };
}
pub(crate) use ask;

impl From<MqCall> for Call {
    fn from(call: MqCall) -> Self {
        Self::Mq(call)
    }
}

impl From<KafkaCall> for Call {
    fn from(call: KafkaCall) -> Self {
        Self::Kafka(call)
    }
}

impl From<OwnCall> for Call {
    fn from(call: OwnCall) -> Self {
        Self::Own(call)
    }
}

#[derive(Clone, Copy)]
pub struct Peers<'a>(pub &'a dyn Fn(Call) -> Result<Answer, Interrupt>);

impl Peers<'_> {
    pub fn call(self, call: impl Into<Call>) -> Result<Answer, Interrupt> {
        self.0(call.into()).and_then(|answer| match answer {
            Answer::Failed => Err(Interrupt::Failed),
            answer => Ok(answer),
        })
    }

    pub fn tell(self, call: impl Into<Call>) -> Result<(), Interrupt> {
        self.call(call).map(drop)
    }
}

impl StateQueue for Peers<'_> {
    type Error = Interrupt;

    fn survey(&mut self) -> Result<Vec<Glimpse>, Interrupt> {
        ask!(self, MqCall::Survey => Glimpses)
    }

    fn peek(&mut self, label: Label) -> Result<Option<Bytes>, Interrupt> {
        ask!(self, MqCall::Peek(label) => Data)
    }

    fn open(&mut self, sharing: Sharing) -> Result<bool, Interrupt> {
        ask!(self, MqCall::Open(sharing) => Flag)
    }

    fn close(&mut self) -> Result<(), Interrupt> {
        self.tell(MqCall::Close)
    }

    fn take(&mut self, label: Label) -> Result<Option<Bytes>, Interrupt> {
        ask!(self, MqCall::Take(label) => Data)
    }

    fn remove(&mut self, label: Label) -> Result<(), Interrupt> {
        self.tell(MqCall::Take(label))
    }

    fn put(&mut self, label: Label, data: Bytes) -> Result<(), Interrupt> {
        self.put_if_it_fits(label, data)?.then_some(()).ok_or(Interrupt::Failed)
    }

    fn put_if_it_fits(&mut self, label: Label, data: Bytes) -> Result<bool, Interrupt> {
        ask!(self, MqCall::Put(label, data) => Flag)
    }

    fn commit(&mut self) -> Result<(), Interrupt> {
        self.tell(MqCall::Commit)
    }

    fn back_out(&mut self) -> Result<(), Interrupt> {
        self.tell(MqCall::BackOut)
    }
}

impl Ledger for Peers<'_> {
    type Error = Interrupt;

    fn read(&mut self, reach: Reach) -> Result<Notes, Interrupt> {
        ask!(self, KafkaCall::Read(reach) => Notes)
    }

    fn claim(&mut self, claim: &Claim) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Claim(claim.clone()))
    }

    fn erase(&mut self) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Erase)
    }
}

impl Transactions for Peers<'_> {
    type Error = Interrupt;
    type Batch = Vec<Number>;

    fn fence(&mut self) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Fence)
    }

    fn write(&mut self, batches: &[Staged<Vec<Number>>]) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Write(batches.iter().flat_map(|staged| staged.batch.clone()).collect()))
    }

    fn mark(&mut self, slot: Slot, reached: u64) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Mark(slot, reached))
    }

    fn commit(&mut self) -> Result<(), Interrupt> {
        self.tell(KafkaCall::Commit)
    }
}

impl Topics for Peers<'_> {
    type Error = Interrupt;

    fn still_have(&mut self, ids: &[(&str, &str)]) -> Result<bool, Interrupt> {
        ask!(self, KafkaCall::StillHave(ids.iter().map(|(_, id)| id.to_string()).collect()) => Flag)
    }

    fn end_of(&mut self, _: &Partition) -> Result<i64, Interrupt> {
        ask!(self, KafkaCall::End => Count).map(|end| end as i64)
    }
}
