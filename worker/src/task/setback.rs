//! Why a step did not complete, sorted by what the task does next.

use std::fmt;
use std::time::Duration;

use mqferry_mq::{MqError, Remedy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Peer {
    Mq,
    Kafka,
    /// The system, which allows a process only so many.
    Descriptors,
    /// What a converter or transform needs, such as a schema registry.
    Service,
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mq => "MQ",
            Self::Kafka => "Kafka",
            Self::Descriptors => "file descriptors",
            Self::Service => "a service",
        })
    }
}

/// How long to pause before the next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    Outage,
    /// The queue is full or inhibited.
    Queue,
    Exactly(Duration),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Setback {
    Wait { peer: Peer, pace: Pace, cause: String },
    Fail(String),
}

impl Setback {
    pub fn wait(peer: Peer, pace: Pace, cause: impl fmt::Display) -> Self {
        Self::Wait { peer, pace, cause: cause.to_string() }
    }

    pub fn into_cause(self) -> String {
        let (Self::Wait { cause, .. } | Self::Fail(cause)) = self;
        cause
    }
}

impl From<MqError> for Setback {
    fn from(error: MqError) -> Self {
        match error.remedy() {
            Remedy::Reconnect | Remedy::RetryLoginSlowly => Self::wait(Peer::Mq, Pace::Outage, error),
            Remedy::WaitForQueue | Remedy::CommitFirst => Self::wait(Peer::Mq, Pace::Queue, error),
            Remedy::RejectMessage | Remedy::Fail => Self::Fail(error.to_string()),
        }
    }
}
