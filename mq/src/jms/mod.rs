//! Messages as IBM's JMS client reads and writes them.

mod body;
mod draft;
mod envelope;
pub(crate) mod id;
mod properties;
mod property;
mod received;
mod reserved;
mod sender;
#[cfg(test)]
mod tests;

pub use body::{Body, Kind};
use bytes::Bytes;
pub use draft::Draft;
pub use id::from_hex;
pub use property::Property;
pub use received::{Received, Style};
pub use sender::Sender;

use crate::message::{Format, Layout};
use crate::rfh2::Headers;
use crate::{Message, MessageError};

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
    let Layout { format, ccsid, .. } = headers.body;
    Ok(Raw {
        body: message.data.slice(headers.body_offset..),
        folders: headers.folders.into_iter().map(Into::into).collect(),
        format,
        ccsid,
        timestamp: Received::of(message, Style::Mq)?.timestamp(),
    })
}

/// Whether the message is still wrapped by Advanced Message Security: it has no format, and starts with
/// the name of AMS's header. IBM's manual gives that name, but not the header's layout.
pub fn looks_protected(message: &Message) -> bool {
    Headers::parse(&message.data, message.descriptor.layout()).is_ok_and(|headers| {
        headers.body.format == Format::NONE && message.data[headers.body_offset..].starts_with(b"PDMQ")
    })
}
