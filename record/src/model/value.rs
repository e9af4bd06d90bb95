//! The Java objects that Connect passes around.

use bigdecimal::BigDecimal;
use bytes::Bytes;

use super::{INLINE, Map, Schema, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Int8(i8),
    Int16(i16),
    Int32(i32),
    Int64(i64),
    Float32(f32),
    Float64(f64),
    String(Text),
    Bytes(Box<Bytes>),
    Decimal(Box<BigDecimal>),
    /// Epoch milliseconds. Only the schema says whether it is a date, a time or a timestamp.
    Date(i64),
    Array(Box<[Value]>),
    Map(Map),
    Struct(Box<Struct>),
}

/// A payload of small numbers takes this much for each.
const _: () = assert!(size_of::<Value>() <= 24);

#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    pub schema: Schema,
    /// One for each of the schema's fields. A null is kept, and reads as the field's default.
    pub values: Box<[Value]>,
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Overwrites a null or a number. The compiler cannot see that those have nothing to drop.
    #[inline(always)]
    pub(crate) fn fill(&mut self, value: Self) {
        debug_assert!(!self.owns_memory());
        std::mem::forget(std::mem::replace(self, value));
    }

    /// [`Self::fill`] with the first `length` of `bytes`, which the caller has checked.
    #[inline(always)]
    pub(crate) fn fill_with_short_text(&mut self, bytes: &[u8; INLINE], length: usize) {
        self.fill(Self::String(Text::EMPTY));
        if let Self::String(text) = self {
            text.set_short(bytes, length);
        }
    }

    /// [`Self::fill`] with two texts as one. No surrogate pair may span them.
    #[inline(always)]
    pub(crate) fn fill_with_joined_text(&mut self, head: &[u8], tail: &[u8]) {
        self.fill(Self::String(Text::EMPTY));
        if let Self::String(text) = self {
            text.set_joined(head, tail);
        }
    }

    /// Leaves nothing to drop.
    #[inline(always)]
    pub(super) fn release(&mut self) {
        match self {
            Self::String(text) if text.padded().is_none() => *text = Text::EMPTY,
            Self::String(_) => {}
            Self::Map(map) => *map = Map::default(),
            other if other.owns_memory() => *other = Self::Null,
            _ => {}
        }
    }

    #[inline(always)]
    fn owns_memory(&self) -> bool {
        match self {
            Self::String(text) => text.padded().is_none(),
            Self::Bytes(_) | Self::Decimal(_) | Self::Array(_) | Self::Map(_) | Self::Struct(_) => true,
            _ => false,
        }
    }

    /// For errors, which must not quote the value.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Int8(_) => "an int8",
            Self::Int16(_) => "an int16",
            Self::Int32(_) => "an int32",
            Self::Int64(_) => "an int64",
            Self::Float32(_) => "a float32",
            Self::Float64(_) => "a float64",
            Self::String(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Decimal(_) => "a decimal",
            Self::Date(_) => "a date or time",
            Self::Array(_) => "an array",
            Self::Map(_) => "a map",
            Self::Struct(_) => "a struct",
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {
        $(impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        })*
    };
}

value_from! {
    bool => Boolean, i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64, f32 => Float32, f64 => Float64,
    Text => String, &str => String, String => String, Bytes => Bytes, BigDecimal => Decimal,
    Vec<Value> => Array, Map => Map, Struct => Struct,
}
