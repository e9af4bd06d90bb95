//! Joins the protocols of `mqferry_delivery` to a real state queue and to Kafka.

mod inherit;
pub(crate) mod operator;
mod shelf;

use mqferry_delivery::directory::{self, State, Visitor};
use mqferry_delivery::notes::Home;
use mqferry_delivery::peers::{Ledger, Reach};
use mqferry_delivery::stored::Directory;
use mqferry_delivery::{Halt, Stop, Wait};
use mqferry_mq::{Connection, Destination, MqError};
pub(crate) use shelf::Shelf;

use crate::kafka::{KafkaLedger, OffsetsTopic};
use crate::link::{Link, Session};
use crate::spec::{SinkSpec, SourceSpec};
use crate::task::{Context, Pace, Peer, Setback};

#[derive(Clone, Debug)]
pub(crate) struct ExactlyOnce {
    pub state_queue: Destination,
    pub offsets_topic: OffsetsTopic,
    /// The worker's `group.id`.
    pub group: String,
    /// The source partition under which IBM's source would have kept its offset.
    pub ibm_source: String,
}

/// The keys of a task's warnings in its status.
pub(crate) mod warnings {
    pub const UNREAD_MANAGERS: usize = 0;
    pub const LEFTOVERS: usize = 1;
    pub const UNKNOWN_POLICY: usize = 2;
    pub const DELETED_RECORDS: usize = 3;
}

/// A failed call, as the protocols pass it on.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Mq(MqError),
    Setback(Setback),
    Stop(Stop),
}

impl From<MqError> for Failure {
    fn from(error: MqError) -> Self {
        Self::Mq(error)
    }
}

impl From<Setback> for Failure {
    fn from(setback: Setback) -> Self {
        Self::Setback(setback)
    }
}

impl From<Failure> for Halt<Failure> {
    fn from(failure: Failure) -> Self {
        Self::Peer(failure)
    }
}

pub(crate) fn halt(failure: impl Into<Failure>) -> Halt<Failure> {
    Halt::Peer(failure.into())
}

#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Source(&'a SourceSpec),
    Sink(&'a SinkSpec),
}

/// A connection, with the state queue open for browsing and for puts.
pub(crate) struct Visit<'a> {
    pub session: Session<'a>,
    pub shelf: Shelf,
    pub visitor: Visitor,
}

impl ExactlyOnce {
    pub fn explain(&self, halt: Halt<Failure>) -> Setback {
        let queue = &self.state_queue;
        match halt {
            Halt::Peer(Failure::Mq(error)) => error.into(),
            Halt::Peer(Failure::Setback(setback)) => setback,
            Halt::Peer(Failure::Stop(stop)) | Halt::Stop(stop) => {
                Setback::Fail(format!("State queue {queue} {stop}"))
            }
            Halt::Wait(wait) => {
                let pace = if matches!(wait, Wait::Elsewhere { .. }) { Pace::Outage } else { Pace::Queue };
                Setback::wait(Peer::Mq, pace, format!("state queue {queue} {wait}"))
            }
        }
    }

    fn transactional_prefix(&self, context: &Context) -> String {
        format!("{}-{}", self.group, context.id.connector)
    }

    /// The directory that it would make has a new id each time, or two queue managers could get the same.
    pub fn visit<'a>(
        &self,
        link: &Link<'a>,
        ledger: &mut KafkaLedger,
        role: Role,
    ) -> Result<Visit<'a>, Halt<Failure>> {
        let (mut session, manager) = link.open(Connection::manager).map_err(halt)?;
        let shelf = match session.call(|mq| Shelf::open(mq, &self.state_queue)) {
            Ok(shelf) => shelf,
            // On another queue manager, the queue need not exist.
            Err(error) => match ledger.read(Reach::Uncommitted)?.claim.map(|claim| claim.home) {
                Some(Home { manager: name, manager_id, .. })
                    if manager_id != manager.id && error.is_about_the_object() =>
                {
                    link.dialer.try_elsewhere();
                    return Err(Wait::Elsewhere { manager: name, manager_id }.into());
                }
                _ => return Err(halt(error)),
            },
        };
        let blank = Directory {
            id: fastrand::u64(1..),
            transactional_prefix: self.transactional_prefix(link.context),
            connector: link.context.id.connector.clone(),
            is_sink: matches!(role, Role::Sink(_)),
            offsets_topic: self.offsets_topic.name.clone(),
            ..Directory::default()
        };
        let home =
            Home { queue: self.state_queue.queue().into(), manager: manager.name, manager_id: manager.id };
        Ok(Visit { session, shelf, visitor: Visitor { blank, home } })
    }

    /// Connects, and finds or makes the connector's state. Nothing else may be opened for gets before.
    pub fn attach<'a>(
        &self,
        link: &Link<'a>,
        ledger: &mut KafkaLedger,
        role: Role,
    ) -> Result<(Visit<'a>, State), Halt<Failure>> {
        ledger.prepare().map_err(halt)?;
        let mut visit = self.visit(link, ledger, role)?;
        let (Visit { session, shelf, visitor }, ibms_ledger) = (&mut visit, ledger.another());
        let state = directory::attach(&mut shelf.on(session), ledger, visitor, |queue| {
            inherit::from_ibm(queue, self, role, &ibms_ledger, link.context)
        });
        if matches!(state, Err(Halt::Wait(Wait::Elsewhere { .. }))) {
            link.dialer.try_elsewhere();
        }
        Ok((visit, state?))
    }
}
