//! Tells a client that is stuck from brokers that are away, by asking the same question through a new client.
//!
//! After a broker's restart, a librdkafka client has been seen to stay silent for minutes, with no error.

use std::time::{Duration, Instant};

use rdkafka::client::Client;

use super::admin::Admin;
use super::client::Blueprint;
use super::health::Health;

const INTERVAL: Duration = Duration::from_secs(4);

pub(super) const STUCK: &str = "its client got no answer though the brokers are up";

/// For one spell of trouble.
#[derive(Default)]
pub(super) struct Witness {
    due: Option<Instant>,
    /// Since then, only a new client has had answers.
    objecting_since: Option<Instant>,
}

impl Witness {
    /// To be called again and again while the trouble lasts. The old client gets `patience` before anything is
    /// asked, and again once the brokers are seen to be up.
    pub fn finds_stuck(
        &mut self,
        patience: Duration,
        blueprint: impl FnOnce() -> Blueprint,
        answers_old: impl FnOnce() -> bool,
        answers_new: impl FnOnce(&Client<Health>) -> bool,
    ) -> bool {
        if Instant::now() < *self.due.get_or_insert_with(|| Instant::now() + patience + INTERVAL) {
            return false;
        }
        let mut blueprint = blueprint();
        let id = format!("{}-witness", blueprint.config.get("client.id").unwrap_or_default());
        blueprint.config.set("allow.auto.create.topics", "false").set("client.id", id);
        let objects = !answers_old() && ask_new_client(&blueprint, answers_new);
        self.due = Some(Instant::now() + INTERVAL);
        self.objecting_since = objects.then(|| self.objecting_since.unwrap_or_else(Instant::now));

        let pause = blueprint.config.get("reconnect.backoff.max.ms").and_then(|millis| millis.parse().ok());
        let grace = patience + INTERVAL + Duration::from_millis(pause.unwrap_or(0));
        let is_stuck = self.objecting_since.is_some_and(|since| since.elapsed() >= grace);
        if is_stuck {
            tracing::warn!("Replacing a Kafka client that gets no answer, while a new one does");
        }
        is_stuck
    }
}

fn ask_new_client(blueprint: &Blueprint, question: impl FnOnce(&Client<Health>) -> bool) -> bool {
    let Ok(new) = Admin::new(blueprint) else { return false };
    let is_answered = question(new.0.inner());
    // Closing can wait for a name server.
    drop(std::thread::Builder::new().name("kafka-close".into()).spawn(move || drop(new)));
    is_answered
}
