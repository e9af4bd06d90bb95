//! Kafka clients, set up to behave as Kafka Connect's do and never to drop a record.

mod admin;
mod client;
mod consumer;
mod creation;
mod embedded;
mod group_admin;
mod health;
mod identity;
mod journal;
mod keeper;
mod lending;
pub(crate) mod offsets;
mod outbox;
mod producer;
mod record;
mod requests;
mod security;
mod settings;
mod subscription;
mod tail;

pub(crate) use admin::ensure_dead_letter_topic;
pub use admin::fetch_cluster_id;
pub(crate) use consumer::{Consumer, Position};
pub(crate) use creation::{Selection, TopicCreation, TopicShape};
pub use embedded::EmbeddedKafka;
pub(crate) use identity::SeenTopics;
pub use journal::Journal;
pub use offsets::{OffsetError, OffsetRequest, Partition, SinkOffsets};
pub(crate) use outbox::{Holdup, Outbox};
pub(crate) use producer::Receipt;
pub(crate) use record::{Headers, Record};
pub(crate) use security::{ALLOWED_URLS, is_key as is_security_key};
pub(crate) use settings::{ConsumerSettings, ProducerSettings, WorkerLogin, check_worker};
pub(crate) use subscription::{Share, Subscription};
pub use tail::Tail;
