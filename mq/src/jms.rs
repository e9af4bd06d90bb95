//! Messages as IBM's JMS client reads and writes them.

use std::time::Duration;

use bytes::Bytes;
use bytestring::ByteString;
use libmqm_sys as sys;

use crate::message::{Format, Layout};
use crate::rfh2::{self, Headers};
use crate::{Descriptor, Destination, Message, MessageError, charset};

/// Big-endian, which JMS writes on every platform.
const ENCODING: i32 = 273;
const DEFAULT_PRIORITY: i32 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    None,
    Text(ByteString),
    Bytes(Bytes),
}

impl Body {
    /// Text if it is UTF-8.
    pub fn text_or_bytes(data: Bytes) -> Self {
        ByteString::try_from(data.clone()).map_or(Self::Bytes(data), Self::Text)
    }

    pub fn into_bytes(self) -> Option<Bytes> {
        match self {
            Self::None => None,
            Self::Text(text) => Some(text.into_bytes()),
            Self::Bytes(bytes) => Some(bytes),
        }
    }
}

/// A message taken apart, with its body unconverted.
pub struct Raw {
    pub folders: Vec<String>,
    pub body: Bytes,
    pub format: Format,
    pub ccsid: i32,
    pub timestamp: Option<i64>,
}

pub fn read_raw(message: &Message) -> Result<Raw, MessageError> {
    let headers = Headers::parse(&message.data, message.descriptor.layout())?;
    let (timestamp, Layout { format, ccsid, .. }) = (timestamp(message, &headers), headers.body);
    Ok(Raw {
        body: message.data.slice(headers.body_offset..),
        folders: headers.folders,
        format,
        ccsid,
        timestamp,
    })
}

fn timestamp(message: &Message, headers: &Headers) -> Option<i64> {
    let exact = headers.value("jms", "Tms").and_then(|millis| millis.parse().ok());
    exact.or_else(|| message.descriptor.put_time_ms())
}

/// What a JMS consumer would see of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Received {
    pub body: Body,
    /// JMSTimestamp, in epoch milliseconds.
    pub timestamp: Option<i64>,
}

pub fn read(message: &Message) -> Result<Received, MessageError> {
    let headers = Headers::parse(&message.data, message.descriptor.layout())?;
    let (data, layout) = (message.data.slice(headers.body_offset..), headers.body);
    let text = || charset::decode_shared(&data, layout.ccsid, layout.is_little_endian()).map(Body::Text);
    let body = match headers.value("mcd", "Msd") {
        // An empty string. JMS marks a text that was never set with a nil `msgbody`.
        Some("jms_text") if data.is_empty() && headers.value("mcd", "msgbody").is_none() => {
            Body::Text(ByteString::new())
        }
        // Data under `jms_none` falls through to its format: JMS would drop it unseen.
        _ if data.is_empty() => Body::None,
        Some("jms_map") => return Err(MessageError::UnsupportedBody("map")),
        Some("jms_stream") => return Err(MessageError::UnsupportedBody("stream")),
        Some("jms_object") => return Err(MessageError::UnsupportedBody("object")),
        Some("jms_text") => text()?,
        Some("jms_bytes") => Body::Bytes(data),
        _ if layout.format == Format::STRING => text()?,
        _ => Body::Bytes(data),
    };
    Ok(Received { body, timestamp: timestamp(message, &headers) })
}

/// What a JMS producer sets on every message that it sends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    pub destination: Destination,
    /// Without an RFH2, the body travels alone.
    pub rfh2: bool,
    pub persistent: bool,
    pub time_to_live: Option<Duration>,
    pub reply_to: Option<Destination>,
}

impl Sender {
    /// Persistent messages with no header, which any MQ program can read.
    pub fn plain(destination: Destination) -> Self {
        Self { destination, rfh2: false, persistent: true, time_to_live: None, reply_to: None }
    }

    pub fn message(&self, body: Body, now_ms: i64) -> Message {
        let (domain, format, data) = match body {
            Body::None => ("jms_none", Format::NONE, Bytes::new()),
            Body::Text(text) => ("jms_text", Format::STRING, text.into_bytes()),
            Body::Bytes(bytes) => ("jms_bytes", Format::NONE, bytes),
        };
        let layout = Layout { format, encoding: ENCODING, ccsid: charset::UTF_8 };
        if !self.rfh2 {
            return Message { descriptor: self.descriptor(layout), data };
        }
        let folders = [&*format!("<mcd><Msd>{domain}</Msd></mcd>"), &*self.jms_folder(now_ms)];
        Message {
            descriptor: self.descriptor(Layout { format: Format::RFH2, ..layout }),
            data: rfh2::wrap(&folders, layout, &data).into(),
        }
    }

    fn descriptor(&self, layout: Layout) -> Descriptor {
        let mut descriptor = Descriptor::new(layout);
        descriptor.0.Priority = DEFAULT_PRIORITY;
        descriptor.0.Persistence =
            if self.persistent { sys::MQPER_PERSISTENT } else { sys::MQPER_NOT_PERSISTENT };
        if let Some(lifetime) = self.time_to_live {
            // Tenths of a second, rounded up: MQ refuses 0, and a message must not expire early.
            descriptor.0.Expiry = lifetime.as_millis().div_ceil(100).clamp(1, 999_999_999) as i32;
        }
        if let Some(reply_to) = &self.reply_to {
            descriptor.set_reply_to(reply_to);
        }
        descriptor
    }

    /// Queue names hold no character that XML would need escaped.
    fn jms_folder(&self, now_ms: i64) -> String {
        let destination = self.destination.uri();
        let reply_to =
            self.reply_to.as_ref().map_or_else(String::new, |to| format!("<Rto>{}</Rto>", to.uri()));
        let expiration = self.time_to_live.map_or_else(String::new, |lifetime| {
            format!("<Exp>{}</Exp>", i128::from(now_ms) + lifetime.as_millis() as i128)
        });
        let mode = if self.persistent { 2 } else { 1 };
        format!(
            "<jms><Dst>{destination}</Dst>{reply_to}<Tms>{now_ms}</Tms>{expiration}<Dlv>{mode}</Dlv></jms>"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::field;

    fn sender(rfh2: bool) -> Sender {
        Sender { rfh2, ..Sender::plain("Q".parse().unwrap()) }
    }

    fn with_domain(domain: &str, format: Format, data: &[u8]) -> Message {
        let layout = Layout { format, encoding: ENCODING, ccsid: charset::UTF_8 };
        Message {
            descriptor: Descriptor::new(Layout { format: Format::RFH2, ..layout }),
            data: rfh2::wrap(&[&format!("<mcd><Msd>{domain}</Msd></mcd>")], layout, data).into(),
        }
    }

    #[test]
    fn every_body_survives_with_and_without_an_rfh2() {
        for body in [Body::None, Body::Text("é€".into()), Body::Bytes(Bytes::from_static(b"\0\xFF"))] {
            for rfh2 in [true, false] {
                assert_eq!(read(&sender(rfh2).message(body.clone(), 5)).unwrap().body, body);
            }
        }
    }

    #[test]
    fn the_timestamp_comes_from_the_rfh2_or_else_the_descriptor() {
        for (rfh2, expected) in [(true, 5), (false, 1_000_000_000_120)] {
            let mut message = sender(rfh2).message(Body::None, 5);
            message.descriptor.0.PutDate = field::padded("20010909");
            message.descriptor.0.PutTime = field::padded("01464012");
            assert_eq!(read(&message).unwrap().timestamp, Some(expected));
        }
        assert_eq!(read(&sender(false).message(Body::None, 5)).unwrap().timestamp, None);
    }

    #[test]
    fn data_is_never_dropped_for_its_domain() {
        assert_eq!(
            read(&with_domain("jms_none", Format::STRING, b"x")).unwrap().body,
            Body::Text("x".into())
        );
        assert_eq!(read(&with_domain("xmlnsc", Format::NONE, b"x")).unwrap().body, Body::Bytes("x".into()));
        let map = with_domain("jms_map", Format::STRING, b"<map></map>");
        assert_eq!(read(&map), Err(MessageError::UnsupportedBody("map")));
    }

    #[test]
    fn expiry_is_in_tenths_of_a_second_and_never_zero() {
        for (millis, tenths) in [(60_000, 600), (1, 1), (150, 2), (99_999_999_900, 999_999_999)] {
            let sender = Sender { time_to_live: Some(Duration::from_millis(millis)), ..sender(false) };
            assert_eq!(sender.message(Body::None, 0).descriptor.0.Expiry, tenths);
        }
    }
}
