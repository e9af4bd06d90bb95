//! Java's `toString` and Connect's `Values.convertToString`, which differ mostly in punctuation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{dates, deeper};
use crate::java::number;
use crate::{DataError, Map, Struct, Text, Value};

/// A schema's names and defaults are repeated for each struct, so a small payload can have a vast text.
const MOST_MIB: usize = 512;

/// `toString`: `Struct{a=1}`, `{a=1}`, `[1, 2]`. Bytes are in base64, where Java prints their address.
pub fn to_string(value: Value) -> Result<Text, DataError> {
    print(value, Style::Java)
}

/// Connect's `Values.convertToString`, for a value that is not null: `{"a":1}`, `[1,2]`.
pub fn connect_string(value: Value) -> Result<Text, DataError> {
    print(value, Style::Connect)
}

fn print(value: Value, style: Style) -> Result<Text, DataError> {
    match value {
        Value::String(text) => Ok(text),
        Value::Bytes(bytes) => Ok(STANDARD.encode(*bytes).into()),
        other => {
            let mut printer = Printer { style, out: Vec::with_capacity(32) };
            printer.value(&other, 0)?;
            Ok(Text::from_wtf8(printer.out.into()))
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Java,
    Connect,
}

struct Printer {
    style: Style,
    out: Vec<u8>,
}

impl Printer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), DataError> {
        match value {
            Value::Array(items) => self.array(items, depth),
            Value::Map(map) => self.map(map, depth),
            Value::Struct(fields) => self.fields(fields, depth),
            _ => self.scalar(value),
        }?;
        self.check_length()
    }

    fn array(&mut self, items: &[Value], depth: usize) -> Result<(), DataError> {
        let depth = deeper(depth)?;
        self.out.push(b'[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.either(", ", ",");
            }
            self.value(item, depth)?;
        }
        self.out.push(b']');
        Ok(())
    }

    fn map(&mut self, map: &Map, depth: usize) -> Result<(), DataError> {
        let depth = deeper(depth)?;
        self.out.push(b'{');
        for (index, (key, value)) in map.iter().enumerate() {
            if index > 0 {
                self.either(", ", ",");
            }
            self.value(key, depth)?;
            self.either("=", ":");
            self.value(value, depth)?;
        }
        self.out.push(b'}');
        Ok(())
    }

    fn fields(&mut self, Struct { schema, values }: &Struct, depth: usize) -> Result<(), DataError> {
        let depth = deeper(depth)?;
        self.either("Struct{", "{");
        let start = self.out.len();
        for (field, value) in schema.fields().iter().zip(values) {
            let value = match (value, self.style) {
                (Value::Null, Style::Java) => continue,
                (Value::Null, Style::Connect) => &field.schema.default,
                _ => value,
            };
            if self.out.len() > start {
                self.out.push(b',');
            }
            self.string(field.name.as_wtf8());
            self.either("=", ":");
            self.value(value, depth)?;
        }
        self.out.push(b'}');
        Ok(())
    }

    /// Apart from [`Self::value`], to keep the frames of the recursion small.
    fn scalar(&mut self, value: &Value) -> Result<(), DataError> {
        match value {
            Value::Null => self.out.extend(b"null"),
            Value::Boolean(true) => self.out.extend(b"true"),
            Value::Boolean(false) => self.out.extend(b"false"),
            Value::Int8(whole) => self.integer(*whole),
            Value::Int16(whole) => self.integer(*whole),
            Value::Int32(whole) => self.integer(*whole),
            Value::Int64(whole) => self.integer(*whole),
            Value::Float32(float) => number::write_float(*float, &mut self.out),
            Value::Float64(double) => number::write_double(*double, &mut self.out),
            Value::Decimal(decimal) => {
                number::check_digits(decimal)?;
                number::write_decimal(decimal, &mut self.out);
            }
            Value::String(text) => self.string(text.as_wtf8()),
            Value::Bytes(bytes) => self.string(STANDARD.encode(&**bytes).as_bytes()),
            Value::Date(millis) => self.out.extend(match self.style {
                Style::Java => dates::java_text(*millis)?.into_bytes(),
                Style::Connect => dates::connect_text(*millis)?.into_bytes(),
            }),
            Value::Array(_) | Value::Map(_) | Value::Struct(_) => {}
        }
        Ok(())
    }

    fn integer(&mut self, whole: impl itoa::Integer) {
        self.out.extend(itoa::Buffer::new().format(whole).as_bytes());
    }

    fn string(&mut self, text: &[u8]) {
        if self.style == Style::Java {
            return self.out.extend(text);
        }
        self.out.push(b'"');
        let mut copied = 0;
        for at in memchr::memchr2_iter(b'"', b'\\', text) {
            self.out.extend(&text[copied..at]);
            self.out.push(b'\\');
            copied = at;
        }
        self.out.extend(&text[copied..]);
        self.out.push(b'"');
    }

    fn either(&mut self, java: &str, connect: &str) {
        self.out.extend(if self.style == Style::Java { java } else { connect }.as_bytes());
    }

    fn check_length(&self) -> Result<(), DataError> {
        if self.out.len() > MOST_MIB << 20 {
            return Err(DataError::new(format!("as text it takes more than {MOST_MIB} MiB")));
        }
        Ok(())
    }
}
