//! Where each connector is when its worker dies.

/// The messages in a batch, or the records in a poll.
pub const BATCH: usize = 10;

/// The moment at which Kafka Connect is killed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// IBM's source has put this batch's state, and has not committed it.
    BeforeState(u32),
    /// It has committed this batch's state, and has sent nothing.
    AfterState(u32),
    /// It has sent its first batch, in a Kafka transaction that is still open.
    InTransaction,
    /// Kafka has committed this batch, and MQ has not.
    AfterKafka(u32),
    /// The task has been restarted after that, and has marked the batch as delivered.
    Recovering(u32),
    /// IBM's sink has put a batch and its state, and has not committed them.
    BeforeCommit,
    /// MQ has committed them, and the sink has not heard so.
    AfterCommit,
    /// Wherever it happens to be, at full speed.
    Running,
}

impl Moment {
    /// What it must leave on the state queue, as [`crate::state::Left::describe`] says it.
    pub fn leaves(self) -> Option<String> {
        Some(match self {
            Self::BeforeState(batch) => format!("empty, Kafka has {}", batch - 1),
            Self::AfterState(1) | Self::InTransaction => "IN_FLIGHT 1, Kafka has none".into(),
            Self::AfterState(batch) => format!("IN_FLIGHT {batch}, Kafka has {}", batch - 1),
            Self::AfterKafka(batch) => format!("IN_FLIGHT {batch}, Kafka has {batch}"),
            Self::Recovering(batch) => format!("DELIVERED {batch}, Kafka has {batch}"),
            Self::BeforeCommit => "offsets 9 9 9".into(),
            Self::AfterCommit | Self::Running => return None,
        })
    }
}

/// How mqferry's turn ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Stopped,
    /// Just after an MQ commit, so that a source has a batch staged.
    Killed,
    /// The same, and IBM's connector is then started with no drain. mqferry has another turn afterwards.
    KilledAndNotDrained,
}

#[derive(Clone, Copy)]
pub struct Case {
    /// Of the connector and of its topic.
    pub name: &'static str,
    pub moment: Moment,
    /// mqferry's `tasks.max`.
    pub tasks: usize,
    pub end: End,
}

impl Case {
    pub fn is_source(&self) -> bool {
        self.name.starts_with("source")
    }

    pub fn has_one_id(&self) -> bool {
        self.name.ends_with("one-id")
    }
}

pub fn all() -> Vec<Case> {
    use {End::*, Moment::*};
    let cases = [
        ("source-empty", BeforeState(3), 1, Killed),
        ("source-first-ahead", AfterState(1), 2, Stopped),
        ("source-first-in-kafka", AfterKafka(1), 1, Killed),
        ("source-ahead", AfterState(3), 4, Killed),
        ("source-open-transaction", InTransaction, 1, Killed),
        ("source-in-kafka", AfterKafka(3), 4, KilledAndNotDrained),
        ("source-one-id", AfterKafka(3), 1, Killed),
        ("source-delivered", Recovering(3), 1, Stopped),
        ("source-running", Running, 4, Stopped),
        ("sink-before-commit", BeforeCommit, 1, Killed),
        ("sink-after-commit", AfterCommit, 3, KilledAndNotDrained),
        ("sink-running", Running, 3, Stopped),
    ];
    cases.map(|(name, moment, tasks, end)| Case { name, moment, tasks, end }).into()
}
