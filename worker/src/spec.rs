//! What a connector does, whichever dialect its configuration was written in.

use std::time::Duration;

use mqferry_mq::{Access, Destination, Endpoint, Input};

use crate::errors::ErrorPolicy;
use crate::exactly_once::ExactlyOnce;
use crate::flow::{SinkFlow, SourceFlow};
use crate::kafka::{ConsumerSettings, ProducerSettings, Subscription};
use crate::task::Backoff;

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each task")]
pub(crate) enum Spec {
    Source(SourceSpec),
    Sink(SinkSpec),
}

#[derive(Clone, Debug)]
pub(crate) struct SourceSpec {
    pub endpoint: Endpoint,
    pub input: Input,
    /// Connections in each task.
    pub receivers: usize,
    pub flow: SourceFlow,
    pub errors: ErrorPolicy,
    pub batch_size: usize,
    pub ahead: Ahead,
    /// How long a started batch waits for each further message.
    pub next_message_wait: Duration,
    pub batch_time_limit: Option<Duration>,
    pub backoff: Backoff,
    pub producer: ProducerSettings,
    pub exactly_once: Option<ExactlyOnce>,
}

/// When a source with a backlog gets one batch while it holds another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ahead {
    Never,
    WhereItGains,
    Always,
}

#[derive(Clone, Debug)]
pub(crate) struct SinkSpec {
    pub endpoint: Endpoint,
    pub topics: Subscription,
    pub flow: SinkFlow,
    pub access: Access,
    pub errors: ErrorPolicy,
    pub consumer: ConsumerSettings,
    /// For dead letters, and for the offsets topic.
    pub producer: ProducerSettings,
    pub exactly_once: Option<ExactlyOnce>,
}

impl Spec {
    pub fn endpoint(&self) -> &Endpoint {
        let (Self::Source(SourceSpec { endpoint, .. }) | Self::Sink(SinkSpec { endpoint, .. })) = self;
        endpoint
    }

    pub fn queue(&self) -> &Destination {
        match self {
            Self::Source(source) => &source.input.destination,
            Self::Sink(sink) => &sink.flow.sender.destination,
        }
    }

    pub fn exactly_once(&self) -> Option<&ExactlyOnce> {
        let (Self::Source(SourceSpec { exactly_once, .. }) | Self::Sink(SinkSpec { exactly_once, .. })) =
            self;
        exactly_once.as_ref()
    }
}
