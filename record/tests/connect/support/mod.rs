//! What the differential tests share.

mod case;
mod compare;
mod damage;
pub mod java;
mod ours;
mod seed;

pub use case::{Answer, Case, Message, Stage, show};
pub use compare::{ask_connect, assert_no_failures, assert_same_as_connect};
pub use damage::{Difference, SILENT_DAMAGE};
pub use ours::ask_mqferry;
pub use seed::{case_count, rng, seed};

pub const JSON: &str = "org.apache.kafka.connect.json.JsonConverter";
pub const STRING: &str = "org.apache.kafka.connect.storage.StringConverter";
pub const BYTE_ARRAY: &str = "org.apache.kafka.connect.converters.ByteArrayConverter";
