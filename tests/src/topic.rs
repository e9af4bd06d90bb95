//! A Kafka topic, as an outside application writes and reads it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use futures_executor::block_on;
use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Header, Headers, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};

use crate::wait::{self, PATIENCE};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub timestamp: Option<i64>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl From<&BorrowedMessage<'_>> for Record {
    fn from(record: &BorrowedMessage) -> Self {
        let (key, value) = (record.key().map(Into::into), record.payload().map(Into::into));
        let headers = record.headers().into_iter().flat_map(Headers::iter);
        let headers = headers.map(|header| (header.key.into(), header.value.map(Into::into))).collect();
        Self { key, value, timestamp: record.timestamp().to_millis(), headers }
    }
}

impl Record {
    pub fn of(value: impl Into<Vec<u8>>) -> Self {
        Self { value: Some(value.into()), ..Self::default() }
    }

    pub fn header(&self, name: &str) -> Option<String> {
        let (_, value) = self.headers.iter().rfind(|(known, _)| known == name)?;
        Some(String::from_utf8(value.clone()?).expect("the header is UTF-8"))
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.value.clone().expect("a value")).expect("the value is UTF-8")
    }
}

#[derive(Clone, Debug)]
pub struct Topic {
    pub broker: String,
    pub name: String,
}

/// A name that no other test has, for a topic or for a connector and its consumer group.
pub fn unique(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

impl Topic {
    /// Not created: Kafka does that, with one partition, when it is first asked for.
    pub fn named(broker: &str, name: &str) -> Self {
        Self { broker: broker.into(), name: name.into() }
    }

    pub fn create(broker: &str, partitions: i32, settings: &[(&str, &str)]) -> Self {
        Self::create_named(broker, &unique("topic"), partitions, settings)
    }

    pub fn create_named(broker: &str, name: &str, partitions: i32, settings: &[(&str, &str)]) -> Self {
        let topic = Self::named(broker, name);
        let new = NewTopic {
            config: settings.to_vec(),
            ..NewTopic::new(&topic.name, partitions, TopicReplication::Fixed(1))
        };
        let created = block_on(topic.admin().create_topics([&new], &AdminOptions::new()));
        created.expect("the broker answers").remove(0).expect("the topic is created");
        topic.wait_for_partitions(partitions as usize);
        topic
    }

    pub fn delete(&self) {
        let deleted = block_on(self.admin().delete_topics(&[&self.name], &AdminOptions::new()));
        deleted.expect("the broker answers").remove(0).expect("the topic is deleted");
    }

    /// As retention does, in the first partition.
    pub fn delete_records_before(&self, offset: i64) {
        let mut starts = TopicPartitionList::new();
        starts.add_partition_offset(&self.name, 0, Offset::Offset(offset)).expect("a valid offset");
        block_on(self.admin().delete_records(&starts, &AdminOptions::new()))
            .expect("the records are deleted");
    }

    /// `None` if the topic does not exist. Asking does not create it.
    pub fn partitions(&self) -> Option<usize> {
        let metadata = self.admin().inner().fetch_metadata(None, PATIENCE).expect("the broker answers");
        metadata.topics().iter().find(|topic| topic.name() == self.name).map(|topic| topic.partitions().len())
    }

    /// Any other setting goes back to the brokers' default.
    pub fn alter(&self, name: &str, value: &str) {
        let change = AlterConfig::new(ResourceSpecifier::Topic(&self.name)).set(name, value);
        let answers = block_on(self.admin().alter_configs([&change], &AdminOptions::new()));
        answers.expect("the broker answers").remove(0).expect("the setting is changed");
    }

    pub fn setting(&self, name: &str) -> String {
        let topic = ResourceSpecifier::Topic(&self.name);
        let described = block_on(self.admin().describe_configs([&topic], &AdminOptions::new()));
        let settings = described.expect("the broker answers").remove(0).expect("the topic exists");
        settings.get(name).and_then(|setting| setting.value.clone()).expect("the setting has a value")
    }

    /// Deletes the topic, and creates an empty one of the same name.
    pub fn recreate(&self, partitions: i32) {
        self.delete();
        let (admin, options) = (self.admin(), AdminOptions::new());
        let new = NewTopic::new(&self.name, partitions, TopicReplication::Fixed(1));
        // A running client may have made the broker create it first, with one partition.
        if block_on(admin.create_topics([&new], &options)).expect("the broker answers")[0].is_err()
            && partitions > 1
        {
            self.grow(partitions as usize);
        }
        let consumer = self.consumer("reader");
        wait::until_true("an empty topic", || (0..partitions).all(|id| self.end(&consumer, id) == Some(0)));
    }

    pub fn grow(&self, partitions: usize) {
        let wanted = NewPartitions::new(&self.name, partitions);
        let grown = block_on(self.admin().create_partitions([&wanted], &AdminOptions::new()));
        grown.expect("the broker answers").remove(0).expect("the partitions are created");
        self.wait_for_partitions(partitions);
    }

    /// Returns once Kafka has acknowledged every value.
    pub fn write<V: AsRef<[u8]>>(&self, partition: i32, values: impl IntoIterator<Item = Option<V>>) {
        let record = |value: Option<V>| Record {
            value: value.map(|value| value.as_ref().into()),
            ..Record::default()
        };
        self.send(values.into_iter().map(|value| (partition, record(value))));
    }

    /// To the first partition.
    pub fn write_records(&self, records: impl IntoIterator<Item = Record>) {
        self.send(records.into_iter().map(|record| (0, record)));
    }

    /// Writes to each partition in turn.
    pub fn spread(&self, values: impl IntoIterator<Item = String>) {
        let consumer = self.consumer("reader");
        let count = || {
            Some(
                consumer
                    .fetch_metadata(Some(&self.name), PATIENCE)
                    .ok()?
                    .topics()
                    .first()?
                    .partitions()
                    .len(),
            )
        };
        let count = wait::until_some("the partitions", || count().filter(|count| *count > 0));
        self.send((0..count as i32).cycle().zip(values.into_iter().map(Record::of)));
    }

    fn send(&self, records: impl Iterator<Item = (i32, Record)>) {
        let mut config = self.client();
        config.set("enable.idempotence", "true").set("queue.buffering.max.messages", "0");
        let producer: BaseProducer<Failures> =
            config.create_with_context(Failures::default()).expect("a producer");
        for (partition, Record { key, value, timestamp, headers }) in records {
            let mut record = BaseRecord::<[u8], [u8]>::to(&self.name).partition(partition);
            (record.key, record.payload, record.timestamp) = (key.as_deref(), value.as_deref(), timestamp);
            let add = |all: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
                all.insert(Header { key, value: value.as_ref() })
            };
            record.headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
            producer.send(record).map_err(|(error, _)| error).expect("the record is queued");
        }
        wait::until_true("Kafka's acknowledgements", || {
            let before = producer.in_flight_count();
            producer.poll(Duration::from_millis(20));
            before == 0
        });
        assert_eq!(*producer.context().0.lock().expect("no panic"), None);
    }

    /// All that the partition holds now.
    pub fn read(&self, partition: i32) -> Vec<Record> {
        let consumer = self.consumer("reader");
        let end = wait::until_some("the partition's end", || self.end(&consumer, partition));
        let mut assignment = TopicPartitionList::new();
        assignment.add_partition_offset(&self.name, partition, Offset::Beginning).expect("a valid offset");
        consumer.assign(&assignment).expect("the partition is assigned");
        let next =
            |_| Record::from(&consumer.poll(PATIENCE).expect("a record comes").expect("it is readable"));
        (0..end).map(next).collect()
    }

    /// All that a `read_committed` consumer gets from the partition now, which ends at its first open transaction.
    pub fn read_committed(&self, partition: i32) -> Vec<Record> {
        let mut config = self.consumer_config("reader");
        config.set("isolation.level", "read_committed").set("enable.partition.eof", "true");
        let (consumer, mut assignment): (BaseConsumer, _) =
            (config.create().expect("a consumer"), TopicPartitionList::new());
        assignment.add_partition_offset(&self.name, partition, Offset::Beginning).expect("a valid offset");
        consumer.assign(&assignment).expect("the partition is assigned");
        let next = || match consumer.poll(PATIENCE).expect("a record or the end comes") {
            Err(KafkaError::PartitionEOF(_)) => None,
            record => Some(Record::from(&record.expect("it is readable"))),
        };
        std::iter::from_fn(next).collect()
    }

    /// The values in the first partition.
    pub fn texts(&self) -> Vec<String> {
        self.read(0).iter().map(Record::text).collect()
    }

    /// The next offset that `group` would read from the first partition.
    pub fn committed(&self, group: &str) -> Option<i64> {
        let mut asked = TopicPartitionList::new();
        asked.add_partition(&self.name, 0);
        let answer = self.consumer(group).committed_offsets(asked, PATIENCE).expect("the group's offsets");
        answer.elements()[0].offset().to_raw().filter(|offset| *offset >= 0)
    }

    pub fn consumer(&self, group: &str) -> BaseConsumer {
        self.consumer_config(group).create().expect("a consumer")
    }

    fn consumer_config(&self, group: &str) -> ClientConfig {
        let mut config = self.client();
        config.set("group.id", group).set("enable.auto.commit", "false").set("auto.offset.reset", "earliest");
        config.set("fetch.wait.max.ms", "20").set("fetch.queue.backoff.ms", "10");
        config
    }

    fn end(&self, consumer: &BaseConsumer, partition: i32) -> Option<i64> {
        consumer.fetch_watermarks(&self.name, partition, Duration::from_secs(5)).ok().map(|(_, end)| end)
    }

    fn wait_for_partitions(&self, count: usize) {
        let consumer = self.consumer("reader");
        wait::until_true("the partitions' leader", || {
            (0..count as i32).all(|id| self.end(&consumer, id).is_some())
        });
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client().create().expect("an admin client")
    }

    fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.broker).set("message.max.bytes", "20000000");
        config
    }
}

#[derive(Default)]
struct Failures(Mutex<Option<String>>);

impl ClientContext for Failures {}

impl ProducerContext for Failures {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            *self.0.lock().expect("no panic") = Some(error.to_string());
        }
    }
}
