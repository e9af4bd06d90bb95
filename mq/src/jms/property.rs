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
    /// Only in a map or a stream.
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

    /// `name` is the attribute by which a map's element is known.
    pub(super) fn write(&self, tag: &str, name: Option<&str>, out: &mut String) {
        out.extend(["<", tag]);
        if let Some(name) = name {
            out.push_str(" name=\"");
            xml::escape(name, out);
            out.push('"');
        }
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
            Self::Byte(number) => typed("i1", &number.to_string()),
            Self::Short(number) => typed("i2", &number.to_string()),
            Self::Int(number) => typed("i4", &number.to_string()),
            Self::Long(number) => typed("i8", &number.to_string()),
            Self::Float(value) => typed("r4", &printed(number::write_float, *value)),
            Self::Double(value) => typed("r8", &printed(number::write_double, *value)),
            Self::Bytes(bytes) => typed("bin.hex", &id::hex(bytes).collect::<String>().to_ascii_uppercase()),
            Self::Char(c) => typed("char", &c.to_string()),
        }
        out.extend(["</", tag, ">"]);
    }
}

fn printed<F>(write: fn(F, &mut Vec<u8>), value: F) -> String {
    let mut ascii = Vec::new();
    write(value, &mut ascii);
    ascii.into_iter().map(char::from).collect()
}
