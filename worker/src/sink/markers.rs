//! Exactly once: a sink's position is its markers on the state queue.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mqferry_delivery::sink::{self, Advance, Cursor, Located};
use mqferry_delivery::stored::Directory;
use mqferry_delivery::{Halt, Stop, Wait};
use mqferry_mq::Put;

use crate::exactly_once::{ExactlyOnce, Failure, Role, Shelf, Visit, halt, warnings};
use crate::kafka::{Consumer, Inquirer, KafkaLedger, Position};
use crate::link::{Link, Session};
use crate::providers::hide_all;
use crate::spec::SinkSpec;
use crate::task::{Context, Pace, Peer, Setback};

const STARTING_FOR: Duration = Duration::from_secs(2);

/// A topic's number in the consumer, and a partition's.
type Key = (usize, i32);

pub(super) struct Markers<'a> {
    spec: &'a SinkSpec,
    pub settings: &'a ExactlyOnce,
    context: &'a Context,
    ledger: KafkaLedger<'a>,
    inquirer: Option<Inquirer>,
    /// They outlive a connection, but not the consumer.
    cursors: BTreeMap<Key, Cursor>,
    /// The offset after the last record that was read.
    read_to: BTreeMap<Key, i64>,
    /// The consumer, and all that it has read, must go.
    pub is_outdated: bool,
    /// A group's offset that seems to have been moved is looked at twice, since another run may have been at work.
    has_doubted_group: bool,
    /// When the consumer was made, or last asked.
    started_at: Instant,
}

/// What a connection has of the state queue.
pub(super) struct Attachment {
    pub shelf: Shelf,
    directory: Directory,
}

impl<'a> Markers<'a> {
    pub fn new(spec: &'a SinkSpec, settings: &'a ExactlyOnce, context: &'a Context) -> Self {
        Self {
            spec,
            settings,
            context,
            ledger: KafkaLedger::new(&settings.offsets_topic, &spec.producer, context),
            inquirer: None,
            cursors: BTreeMap::new(),
            read_to: BTreeMap::new(),
            is_outdated: false,
            has_doubted_group: false,
            started_at: Instant::now(),
        }
    }

    /// For a new consumer.
    pub fn forget(&mut self) {
        self.cursors.clear();
        self.read_to.clear();
        (self.is_outdated, self.started_at) = (false, Instant::now());
    }

    /// Whether the consumer is likely to ask soon where a partition starts.
    pub fn is_starting(&self) -> bool {
        self.started_at.elapsed() < STARTING_FOR
    }

    pub fn explain(&mut self, halt: Halt<Failure>) -> Setback {
        self.is_outdated |= matches!(halt, Halt::Wait(Wait::Outdated));
        if matches!(halt, Halt::Peer(Failure::Setback(_))) {
            // Only a new client reads the stores again.
            self.inquirer = None;
        }
        self.settings.explain(halt)
    }

    pub fn attach(&mut self, link: &Link<'a>) -> Result<(Session<'a>, Attachment), Halt<Failure>> {
        let (Visit { session, shelf, .. }, state) =
            self.settings.attach(link, &mut self.ledger, Role::Sink(self.spec))?;
        self.ledger.rest();
        self.cursors.values().try_for_each(|cursor| cursor.check(&state))?;
        Ok((session, Attachment { shelf, directory: state.directory }))
    }

    /// Tells the consumer where to start the partitions that it has found.
    pub fn locate(
        &mut self,
        session: &mut Session,
        Attachment { shelf, directory }: &mut Attachment,
        consumer: &Consumer,
    ) -> Result<(), Halt<Failure>> {
        while let Some((key, sighting)) =
            consumer.next_sighting().filter(|_| !self.context.stop.is_requested())
        {
            let inquirer = inquirer(&mut self.inquirer, self.spec, self.context)?;
            let Located { cursor, is_recreated } =
                match sink::locate(&mut shelf.on(session), inquirer, directory, &sighting) {
                    Err(Halt::Stop(Stop::Moved { .. }))
                        if !std::mem::replace(&mut self.has_doubted_group, true) =>
                    {
                        return Err(Wait::Outdated.into());
                    }
                    // The topic may be gone, and only a new consumer would stop asking about it.
                    Err(halt @ Halt::Peer(Failure::Setback(_))) => {
                        self.is_outdated = true;
                        return Err(halt);
                    }
                    located => located?,
                };
            let (partition, next) = (hide_all(&sighting.partition.to_string()), cursor.next());
            if is_recreated {
                tracing::warn!(
                    "The topic of {partition} was deleted and created again. It is read from offset {next}"
                );
            } else if next < sighting.first {
                let last = sighting.first - 1;
                let warning =
                    format!("Kafka has deleted offsets {next} to {last} of {partition}, undelivered");
                // The status has room for one partition, and its log is rationed.
                tracing::warn!("{warning}");
                self.context.monitor.warn(warnings::DELETED_RECORDS, Some(warning));
            } else if sighting.group.is_none_or(|(offset, _)| offset != next) {
                tracing::info!("Reading {partition} from its marker, at offset {next}");
            }
            consumer.start_at(key, next, cursor.stamp());
            self.read_to.insert(key, next);
            self.started_at = Instant::now();
            self.cursors.insert(key, cursor);
        }
        Ok(())
    }

    /// Whether a record that was just read is still to be delivered.
    pub fn admits(&mut self, at: Position) -> Result<bool, Setback> {
        let read_to = self.read_to.entry((at.topic, at.partition)).or_default();
        if at.offset < std::mem::replace(read_to, at.offset + 1) {
            let cause = "a partition's offsets have gone back, so it was created again or has lost records";
            return Err(Setback::wait(Peer::Kafka, Pace::Exactly(Duration::from_secs(1)), cause));
        }
        Ok(self.wants(at))
    }

    pub fn wants(&self, at: Position) -> bool {
        self.cursors.get(&(at.topic, at.partition)).is_none_or(|cursor| at.offset >= cursor.next())
    }

    /// Commits the messages that were put for `delivered`, with their markers.
    pub fn commit(
        &mut self,
        (session, attachment): (&mut Session, &mut Attachment),
        mode: Put,
        delivered: impl Iterator<Item = Position>,
        consumer: &Consumer,
    ) -> Result<Advance, Halt<Failure>> {
        let mut moves = BTreeMap::new();
        delivered.for_each(|at| _ = moves.insert((at.topic, at.partition), at.offset + 1));
        if !moves.keys().all(|key| self.cursors.contains_key(key)) {
            return Err(Wait::Outdated.into());
        }
        let mut queue = attachment.shelf.on(session);
        queue.mode = mode;
        let inquirer = inquirer(&mut self.inquirer, self.spec, self.context)?;
        let advance = sink::advance(&mut queue, inquirer, &mut self.cursors, &moves)?;
        let moved = moves.keys().filter_map(|key| Some((*key, self.cursors.get(key)?)));
        consumer.marked(moved.map(|(key, cursor)| (key, cursor.next(), cursor.stamp())));
        self.has_doubted_group = false;
        Ok(advance)
    }
}

fn inquirer<'i>(
    slot: &'i mut Option<Inquirer>,
    spec: &SinkSpec,
    context: &Context,
) -> Result<&'i mut Inquirer, Halt<Failure>> {
    let inquirer = slot.take().map_or_else(|| Inquirer::new(&spec.consumer, &context.id.to_string()), Ok);
    Ok(slot.insert(inquirer.map_err(halt)?))
}
