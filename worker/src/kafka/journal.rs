//! A small topic of one partition that is appended to and read whole. Every call blocks.

use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::{Message, Offset, TopicPartitionList};

use super::health::{Health, Unusable};
use super::producer::{Delivery, Producer};
use super::settings::base_config;
use super::{ProducerSettings, Record};
use crate::WorkerDefaults;
use crate::config::{Config, Findings};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Journal {
    pub topic: String,
    /// -1 is the brokers' default.
    pub replicas: i32,
    pub defaults: WorkerDefaults,
}

impl Journal {
    /// A topic that does not exist has no records.
    pub fn read(&self) -> Result<Vec<Vec<u8>>, String> {
        let mut config = base_config(self.defaults.bootstrap_servers());
        // The group is never joined or committed to, but librdkafka assigns nothing without one.
        config.set("group.id", &self.topic).set("enable.auto.commit", "false");
        config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10");
        let consumer: BaseConsumer<Health> = config.create_with_context(Health::default()).map_err(text)?;
        let records = self.read_with(&consumer);
        // Closing takes longer than reading.
        std::thread::Builder::new().name("kafka-close".into()).spawn(move || drop(consumer)).ok();
        records
    }

    fn read_with(&self, consumer: &BaseConsumer<Health>) -> Result<Vec<Vec<u8>>, String> {
        match consumer.context().partitions(consumer.client(), &self.topic) {
            Err(Unusable::Missing(_)) => return Ok(Vec::new()),
            found => found.map_err(text)?,
        };
        let mut partition = TopicPartitionList::new();
        partition.add_partition_offset(&self.topic, 0, Offset::Beginning).map_err(text)?;
        consumer.assign(&partition).map_err(text)?;
        let mut records = Vec::new();
        loop {
            match consumer.poll(TIMEOUT).ok_or("its leader does not answer")? {
                Ok(record) => records.extend(record.payload().map(Vec::from)),
                Err(KafkaError::PartitionEOF(_)) => return Ok(records),
                // One broker that is down says nothing about this partition's.
                Err(error)
                    if error.rdkafka_error_code() == Some(Code::BrokerTransportFailure)
                        && records.is_empty() =>
                {
                    consumer.fetch_watermarks(&self.topic, 0, TIMEOUT).map_err(text)?;
                }
                Err(error) => return Err(text(error)),
            }
        }
    }

    /// Creates the topic if need be. It is compacted, so a record stays for as long as its key is not used again.
    pub fn append(&self, key: String, value: Vec<u8>) -> Result<(), String> {
        let not_created = self.create().err();
        let settings = ProducerSettings::read(&self.defaults, &Config::new(), &mut Findings::default());
        let mut producer = Producer::new(&settings, &self.topic)?;
        let (topic, key, value) = (self.topic.as_str().into(), Some(key.into()), Some(value.into()));
        let record = Record { topic, partition: Some(0), key, value, ..Record::default() };
        match producer.send(&record).map(|_| producer.flush(TIMEOUT)) {
            Ok(Delivery::Acknowledged(_)) => Ok(()),
            Ok(Delivery::Pending { .. }) => {
                Err(not_created.unwrap_or_else(|| producer.explain_delay(&record.topic)))
            }
            Ok(Delivery::Refused(refusal)) | Err(refusal) => {
                Err(not_created.unwrap_or_else(|| format!("{refusal:?}")))
            }
        }
    }

    fn create(&self) -> Result<(), String> {
        let admin: AdminClient<Health> = base_config(self.defaults.bootstrap_servers())
            .create_with_context(Health::default())
            .map_err(text)?;
        let topic = NewTopic::new(&self.topic, 1, TopicReplication::Fixed(self.replicas))
            .set("cleanup.policy", "compact");
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT)).operation_timeout(Some(TIMEOUT));
        match futures_executor::block_on(admin.create_topics([&topic], &options)).map_err(text)?.pop() {
            Some(Err((_, code))) if code != Code::TopicAlreadyExists => {
                Err(format!("it cannot be created: {code}"))
            }
            _ => Ok(()),
        }
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
