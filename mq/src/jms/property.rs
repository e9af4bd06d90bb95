//! The typed values of properties, maps and streams, and their XML.

use bytes::Bytes;
use mqferry_record::java::number;

use super::id;
use crate::rfh2::xml::{self, Fault, Leaf};

#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    Null,
    Boolean(bool),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    String(String),
    Bytes(Bytes),
    /// JMS sends one only in a map or a stream.
    Char(char),
}

impl Property {
    pub(super) fn read(leaf: &Leaf) -> Result<Self, Fault> {
        let text = &*leaf.text;
        if leaf.attributes.is_nil {
            return if text.trim().is_empty() { Ok(Self::Null) } else { Err("a nil element holds a value") };
        }
        let bare = text.trim();
        let value = match leaf.attributes.data_type.unwrap_or("string") {
            "string" => Some(Self::String(text.into())),
            "boolean" => match bare {
                "1" | "true" => Some(Self::Boolean(true)),
                "0" | "false" => Some(Self::Boolean(false)),
                _ => None,
            },
            "i1" => bare.parse().ok().map(Self::Byte),
            "i2" => bare.parse().ok().map(Self::Short),
            "i4" => bare.parse().ok().map(Self::Int),
            "i8" | "int" => bare.parse().ok().map(Self::Long),
            "r4" => number::parse_float(bare).map(Self::Float),
            "r8" => number::parse_double(bare).map(Self::Double),
            "bin.hex" => id::from_hex(bare).map(|bytes| Self::Bytes(bytes.into())),
            "char" => text.parse().ok().map(Self::Char),
            _ => return Err("a dt attribute names no known type"),
        };
        value.ok_or("a value is not of the type that its dt attribute names")
    }

    /// As Java's `toString` gives it. `None` for null and for bytes.
    pub(super) fn text(&self) -> Option<String> {
        Some(match self {
            Self::Null | Self::Bytes(_) => return None,
            Self::Boolean(flag) => flag.to_string(),
            Self::Byte(number) => number.to_string(),
            Self::Short(number) => number.to_string(),
            Self::Int(number) => number.to_string(),
            Self::Long(number) => number.to_string(),
            Self::Float(value) => printed(number::write_float, *value),
            Self::Double(value) => printed(number::write_double, *value),
            Self::String(text) => text.clone(),
            Self::Char(c) => c.to_string(),
        })
    }

    /// By JMS's rules of conversion, under which a long is never an int.
    pub(super) fn int(&self) -> Option<i32> {
        match self {
            Self::Byte(number) => Some((*number).into()),
            Self::Short(number) => Some((*number).into()),
            Self::Int(number) => Some(*number),
            Self::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// `name` is the attribute by which a map's element is known.
    pub(super) fn write(&self, tag: &str, name: Option<&str>, out: &mut String) {
        out.extend(["<", tag]);
        if let Some(name) = name {
            let quote = if name.contains('"') { "'" } else { "\"" };
            out.extend([" name=", quote, name, quote]);
        }
        let text = || self.text().unwrap_or_default();
        let mut typed = |data_type, text: &str| {
            out.extend([" dt='", data_type, "'>"]);
            xml::escape(text, out);
        };
        match self {
            Self::Null => out.push_str(" xsi:nil='true'>"),
            Self::String(text) => {
                out.push('>');
                xml::escape(text, out);
            }
            Self::Boolean(flag) => typed("boolean", if *flag { "1" } else { "0" }),
            Self::Byte(_) => typed("i1", &text()),
            Self::Short(_) => typed("i2", &text()),
            Self::Int(_) => typed("i4", &text()),
            Self::Long(_) => typed("i8", &text()),
            Self::Float(_) => typed("r4", &text()),
            Self::Double(_) => typed("r8", &text()),
            Self::Char(_) => typed("char", &text()),
            Self::Bytes(bytes) => {
                // The client's hex is lower case in a map, and upper case in a stream.
                let hex: String = id::hex(bytes).collect();
                typed("bin.hex", &if name.is_some() { hex } else { hex.to_ascii_uppercase() });
            }
        }
        out.extend(["</", tag, ">"]);
    }
}

fn printed<F>(write: fn(F, &mut Vec<u8>), value: F) -> String {
    let mut ascii = Vec::new();
    write(value, &mut ascii);
    ascii.into_iter().map(char::from).collect()
}
