//! What validation cannot see: the ways in which the move itself could lose or repeat messages.

use mqferry_client::{Config, PluginInfo};

use crate::connector::{Class, Found, is, is_exactly_once, value};
use crate::plan::{Entry, Job};
use crate::{Migration, Way, is_mqferry, on_connect};

/// That of IBM's connectors which mqferry was compared with.
const COMPARED_VERSION: &str = "3.0.0";

impl Migration<'_> {
    pub(crate) fn assess(&self, entry: &mut Entry, job: &Job, leaving: Option<&Found>) -> Result<(), String> {
        let config = &job.ferry_config;
        entry.blockers.extend(self.other_kafka(job));
        if job.class.is_sink() && is(config, "consumer.override.auto.offset.reset", "latest") {
            entry.risks.push(
                "With auto.offset.reset=latest, a partition that has no committed offset skips what arrives during \
                 the move. Check with kafka-consumer-groups.sh that each has one."
                    .into(),
            );
        }
        if job.class == Class::ConfluentSource && is(config, "jms.destination.type", "topic") {
            entry.risks.push(if is(config, "jms.subscription.durable", "true") {
                "JMS derives the name of a durable subscription in MQ, and mqferry takes jms.subscription.name as \
                 it is. Unless both lead to the same one, what waits in the old one is not delivered."
                    .into()
            } else {
                "Its subscription is not durable, so what is published during the move is lost.".into()
            });
        }
        if is_exactly_once(config) || is_exactly_once(&job.connect_config) {
            self.assess_state(entry, job);
        }
        if leaving.and_then(|found| found.status.as_ref()).is_some_and(|status| status.has_failed()) {
            entry
                .notes
                .push("It has failed where it is. If it fails after the move too, it is put back.".into());
        }
        if self.options.way == Way::ToMqferry {
            let status = leaving.and_then(|found| found.status.as_ref());
            if self.options.settings.as_ref().is_some_and(|settings| settings.is_operated)
                || status.is_some_and(|status| is_operators_pod(&status.connector.worker_id))
            {
                entry.risks.push(
                    "An operator seems to manage it, and would start it again beside mqferry's. First annotate its \
                     KafkaConnector with pause-reconciliation=true."
                        .into(),
                );
            }
            entry.notes.extend(references(config));
            entry.notes.extend(self.other_version(job.class)?);
        }
        Ok(())
    }

    /// Offsets mean nothing in another cluster, even in a mirror.
    fn other_kafka(&self, job: &Job) -> Option<String> {
        let brokers = format!("{}.override.bootstrap.servers", job.class.client());
        let [ours, theirs] =
            [self.ferry_info.as_ref()?, &self.connect_info].map(|it| it.kafka_cluster_id.as_ref());
        match ours.zip(theirs) {
            Some((ours, theirs)) if ours == theirs => None,
            _ if value(&job.ferry_config, &brokers).is_some() => None,
            Some((ours, theirs)) => Some(format!(
                "Kafka Connect uses Kafka cluster {theirs}, and mqferry {ours}. Topics and offsets do not carry over."
            )),
            None => {
                Some("A side has not reached Kafka yet, so it is unknown whether both use the same.".into())
            }
        }
    }

    fn assess_state(&self, entry: &mut Entry, job: &Job) {
        let config = &job.ferry_config;
        if !job.class.is_ibms() {
            return entry.blockers.push(
                "The exactly-once state of Confluent's connectors is unpublished, so it can be neither read nor \
                 handed back. docs/delivery.md says how to move it by hand."
                    .into(),
            );
        }
        let [old, new] = [&job.connect_config, config].map(|it| value(it, "mq.exactly.once.state.queue"));
        if self.options.way == Way::ToMqferry && old.is_some() && old != new {
            entry
                .blockers
                .push("Its state queue says what is delivered, so change that after the move.".into());
        }
        let is_router = |(key, class): (&String, &String)| {
            key.starts_with("transforms.") && key.ends_with(".type") && class.trim().ends_with("Router")
        };
        if self.options.way == Way::ToMqferry && job.class.is_sink() && config.iter().any(is_router) {
            entry.risks.push(
                "IBM's state names topics as the transforms leave them, so mqferry refuses it. First stop the \
                 connector, and clear its state queue."
                    .into(),
            );
        }
        let settings = self.options.settings.as_ref().map(|settings| &settings.config);
        if !job.class.is_sink()
            && settings.is_some_and(|it| !is(it, "exactly.once.source.support", "enabled"))
        {
            entry.notes.push(
                "Kafka Connect's workers lack exactly.once.source.support=enabled, so there it uses no \
                 transactions, and the move can repeat a batch."
                    .into(),
            );
        }
        if self.ferry.is_none() {
            entry.notes.push("Moving it takes --worker, with which its state can be handed back.".into());
        } else if entry.blockers.is_empty()
            && is_exactly_once(config)
            && let Err(why) = self.local.reach_state(config)
        {
            entry.blockers.push(format!("Its state could not be handed back from here: {why}"));
        }
    }

    fn other_version(&self, class: Class) -> Result<Option<String>, String> {
        if is_mqferry(&self.connect_info) {
            return Ok(None);
        }
        if !class.is_ibms() {
            return Ok(Some(
                "mqferry follows Confluent's manual, and was never compared with its connectors.".into(),
            ));
        }
        let plugins: Vec<PluginInfo> = self.connect.get("/connector-plugins").map_err(on_connect)?;
        let own = plugins.into_iter().filter(|plugin| Class::named(&plugin.class) == Some(class));
        Ok(own.filter_map(|plugin| plugin.version).find(|version| version != COMPARED_VERSION).map(|version| {
            format!(
                "Kafka Connect has version {version} of the connector. mqferry does as {COMPARED_VERSION} does, which \
                 keeps the types of headers and properties where earlier ones made text of them."
            )
        }))
    }
}

/// Strimzi names a worker `NAME-connect-0.NAME-connect.NAMESPACE.svc`.
fn is_operators_pod(worker_id: &str) -> bool {
    let mut labels = worker_id.split('.');
    let (pod, service) = (labels.next().unwrap_or_default(), labels.next().unwrap_or_default());
    service.ends_with("-connect") && pod.starts_with(service)
}

fn references(config: &Config) -> Option<String> {
    let has_reference = |value: &str| {
        value
            .split("${")
            .skip(1)
            .any(|rest| rest.split_once('}').is_some_and(|(inside, _)| inside.contains(':')))
    };
    let keys =
        Vec::from_iter(config.iter().filter(|(_, value)| has_reference(value)).map(|(key, _)| key.as_str()));
    (!keys.is_empty()).then(|| {
        format!("mqferry's workers must resolve these references to the same values: {}.", keys.join(", "))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_operators_worker_is_known_by_its_name() {
        let names =
            ["pay-connect-0.pay-connect.kafka.svc:8083", "10.0.0.7:8083", "connect-1.example.com:8083"];
        assert_eq!(names.map(super::is_operators_pod), [true, false, false]);
    }
}
