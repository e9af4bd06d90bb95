//! Tells a client that is stuck from brokers that are away, by asking the same question through a new client.
//!
//! After a broker's restart, a librdkafka client has been seen to stay silent for minutes, with no error.

use std::time::{Duration, Instant};

use rdkafka::client::Client;

use super::admin::Admin;
use super::client::Blueprint;
use super::health::Health;

/// Far above the pause before a client connects again.
const INTERVAL: Duration = Duration::from_secs(4);

pub(super) const STUCK: &str = "its client got no answer though the brokers are up";

/// For one spell of trouble.
#[derive(Default)]
pub(super) struct Witness {
    due: Option<Instant>,
    has_objected: bool,
}

impl Witness {
    /// To be called again and again while the trouble lasts. It asks nothing until `patience` has run out.
    pub fn finds_stuck(
        &mut self,
        patience: Duration,
        blueprint: impl FnOnce() -> Blueprint,
        answers_new: impl FnOnce(&Client<Health>) -> bool,
        answers_old: impl FnOnce() -> bool,
    ) -> bool {
        if Instant::now() < *self.due.get_or_insert_with(|| Instant::now() + patience + INTERVAL) {
            return false;
        }
        let mut blueprint = blueprint();
        let id = format!("{}-witness", blueprint.config.get("client.id").unwrap_or_default());
        blueprint.config.set("allow.auto.create.topics", "false").set("client.id", id);
        let objects = Admin::new(&blueprint).is_ok_and(|new| answers_new(new.0.inner())) && !answers_old();
        self.due = Some(Instant::now() + INTERVAL);
        // Once could be the instant of the brokers' return.
        let is_stuck = std::mem::replace(&mut self.has_objected, objects) && objects;
        if is_stuck {
            tracing::warn!("Replacing a Kafka client that gets no answer, while a new one does");
        }
        is_stuck
    }
}
