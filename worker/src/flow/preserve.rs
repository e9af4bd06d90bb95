//! `mq.message.preserve`: the headers in which a message's descriptor and RFH2 cross Kafka.
//!
//! The descriptor states its own version, and they bypass the header converter, which could change them.

use bytes::Bytes;
use mqferry_mq::{Descriptor, Message, jms};
use mqferry_record::DataError;

use super::refusal;
use crate::kafka::Headers;

const DESCRIPTOR: &str = "__mqferry.mqmd";
const RFH2: &str = "__mqferry.rfh2";

pub(super) fn is_own(name: &mqferry_record::Text) -> bool {
    name == DESCRIPTOR || name == RFH2
}

/// All of a message whose RFH2 cannot be read counts as its body.
pub(super) fn body(message: &Message) -> Bytes {
    jms::read_raw(message).map_or_else(|_| message.data.clone(), |raw| raw.body)
}

pub(super) fn headers(message: &Message) -> Headers {
    let rfh2 = message.data.slice(..message.data.len() - body(message).len());
    let mut headers = vec![(DESCRIPTOR.into(), Some(message.descriptor.to_bytes().into()))];
    headers.extend((!rfh2.is_empty()).then(|| (RFH2.into(), Some(rfh2))));
    headers
}

/// `None` for a record that no preserving source wrote.
pub(super) fn message(headers: &Headers, body: &Bytes) -> Result<Option<Message>, DataError> {
    let find =
        |wanted: &str| headers.iter().rfind(|(name, _)| name == wanted).and_then(|(_, value)| value.as_ref());
    let Some(descriptor) = find(DESCRIPTOR) else {
        return find(RFH2).map_or(Ok(None), |_| {
            Err(DataError::new(format!("it has header {RFH2}, but not {DESCRIPTOR}")))
        });
    };
    let descriptor = Descriptor::from_bytes(descriptor).map_err(|error| refusal(error).within(DESCRIPTOR))?;
    let data = find(RFH2).map_or_else(|| body.clone(), |rfh2| [&**rfh2, body].concat().into());
    Ok(Some(Message { descriptor, data }))
}
