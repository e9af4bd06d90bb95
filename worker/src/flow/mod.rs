//! What becomes of one message or record between MQ and Kafka. No I/O happens here.

mod fault;
mod sink;
mod source;
mod stages;

pub(crate) use fault::{Fault, Place, Stage};
pub(crate) use sink::{MessageBuilder, SinkFlow};
pub(crate) use source::{RecordBuilder, SourceFlow};
pub(crate) use stages::{NamedConverter, Stages};

use mqferry_record::Record;

/// Is shown the record after each stage.
pub(crate) trait Watcher {
    fn passed(&mut self, _place: Place, _record: &Record) {}
    /// The transform's predicate left the record alone.
    fn bypassed(&mut self, _place: Place) {}
    fn dropped(&mut self, _place: Place) {}
}

impl Watcher for () {}
