//! Converters between a [`Value`] and the bytes in Kafka.

use bytes::Bytes;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Null,
    String(String),
    Bytes(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Converter {
    /// UTF-8 text.
    String,
    ByteArray,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConvertError {
    #[error("ByteArrayConverter takes only bytes, and this value is text")]
    TextAsBytes,
}

impl Converter {
    pub const ALL: [Self; 2] = [Self::String, Self::ByteArray];

    /// The Java class that users name in their configuration.
    pub fn class(self) -> &'static str {
        match self {
            Self::String => "org.apache.kafka.connect.storage.StringConverter",
            Self::ByteArray => "org.apache.kafka.connect.converters.ByteArrayConverter",
        }
    }

    /// `None` is Kafka's null: a tombstone, or no key.
    pub fn serialize(self, value: Value) -> Result<Option<Bytes>, ConvertError> {
        match (self, value) {
            (_, Value::Null) => Ok(None),
            // Java's StringConverter writes the array's address here, and the content is lost.
            (_, Value::Bytes(bytes)) => Ok(Some(bytes)),
            (Self::String, Value::String(text)) => Ok(Some(text.into())),
            (Self::ByteArray, Value::String(_)) => Err(ConvertError::TextAsBytes),
        }
    }

    pub fn deserialize(self, bytes: Option<&[u8]>) -> Value {
        match (self, bytes) {
            (_, None) => Value::Null,
            (Self::String, Some(bytes)) => Value::String(decode_like_java(bytes)),
            (Self::ByteArray, Some(bytes)) => Value::Bytes(Bytes::copy_from_slice(bytes)),
        }
    }
}

/// Replaces malformed UTF-8 as Java does: like Rust, but an encoded surrogate is one fault, not three.
fn decode_like_java(mut bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let malformed = match bytes {
            [] => break,
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[malformed..];
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_stays_null_and_empty_stays_empty() {
        for converter in Converter::ALL {
            assert_eq!(converter.serialize(converter.deserialize(None)), Ok(None));
            assert_eq!(converter.serialize(converter.deserialize(Some(b""))), Ok(Some(Bytes::new())));
        }
    }

    #[test]
    fn bytes_pass_either_converter_unchanged() {
        let bytes = Bytes::from_static(b"\0\xFF\x10");
        for converter in Converter::ALL {
            assert_eq!(converter.serialize(Value::Bytes(bytes.clone())), Ok(Some(bytes.clone())));
        }
    }

    #[test]
    fn text_is_not_a_byte_array() {
        assert_eq!(Converter::ByteArray.serialize(Value::String("a".into())), Err(ConvertError::TextAsBytes));
    }

    /// The expected texts are those of `new String(bytes, UTF_8)` on JDK 17.
    #[test]
    fn malformed_text_is_replaced_as_in_java() {
        for (bytes, expected) in [
            (&b"x\x80y"[..], "x\u{FFFD}y"),
            (b"\xF0\x9F\x98", "\u{FFFD}"),
            (b"\xED\xB0\x80z", "\u{FFFD}z"),
            (b"\xED\xA1z", "\u{FFFD}z"),
            (b"\xE0\x80\x80", "\u{FFFD}\u{FFFD}\u{FFFD}"),
        ] {
            assert_eq!(Converter::String.deserialize(Some(bytes)), Value::String(expected.into()));
        }
    }
}
