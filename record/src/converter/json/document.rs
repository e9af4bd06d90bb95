//! Checked JSON, as a flat list of where its values are. A schema may then come after its payload, a
//! repeated key's first value is never converted, and every collection is allocated at its size.

use std::cell::Cell;
use std::fmt::Display;

use bytes::Bytes;

use super::encoding::Encoding;
use super::scan::{Flaw, scan};
use crate::model::INLINE;
use crate::{DataError, Text};

/// As for a Java array. Offsets then fit 32 bits, even after decoding.
const LONGEST: usize = i32::MAX as usize;

pub(super) struct Document {
    text: Bytes,
    encoding: Encoding,
    /// In the order of the text, with each member's name before its value.
    tokens: Vec<Token>,
    decoded: Vec<Text>,
    copies_text: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    /// For a collection, the first token after it. For `Decoded`, its index. Otherwise an offset.
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// All that an empty or blank payload has.
    Nothing,
    Null,
    True,
    False,
    Integer,
    /// A number with a point or an exponent.
    Real,
    /// A string whose bytes are its content.
    Verbatim,
    Decoded,
    Array,
    Object,
}

impl Document {
    pub fn parse(payload: Bytes) -> Result<Self, DataError> {
        if payload.len() > LONGEST {
            return Err(DataError::new("it is longer than 2 GiB"));
        }
        let encoding = Encoding::detect(&payload)?;
        let text = encoding.decode(payload)?;
        match scan(&text, encoding.is_utf8()) {
            Ok((tokens, decoded)) => {
                Ok(Self { text, encoding, tokens, decoded, copies_text: Cell::new(false) })
            }
            Err(Flaw { cause, at }) => {
                Err(error_at(&text, encoding, at, format_args!("invalid JSON: {cause}")))
            }
        }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Meanwhile, strings are copied out of the payload.
    pub fn copying<T>(&self, read: impl FnOnce() -> T) -> T {
        self.copies_text.set(true);
        let outcome = read();
        self.copies_text.set(false);
        outcome
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }
}

#[cold]
fn error_at(text: &[u8], encoding: Encoding, at: usize, cause: impl Display) -> DataError {
    let (before, after) = text.split_at(at.min(text.len()));
    DataError::new(format!("{cause} (byte {})", encoding.offset_after(before))).quoting(after)
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document,
    pub index: u32,
}

impl<'a> Node<'a> {
    fn token(self) -> Token {
        self.document.tokens[self.index as usize]
    }

    /// Another value of the same document.
    pub fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.token().kind
    }

    pub fn is_string(self) -> bool {
        matches!(self.kind(), Kind::Verbatim | Kind::Decoded)
    }

    fn index_after(self) -> u32 {
        let Token { kind, end, .. } = self.token();
        if matches!(kind, Kind::Array | Kind::Object) { end } else { self.index + 1 }
    }

    /// The text from here to the next value outside this one.
    pub fn source(self) -> &'a [u8] {
        let Document { text, tokens, .. } = self.document;
        let end = tokens.get(self.index_after() as usize).map_or(text.len(), |next| next.start as usize);
        &text[self.token().start as usize..end]
    }

    /// A string's content, or a number as it is written.
    #[inline]
    pub fn content(self) -> &'a [u8] {
        let Token { kind, start, end } = self.token();
        match kind {
            Kind::Verbatim => &self.document.text[start as usize + 1..end as usize - 1],
            Kind::Integer | Kind::Real => &self.document.text[start as usize..end as usize],
            Kind::Decoded => self.document.decoded[end as usize].as_wtf8(),
            _ => &[],
        }
    }

    /// A string's content.
    pub fn text(self) -> Text {
        match self.token() {
            Token { kind: Kind::Verbatim, start, end } if !self.document.copies_text.get() => {
                Text::from_wtf8_within(&self.document.text, start as usize + 1..end as usize - 1)
            }
            Token { kind: Kind::Decoded, end, .. } => self.document.decoded[end as usize].clone(),
            _ => Text::copy_wtf8(self.content()),
        }
    }

    /// For most strings, the bytes from their content on, and its length.
    #[inline(always)]
    pub fn short_text(self) -> Option<(&'a [u8; INLINE], usize)> {
        let Token { kind: Kind::Verbatim, start, end } = self.token() else { return None };
        let (bytes, length) = (&self.document.text[start as usize + 1..], (end - start) as usize - 2);
        (length <= INLINE).then_some((bytes.first_chunk()?, length))
    }

    /// An array's items, or an object's names and values in turn.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let (mut next, end) = (self.index + 1, self.index_after());
        std::iter::from_fn(move || {
            let child = (next < end).then(|| self.at(next))?;
            next = child.index_after();
            Some(child)
        })
    }

    /// With any repeats. Empty unless this is an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let (mut next, end) =
            (self.index + 1, if self.kind() == Kind::Object { self.token().end } else { 0 });
        std::iter::from_fn(move || {
            let (name, value) = (next < end).then(|| (self.at(next), self.at(next + 1)))?;
            next = value.index_after();
            Some((name, value))
        })
    }

    pub fn member(self, name: &str) -> Option<Self> {
        self.members().filter(|(known, _)| known.content() == name.as_bytes()).last().map(|(_, value)| value)
    }

    pub fn describe(self) -> &'static str {
        match self.kind() {
            Kind::Nothing => "empty",
            Kind::Null => "null",
            Kind::True | Kind::False => "a boolean",
            Kind::Integer => "an integer",
            Kind::Real => "a number with a point or an exponent",
            Kind::Verbatim | Kind::Decoded => "a string",
            Kind::Array => "an array",
            Kind::Object => "an object",
        }
    }

    pub fn error(self, cause: impl Display) -> DataError {
        error_at(&self.document.text, self.document.encoding, self.token().start as usize, cause)
    }
}
