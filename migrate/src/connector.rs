//! What a migration needs to know of a config, and of a connector on either side.

use mqferry_client::{ClientError, Config, ConnectorStatus, Connectors, InitialState, State};
use mqferry_config::names_class;

use crate::MARK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    IbmSource,
    IbmSink,
    ConfluentSource,
    ConfluentSink,
}

const CLASSES: [(&str, Class); 4] = [
    ("com.ibm.eventstreams.connect.mqsource.MQSourceConnector", Class::IbmSource),
    ("com.ibm.eventstreams.connect.mqsink.MQSinkConnector", Class::IbmSink),
    ("io.confluent.connect.ibm.mq.IbmMQSourceConnector", Class::ConfluentSource),
    ("io.confluent.connect.jms.IbmMqSinkConnector", Class::ConfluentSink),
];

impl Class {
    pub fn named(name: &str) -> Option<Self> {
        CLASSES.iter().find(|(class, _)| names_class(name, class, "Connector")).map(|(_, class)| *class)
    }

    pub fn is_sink(self) -> bool {
        matches!(self, Self::IbmSink | Self::ConfluentSink)
    }

    pub fn is_ibms(self) -> bool {
        matches!(self, Self::IbmSource | Self::IbmSink)
    }

    /// The Kafka client that moves its records.
    pub fn client(self) -> &'static str {
        if self.is_sink() { "consumer" } else { "producer" }
    }
}

/// An empty value counts as not set.
pub(crate) fn value<'a>(config: &'a Config, key: &str) -> Option<&'a str> {
    config.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
}

pub(crate) fn is(config: &Config, key: &str, expected: &str) -> bool {
    value(config, key).is_some_and(|value| value.eq_ignore_ascii_case(expected))
}

pub(crate) fn is_exactly_once(config: &Config) -> bool {
    ["mq.exactly.once.state.queue", "state.topic.name"].iter().any(|key| value(config, key).is_some())
        || is(config, "exactly.once.enabled", "true")
}

pub(crate) fn mark(state: InitialState) -> &'static str {
    match state {
        InitialState::Running => "1:running",
        InitialState::Paused => "1:paused",
        InitialState::Stopped => "1:stopped",
    }
}

/// A connector as one side has it.
pub(crate) struct Found {
    /// Without the mark.
    pub config: Config,
    pub mark: Option<String>,
    /// Kafka Connect has none for a moment after a create.
    pub status: Option<ConnectorStatus>,
}

impl Found {
    pub fn on(api: Connectors, name: &str) -> Result<Option<Self>, ClientError> {
        let Some(mut config) = api.config(name)? else { return Ok(None) };
        Ok(Some(Self { mark: config.remove(MARK), config, status: api.status(name)? }))
    }

    /// `None` while its status does not show what it was asked to be.
    pub fn state(&self) -> Option<InitialState> {
        match self.status.as_ref()?.connector.state {
            State::Running | State::Failed => Some(InitialState::Running),
            State::Paused => Some(InitialState::Paused),
            State::Stopped => Some(InitialState::Stopped),
            State::Unassigned | State::Restarting => None,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.state() == Some(InitialState::Stopped)
    }

    pub fn marked_state(&self) -> Option<InitialState> {
        let states = [InitialState::Running, InitialState::Paused, InitialState::Stopped];
        states.into_iter().find(|state| self.mark.as_deref() == Some(mark(*state)))
    }
}

/// Kafka Connect shows `STOPPED` at once, and drops the tasks only after every worker has ended its own.
pub(crate) fn has_ended(status: &ConnectorStatus) -> bool {
    status.connector.state == State::Stopped && status.tasks.is_empty()
}
