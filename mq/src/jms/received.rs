//! What a JMS consumer sees of a message.

use std::borrow::Cow;
use std::cell::OnceCell;

use bytes::Bytes;
use bytestring::ByteString;

use super::{Body, Kind, Property, id, properties};
use crate::message::Format;
use crate::rfh2::Headers;
use crate::rfh2::xml::{self, Document};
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

/// The headers, with JMS's own two folders read.
#[derive(Debug)]
pub(super) struct Envelope<'a> {
    pub headers: Headers<'a>,
    fields: [Option<String>; FIELDS.len()],
}

const FIELDS: [(&str, &str); 14] = [
    ("mcd", "Msd"),
    ("mcd", "msgbody"),
    ("mcd", "Type"),
    ("mcd", "Set"),
    ("mcd", "Fmt"),
    ("jms", "Dst"),
    ("jms", "Rto"),
    ("jms", "Tms"),
    ("jms", "Exp"),
    ("jms", "Cid"),
    ("jms", "Dlv"),
    ("jms", "Pri"),
    ("jms", "Gid"),
    ("jms", "Seq"),
];

impl<'a> Envelope<'a> {
    fn parse(message: &'a Message) -> Result<Self, MessageError> {
        let headers = Headers::parse(&message.data, message.descriptor.layout())?;
        let mut fields = [const { None }; FIELDS.len()];
        for folder in &headers.folders {
            let Some(root @ ("mcd" | "jms")) = xml::root_name(folder) else { continue };
            for leaf in Document::open(folder).map_err(MessageError::Rfh2)? {
                let leaf = leaf.map_err(MessageError::Rfh2)?;
                if let Some(at) = FIELDS.iter().position(|known| *known == (root, &*leaf.path)) {
                    fields[at] = Some(Cow::into_owned(leaf.text));
                }
            }
        }
        Ok(Self { headers, fields })
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields[FIELDS.iter().position(|(_, known)| *known == name)?].as_deref()
    }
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

    fn field(&self, name: &str) -> Option<&str> {
        self.envelope().ok()?.field(name)
    }

    pub fn kind(&self) -> Kind {
        let Some(Ok(envelope)) = (self.style == Style::Jms).then(|| self.envelope()) else {
            return Kind::Bytes;
        };
        let is_empty = envelope.headers.body_offset == self.message.data.len();
        match envelope.field("Msd").and_then(Kind::of_domain) {
            // Data under `jms_none` falls through to its format: JMS would drop it unseen.
            Some(kind) if kind != Kind::None || is_empty => kind,
            _ if envelope.headers.body.format == Format::STRING => Kind::Text,
            _ => Kind::Bytes,
        }
    }

    /// [`Body::None`] also stands for a body of any kind that was never set.
    pub fn body(&self) -> Result<Body, MessageError> {
        if self.style == Style::Mq {
            let data = &self.message.data;
            return Ok(if data.is_empty() { Body::None } else { Body::Bytes(data.clone()) });
        }
        let (envelope, kind) = (self.envelope()?, self.kind());
        let (data, layout) = (self.message.data.slice(envelope.headers.body_offset..), envelope.headers.body);
        if data.is_empty() {
            // JMS marks a text that was never set with a nil `msgbody`.
            let is_text = envelope.field("Msd") == Some("jms_text") && envelope.field("msgbody").is_none();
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
        let exact = self.field("Tms").and_then(|millis| millis.parse().ok());
        exact.or_else(|| self.message.descriptor.put_time_ms())
    }

    pub fn message_id(&self) -> String {
        self.message.descriptor.message_id()
    }

    pub fn correlation_id(&self) -> Option<String> {
        let bytes = &self.message.descriptor.0.CorrelId;
        self.field("Cid").map(Into::into).or_else(|| (*bytes != id::NONE).then(|| id::spell(bytes)))
    }

    pub fn correlation_id_bytes(&self) -> Option<Bytes> {
        id::bytes_of(&self.correlation_id()?).map(Into::into)
    }

    pub fn destination(&self) -> Option<String> {
        self.field("Dst").map(Into::into)
    }

    pub fn reply_to(&self) -> Option<String> {
        self.field("Rto").map(Into::into).or_else(|| {
            let md = &self.message.descriptor.0;
            let queue = Some(field::name(&md.ReplyToQ)).filter(|queue| !queue.is_empty())?;
            Some(format!("queue://{}/{queue}?targetClient=1", field::name(&md.ReplyToQMgr)))
        })
    }

    pub fn jms_type(&self) -> Option<String> {
        self.field("Type").map(Into::into)
    }

    /// 2 for persistent, and 1 for not.
    pub fn delivery_mode(&self) -> i32 {
        1 + i32::from(self.message.descriptor.is_persistent())
    }

    pub fn priority(&self) -> i32 {
        self.message.descriptor.priority()
    }

    /// In epoch milliseconds, or 0 for never.
    pub fn expiration(&self) -> i64 {
        self.field("Exp").and_then(|millis| millis.parse().ok()).unwrap_or(0)
    }

    pub fn redelivered(&self) -> bool {
        self.message.descriptor.backout_count() > 0
    }

    /// In the order of the client's `getPropertyNames`.
    pub fn properties(&self, with_mqmd: bool) -> Result<Vec<(String, Property)>, MessageError> {
        properties::read(&self.message.descriptor, self.envelope()?, with_mqmd)
    }
}
