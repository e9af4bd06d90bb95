//! The six kinds of JMS body.

use std::collections::HashSet;

use bytes::Bytes;
use bytestring::ByteString;

use super::Property;
use crate::hash_order;
use crate::rfh2::xml::{Document, Fault, Leaf};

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
            Self::Map(mut entries) => {
                hash_order::sort(&mut entries);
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

    /// Refuses what a JMS consumer could not read back.
    pub(super) fn check(&self) -> Result<(), Fault> {
        let check = |value: &Property| match value {
            Property::Char(c) if c.len_utf16() > 1 => Err("a char is beyond U+FFFF"),
            _ => Ok(()),
        };
        match self {
            Self::Map(entries) => {
                if entries.iter().any(|(name, _)| name.is_empty() || name.contains('"')) {
                    return Err("a name is empty, or holds a double quote");
                }
                check_distinct(entries)?;
                entries.iter().try_for_each(|(_, value)| check(value))
            }
            Self::Stream(values) => values.iter().try_for_each(check),
            _ => Ok(()),
        }
    }

    /// An entry is named by an attribute or, in the older style, by its tag.
    pub(super) fn read_map(xml: &str) -> Result<Self, Fault> {
        let mut entries = elements(xml, "map", |leaf| {
            Ok((leaf.attributes.name.unwrap_or(&leaf.path).to_owned(), Property::read(leaf)?))
        })?;
        check_distinct(&entries)?;
        hash_order::sort(&mut entries);
        Ok(Self::Map(entries))
    }

    pub(super) fn read_stream(xml: &str) -> Result<Self, Fault> {
        elements(xml, "stream", Property::read).map(Self::Stream)
    }
}

fn check_distinct(entries: &[(String, Property)]) -> Result<(), Fault> {
    let mut names = HashSet::new();
    if entries.iter().all(|(name, _)| names.insert(name)) { Ok(()) } else { Err("a name is repeated") }
}

fn elements<T>(xml: &str, root: &str, read: fn(&Leaf) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
    let document = Document::open(xml)?;
    if document.root != root {
        return Err("it starts with another tag");
    }
    let flat = |leaf: Leaf| if leaf.is_nested { Err("an element holds others") } else { read(&leaf) };
    document.map(|leaf| flat(leaf?)).collect()
}
