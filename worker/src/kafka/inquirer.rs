//! Asks the brokers about a sink's topics, on a connection where no fetch is in the way.

use std::time::Duration;

use mqferry_delivery::peers::Topics;
use mqferry_delivery::stored::Partition;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::ConsumerSettings;
use super::admin::Admin;
use super::health::Unusable;
use super::requests;
use crate::exactly_once::Failure;
use crate::task::{Pace, Peer, Setback};

const TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Inquirer(Admin);

impl Inquirer {
    pub fn new(settings: &ConsumerSettings, task: &str) -> Result<Self, Setback> {
        let mut blueprint = settings.blueprint(task);
        blueprint.config.set("allow.auto.create.topics", "false");
        Admin::new(&blueprint).map(Self).map_err(|cause| Setback::wait(Peer::Kafka, Pace::Outage, cause))
    }

    /// `None` from a broker without topic ids.
    pub fn id_of(&self, topic: &str) -> Result<Option<String>, Setback> {
        let id = requests::topic_id(self.0.0.inner(), None, topic, TIMEOUT);
        Ok(id.map_err(|code| self.wait(topic, code))?.map(|id| id.to_string()))
    }

    pub fn has(&self, Partition { topic, number }: &Partition) -> Result<bool, Setback> {
        let client = self.0.0.inner();
        match client.context().partitions(client, topic) {
            Ok(partitions) => Ok(partitions.contains(number)),
            Err(Unusable::Missing(_)) => Ok(false),
            Err(cause) => Err(Setback::wait(Peer::Kafka, Pace::Outage, cause)),
        }
    }

    fn wait(&self, topic: &str, code: Code) -> Setback {
        let cause = match code {
            Code::OperationTimedOut | Code::BrokerTransportFailure => self.0.silence("no broker answers"),
            code => Unusable::of_topic(topic, code).to_string(),
        };
        Setback::wait(Peer::Kafka, Pace::Outage, cause)
    }
}

impl Topics for Inquirer {
    type Error = Failure;

    fn still_have(&mut self, ids: &[(&str, &str)]) -> Result<bool, Failure> {
        let names = Vec::from_iter(ids.iter().map(|(name, _)| *name));
        let answers = requests::topic_ids(self.0.0.inner(), None, &names, TIMEOUT);
        for ((name, id), answer) in ids.iter().zip(answers.unwrap_or_else(|code| vec![Err(code); ids.len()]))
        {
            match answer {
                // A missing id proves nothing: brokers differ during an upgrade.
                Ok(now) if now.as_ref().is_none_or(|now| now.as_str() == *id) => {}
                Ok(_) | Err(Code::UnknownTopicOrPartition) => return Ok(false),
                Err(code) => return Err(self.wait(name, code).into()),
            }
        }
        Ok(true)
    }

    fn end_of(&mut self, Partition { topic, number }: &Partition) -> Result<i64, Failure> {
        let end = requests::end_offset(self.0.0.inner(), topic, *number, TIMEOUT);
        Ok(end.map_err(|code| self.wait(topic, code))?)
    }
}
