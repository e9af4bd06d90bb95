//! Text in MQ's coded character sets. As in the JMS client, malformed text is an error.

use bytes::Bytes;
use bytestring::ByteString;

use crate::MessageError;

pub(crate) const UTF_8: i32 = 1208;

/// As [`decode`], but UTF-8 is not copied.
pub(crate) fn decode_shared(
    bytes: &Bytes,
    ccsid: i32,
    little_endian: bool,
) -> Result<ByteString, MessageError> {
    let shared = (ccsid == UTF_8).then(|| ByteString::try_from(bytes.clone()).ok()).flatten();
    shared.map_or_else(|| decode(bytes, ccsid, little_endian).map(Into::into), Ok)
}

/// `little_endian` is the message's integer encoding, which also orders UTF-16 that has no mark.
pub(crate) fn decode(bytes: &[u8], ccsid: i32, little_endian: bool) -> Result<String, MessageError> {
    let malformed = |offset| MessageError::MalformedText { ccsid, offset };
    match ccsid {
        UTF_8 => str::from_utf8(bytes).map(str::to_owned).map_err(|error| malformed(error.valid_up_to())),
        367 => match bytes.iter().position(|byte| !byte.is_ascii()) {
            Some(offset) => Err(malformed(offset)),
            None => Ok(latin_1(bytes)),
        },
        819 => Ok(latin_1(bytes)),
        1200 | 13488 | 17584 => match bytes {
            [0xFE, 0xFF, rest @ ..] => utf_16(rest, false).map_err(|offset| malformed(offset + 2)),
            [0xFF, 0xFE, rest @ ..] => utf_16(rest, true).map_err(|offset| malformed(offset + 2)),
            _ => utf_16(bytes, little_endian).map_err(malformed),
        },
        _ => Err(MessageError::UnsupportedCharset(ccsid)),
    }
}

fn latin_1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// The error is the offset of the first bad byte.
fn utf_16(bytes: &[u8], little_endian: bool) -> Result<String, usize> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| 2 * text.encode_utf16().count())?);
    }
    if odd.is_empty() { Ok(text) } else { Err(bytes.len() - 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_supported_set_decodes() {
        assert_eq!(decode(b"\xC3\xA9", 1208, false).unwrap(), "é");
        assert_eq!(decode(b"\xE9", 819, false).unwrap(), "é");
        assert_eq!(decode(b"e", 367, false).unwrap(), "e");
        assert_eq!(decode(b"\x00\xE9", 1200, false).unwrap(), "é");
        assert_eq!(decode(b"\xE9\x00", 1200, true).unwrap(), "é");
        assert_eq!(decode(b"\xFF\xFE\x3D\xD8\x00\xDE", 1200, false).unwrap(), "😀");
    }

    #[test]
    fn malformed_text_names_its_offset() {
        let at = |ccsid, offset| Err(MessageError::MalformedText { ccsid, offset });
        assert_eq!(decode(b"ab\xFF", 1208, false), at(1208, 2));
        assert_eq!(decode(b"a\xE9", 367, false), at(367, 1));
        assert_eq!(decode(b"\x00a\xD8\x3D\x00a", 1200, false), at(1200, 2));
        assert_eq!(decode(b"\x00a\x00", 1200, false), at(1200, 2));
        assert_eq!(decode(b"a", 37, false), Err(MessageError::UnsupportedCharset(37)));
    }
}
