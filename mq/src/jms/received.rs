//! What a JMS consumer sees of a message.

use std::cell::OnceCell;

use bytes::Bytes;
use bytestring::ByteString;

use super::envelope::Envelope;
use super::{Body, Kind, Property, id, properties};
use crate::message::Format;
use crate::{Message, MessageError, charset, field};

/// The client's message body style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// The body follows the RFH2, which says of what kind it is.
    Jms,
    /// The body is all the data, as bytes.
    Mq,
}

#[derive(Debug)]
pub struct Received<'a> {
    message: &'a Message,
    style: Style,
    envelope: OnceCell<Result<Envelope<'a>, MessageError>>,
}

impl<'a> Received<'a> {
    /// Under [`Style::Mq`] this never fails: with a damaged RFH2, the fields are the descriptor's.
    pub fn of(message: &'a Message, style: Style) -> Result<Self, MessageError> {
        let received = Self { message, style, envelope: OnceCell::new() };
        if style == Style::Jms {
            received.envelope()?;
        }
        Ok(received)
    }

    fn envelope(&self) -> Result<&Envelope<'a>, MessageError> {
        self.envelope.get_or_init(|| Envelope::parse(self.message)).as_ref().map_err(Clone::clone)
    }

    fn header<'s, T>(&'s self, field: impl FnOnce(&'s Envelope<'a>) -> Option<T>) -> Option<T> {
        field(self.envelope().ok()?)
    }

    pub fn kind(&self) -> Kind {
        let Some(Ok(envelope)) = (self.style == Style::Jms).then(|| self.envelope()) else {
            return Kind::Bytes;
        };
        let is_empty = envelope.headers.body_offset == self.message.data.len();
        match envelope.domain.as_deref().and_then(Kind::of_domain) {
            // Data under `jms_none` falls through to its format: JMS would drop it unseen.
            Some(kind) if kind != Kind::None || is_empty => kind,
            None if is_empty && !envelope.has_mcd => Kind::None,
            _ if envelope.headers.body.format == Format::STRING => Kind::Text,
            _ => Kind::Bytes,
        }
    }

    /// As `getBody` gives it: [`Body::None`] also stands for unset text, and for no bytes at all.
    pub fn body(&self) -> Result<Body, MessageError> {
        if self.style == Style::Mq {
            let data = &self.message.data;
            return Ok(if data.is_empty() { Body::None } else { Body::Bytes(data.clone()) });
        }
        let (envelope, kind) = (self.envelope()?, self.kind());
        let (data, layout) = (self.message.data.slice(envelope.headers.body_offset..), envelope.headers.body);
        if data.is_empty() {
            let is_text = kind == Kind::Text && !envelope.is_text_unset;
            return Ok(if is_text { Body::Text(ByteString::new()) } else { Body::None });
        }
        let text = || charset::decode_shared(&data, layout.ccsid, layout.is_little_endian());
        let malformed = |why| MessageError::MalformedBody { kind: kind.name(), why };
        match kind {
            Kind::Text => text().map(Body::Text),
            Kind::Map => Body::read_map(&text()?).map_err(malformed),
            Kind::Stream => Body::read_stream(&text()?).map_err(malformed),
            Kind::Object => Ok(Body::Object(data)),
            Kind::None | Kind::Bytes => Ok(Body::Bytes(data)),
        }
    }

    /// JMSTimestamp, in epoch milliseconds.
    pub fn timestamp(&self) -> Option<i64> {
        self.header(|jms| jms.timestamp).or_else(|| self.message.descriptor.put_time_ms())
    }

    pub fn message_id(&self) -> String {
        self.message.descriptor.message_id()
    }

    pub fn correlation_id(&self) -> Option<String> {
        let bytes = &self.message.descriptor.0.CorrelId;
        let text = self.header(|jms| jms.correlation_id.as_deref());
        text.map(Into::into).or_else(|| (*bytes != id::NONE).then(|| id::spell(bytes)))
    }

    /// As in the client, a message with no correlation id gives 24 zeros. `None` if the RFH2's is `ID:`
    /// and something that is not hex.
    pub fn correlation_id_bytes(&self) -> Option<Bytes> {
        match self.header(|jms| jms.correlation_id.as_deref()) {
            Some(text) => id::bytes_of(text).map(Into::into),
            None => Some(Bytes::copy_from_slice(&self.message.descriptor.0.CorrelId)),
        }
    }

    /// Where the sender says that it sent the message.
    pub fn destination(&self) -> Option<String> {
        let named = self.header(|jms| jms.destination.as_deref()).map(Into::into);
        named.or_else(|| self.header(|mqps| mqps.topic.as_deref()).map(|topic| format!("topic://{topic}")))
    }

    /// The descriptor's queue wins, with the options that the RFH2 gives.
    pub fn reply_to(&self) -> Option<String> {
        let (md, named) = (&self.message.descriptor.0, self.header(|jms| jms.reply_to.as_deref()));
        let queue = field::name(&md.ReplyToQ);
        if queue.is_empty() {
            return named.map(Into::into);
        }
        let options = match named.filter(|uri| uri.starts_with("queue://")) {
            Some(uri) => uri.find('?').map_or("", |start| &uri[start..]),
            None if self.message.descriptor.format() == Format::RFH2 => "",
            // A sender that wrote no RFH2 is answered without one.
            None => "?targetClient=1",
        };
        Some(format!("queue://{}/{queue}{options}", field::name(&md.ReplyToQMgr)))
    }

    pub fn jms_type(&self) -> Option<String> {
        self.header(|mcd| {
            if self.style == Style::Jms { mcd.jms_type() } else { mcd.kind.as_deref().map(Into::into) }
        })
    }

    /// 2 for persistent, and 1 for not.
    pub fn delivery_mode(&self) -> i32 {
        self.header(|jms| jms.delivery_mode).unwrap_or(1 + i32::from(self.message.descriptor.is_persistent()))
    }

    pub fn priority(&self) -> i32 {
        self.message.descriptor.priority()
    }

    /// In epoch milliseconds, or 0 for never. Where the RFH2 does not say, it is counted from now.
    pub fn expiration(&self) -> i64 {
        self.header(|jms| jms.expiration).filter(|millis| *millis != 0).unwrap_or_else(|| {
            match self.message.descriptor.expiry_tenths() {
                ..0 => 0,
                tenths => jiff::Timestamp::now().as_millisecond() + 100 * i64::from(tenths),
            }
        })
    }

    pub fn redelivered(&self) -> bool {
        self.message.descriptor.backout_count() > 0
    }

    /// In the order of the client's `getPropertyNames`. A name that the message repeats is repeated here.
    pub fn properties(&self, with_mqmd: bool) -> Result<Vec<(String, Property)>, MessageError> {
        properties::read(&self.message.descriptor, self.envelope()?, self.style, with_mqmd)
    }

    /// The names of the folders that hold neither JMS fields nor properties, which JMS does not show.
    pub fn unread_folders(&self) -> Vec<&str> {
        self.header(|envelope| Some(properties::unread_folders(&envelope.headers))).unwrap_or_default()
    }
}
