//! Says what a payload that is not JSON seems to be.

pub(super) fn resemblance(payload: &[u8]) -> Option<&'static str> {
    Some(match payload.trim_ascii_start() {
        padding if !padding.is_empty() && padding.iter().all(|byte| matches!(byte, 0 | b' ')) => {
            "an unfilled buffer"
        }
        [0x1F, 0x8B, ..] => "gzip data",
        [b'<', ..] | [0xEF, 0xBB, 0xBF, b'<', ..] => "XML",
        [0, 0, _, _, _, b'{' | b'[', ..] => "a value with a schema registry's id before it",
        // An opening brace, and a quote or a blank.
        [0xC0, 0x7F | 0x40 | 0x15 | 0x25, ..] => "JSON in EBCDIC, which must be read as text with its CCSID",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    #[test]
    fn the_error_names_what_it_is() {
        for (payload, word) in [
            (&b"\x1F\x8B\x08\0"[..], "gzip"),
            (b" <a/>", "XML"),
            (b"\0\0\0\0\x01{}", "registry"),
            (b"\xC0\x7F\x81\x7F\x7A\xF1\xD0", "EBCDIC"),
            (b"   \0\0", "unfilled"),
        ] {
            let error = super::super::schemaless().read(Some(Bytes::from_static(payload))).unwrap_err();
            assert!(error.to_string().contains(word), "{error}");
        }
    }
}
