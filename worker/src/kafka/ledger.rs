//! A connector's claims and markers, in the first partition of the offsets topic.

use std::collections::HashMap;
use std::time::Duration;

use mqferry_delivery::ibm;
use mqferry_delivery::notes::{self, Claim, Gathering, Notes};
use mqferry_delivery::peers::{Ledger, Reach};

use super::admin::{self, Admin};
use super::health::Unusable;
use super::producer::{Delivery, Producer, Refusal};
use super::scan::{Hitch, Scan};
use super::{ProducerSettings, Record, TopicShape};
use crate::exactly_once::{Failure, warnings};
use crate::task::{Context, Pace, Peer, Setback};

/// Kafka compacts only full segments, and each take-over reads all that is left.
const SEGMENT_BYTES: &str = "8388608";
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the brokers get to hear of a topic that was just created.
const NEW_TOPIC_LOOKS: u32 = 40;
const NEW_TOPIC_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub(crate) struct OffsetsTopic {
    pub name: String,
    /// -1 is the brokers' default. Without any, it gets three if there are that many brokers.
    pub replicas: Option<i32>,
}

impl OffsetsTopic {
    pub fn record(&self, key: impl Into<bytes::Bytes>, value: Option<String>) -> Record {
        let (topic, key, value) = (self.name.as_str().into(), Some(key.into()), value.map(Into::into));
        Record { topic, partition: Some(0), key, value, ..Record::default() }
    }

    fn wait(&self, cause: impl std::fmt::Display) -> Setback {
        Setback::wait(
            Peer::Kafka,
            Pace::Outage,
            format!("offsets topic {} is not usable: {cause}", self.name),
        )
    }
}

pub(crate) struct KafkaLedger<'a> {
    topic: &'a OffsetsTopic,
    settings: &'a ProducerSettings,
    context: &'a Context,
    /// What was read so far, each way. Kept between attempts, because the topic may be long.
    readings: HashMap<Reach, (Scan, Gathering)>,
    is_prepared: bool,
}

impl<'a> KafkaLedger<'a> {
    pub fn new(topic: &'a OffsetsTopic, settings: &'a ProducerSettings, context: &'a Context) -> Self {
        Self { topic, settings, context, readings: HashMap::new(), is_prepared: false }
    }

    /// For the same connector, with nothing read yet.
    pub fn another(&self) -> Self {
        Self::new(self.topic, self.settings, self.context)
    }

    /// Closes its consumers, which would go on fetching.
    pub fn rest(&mut self) {
        self.readings.clear();
        self.is_prepared = false;
    }

    /// Creates the topic if it is missing, and sees to it that Kafka will keep what is written there.
    pub fn prepare(&mut self) -> Result<(), Setback> {
        if self.is_prepared {
            return Ok(());
        }
        let topic = self.topic;
        if self.start_reading(Reach::Uncommitted)?.is_none() {
            self.create()?;
        }
        let settings = admin::topic_settings(self.settings, &topic.name);
        let policy = settings.map_err(|cause| topic.wait(cause))?.remove("cleanup.policy");
        let unknown = format!(
            "offsets topic {} must be compacted, and that cannot be checked without the DescribeConfigs ACL",
            topic.name
        );
        self.context.monitor.warn(warnings::UNKNOWN_POLICY, policy.is_none().then_some(unknown));
        if let Some(policy) = policy.filter(|policy| policy != "compact") {
            return Err(
                topic.wait(format!("its cleanup.policy is {policy}, so markers would expire. Set compact"))
            );
        }
        self.is_prepared = true;
        Ok(())
    }

    fn create(&mut self) -> Result<(), Setback> {
        let (topic, configs) =
            (self.topic, [("cleanup.policy", "compact"), ("segment.bytes", SEGMENT_BYTES)]);
        let configs = configs.map(|(key, value)| (key.into(), value.into())).into();
        let replicas = topic.replicas.unwrap_or(admin::USUAL_REPLICAS);
        let shape = TopicShape { prefix: String::new(), partitions: 1, replicas, configs };
        let admin = Admin::new(self.settings.admin()).map_err(|cause| topic.wait(cause))?;
        let explain =
            |code| topic.wait(admin.explain("it", code, &shape, "offset.storage.replication.factor"));
        admin.create_topic_yielding(&topic.name, &shape, topic.replicas.is_none()).map_err(explain)?;
        for _ in 0..NEW_TOPIC_LOOKS {
            if self.start_reading(Reach::Uncommitted)?.is_some() {
                return Ok(());
            }
            self.context.stop.sleep(NEW_TOPIC_PAUSE);
        }
        Err(topic.wait("it was just created, and the brokers do not list it yet"))
    }

    fn scan(&self, reach: Reach) -> Result<Scan, Setback> {
        let blueprint = self.settings.other_client(&self.context.id.to_string());
        Scan::new(blueprint, &self.topic.name, reach).map_err(|cause| self.topic.wait(cause))
    }

    /// `None` if the topic does not exist.
    fn start_reading(&mut self, reach: Reach) -> Result<Option<&mut (Scan, Gathering)>, Setback> {
        if !self.readings.contains_key(&reach) {
            let scan = self.scan(reach)?;
            match scan.partitions() {
                Err(Unusable::Missing(_)) => self.is_prepared = false,
                Err(cause) => return Err(self.topic.wait(cause)),
                Ok(_) => _ = self.readings.insert(reach, (scan, Gathering::new(&self.context.id.connector))),
            }
        }
        Ok(self.readings.get_mut(&reach))
    }

    fn write(&self, records: impl IntoIterator<Item = Record>) -> Result<(), Setback> {
        let producer = Producer::new(&self.settings.for_offsets_topic(), &self.context.id.to_string());
        let mut producer = producer.map_err(|cause| self.topic.wait(cause))?;
        let sent = records.into_iter().try_for_each(|record| producer.send(&record).map(drop));
        Err(self.topic.wait(match sent.map(|()| producer.flush(WRITE_TIMEOUT)) {
            Ok(Delivery::Acknowledged(_)) => return Ok(()),
            Ok(Delivery::Pending { .. }) => producer.explain_delay(&self.topic.name.as_str().into()),
            Ok(Delivery::Refused(refusal)) | Err(refusal) => match refusal {
                Refusal::Invalid(cause) | Refusal::Unavailable(cause) => cause,
                Refusal::TooLargeToSend | Refusal::TooLargeForTopic => {
                    "its max.message.bytes is too low".into()
                }
            },
        }))
    }

    /// The committed markers, for showing them. It writes nothing.
    pub fn glance(&mut self) -> Result<Notes, Failure> {
        self.read_past(Reach::Committed, None)
    }

    /// A topic that does not exist has no notes.
    fn read_past(&mut self, reach: Reach, mut barrier: Option<String>) -> Result<Notes, Failure> {
        let (topic, stop) = (self.topic, &self.context.stop);
        let outcome = self.start_reading(reach)?.map(|(scan, gathering)| {
            let add = |key: &[u8], value: Option<&[u8]>| {
                barrier.take_if(|barrier| barrier.as_bytes() == key);
                gathering.add(key, value);
            };
            scan.read(0, stop, add).map(|()| gathering.notes())
        });
        let cause = match outcome.unwrap_or(Ok(Ok(Notes::default()))) {
            Ok(notes) if barrier.is_none() => return notes.map_err(Failure::Stop),
            Ok(_) => "the broker that serves it is out of date".into(),
            Err(Hitch::Spent(cause)) => cause,
            Err(Hitch::Slow(cause)) => {
                let cause = format!("offsets topic {} cannot be read yet: {cause}", topic.name);
                return Err(Setback::wait(Peer::Kafka, Pace::Queue, cause).into());
            }
        };
        self.rest();
        Err(topic.wait(cause).into())
    }

    /// The last batch that IBM's source committed from `source`. Kafka Connect may have put it in any partition.
    pub fn ibm_sequence(&self, source: &str) -> Result<Option<u64>, Setback> {
        let (mut scan, mut sequence) = (self.scan(Reach::Committed)?, None);
        for partition in scan.partitions().map_err(|cause| self.topic.wait(cause))? {
            let note = |key: &[u8], value: Option<&[u8]>| {
                sequence = ibm::committed_sequence(&self.context.id.connector, source, key, value)
                    .unwrap_or(sequence);
            };
            scan.read(partition, &self.context.stop, note)
                .map_err(|(Hitch::Slow(cause) | Hitch::Spent(cause))| self.topic.wait(cause))?;
        }
        Ok(sequence)
    }
}

impl Ledger for KafkaLedger<'_> {
    type Error = Failure;

    /// A broker that has lost the lead without knowing serves an old end, but cannot show a record written just now.
    fn read(&mut self, reach: Reach) -> Result<Notes, Failure> {
        let barrier = (reach == Reach::Committed)
            .then(|| notes::barrier_key(&self.context.id.connector, fastrand::u64(..)));
        if let Some(key) = &barrier {
            self.write([self.topic.record(key.clone(), None)])?;
        }
        self.read_past(reach, barrier)
    }

    fn claim(&mut self, claim: &Claim) -> Result<(), Failure> {
        let (key, value) = notes::claim_entry(&self.context.id.connector, claim, fastrand::u64(..));
        Ok(self.write([self.topic.record(key, Some(value))])?)
    }

    fn erase(&mut self) -> Result<(), Failure> {
        // Notes that cannot be read are deleted too.
        match self.read(Reach::Uncommitted) {
            Ok(_) | Err(Failure::Stop(_)) => {}
            Err(failure) => return Err(failure),
        }
        let keys =
            self.readings.get(&Reach::Uncommitted).map(|(_, gathering)| gathering.keys()).unwrap_or_default();
        Ok(self.write(keys.into_iter().map(|key| self.topic.record(key, None)))?)
    }
}
