//! One consumer that fetches for all of a worker's idle sinks, which costs far less than each doing so.
//!
//! It only says that there is something to read. No record of it is delivered, and it commits nothing.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rdkafka::Message;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};

use super::Partition;
use super::client::{Blueprint, Native};
use super::health::Health;
use super::marks::{self, Marks};
use crate::providers::hide_all;

/// How long its fetches wait, and so how soon one includes a new partition.
pub(super) const ROUND: Duration = Duration::from_millis(500);
/// A partition that has become busy is not followed further than this.
const MOST_RECORDS_A_ROUND: usize = 1000;
/// With nothing to watch, so that sinks which are idle on and off do not make a client each time.
const LINGER: Duration = Duration::from_secs(60);
const PAUSE_AFTER_TROUBLE: Duration = Duration::from_secs(10);

/// A worker's sentries: one for each way to reach Kafka and log in.
pub(crate) struct Sentries {
    /// The idle sinks that make one worth its while. 0 is never.
    fewest: usize,
    all: Mutex<Vec<Weak<Sentry>>>,
}

impl Sentries {
    pub fn new(fewest: usize) -> Self {
        Self { fewest, all: Mutex::default() }
    }

    /// Makes no client yet.
    pub(super) fn find(&self, blueprint: Blueprint) -> Option<Arc<Sentry>> {
        if self.fewest == 0 {
            return None;
        }
        let mut all = self.all.lock();
        all.retain(|sentry| sentry.strong_count() > 0);
        let known = all.iter().filter_map(Weak::upgrade).find(|it| are_alike(&it.blueprint, &blueprint));
        known.or_else(|| {
            let sentry = Arc::new(Sentry { blueprint, fewest: self.fewest, roll: Mutex::default() });
            all.push(Arc::downgrade(&sentry));
            Some(sentry)
        })
    }
}

/// librdkafka wants a group even of a consumer that never uses it. It has the first sink's, and ignores a refusal.
fn are_alike(one: &Blueprint, other: &Blueprint) -> bool {
    let [first, second] = [one, other].map(|blueprint| {
        let mut settings = blueprint.config.config_map();
        settings.remove("group.id");
        settings
    });
    first == second && one.security == other.security
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Asked,
    Assigned(Instant),
    /// The sentry's fetches include each partition.
    Covered,
    /// Its sink must look for itself.
    Over,
}

/// A sink's request to hear of any record from `nexts` on.
pub(super) struct Watch {
    pub nexts: Marks,
    /// With the partitions in which the sentry saw a record.
    state: Mutex<(Standing, BTreeSet<Partition>)>,
    ended: Condvar,
}

impl Watch {
    pub fn standing(&self) -> Standing {
        self.state.lock().0
    }

    pub fn has_news(&self, partition: &Partition) -> bool {
        self.state.lock().1.contains(partition)
    }

    pub fn end(&self) {
        self.advance(Standing::Over);
        self.ended.notify_all();
    }

    /// Whether it has ended.
    pub fn await_end(&self, timeout: Duration) -> bool {
        let mut state = self.state.lock();
        self.ended.wait_while_for(&mut state, |(standing, _)| *standing != Standing::Over, timeout);
        state.0 == Standing::Over
    }

    fn advance(&self, to: Standing) {
        let (standing, _) = &mut *self.state.lock();
        if *standing != Standing::Over {
            *standing = to;
        }
    }

    fn hear(&self, news: &BTreeSet<Partition>) {
        let own = BTreeSet::from_iter(news.iter().filter(|at| self.nexts.contains_key(at)).cloned());
        if !own.is_empty() {
            self.state.lock().1 = own;
            self.end();
        }
    }
}

pub(super) struct Sentry {
    blueprint: Blueprint,
    fewest: usize,
    roll: Mutex<Roll>,
}

#[derive(Default)]
struct Roll {
    /// The oldest first.
    watches: Vec<Arc<Watch>>,
    has_thread: bool,
    /// What sinks have found out for themselves.
    ends: Marks,
}

impl Roll {
    fn current(&mut self) -> &[Arc<Watch>] {
        self.watches.retain(|watch| watch.standing() != Standing::Over);
        &self.watches
    }
}

impl Sentry {
    /// It is never covered while too few sinks are idle.
    pub fn watch(self: &Arc<Self>, nexts: Marks) -> Arc<Watch> {
        let state = Mutex::new((Standing::Asked, BTreeSet::new()));
        let (watch, mut roll) = (Arc::new(Watch { nexts, state, ended: Condvar::new() }), self.roll.lock());
        roll.watches.push(watch.clone());
        if roll.current().len() >= self.fewest && !roll.has_thread {
            let (sentry, thread) = (self.clone(), std::thread::Builder::new().name("kafka-sentry".into()));
            roll.has_thread = thread.spawn(move || sentry.run()).is_ok();
        }
        watch
    }

    /// For ends that have moved with no news. That may be a transaction's marker. If the client does not know of them,
    /// it is replaced.
    pub fn compare(&self, ends: Marks) {
        self.roll.lock().ends.extend(ends);
    }

    fn run(&self) {
        loop {
            self.roll.lock().ends.clear();
            if let Err(cause) = self.blueprint.create().and_then(|native| Shift::new(self, native).serve()) {
                tracing::info!("Idle sinks fetch for themselves for a while: {}", hide_all(&cause));
                std::thread::sleep(PAUSE_AFTER_TROUBLE);
            }
            let mut roll = self.roll.lock();
            roll.has_thread = roll.current().len() >= self.fewest;
            if !roll.has_thread {
                return;
            }
        }
    }
}

/// The life of one client.
struct Shift<'a> {
    sentry: &'a Sentry,
    native: Native<BaseConsumer<Health>>,
    /// Each with the offset at which it was assigned.
    assigned: Marks,
    /// The watches that `assigned` is for.
    taken: usize,
}

impl<'a> Shift<'a> {
    fn new(sentry: &'a Sentry, native: Native<BaseConsumer<Health>>) -> Self {
        Self { sentry, native, assigned: Marks::new(), taken: 0 }
    }

    /// Until it is not needed. It gets over no error: the sinks' own consumers know how to.
    fn serve(mut self) -> Result<(), String> {
        let mut needed_at = Instant::now();
        while needed_at.elapsed() < LINGER {
            // Taken first, so that the client has a round in which to catch up.
            let ends = std::mem::take(&mut self.sentry.roll.lock().ends);
            let news = self.await_news().map_err(|error| error.to_string())?;
            if ends.iter().any(|(at, end)| marks::fetched_end(&self.native, at) < Some(*end)) {
                return Err("the consumer that they share has missed a record".into());
            }
            let watches = {
                let mut roll = self.sentry.roll.lock();
                roll.watches.iter().for_each(|watch| watch.hear(&news));
                roll.current().to_vec()
            };
            if !watches.is_empty() {
                needed_at = Instant::now();
            }
            self.follow(&watches).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// The partitions that have a record.
    fn await_news(&self) -> KafkaResult<BTreeSet<Partition>> {
        let first = self.native.poll(ROUND);
        let more = first.as_ref().map(|_| std::iter::from_fn(|| self.native.poll(Duration::ZERO)));
        let records = first.into_iter().chain(more.into_iter().flatten()).take(MOST_RECORDS_A_ROUND);
        let is_of_group =
            |error: &KafkaError| error.rdkafka_error_code() == Some(Code::GroupAuthorizationFailed);
        let records = records.filter(|record| !record.as_ref().is_err_and(is_of_group));
        records.map(|record| record.map(|record| (record.topic().to_owned(), record.partition()))).collect()
    }

    fn follow(&mut self, watches: &[Arc<Watch>]) -> KafkaResult<()> {
        let (mut asked, mut taken) = (Vec::new(), Vec::new());
        for watch in watches {
            match watch.standing() {
                Standing::Asked => asked.push(watch),
                Standing::Assigned(_) | Standing::Covered => taken.push(watch),
                Standing::Over => {}
            }
        }
        if taken.len() != self.taken {
            let wanted = BTreeSet::from_iter(taken.iter().flat_map(|watch| watch.nexts.keys()));
            let unwanted = Marks::from_iter(self.assigned.extract_if(.., |at, _| !wanted.contains(at)));
            self.native.incremental_unassign(&marks::list_of(&unwanted)?)?;
            self.taken = taken.len();
        }
        asked.into_iter().try_for_each(|watch| self.take(watch))?;
        for watch in taken {
            let is_due = matches!(watch.standing(), Standing::Assigned(at) if at.elapsed() > 2 * ROUND);
            if is_due && watch.nexts.keys().all(|at| marks::fetched_end(&self.native, at).is_some()) {
                watch.advance(Standing::Covered);
            }
        }
        Ok(())
    }

    /// A partition is read from one offset only, and a sink that is at another would miss a record or hear of an old one.
    fn take(&mut self, watch: &Watch) -> KafkaResult<()> {
        if watch.nexts.iter().any(|(at, next)| self.assigned.get(at).is_some_and(|from| from != next)) {
            watch.end();
            return Ok(());
        }
        let mut new = watch.nexts.clone();
        new.retain(|at, _| !self.assigned.contains_key(at));
        self.native.incremental_assign(&marks::list_of(&new)?)?;
        self.assigned.extend(new);
        self.taken += 1;
        watch.advance(Standing::Assigned(Instant::now()));
        Ok(())
    }
}

impl Drop for Shift<'_> {
    /// Before the client closes, which can take long.
    fn drop(&mut self) {
        self.sentry.roll.lock().watches.drain(..).for_each(|watch| watch.end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Config, Findings, WorkerDefaults};
    use crate::kafka::ConsumerSettings;

    fn blueprint(name: &str, overrides: &[(&str, &str)]) -> Blueprint {
        let worker = [
            ("bootstrap.servers", "127.0.0.1:1"),
            ("consumer.security.protocol", "SASL_PLAINTEXT"),
            ("consumer.sasl.mechanism", "PLAIN"),
            ("consumer.sasl.jaas.config", "PlainLoginModule required username=a password=b;"),
        ];
        let worker = Config::from(worker.map(|(key, value)| (key.into(), value.into())));
        let own =
            overrides.iter().map(|(key, value)| (format!("consumer.override.{key}"), value.to_string()));
        let (defaults, mut findings) = (WorkerDefaults::read(&worker).unwrap(), Findings::default());
        let settings = ConsumerSettings::read(name, &defaults, &own.collect(), &mut findings);
        assert_eq!(findings.problems, []);
        settings.fetching_ahead(name.len() << 20).for_sentry()
    }

    #[test]
    fn only_sinks_with_the_same_brokers_login_and_isolation_share() {
        let sentries = Sentries::new(1);
        let usual = sentries.find(blueprint("first", &[])).unwrap();
        for (key, value, shares) in [
            ("client.id", "own", true),
            ("auto.offset.reset", "latest", true),
            ("fetch.min.bytes", "1000", true),
            ("bootstrap.servers", "127.0.0.1:2", false),
            ("isolation.level", "read_committed", false),
            ("sasl.jaas.config", "PlainLoginModule required username=a password=other;", false),
            ("security.protocol", "SASL_SSL", false),
        ] {
            let found = sentries.find(blueprint("another", &[(key, value)]));
            assert_eq!(Arc::ptr_eq(&usual, &found.unwrap()), shares, "{key}");
        }
    }

    #[test]
    fn too_few_idle_sinks_start_no_client() {
        assert!(Sentries::new(0).find(blueprint("sink", &[])).is_none());
        let sentry = Sentries::new(3).find(blueprint("sink", &[])).unwrap();
        sentry.watch(Marks::new()).end();
        let _idle = [(); 2].map(|()| sentry.watch(Marks::new()));
        assert!(!sentry.roll.lock().has_thread);
    }
}
