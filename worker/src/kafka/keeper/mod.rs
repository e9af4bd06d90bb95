//! The thread that finds a consumer's partitions and commits its offsets.
//!
//! Those calls block for seconds while Kafka is away, and the task must stay free to stop.

mod discovery;
mod lag;
mod sightings;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use mqferry_delivery::sink::{Sighting, Stamp};
use parking_lot::{Condvar, Mutex, RwLock};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{Offset, TopicPartitionList};

use super::assignment::Assignment;
use super::client::{Blueprint, Native};
use super::health::{Health, Unusable, refusal};
use super::identity::{self, TopicId};
use super::marks::{self, Marks};
use super::witness::Witness;
use super::{Position, SeenTopics, Share, Subscription, requests};
use crate::task::{Backoff, Pace, Peer, Setback};

/// What a crash can repeat, beyond the batch in progress.
const COMMIT_INTERVAL: Duration = Duration::from_millis(100);
/// Kafka expires the offsets of a group without members, by default a week after their last commit.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(3600);
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const LAST_COMMIT_GRACE: Duration = Duration::from_secs(2);
/// Lets a new topic become known to every broker, so that none still serves the old one.
const RECREATION_PAUSE: Duration = Duration::from_secs(1);

/// Only a new consumer is sure to hold no position and no prefetched record of the old topic.
pub(super) fn recreated(topic: &str) -> Setback {
    let cause =
        format!("topic {topic} was deleted, and the new one of that name will be read from its start");
    Setback::wait(Peer::Kafka, Pace::Exactly(RECREATION_PAUSE), cause)
}

/// Only a new consumer is sure to fetch each partition from its place.
pub(super) fn unassigned(error: &KafkaError) -> Setback {
    Setback::wait(Peer::Kafka, Pace::Outage, format!("its partitions cannot be assigned: {error}"))
}

/// The next offset to read, by topic index and partition.
type Offsets = BTreeMap<(usize, i32), i64>;

#[derive(Default)]
struct State {
    uncommitted: Offsets,
    /// With exactly-once: the partitions that the task is to locate, its answers, and each marker's latest stamp.
    sightings: BTreeMap<(usize, i32), Sighting>,
    located: Offsets,
    stamps: BTreeMap<(usize, i32), Stamp>,
    check_soon: bool,
    closing: bool,
    /// The task has ended, and a later commit could undo a change of its offsets.
    abandoned: bool,
    closed: bool,
    hindrance: Option<String>,
    spent: Option<Setback>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    /// Each topic's number, from before any of it is assigned.
    numbers: RwLock<HashMap<String, usize>>,
    is_holding: AtomicBool,
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    /// For each batch. A thread that already has offsets to commit is pausing, and need not wake.
    fn add_offsets(&self, add: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        let had_none = state.uncommitted.is_empty();
        add(&mut state);
        if had_none {
            self.changed.notify_all();
        }
    }
}

pub(super) struct Keeper(Arc<Shared>);

impl Keeper {
    pub fn start(
        assignment: Arc<Assignment>,
        blueprint: Blueprint,
        subscription: Subscription,
        share: Share,
        seen: SeenTopics,
        has_markers: bool,
    ) -> std::io::Result<Self> {
        let (shared, config) = (Arc::new(Shared::default()), &blueprint.config);
        let start = match config.get("auto.offset.reset") {
            Some("latest") => Some(Offset::End),
            Some("error") => None,
            _ => Some(Offset::Beginning),
        };
        let duties = Duties {
            native: assignment.native.clone(),
            assignment,
            shared: shared.clone(),
            group: config.get("group.id").unwrap_or_default().to_owned(),
            ids: BTreeMap::new(),
            blueprint,
            subscription,
            topics: Vec::new(),
            share,
            first_start: start,
            seen,
            has_markers,
            owned: Offsets::new(),
            lag: lag::LagGauge::default(),
        };
        let span = tracing::Span::current();
        std::thread::Builder::new()
            .name("kafka-offsets".into())
            .spawn(move || span.in_scope(|| duties.run()))?;
        Ok(Self(shared))
    }

    pub fn advance(&self, delivered: impl IntoIterator<Item = Position>) {
        let next = delivered.into_iter().map(|at| ((at.topic, at.partition), at.offset + 1));
        self.0.add_offsets(|state| state.uncommitted.extend(next));
    }

    pub fn await_commits(&self, patience: Duration) -> bool {
        let mut state = self.0.state.lock();
        let is_awaited = |state: &mut State| !state.uncommitted.is_empty() && state.spent.is_none();
        self.0.changed.wait_while_for(&mut state, is_awaited, patience);
        state.uncommitted.is_empty()
    }

    pub fn number_of(&self, topic: &str) -> Option<usize> {
        self.0.numbers.read().get(topic).copied()
    }

    pub fn topics(&self) -> Vec<String> {
        self.0.numbers.read().keys().cloned().collect()
    }

    pub fn check_soon(&self) {
        self.0.update(|state| state.check_soon = true);
    }

    pub fn condition(&self) -> Result<Option<String>, Setback> {
        let state = self.0.state.lock();
        state.spent.clone().map_or_else(|| Ok(state.hindrance.clone()), Err)
    }
}

impl Drop for Keeper {
    /// Waits a little for the last commit. Without it records are repeated, but none is lost.
    fn drop(&mut self) {
        self.0.update(|state| state.closing = true);
        let unfinished = |state: &mut State| !state.closed && !state.uncommitted.is_empty();
        let mut state = self.0.state.lock();
        self.0.changed.wait_while_for(&mut state, unfinished, LAST_COMMIT_GRACE);
        state.abandoned = true;
    }
}

struct Duties {
    native: Arc<Native<BaseConsumer<Health>>>,
    assignment: Arc<Assignment>,
    blueprint: Blueprint,
    shared: Arc<Shared>,
    group: String,
    subscription: Subscription,
    /// By their numbers.
    topics: Vec<Followed>,
    share: Share,
    /// Where a partition without an offset starts, when the task first looks. `None` is an error.
    first_start: Option<Offset>,
    seen: SeenTopics,
    has_markers: bool,
    /// Each topic's id from before any of it was read. It never changes: another id spends the consumer.
    ids: BTreeMap<usize, Option<TopicId>>,
    /// The assigned partitions, with their committed offsets.
    owned: Offsets,
    lag: lag::LagGauge,
}

struct Followed {
    name: String,
    /// The broker to ask for its id: one that serves its records, so that the two agree.
    informant: Option<i32>,
    /// It matched the pattern, and has been deleted since.
    is_gone: bool,
}

type Identities = BTreeMap<usize, Result<Option<TopicId>, Unusable>>;

/// The next offset and its metadata, by partition.
type Committed = BTreeMap<i32, (i64, String)>;

impl Duties {
    fn run(mut self) {
        self.serve();
        self.shared.update(|state| state.closed = true);
        // Closing the client can block, and that falls to whoever lets go of it last.
        self.shared.changed.wait_while(&mut self.shared.state.lock(), |state| !state.closing);
    }

    fn serve(&mut self) {
        let mut backoff = Backoff::OUTAGE;
        let (mut discovery_due, mut renewal_due) = (Instant::now(), Instant::now() + RENEWAL_INTERVAL);
        let (mut undiscovered, mut witness) = (None, Witness::default());
        loop {
            let (closing, check_now) = {
                let mut state = self.shared.state.lock();
                let idle =
                    |state: &mut State| !state.closing && !state.check_soon && state.uncommitted.is_empty();
                self.shared.changed.wait_while_until(&mut state, idle, self.lag.due_or(discovery_due));
                (state.closing, std::mem::take(&mut state.check_soon))
            };
            let renew = Instant::now() >= renewal_due;
            let committed = self.commit_delivered(renew);
            if closing || self.shared.state.lock().spent.is_some() {
                return;
            }
            if renew && committed.is_ok() {
                renewal_due = Instant::now() + RENEWAL_INTERVAL;
            }
            // While a retry is scheduled, further errors do not bring it forward.
            let doubtful = check_now || committed.is_err();
            if Instant::now() >= discovery_due || (doubtful && undiscovered.is_none()) {
                undiscovered = self.discover().err();
                if undiscovered.is_none() {
                    backoff.reset();
                    witness = Witness::default();
                } else {
                    self.give_up_if_stuck(&mut witness);
                }
                discovery_due =
                    Instant::now() + undiscovered.as_ref().map_or(DISCOVERY_INTERVAL, |_| backoff.next());
            }
            self.measure_lag(undiscovered.is_none());
            match self.assignment.review(self.question_timeout()) {
                Ok(false) => {}
                Ok(true) => self.lag.doubt(),
                Err(error) => self.spend(unassigned(&error)),
            }
            let pause = if committed.is_ok() { COMMIT_INTERVAL } else { REQUEST_TIMEOUT / 5 };
            let mut state = self.shared.state.lock();
            state.hindrance = undiscovered.clone().or(committed.err());
            self.shared.changed.wait_while_for(&mut state, |state| !state.closing, pause);
        }
    }

    fn question_timeout(&self) -> Duration {
        self.native.context().metadata_timeout()
    }

    fn spend(&self, setback: Setback) {
        self.shared.update(|state| state.spent = Some(setback));
    }

    /// A topic that is missing or recreated does not hold up the others' offsets.
    fn commit_delivered(&mut self, renew_all: bool) -> Result<(), String> {
        let delivered = self.shared.state.lock().uncommitted.clone();
        self.owned.extend(&delivered);
        let mut due = if renew_all { self.owned.clone() } else { delivered };
        let mut outcome = Ok(());
        for (topic, identity) in
            self.identify(due.keys().map(|(topic, _)| *topic).collect::<BTreeSet<_>>())?
        {
            let Err(cause) = identity else { continue };
            due.retain(|(other, _), _| *other != topic);
            if !self.lets_go_of(topic, &cause) {
                outcome = Err(cause.to_string());
            }
        }
        self.commit(&due)?;
        self.shared.update(|state| state.uncommitted.retain(|at, next| due.get(at) != Some(next)));
        outcome
    }

    /// Asks each broker once, because each question can queue behind a fetch. The error is an outage.
    fn identify(&self, topics: impl IntoIterator<Item = usize>) -> Result<Identities, String> {
        let mut by_informant = BTreeMap::<_, Vec<usize>>::new();
        for topic in topics {
            by_informant.entry(self.topics[topic].informant).or_default().push(topic);
        }
        let mut identities = Identities::new();
        for (informant, topics) in by_informant {
            let names: Vec<&str> = topics.iter().map(|topic| &*self.topics[*topic].name).collect();
            let answers =
                requests::topic_ids(self.native.client(), informant, &names, self.question_timeout());
            let answers = answers.unwrap_or_else(|code| vec![Err(code); names.len()]);
            for (topic, answer) in topics.into_iter().zip(answers) {
                match self.recognize(topic, answer) {
                    Err(Unusable::Brokers(cause)) => return Err(cause),
                    identity => identities.insert(topic, identity),
                };
            }
        }
        Ok(identities)
    }

    /// The topic's id. If it is no longer the topic that this consumer began with, that is spent.
    fn recognize(
        &self,
        topic: usize,
        now: Result<Option<TopicId>, Code>,
    ) -> Result<Option<TopicId>, Unusable> {
        let Followed { name, is_gone, .. } = &self.topics[topic];
        let now = now.map_err(|code| match code {
            Code::OperationTimedOut | Code::BrokerTransportFailure => {
                Unusable::Brokers(self.native.context().explain("no broker answers"))
            }
            code => Unusable::of_topic(name, code),
        })?;
        let Some(before) = self.ids.get(&topic) else { return Ok(now) };
        let is_another = match (before, &now) {
            _ if *is_gone => true,
            (Some(before), Some(now)) => before != now,
            _ => self.has_lost_offsets(topic).map_err(|error| Unusable::Brokers(self.explain(&error)))?,
        };
        if is_another {
            self.spend(recreated(name));
            return Err(Unusable::Topic(format!("topic {name} was deleted")));
        }
        Ok(before.clone())
    }

    /// The best sign without ids: Kafka deletes a topic's offsets with it, and each owned partition had one.
    fn has_lost_offsets(&self, topic: usize) -> KafkaResult<bool> {
        let owned = self.owned.keys().filter(|(other, _)| *other == topic);
        let partitions: Vec<i32> = owned.map(|(_, partition)| *partition).collect();
        Ok(!partitions.is_empty() && self.committed(topic, &partitions)?.len() < partitions.len())
    }

    fn commit(&self, offsets: &Offsets) -> Result<(), String> {
        if offsets.is_empty() {
            return Ok(());
        } else if self.shared.state.lock().abandoned {
            return Err("the consumer was closed".into());
        }
        let mut list = TopicPartitionList::new();
        for ((topic, partition), next) in offsets {
            let mut element = list.add_partition(&self.topics[*topic].name, *partition);
            element.set_offset(Offset::Offset(*next)).map_err(|error| self.explain(&error))?;
            let stamp = self.shared.state.lock().stamps.get(&(*topic, *partition)).copied();
            if let Some(metadata) =
                identity::metadata(self.ids.get(topic).and_then(Option::as_ref), stamp.as_ref())
            {
                element.set_metadata(metadata);
            }
        }
        requests::commit(self.native.client(), &list, REQUEST_TIMEOUT).map_err(|code| {
            self.native.context().metrics().count_error(code);
            if !matches!(code, Code::UnknownMemberId | Code::IllegalGeneration | Code::RebalanceInProgress) {
                return self.explain(&KafkaError::ConsumerCommit(code));
            }
            let cause = format!(
                "consumer group {} has members: is Kafka Connect still running this sink?",
                self.group
            );
            if !self.owned.is_empty() {
                // They are moving the same records, so stop, and later go on from where they leave off.
                self.spend(Setback::wait(Peer::Kafka, Pace::Outage, &cause));
            }
            cause
        })
    }

    fn committed(&self, topic: usize, partitions: &[i32]) -> KafkaResult<Committed> {
        let list = self.list(partitions.iter().map(|id| ((topic, *id), Offset::Invalid)))?;
        read(&self.native.committed_offsets(list, REQUEST_TIMEOUT)?)
    }

    fn named(&self, offsets: &Offsets) -> Marks {
        let name = |topic: usize| self.topics[topic].name.clone();
        offsets.iter().map(|(&(topic, number), &next)| ((name(topic), number), next)).collect()
    }

    fn list(&self, entries: impl Iterator<Item = ((usize, i32), Offset)>) -> KafkaResult<TopicPartitionList> {
        marks::list(entries.map(|((topic, number), offset)| (&*self.topics[topic].name, number, offset)))
    }

    fn explain(&self, error: &KafkaError) -> String {
        let cause =
            error.rdkafka_error_code().map_or_else(|| error.to_string(), |code| refusal(code, "Read"));
        format!("the offsets of consumer group {} are not available: {cause}", self.group)
    }
}

/// The partitions of one topic that have an offset.
fn read(list: &TopicPartitionList) -> KafkaResult<Committed> {
    let elements = list.elements();
    elements.iter().try_for_each(|element| element.error())?;
    let known = elements.iter().filter_map(|element| match element.offset() {
        Offset::Offset(next) => Some((element.partition(), (next, element.metadata().to_owned()))),
        _ => None,
    });
    Ok(known.collect())
}
