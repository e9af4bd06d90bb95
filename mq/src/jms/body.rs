//! The six kinds of JMS body.

use bytes::Bytes;
use bytestring::ByteString;

use super::Property;
use crate::rfh2::xml::{Document, Fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    None,
    Text,
    Bytes,
    Map,
    Stream,
    Object,
}

impl Kind {
    const ALL: [Self; 6] = [Self::None, Self::Text, Self::Bytes, Self::Map, Self::Stream, Self::Object];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Text => "text",
            Self::Bytes => "bytes",
            Self::Map => "map",
            Self::Stream => "stream",
            Self::Object => "object",
        }
    }

    /// From the `Msd` of an RFH2.
    pub(super) fn of_domain(domain: &str) -> Option<Self> {
        let name = domain.strip_prefix("jms_")?;
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    None,
    Text(ByteString),
    Bytes(Bytes),
    Map(Vec<(String, Property)>),
    Stream(Vec<Property>),
    /// In Java's serialization, which is never run.
    Object(Bytes),
}

impl Body {
    /// Text if it is UTF-8.
    pub fn text_or_bytes(data: Bytes) -> Self {
        ByteString::try_from(data.clone()).map_or(Self::Bytes(data), Self::Text)
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::None => Kind::None,
            Self::Text(_) => Kind::Text,
            Self::Bytes(_) => Kind::Bytes,
            Self::Map(_) => Kind::Map,
            Self::Stream(_) => Kind::Stream,
            Self::Object(_) => Kind::Object,
        }
    }

    /// Text is UTF-8, and a map or a stream is the XML that JMS sends.
    pub fn into_bytes(self) -> Option<Bytes> {
        (self.kind() != Kind::None).then(|| self.into_text().map_or_else(|data| data, ByteString::into_bytes))
    }

    /// The error holds a body that is not made of characters.
    pub(super) fn into_text(self) -> Result<ByteString, Bytes> {
        match self {
            Self::None => Err(Bytes::new()),
            Self::Bytes(bytes) | Self::Object(bytes) => Err(bytes),
            Self::Text(text) => Ok(text),
            Self::Map(entries) => {
                let mut xml = String::from("<map>");
                entries.iter().for_each(|(name, value)| value.write("elt", Some(name), &mut xml));
                Ok((xml + "</map>").into())
            }
            Self::Stream(values) => {
                let mut xml = String::from("<stream>");
                values.iter().for_each(|value| value.write("elt", None, &mut xml));
                Ok((xml + "</stream>").into())
            }
        }
    }

    /// An entry is named by an attribute or, in the older style, by its tag.
    pub(super) fn read_map(xml: &str) -> Result<Self, Fault> {
        let entries = open(xml, "map")?.map(|leaf| {
            let leaf = leaf?;
            let value = Property::read(&leaf)?;
            Ok((leaf.attributes.name.unwrap_or(leaf.path).into_owned(), value))
        });
        entries.collect::<Result<_, _>>().map(Self::Map)
    }

    pub(super) fn read_stream(xml: &str) -> Result<Self, Fault> {
        open(xml, "stream")?.map(|leaf| Property::read(&leaf?)).collect::<Result<_, _>>().map(Self::Stream)
    }
}

fn open<'a>(xml: &'a str, root: &str) -> Result<Document<'a>, Fault> {
    Some(Document::open(xml)?).filter(|document| document.root == root).ok_or("it starts with another tag")
}
