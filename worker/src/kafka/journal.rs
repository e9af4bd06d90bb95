//! A small topic of one partition that is appended to and read whole. Every call blocks.

use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::{Message, Offset, TopicPartitionList};

use super::admin::Admin;
use super::health::{Health, Unusable};
use super::producer::{Delivery, Producer};
use super::{ProducerSettings, Record, TopicShape, requests, settings};
use crate::WorkerDefaults;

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
        let mut blueprint = settings::of_worker(&self.defaults);
        let config = &mut blueprint.config;
        // The group is never joined or committed to, but librdkafka assigns nothing without one.
        config.set("group.id", &self.topic).set("enable.auto.commit", "false");
        config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10");
        let consumer = blueprint.create::<BaseConsumer<Health>>()?;
        let records = self.read_with(&consumer);
        // Closing takes longer than reading.
        std::thread::Builder::new().name("kafka-close".into()).spawn(move || drop(consumer)).ok();
        records
    }

    fn read_with(&self, consumer: &BaseConsumer<Health>) -> Result<Vec<Vec<u8>>, String> {
        match consumer.context().partitions(consumer.client(), &self.topic) {
            Err(Unusable::Missing(_)) => return Ok(Vec::new()),
            Err(Unusable::Brokers(_)) => {
                requests::collect_errors(consumer.client());
                return Err(consumer.context().explain("no broker answers"));
            }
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
        let settings = ProducerSettings::of_worker(&self.defaults);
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
        let configs = vec![("cleanup.policy".into(), "compact".into())];
        let shape = TopicShape { prefix: String::new(), partitions: 1, replicas: self.replicas, configs };
        let admin = Admin::new(&settings::of_worker(&self.defaults))?;
        admin
            .create_topic(&self.topic, &shape)
            .map_err(|code| admin.explain("it", code, &shape, "its replication factor"))
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
