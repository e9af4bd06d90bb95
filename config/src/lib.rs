//! Definitions of configuration keys, and reading them as Kafka Connect does.

mod key;
mod reader;

pub use key::{INT_MAX, Key, Kind, Support};
pub use reader::{Findings, HIDDEN, Problem, Reader, names_class, nearest};

pub type Config = std::collections::BTreeMap<String, String>;
