//! What one check is about: who runs, what they move, and what may go wrong.

use super::calls::Number;

/// One run of a task. Two with the same number are a zombie and its successor.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub task: u32,
    /// `tasks.max`, as this run knows it.
    pub tasks: u32,
    /// A quorum confirms it whenever it asks, and it is started again after a crash.
    pub is_assigned: bool,
    pub batch: usize,
    /// A sink's.
    pub partitions: &'static [i32],
    /// The queue manager that it tries first.
    pub address: usize,
}

impl Role {
    pub const ONLY: Self =
        Self { task: 0, tasks: 1, is_assigned: true, batch: 1, partitions: &[0], address: 0 };

    pub fn of_two(task: u32) -> Self {
        Self { task, tasks: 2, ..Self::ONLY }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A run dies. Its locks and its transaction outlive it for any length of time.
    Crash,
    /// A call fails. If that is a commit or a claim, it takes effect at any later time, or never.
    FailedCall,
    /// The queue manager ends a connection, and the run learns of it at its next call.
    Cut,
    /// The same, and the next connection reaches the other queue manager.
    Failover,
    /// Kafka aborts a live producer's transaction and fences it, as it also does for a stray producer with its id.
    Timeout,
    /// Another connector opens a transaction in the offsets topic.
    Neighbour,
    DeletedMarker,
    /// The queue manager goes back to a backup, which was made at any earlier time.
    Restore,
    RecreatedTopic,
}

/// A fence or an assumption that the modelled world lacks, to show that the checker notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    KafkaDoesNotFence,
    /// A get of a token or a marker answers with what that connection last committed.
    TakeAnswersAsExpected,
    ExclusiveOpenAlwaysSucceeds,
    EndDoesNotWait,
    TopicIdAlwaysMatches,
    /// A browse of the directory does not fail when the connection has ended.
    BrowseHidesACut,
    /// Reading uncommitted records stops at the first open transaction.
    OpenTransactionsHideMarkers,
    /// A run proposes one directory id to every queue manager.
    StateIdIsReused,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub is_sink: bool,
    pub roles: Vec<Role>,
    /// On each source queue, or in each partition. A topic that is created again has one more.
    pub messages: Number,
    pub message_bytes: usize,
    pub managers: usize,
    /// Otherwise the first run has made the directory before anything else happens.
    pub starts_empty: bool,
    pub commits_group_offsets: bool,
    pub faults: &'static [Fault],
    /// How many of those happen at most.
    pub budget: u8,
    pub flaw: Option<Flaw>,
}

impl Scenario {
    pub fn source(roles: &[Role], messages: Number, faults: &'static [Fault], budget: u8) -> Self {
        Self {
            is_sink: false,
            roles: roles.to_vec(),
            messages,
            message_bytes: 1,
            managers: 1,
            starts_empty: false,
            commits_group_offsets: false,
            faults,
            budget,
            flaw: None,
        }
    }

    pub fn sink(roles: &[Role], messages: Number, faults: &'static [Fault], budget: u8) -> Self {
        Self { is_sink: true, ..Self::source(roles, messages, faults, budget) }
    }

    pub fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    pub fn has_one_task(&self) -> bool {
        self.roles.iter().all(|role| role.tasks == 1)
    }

    pub fn was_lowered_to(&self, tasks: u32) -> bool {
        self.roles.iter().any(|role| role.tasks > tasks)
    }
}
