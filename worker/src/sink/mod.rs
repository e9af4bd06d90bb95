//! Kafka to MQ. Offsets advance only after the MQ commit, and with a state queue that commit moves the markers.

mod markers;
mod pending;
mod putting;
mod reader;
mod setting_aside;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use markers::{Attachment, Markers};
use mqferry_mq::{Connection, MqError, Put, Queue, Remedy};
use mqferry_record::DataError;
use pending::{Entry, Fate};
use reader::{Fetched, Limits, Reader};

use crate::clock;
use crate::errors::Diversion;
use crate::flow::{Built, Fault, Place};
use crate::kafka::{Consumer, Outbox, Position, Record, SeenTopics, Sentries, Share};
use crate::link::{Link, Session};
use crate::metrics::Tally;
use crate::spec::SinkSpec;
use crate::task::{Backoff, Context, Pace, Peer, Ration, Setback, Slice, Transfer};

/// While the consumer is about to ask where to start.
const FIRST_POLL_SLICE: Duration = Duration::from_millis(20);
/// An idle task makes no MQ call of its own accord, and would not notice that MQ is gone or quiescing.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// Above the time that a commit can queue behind a fetch, by default.
const COMMIT_PATIENCE: Duration = Duration::from_secs(1);
/// In bytes of a full batch. Converting less takes no longer than starting a thread.
const WORTH_A_THREAD: usize = 32 * 1024;
/// A queue that is full for less than this is not worth a change of status.
const FULL_QUEUE_PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Sink<'a> {
    spec: &'a SinkSpec,
    share: Share,
    context: &'a Context,
    link: Link<'a>,
    ration: Ration<'a>,
    slice: Slice,
    session: Option<Outlet<'a>>,
    /// Read from Kafka and not yet committed in MQ, in order. They outlive a connection, but not the consumer.
    pending: VecDeque<Entry>,
    reader: Option<Reader>,
    seen_topics: SeenTopics,
    sentries: &'a Sentries,
    /// For dead letters.
    outbox: Outbox<'a>,
    has_dead_letter_topic: bool,
    /// What ended the last read. It applies once `pending` is delivered.
    read_error: Option<Setback>,
    /// The outage that the reader's next record met. It too applies then, but the reader stays.
    outage: Option<Setback>,
    /// Asynchronous puts do not say which message failed, so after a failure each put waits for its answer.
    mode: Put,
    mq_seen_at: Instant,
    markers: Option<Markers<'a>>,
    /// Lowered if a batch leaves no room for its markers in a unit of work.
    most_per_commit: usize,
}

/// A session, with each of the flow's destinations open.
struct Outlet<'a> {
    session: Session<'a>,
    queues: Vec<Queue>,
    attachment: Option<Attachment>,
}

impl Outlet<'_> {
    /// A record that has no message needs no put.
    fn put(&mut self, entry: &Entry, mode: Put) -> Result<(), MqError> {
        let Fate::Put(message, destination) = &entry.fate else { return Ok(()) };
        self.session.call(|mq| mq.put(&self.queues[*destination], message, mode))
    }
}

impl Transfer for Sink<'_> {
    fn step(&mut self) -> Result<(), Setback> {
        if self.markers.as_ref().is_some_and(|markers| markers.is_outdated) {
            self.pending.clear();
            self.outbox.clear();
            (self.reader, self.read_error) = (None, None);
        }
        self.follow_budget();
        if let (None, Some(markers)) = (&self.reader, &mut self.markers) {
            markers.forget();
        }
        self.session.take_if(|outlet| self.link.is_outdated(&outlet.session));
        let mut outlet = self.session.take().map_or_else(|| self.connect(), Ok)?;
        let outcome =
            self.prepare_dead_letter_topic().and_then(|()| self.take_reader()).and_then(|mut reader| {
                let delivered = self.locate(&mut outlet, &reader.consumer).and_then(|()| {
                    let is_spent = reader.consumer.condition().is_err();
                    if self.pending.is_empty() && !is_spent && self.read(&mut reader) {
                        let (flow, most) = (&self.spec.flow, self.limits());
                        return reader.reading_ahead(flow, most, &self.context.stop, |consumer| {
                            self.deliver(&mut outlet, consumer)
                        });
                    }
                    self.deliver(&mut outlet, &reader.consumer)
                });
                // A spent consumer is dropped only with nothing pending: its successor starts from the offsets.
                let hindrance = match delivered {
                    Ok(()) if self.pending.is_empty() => {
                        self.read_error.take().map_or_else(|| reader.consumer.condition(), Err)?
                    }
                    _ => None,
                };
                self.reader = Some(reader);
                let outage = self.outage.take();
                delivered?;
                hindrance.map_or(outage.map_or(Ok(()), Err), |cause| {
                    Err(Setback::wait(Peer::Kafka, Pace::Exactly(Duration::ZERO), cause))
                })
            });
        outlet.session.sample_depth();
        if !outlet.session.is_in_doubt() {
            self.session = Some(outlet);
        }
        outcome
    }
}

impl<'a> Sink<'a> {
    pub fn new(
        spec: &'a SinkSpec,
        share: Share,
        link: Link<'a>,
        ration: Ration<'a>,
        sentries: &'a Sentries,
    ) -> Self {
        Self {
            spec,
            share,
            context: link.context,
            outbox: Outbox::new(spec.producer.clone(), link.context),
            has_dead_letter_topic: false,
            markers: spec.exactly_once.as_ref().map(|settings| Markers::new(spec, settings, link.context)),
            most_per_commit: usize::MAX,
            link,
            ration,
            slice: Slice::new(),
            session: None,
            reader: None,
            seen_topics: SeenTopics::default(),
            sentries,
            pending: VecDeque::new(),
            read_error: None,
            outage: None,
            mode: Put::Asynchronous,
            mq_seen_at: Instant::now(),
        }
    }

    /// How far a consumer fetches ahead cannot be changed, so a new share needs a new one.
    fn follow_budget(&mut self) {
        if !self.pending.is_empty() || self.read_error.is_some() || !self.ration.is_outdated() {
            return;
        }
        // A busy sink always has an offset to commit, so it pauses for that. If Kafka is away, it tries again later.
        if self.reader.as_ref().is_none_or(|reader| reader.consumer.await_commits(COMMIT_PATIENCE)) {
            if self.ration.renew(0) {
                self.reader = None;
            }
        } else {
            self.ration.postpone();
        }
    }

    fn connect(&mut self) -> Result<Outlet<'a>, Setback> {
        let spec = self.spec;
        let open =
            |mq: &mut Connection| spec.flow.destinations().map(|to| mq.open(to, spec.access)).collect();
        let Some(markers) = &mut self.markers else {
            let (session, queues) = self.link.open(open)?;
            return Ok(Outlet { session, queues, attachment: None });
        };
        let (mut session, attachment) = markers.attach(&self.link).map_err(|halt| markers.explain(halt))?;
        let queues: Vec<Queue> = session.call(open)?;
        if queues.iter().any(|queue| attachment.shelf.is_same_as(queue)) {
            return Err(Setback::Fail(
                "The state queue is an alias of another queue of this connector".into(),
            ));
        }
        Ok(Outlet { session, queues, attachment: Some(attachment) })
    }

    fn locate(&mut self, outlet: &mut Outlet, consumer: &Consumer) -> Result<(), Setback> {
        let (Some(markers), Some(attachment)) = (&mut self.markers, &mut outlet.attachment) else {
            return Ok(());
        };
        let Err(halt) = markers.locate(&mut outlet.session, attachment, consumer) else { return Ok(()) };
        if !outlet.session.is_in_doubt() {
            outlet.session.call(Connection::back_out)?;
        }
        Err(markers.explain(halt))
    }

    fn take_reader(&mut self) -> Result<Reader, Setback> {
        self.reader.take().map_or_else(
            || {
                Consumer::new(
                    &self.spec.consumer.fetching_ahead(self.ration.batch_bytes() / 2),
                    &self.context.id.to_string(),
                    &self.spec.topics,
                    self.share,
                    self.seen_topics.clone(),
                    self.markers.is_some(),
                    self.sentries,
                )
                .map(Reader::new)
                .map_err(|cause| {
                    Setback::wait(
                        Peer::Kafka,
                        Pace::Outage,
                        format!("the consumer cannot be created: {cause}"),
                    )
                })
            },
            Ok,
        )
    }

    fn limits(&self) -> Limits {
        Limits { records: self.spec.consumer.poll_records(), bytes: self.ration.batch_bytes() }
    }

    /// Takes what has arrived, and never waits for a batch to fill. Says whether to read ahead.
    fn read(&mut self, reader: &mut Reader) -> bool {
        self.outage = None;
        let is_starting = self.markers.as_ref().is_some_and(Markers::is_starting);
        let (mut wait, mut bytes) = (if is_starting { FIRST_POLL_SLICE } else { self.slice.length() }, 0);
        let (most, is_idle) = (self.limits(), self.slice.is_idle());
        while self.pending.len() < most.records && bytes < most.bytes && self.read_error.is_none() {
            match reader.next(wait, is_idle) {
                Some(Ok(Fetched { position, stored, built })) => {
                    match built.map_or_else(|| self.spec.flow.run(&stored, position.offset, &mut ()), Ok) {
                        Err(fault) if fault.is_outage() => {
                            reader.unread(position, stored);
                            self.outage = Some(Setback::wait(Peer::Service, Pace::Outage, fault));
                            return false;
                        }
                        built => self.admit(position, stored, built),
                    }
                }
                Some(Err(setback)) => self.read_error = Some(setback),
                None => return false,
            }
            bytes += self.pending.back().map_or(0, Entry::size);
            wait = Duration::ZERO;
            // A stage that calls a service can be slow.
            if self.context.stop.is_requested() {
                return false;
            }
        }
        // A record far above the limit is not to be held beside another.
        self.read_error.is_none() && (WORTH_A_THREAD..2 * most.bytes).contains(&bytes)
    }

    fn admit(&mut self, position: Position, stored: Record, built: Result<Option<Built>, Fault>) {
        match self.markers.as_mut().map_or(Ok(true), |markers| markers.admits(position)) {
            Ok(true) => {}
            Ok(false) => return,
            Err(setback) => return self.read_error = Some(setback),
        }
        let mut entry = Entry { position, stored, fate: Fate::Done(Diversion::Filtered) };
        match built {
            Ok(None) => self.pending.push_back(entry),
            Ok(Some(built)) => {
                for notice in &built.notices {
                    self.context.monitor.note_message(false, || format!("{} {notice}", entry.describe()));
                }
                entry.fate = Fate::Put(built.message, built.destination);
                self.pending.push_back(entry);
            }
            Err(fault) => {
                self.pending.push_back(entry);
                self.set_aside(self.pending.len() - 1, &fault);
            }
        }
    }

    /// Commits all of `pending`, in as many parts as the queue has room for.
    fn deliver(&mut self, outlet: &mut Outlet, consumer: &Consumer) -> Result<(), Setback> {
        if self.pending.is_empty() && self.mq_seen_at.elapsed() >= IDLE_CHECK_INTERVAL {
            outlet.session.call(|mq| mq.check_alive(self.link.destination, self.spec.access))?;
            self.mq_seen_at = Instant::now();
        }
        let (mut backoff, mut first_refused_at) = (Backoff::QUEUE, None);
        while self.await_dead_letters(&mut outlet.session)?
            && !self.pending.is_empty()
            && !self.context.stop.is_requested()
        {
            let complete_at = Instant::now();
            let (committed, refusal) = self.put(outlet, consumer)?;
            if committed > 0 {
                self.let_go(committed, complete_at.elapsed());
                backoff.reset();
            }
            let Some(error) = refusal else { break };
            let refused_for = first_refused_at.get_or_insert_with(Instant::now).elapsed();
            match (std::mem::replace(&mut self.mode, Put::Synchronous), error.remedy()) {
                (Put::Asynchronous, _) => {}
                (_, Remedy::CommitFirst) if committed > 0 => {}
                (_, Remedy::RejectMessage) => {
                    self.set_aside(0, &Place::PUT.fault(DataError::new(error.to_string())))
                }
                _ => {
                    if refused_for >= FULL_QUEUE_PATIENCE {
                        self.context.monitor.waiting(Peer::Mq, &error.to_string());
                    }
                    outlet.session.sample_depth();
                    self.context.stop.sleep(backoff.next());
                }
            }
        }
        if first_refused_at.is_none() {
            self.mode = Put::Asynchronous;
        }
        Ok(())
    }

    /// Lets go of the first `count` pending records, which MQ has committed or which need no put.
    fn let_go(&mut self, count: usize, commit: Duration) {
        let (mut tally, mut topics, now) = (Tally::default(), BTreeMap::new(), clock::now_ms());
        tally.commit = Some(commit);
        for entry in self.pending.drain(..count) {
            entry.count(&mut tally, now);
            topics.entry(entry.position.topic).or_insert(entry.stored.topic);
        }
        topics.values().for_each(|topic| self.context.used_topic(&topic.to_str()));
        self.context.monitor.moved(&tally);
        self.slice.note_work();
        self.mq_seen_at = Instant::now();
    }
}
