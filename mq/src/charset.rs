//! Text in MQ's coded character sets. As in the JMS client, malformed and unmappable text is an error.

use std::borrow::Cow;

use bytes::Bytes;
use bytestring::ByteString;
use mqferry_charset::Charset;

use crate::MessageError;

pub(crate) const UTF_8: i32 = 1208;

pub(crate) fn of(ccsid: i32) -> Result<Charset, MessageError> {
    Charset::from_ccsid(ccsid).ok_or(MessageError::UnsupportedCharset(ccsid))
}

/// As [`decode`], but UTF-8 is not copied.
pub(crate) fn decode_shared(
    bytes: &Bytes,
    ccsid: i32,
    little_endian: bool,
) -> Result<ByteString, MessageError> {
    let shared = (ccsid == UTF_8).then(|| ByteString::try_from(bytes.clone()).ok()).flatten();
    shared.map_or_else(|| decode(bytes, ccsid, little_endian).map(|text| text.into_owned().into()), Ok)
}

/// The set in which the client reads and writes `ccsid`. `little_endian` is the message's integer encoding,
/// which also orders UTF-16 that has no mark.
pub(crate) fn ordered(ccsid: i32, little_endian: bool) -> Result<Charset, MessageError> {
    of(ccsid).map(|set| if set == Charset::UTF_16 && little_endian { Charset::UTF_16LE_BOM } else { set })
}

/// The CCSID that labels text which was written in `set`.
pub(crate) fn label(set: Charset) -> Option<i32> {
    if set == Charset::UTF_16LE_BOM { Charset::UTF_16 } else { set }.ccsid()
}

pub(crate) fn decode(bytes: &[u8], ccsid: i32, little_endian: bool) -> Result<Cow<'_, str>, MessageError> {
    let decoded = ordered(ccsid, little_endian)?.decode(bytes);
    decoded.map_err(|error| MessageError::MalformedText { ccsid, offset: error.offset })
}

/// Text that the set spells as UTF-8 does is not copied.
pub(crate) fn encode(text: ByteString, set: Charset, ccsid: i32) -> Result<Bytes, MessageError> {
    match set.encode(&text) {
        Ok(Cow::Borrowed(_)) => Ok(text.into_bytes()),
        Ok(Cow::Owned(bytes)) => Ok(bytes.into()),
        Err(error) => Err(MessageError::UnmappableText { ccsid, offset: error.offset }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf_16_is_ordered_by_its_mark_or_else_by_the_encoding() {
        assert_eq!(decode(b"\x00\xE9", 1200, false).unwrap(), "é");
        assert_eq!(decode(b"\xE9\x00", 1200, true).unwrap(), "é");
        assert_eq!(decode(b"\xFF\xFE\x3D\xD8\x00\xDE", 1200, false).unwrap(), "😀");
        assert_eq!(decode(b"\xFE\xFF\x00\xE9", 1200, true).unwrap(), "é");
    }

    #[test]
    fn bad_text_names_its_offset() {
        let at = |ccsid, offset| Err(MessageError::MalformedText { ccsid, offset });
        assert_eq!(decode(b"ab\xFF", 1208, false), at(1208, 2));
        assert_eq!(decode(b"a\xE9", 367, false), at(367, 1));
        assert_eq!(decode(b"\x00a\xD8\x3D\x00a", 1200, false), at(1200, 2));
        assert_eq!(decode(b"\x00a\x00", 1200, false), at(1200, 2));
        assert_eq!(decode(b"a", 7, false), Err(MessageError::UnsupportedCharset(7)));
        assert_eq!(
            encode("a€".into(), of(37).unwrap(), 37),
            Err(MessageError::UnmappableText { ccsid: 37, offset: 1 })
        );
    }
}
