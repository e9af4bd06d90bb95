//! The kinds of fault.

use super::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Kind {
    Kill,
    ShortFreeze,
    LongFreeze,
    CutFromPeers,
    CutFromMq,
    CutFromKafka,
    BrokerRestart,
    BrokerKill,
    LostBeforeCommit,
    LostAfterCommit,
    LateCommit,
    TargetQueueFull,
    StateQueueFull,
    TaskCount,
}

impl Kind {
    pub const ALL: [Self; 14] = [
        Self::Kill,
        Self::ShortFreeze,
        Self::LongFreeze,
        Self::CutFromPeers,
        Self::CutFromMq,
        Self::CutFromKafka,
        Self::BrokerRestart,
        Self::BrokerKill,
        Self::LostBeforeCommit,
        Self::LostAfterCommit,
        Self::LateCommit,
        Self::TargetQueueFull,
        Self::StateQueueFull,
        Self::TaskCount,
    ];

    pub fn applies_to(self, mode: Mode) -> bool {
        self != Self::StateQueueFull || mode == Mode::ExactlyOnce
    }

    /// Three workers can spare only one.
    pub fn needs_every_worker(self) -> bool {
        matches!(self, Self::Kill | Self::ShortFreeze | Self::LongFreeze | Self::CutFromPeers)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Kill => "`kill -9` of a worker",
            Self::ShortFreeze => "SIGSTOP past the failover, resumed before HBINT ends a channel",
            Self::LongFreeze => "SIGSTOP past the failover, resumed after that",
            Self::CutFromPeers => "A worker cut off from its peers, past the failover",
            Self::CutFromMq => "A worker cut off from MQ",
            Self::CutFromKafka => "A worker cut off from Kafka",
            Self::BrokerRestart => "The broker stopped and started",
            Self::BrokerKill => "`kill -9` of the broker",
            Self::LostBeforeCommit => "MQ connection lost before a commit takes effect",
            Self::LostAfterCommit => "MQ connection lost after a commit takes effect",
            Self::LateCommit => "MQ connection lost, and its commit takes effect later",
            Self::TargetQueueFull => "The target queue is full",
            Self::StateQueueFull => "A state queue is full",
            Self::TaskCount => "`tasks.max` changed, and changed back",
        }
    }
}
