//! `StringConverter`.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use mqferry_charset::Charset;
use mqferry_config::Key;

use super::{Class, Converter, Role};
use crate::{DataError, Datum, Options, Schema, Shape, Text, Value, java};

mqferry_config::keys! {
    ENCODING = Key { default: Some("UTF-8"), ..Key::text("converter.encoding") }
        .doc("The Java name of the character set.");
    KEY_READING = Key::text("key.deserializer.encoding").doc("Overrides `converter.encoding` to read keys.");
    KEY_WRITING = Key::text("key.serializer.encoding").doc("Overrides `converter.encoding` to write keys.");
    VALUE_READING = Key::text("value.deserializer.encoding")
        .doc("Overrides `converter.encoding` to read values or headers.");
    VALUE_WRITING = Key::text("value.serializer.encoding")
        .doc("Overrides `converter.encoding` to write values or headers.");
}

pub(super) const CLASS: Class = Class {
    name: "org.apache.kafka.connect.storage.StringConverter",
    keys: KEYS,
    is_for_headers_only: false,
    build,
};

fn build(options: &mut Options, role: Role) -> Option<Arc<dyn Converter>> {
    let (reading, writing) = match role {
        Role::Key => (KEY_READING, KEY_WRITING),
        Role::Value | Role::Header => (VALUE_READING, VALUE_WRITING),
    };
    Some(Arc::new(StringConverter {
        reads: charset(options, &reading)?,
        writes: charset(options, &writing)?,
        schema: Schema::optional(Shape::String),
    }))
}

/// Connect does not trim an override, and does not check a `converter.encoding` that is overridden.
fn charset(options: &mut Options, overriding: &Key) -> Option<Charset> {
    let (key, name) = match options.raw(overriding.name) {
        Some(name) => (overriding, name),
        None => (&ENCODING, options.text(&ENCODING)?),
    };
    let charset = Charset::named(name);
    if charset.is_none() {
        options.reject(key, format_args!("mqferry has no character set named {name:?}"));
    }
    charset
}

#[derive(Debug)]
struct StringConverter {
    reads: Charset,
    writes: Charset,
    schema: Schema,
}

impl Converter for StringConverter {
    fn read(&self, bytes: Option<Bytes>) -> Result<Datum, DataError> {
        let value = bytes.map_or(Value::Null, |bytes| decode(self.reads, bytes).into());
        Ok(Datum::typed(self.schema.clone(), value))
    }

    fn write(&self, datum: Datum) -> Result<Option<Bytes>, DataError> {
        match datum.value {
            Value::Null => Ok(None),
            // Java writes the array's address here, and the content is lost.
            Value::Bytes(bytes) => Ok(Some(*bytes)),
            other => Ok(Some(encode(self.writes, java::text::to_string(other)?))),
        }
    }
}

/// `new String(bytes, UTF_8)`, which replaces what is malformed.
pub fn decode_utf8(bytes: Bytes) -> Text {
    decode(Charset::UTF_8, bytes)
}

fn decode(charset: Charset, bytes: Bytes) -> Text {
    match charset.decode_lossy(&bytes) {
        Cow::Borrowed(_) => Text::from_wtf8(bytes),
        Cow::Owned(text) => text.into(),
    }
}

fn encode(charset: Charset, text: Text) -> Bytes {
    if charset == Charset::UTF_8 {
        return text.into_utf8();
    }
    match str::from_utf8(text.as_wtf8()).map(|whole| charset.encode_lossy(whole)) {
        Ok(Cow::Borrowed(_)) => text.into_utf8(),
        Ok(Cow::Owned(bytes)) => bytes.into(),
        Err(_) => charset.encode_utf16_lossy(text.utf16()).into(),
    }
}
