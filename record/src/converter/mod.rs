//! Converters between Kafka's bytes and Connect's data.

mod binary;
mod header;
pub mod json;
mod string;

use std::fmt::Debug;
use std::sync::Arc;

use bytes::Bytes;
use mqferry_config::{Config, Findings, Key, names_class};

pub use string::decode_utf8;

use crate::{DataError, Datum, Options};

/// `None` is Kafka's null: a tombstone, or no key.
pub trait Converter: Debug + Send + Sync {
    fn read(&self, bytes: Option<Bytes>) -> Result<Datum, DataError>;
    fn write(&self, datum: Datum) -> Result<Option<Bytes>, DataError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Key,
    Value,
    Header,
}

pub struct Class {
    /// The Java class that users name.
    pub name: &'static str,
    pub keys: &'static [Key],
    pub is_for_headers_only: bool,
    /// Gives `None` only after recording a problem. The keys' types have been checked.
    pub build: fn(&mut Options, Role) -> Option<Arc<dyn Converter>>,
}

pub const CLASSES: &[Class] = &[
    binary::BOOLEAN,
    binary::BYTE_ARRAY,
    binary::DOUBLE,
    binary::FLOAT,
    binary::INTEGER,
    binary::LONG,
    binary::SHORT,
    json::CLASS,
    header::CLASS,
    string::CLASS,
];

/// The converter that `config` names under `key`, with its options under `key` and a dot.
/// `None` comes with a problem.
pub fn configure(
    config: &Config,
    key: &str,
    role: Role,
    findings: &mut Findings,
) -> Option<Arc<dyn Converter>> {
    let Some(name) = config.get(key).map(|name| name.trim()) else {
        findings.missing(key);
        return None;
    };
    let mut fitting = CLASSES.iter().filter(|class| role == Role::Header || !class.is_for_headers_only);
    let Some(class) = fitting.find(|class| names_class(name, class.name, "Converter")) else {
        findings.invalid(key, name, "mqferry has no such converter");
        return None;
    };
    let mut options = Options::new(config, format!("{key}."), findings);
    options.check(class.keys).then(|| (class.build)(&mut options, role))?
}
