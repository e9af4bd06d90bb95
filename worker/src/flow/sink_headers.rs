//! A sink's headers as they were written, and the JMS fields that they can set.

use std::time::Duration;

use mqferry_mq::jms::Draft;
use mqferry_record::{DataError, Header, Text, Value, java};

use super::{NamedConverter, refusal};
use crate::kafka;

pub(super) struct SinkHeaders<'a> {
    pub headers: &'a [Header],
    pub stored: &'a kafka::Headers,
    pub converter: &'a NamedConverter,
}

/// Which JMS fields the headers of their names set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MappedFields {
    None,
    /// Those that Confluent's sink takes: the correlation id, the reply queue and the type.
    Addressing,
    /// Also the priority and the time to live.
    All,
}

impl MappedFields {
    pub(super) fn takes(self, name: &Text) -> bool {
        match &*name.to_str() {
            "JMSCorrelationID" | "JMSCorrelationId" | "JMSReplyTo" | "JMSType" => self >= Self::Addressing,
            "JMSPriority" | "JMSTimeToLive" => self == Self::All,
            _ => false,
        }
    }
}

impl SinkHeaders<'_> {
    /// The text from which `SimpleHeaderConverter` guessed another type, such as 7 from `007`.
    pub fn as_written(&self, Header { name, datum }: &Header) -> Option<&str> {
        if !self.converter.place.class.ends_with(".SimpleHeaderConverter")
            || matches!(datum.value, Value::String(_))
        {
            return None;
        }
        let stored = self.stored.iter().rfind(|(known, _)| known == name)?.1.as_ref()?;
        let is_unchanged = self.converter.read(Some(stored.clone())).is_ok_and(|read| read == *datum);
        str::from_utf8(stored).ok().filter(|_| is_unchanged)
    }

    /// For a field that is text.
    pub fn text(&self, header: &Header) -> Result<String, DataError> {
        if let Some(written) = self.as_written(header) {
            return Ok(written.into());
        }
        match &header.datum.value {
            Value::Bytes(bytes) => {
                String::from_utf8(bytes.to_vec()).map_err(|_| DataError::new("it is not UTF-8"))
            }
            other => Ok(java::text::connect_string(other.clone())?.to_string()),
        }
    }

    pub fn last_text(&self, name: &str) -> Result<Option<String>, DataError> {
        let header = self.headers.iter().rfind(|header| header.name == *name);
        header.filter(|header| !header.datum.value.is_null()).map(|header| self.text(header)).transpose()
    }

    pub fn set_fields(&self, fields: MappedFields, draft: &mut Draft) -> Result<(), DataError> {
        let mut mapped =
            self.headers.iter().filter(|header| fields.takes(&header.name) && !header.datum.value.is_null());
        mapped.try_for_each(|header| {
            self.set_field(header, draft)
                .map_err(|error| error.within(format_args!("header {}", header.name)))
        })
    }

    fn set_field(&self, header: &Header, draft: &mut Draft) -> Result<(), DataError> {
        let malformed = |expected: &str, text: &str| {
            DataError::new(format!("expected {expected}")).quoting(text.as_bytes())
        };
        match (&*header.name.to_str(), &header.datum.value) {
            ("JMSType", _) => draft.set_type(&self.text(header)?),
            ("JMSReplyTo", _) => {
                let text = self.text(header)?;
                draft.set_reply_to(
                    text.parse()
                        .map_err(|_| malformed("queue://QMGR/QUEUE, queue://QUEUE or topic://TOPIC", &text))
                        .or_else(|error| {
                            // Confluent's spelling of a queue with no queue manager.
                            text.strip_prefix("queue://").and_then(|queue| queue.parse().ok()).ok_or(error)
                        })?,
                );
            }
            ("JMSPriority", _) => {
                let text = self.text(header)?;
                draft
                    .set_priority(text.trim().parse().map_err(|_| malformed("0 to 9", &text))?)
                    .map_err(refusal)?;
            }
            ("JMSTimeToLive", _) => {
                let text = self.text(header)?;
                draft.set_time_to_live(Duration::from_millis(
                    text.trim().parse().map_err(|_| malformed("milliseconds", &text))?,
                ));
            }
            (_, Value::Bytes(bytes)) => draft.set_correlation_id_bytes(bytes).map_err(refusal)?,
            _ => draft.set_correlation_id(&self.text(header)?).map_err(refusal)?,
        }
        Ok(())
    }
}
