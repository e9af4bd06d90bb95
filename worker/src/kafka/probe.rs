//! What can be learnt of a connector's brokers, topics and group without writing or creating anything.

use super::admin::Admin;
use super::health::Unusable;
use super::{OffsetRequest, offsets};
use crate::probe::Probe;
use crate::probe::Verdict::{Failed, Passed, Warning};
use crate::spec::Spec;

/// Each waits up to two seconds.
const ATTEMPTS: usize = 5;

pub(crate) fn probe(spec: &Spec, report: &mut dyn FnMut(Probe)) {
    let (mut blueprint, brokers, errors) = match spec {
        Spec::Source(source) => {
            (source.producer.blueprint("check"), source.producer.bootstrap_servers(), &source.errors)
        }
        Spec::Sink(sink) => {
            (sink.consumer.blueprint("check"), sink.consumer.bootstrap_servers(), &sink.errors)
        }
    };
    blueprint.config.set("allow.auto.create.topics", "false");
    let what = format!("connect to Kafka at {brokers}");
    let (admin, listing) = match Admin::new(&blueprint).and_then(|admin| {
        let (client, mut why) = (admin.0.inner(), String::new());
        for _ in 0..ATTEMPTS {
            if let Ok(listing) = client.context().all_topics(client) {
                return Ok((admin, listing));
            }
            why = admin.silence("no broker answers");
            if client.context().is_refused() {
                break;
            }
        }
        Err(why)
    }) {
        Ok(reached) => reached,
        Err(why) => return report(Probe::new(Failed, format!("{what}: {why}"))),
    };
    report(Probe::new(Passed, what));

    let client = admin.0.inner();
    let find = |topic: &str, if_missing, consequence: &str| match client.context().partitions(client, topic) {
        Ok(_) => Probe::new(Passed, format!("find Kafka topic {topic}")),
        Err(missing @ Unusable::Missing(_)) => {
            Probe::new(if_missing, format!("Kafka {missing}. {consequence}"))
        }
        Err(why) => Probe::new(Failed, format!("find Kafka topic {topic}: {why}")),
    };
    match spec {
        Spec::Source(source) => {
            report(find(
                &source.flow.topic.to_string(),
                Warning,
                "The brokers, or topic.creation.*, will have to create it",
            ));
        }
        Spec::Sink(sink) => {
            sink.topics
                .names()
                .iter()
                .for_each(|topic| report(find(topic, Failed, "The sink would wait for it")));
            if sink.topics.is_pattern() {
                let count = listing.iter().filter(|(topic, _)| sink.topics.may_cover(topic)).count();
                let verdict = if count == 0 { Warning } else { Passed };
                report(Probe::new(verdict, format!("find {}: there are {count}", sink.topics)));
            }
            let what = format!("read the offsets of consumer group {}", sink.consumer.group());
            report(match offsets::serve(&sink.consumer, &OffsetRequest::Read) {
                Ok(_) => Probe::new(Passed, what),
                Err(why) => Probe::new(Failed, format!("{what}: {why}")),
            });
        }
    }
    if let Some(settings) = spec.exactly_once() {
        report(find(
            &settings.offsets_topic.name,
            Warning,
            "The connector will try to create it for its markers",
        ));
    }
    if let Some(topic) = errors.dead_letter_topic() {
        report(find(
            &topic.name.to_string(),
            Warning,
            "The connector will try to create it for its dead letters",
        ));
    }
}
