//! What becomes of one message or record between MQ and Kafka. No I/O happens here.

mod avro;
mod confluent_sink;
mod confluent_source;
mod fault;
mod ibm_sink;
mod ibm_source;
mod preserve;
mod properties;
mod sink;
mod sink_headers;
mod source;
mod stages;

pub(crate) use confluent_sink::{ConfluentMessageBuilder, MessageFormat};
pub(crate) use confluent_source::ConfluentRecordBuilder;
pub(crate) use fault::{Fault, Place, Stage};
pub(crate) use ibm_sink::IbmMessageBuilder;
pub(crate) use ibm_source::{BodyForm, IbmRecordBuilder, KeyField};
use mqferry_mq::MessageError;
use mqferry_record::{DataError, Record};
pub(crate) use properties::TypedBody;
pub(crate) use sink::{Built, MessageBuilder, Preserving, SinkFlow};
pub(crate) use sink_headers::MappedFields;
pub(crate) use source::{RecordBuilder, SourceFlow};
pub(crate) use stages::{NamedConverter, Stages};

fn refusal(error: MessageError) -> DataError {
    DataError::new(error.to_string())
}

/// Is shown the record after each stage.
pub(crate) trait Watcher {
    fn passed(&mut self, _place: Place, _record: &Record) {}
    /// The transform's predicate left the record alone.
    fn bypassed(&mut self, _place: Place) {}
    fn dropped(&mut self, _place: Place) {}
    /// Something of a source's message is left out. `notice` completes a sentence about the message.
    fn noticed(&mut self, _notice: String) {}
}

impl Watcher for () {}

impl Watcher for Vec<String> {
    fn noticed(&mut self, notice: String) {
        self.push(notice);
    }
}
