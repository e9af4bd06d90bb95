//! Why a procedure did not complete. Each text completes a sentence whose subject is the state queue.

use crate::stored::Partition;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Halt<E> {
    /// A call failed.
    Peer(E),
    Wait(Wait),
    Stop(Stop),
}

impl<E> From<Wait> for Halt<E> {
    fn from(wait: Wait) -> Self {
        Self::Wait(wait)
    }
}

impl<E> From<Stop> for Halt<E> {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// It may pass by itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Wait {
    #[error(
        "is open in another program, such as IBM's connector or a task that has not ended. Stop that first. If \
         the queue is NOSHARE, only one task can use it: set SHARE"
    )]
    InUse,
    #[error(
        "lists {0}, which another connection has locked. A frozen worker keeps its locks until the channel's \
         heartbeat (HBINT) times out"
    )]
    Locked(String),
    #[error(
        "is not the one that has this connector's state. That is on queue manager {manager} ({manager_id}). If it \
         is gone for good, stop the connector and run `mqferry state drain --to empty --abandon`"
    )]
    Elsewhere { manager: String, manager_id: String },
    #[error("shows that another run of task {0} has taken over, and no quorum has confirmed this one since")]
    Deposed(u32),
    #[error("has a marker that was moved back, or a topic was created again. The records will be read anew")]
    Outdated,
    #[error("has no claim in the offsets topic, though one was just written")]
    Unclaimed,
}

/// It needs a person. No message was moved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Stop {
    #[error(
        "holds a message that is not this connector's state{0}. Give each connector an empty queue of its own"
    )]
    Foreign(String),
    #[error(
        "holds a message that is not this connector's state, beside those that are. Remove that one alone: it has a \
         CorrelId that does not start with X'6D7166'"
    )]
    Stray,
    #[error("holds a message of mqferry's that is damaged")]
    Damaged,
    #[error("goes with a claim or a marker in the offsets topic that is damaged")]
    DamagedNote,
    #[error("has state in format {0}, which a newer mqferry wrote. Run that version")]
    NewerFormat(u64),
    #[error(
        "belongs to the {kind} connector {name:?}. Give each connector a queue of its own. If that one was renamed or \
         deleted, run `mqferry state drain --to empty` with its config"
    )]
    OtherConnector { kind: &'static str, name: String },
    #[error(
        "goes with the offsets topic {0}. Name that one again, and run `mqferry state drain --to empty` before you \
         change it"
    )]
    OtherTopic(String),
    #[error(
        "is not the one that has this connector's state. That is {0}: name it again, and run `mqferry state drain \
         --to empty` before you change it"
    )]
    OtherQueue(String),
    #[error(
        "has lost this connector's state: it was cleared, or the queue manager was restored. Going on could repeat or \
         miss messages. To accept that, stop the connector and run `mqferry state drain --to empty`"
    )]
    Lost,
    #[error(
        "is older than what Kafka has recorded of {0}, so the queue manager was restored to an earlier state. Going on \
         would repeat messages. To accept that, stop the connector and run `mqferry state drain --to empty`"
    )]
    Restored(String),
    #[error(
        "has batches of task {0} staged, and the marker that says whether Kafka has them is gone from the offsets \
         topic. Compare the topic with `mqferry mq get --browse` of the queue, and run \
         `mqferry state drain --in-doubt resend` or `--in-doubt discard`"
    )]
    MarkerGone(u32),
    #[error(
        "shows that Kafka committed part {removed} of task {task}, but Kafka's marker says {reached}: Kafka has lost \
         records that it acknowledged. To go on, run `mqferry state drain --in-doubt resend`"
    )]
    MarkerBehind { task: u32, removed: u64, reached: u64 },
    #[error(
        "lacks part {sequence} of task {task}, which is not in Kafka: another program took it, or it expired. Put it \
         back, or give up that task's staged batches with `mqferry state drain --in-doubt discard`"
    )]
    PartGone { task: u32, sequence: u64 },
    #[error("refuses even a message of {0} bytes. Raise its MAXMSGL")]
    TooSmall(usize),
    #[error("still has staged batches")]
    Undrained,
    #[error(
        "has {partition} at offset {next}, but another program has set the consumer group's offset to {group}. Stop \
         the connector, and set the one that you want with PATCH /connectors/NAME/offsets"
    )]
    Moved { partition: Partition, next: i64, group: i64 },
    #[error(
        "has {partition} at offset {next}, but it was seen to end at {end}: it was set too far, or the topic was \
         created again or has lost records. Stop the connector, and set its offset with PATCH /connectors/NAME/offsets"
    )]
    PastEnd { partition: Partition, next: i64, end: i64 },
    #[error("has no position for {0}, nor has the consumer group, and auto.offset.reset is none")]
    NoStart(Partition),
    #[error("holds the state of IBM's connector, {0}")]
    Ibm(String),
}
