//! Character sets by their Java names and MQ CCSIDs, which convert as those of JDK 17 do.

mod page;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod utf8;
mod wide;

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::sync::OnceLock;

use page::{Decoder, Encoder, Page};
use tables::{COUNT, SETS};
use wide::Wide;

/// An index of [`SETS`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Charset(u8);

const _: () = assert!(COUNT <= u8::MAX as usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is not valid {charset} at byte {offset}")]
pub struct DecodeError {
    pub charset: Charset,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{charset} lacks the character at byte {offset} of the text")]
pub struct EncodeError {
    pub charset: Charset,
    /// Into the text's UTF-8.
    pub offset: usize,
}

struct Definition {
    name: &'static str,
    /// Separated by spaces.
    aliases: &'static str,
    /// The first labels what we write.
    ccsids: &'static [u16],
    form: Form,
}

enum Form {
    Utf8,
    Wide(Wide),
    Page(Page),
}

impl Charset {
    pub const UTF_8: Self = Self(0);
    /// Reads in the order of the mark, or else big-endian. Writes big-endian, with a mark.
    pub const UTF_16: Self = Self(1);
    /// The little-endian twin of [`Self::UTF_16`].
    pub const UTF_16LE_BOM: Self = Self(2);
    /// Writes no mark, and reads one as a character.
    pub const UTF_16BE: Self = Self(3);
    pub const UTF_16LE: Self = Self(4);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..COUNT as u8).map(Self)
    }

    /// `Charset.forName`: a name or an alias, in any case, with no blanks around it.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|charset| charset.names().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The set that IBM's Java client uses for `ccsid`. Zero, "the queue manager's", names none.
    pub fn from_ccsid(ccsid: i32) -> Option<Self> {
        let ccsid = u16::try_from(ccsid).ok()?;
        Self::all().find(|charset| charset.definition().ccsids.contains(&ccsid))
    }

    /// Java's canonical name.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// `None` if IBM's Java client reads no CCSID as this set.
    pub fn ccsid(self) -> Option<i32> {
        self.definition().ccsids.first().copied().map(i32::from)
    }

    /// A borrowed result is the whole of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
        self.decode_with(bytes, |offset| Err(DecodeError { charset: self, offset }))
    }

    /// `new String(bytes, charset)`, which puts U+FFFD for each fault. A borrowed result is the whole of
    /// `bytes`.
    pub fn decode_lossy(self, bytes: &[u8]) -> Cow<'_, str> {
        let Ok(text) = self.decode_with(bytes, |_| Ok::<_, Infallible>(char::REPLACEMENT_CHARACTER));
        text
    }

    /// A borrowed result is the whole of `text`.
    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, EncodeError> {
        let bytes = match &self.definition().form {
            Form::Page(page) if !self.is_verbatim(text) => {
                self.encoder(page).encode(text).map_err(|offset| EncodeError { charset: self, offset })?
            }
            _ => return Ok(self.encode_lossy(text)),
        };
        Ok(bytes.into())
    }

    /// `text.getBytes(charset)`, which puts the byte 0x3F for each character that the set lacks. A borrowed
    /// result is the whole of `text`.
    pub fn encode_lossy(self, text: &str) -> Cow<'_, [u8]> {
        if self.is_verbatim(text) {
            text.as_bytes().into()
        } else {
            self.encode_chars(text.chars().map(Some)).into()
        }
    }

    /// The same for a Java string, in which half of a surrogate pair may stand alone.
    pub fn encode_utf16_lossy(self, units: impl IntoIterator<Item = u16>) -> Vec<u8> {
        self.encode_chars(char::decode_utf16(units).map(Result::ok))
    }

    /// `on_fault` gets the offset of a fault, and gives what stands for it or ends the work.
    fn decode_with<E>(
        self,
        bytes: &[u8],
        on_fault: impl Fn(usize) -> Result<char, E>,
    ) -> Result<Cow<'_, str>, E> {
        match &self.definition().form {
            Form::Utf8 => utf8::decode(bytes, on_fault),
            Form::Wide(wide) => wide.decode(bytes, on_fault).map(Cow::Owned),
            Form::Page(page) => self.decoder(page).decode(bytes, on_fault),
        }
    }

    /// `None` is a lone surrogate.
    fn encode_chars(self, chars: impl Iterator<Item = Option<char>>) -> Vec<u8> {
        match &self.definition().form {
            Form::Utf8 => chars.map(|c| c.unwrap_or('?')).collect::<String>().into(),
            Form::Wide(wide) => wide.encode(chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))),
            Form::Page(page) => self.encoder(page).encode_lossy(chars),
        }
    }

    /// Whether the UTF-8 of `text` is also its encoding in this set.
    fn is_verbatim(self, text: &str) -> bool {
        match &self.definition().form {
            Form::Utf8 => true,
            Form::Wide(_) => false,
            Form::Page(page) => self.encoder(page).keeps_ascii && text.is_ascii(),
        }
    }

    fn decoder(self, page: &Page) -> &'static Decoder {
        static BUILT: [OnceLock<Box<Decoder>>; COUNT] = [const { OnceLock::new() }; COUNT];
        BUILT[usize::from(self.0)].get_or_init(|| Box::new(Decoder::new(page)))
    }

    fn encoder(self, page: &Page) -> &'static Encoder {
        static BUILT: [OnceLock<Encoder>; COUNT] = [const { OnceLock::new() }; COUNT];
        BUILT[usize::from(self.0)].get_or_init(|| Encoder::new(page, self.decoder(page)))
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name()).chain(self.definition().aliases.split_ascii_whitespace())
    }

    fn definition(self) -> &'static Definition {
        &SETS[usize::from(self.0)]
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Charset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
