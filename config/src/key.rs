//! The definition of a configuration key, which feeds parsing, the REST API and the reference in `docs`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// Text that is separated by commas.
    List,
    /// Text that names a Java class.
    Class,
    /// Never quoted in a message.
    Password,
    Flag,
    Number {
        min: i64,
        max: i64,
    },
    /// One of these words, in any case.
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Implemented,
    /// Checked and accepted, but nothing here needs it.
    NoEffect,
    /// Refused unless it is at its default, because ignoring it would change what is delivered.
    OnlyDefault,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: Option<&'static str>,
    pub required: bool,
    pub support: Support,
    /// What the key does, or why it has no effect.
    pub doc: &'static str,
}

impl Key {
    const fn new(name: &'static str, kind: Kind, default: Option<&'static str>) -> Self {
        Self { name, kind, default, required: false, support: Support::Implemented, doc: "" }
    }

    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Kind::Text, None)
    }

    pub const fn list(name: &'static str) -> Self {
        Self::new(name, Kind::List, None)
    }

    pub const fn class(name: &'static str) -> Self {
        Self::new(name, Kind::Class, None)
    }

    pub const fn password(name: &'static str) -> Self {
        Self::new(name, Kind::Password, None)
    }

    pub const fn flag(name: &'static str, default: bool) -> Self {
        Self::new(name, Kind::Flag, Some(if default { "true" } else { "false" }))
    }

    pub const fn number(name: &'static str, default: &'static str, min: i64, max: i64) -> Self {
        Self::new(name, Kind::Number { min, max }, Some(default))
    }

    /// The first choice is the default.
    pub const fn choice(name: &'static str, choices: &'static [&'static str]) -> Self {
        Self::new(name, Kind::Choice(choices), Some(choices[0]))
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn without_default(self) -> Self {
        Self { default: None, ..self }
    }

    pub const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    pub const fn no_effect(self, why: &'static str) -> Self {
        Self { support: Support::NoEffect, doc: why, ..self }
    }

    /// `feature` completes the sentence "mqferry does not support ...".
    pub const fn unsupported(self, feature: &'static str) -> Self {
        Self { support: Support::OnlyDefault, doc: feature, ..self }
    }

    /// Kafka Connect's name for the type.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Text | Kind::Choice(_) => "STRING",
            Kind::List => "LIST",
            Kind::Class => "CLASS",
            Kind::Password => "PASSWORD",
            Kind::Flag => "BOOLEAN",
            Kind::Number { max: ..=INT_MAX, .. } => "INT",
            Kind::Number { .. } => "LONG",
        }
    }

    /// Why `value` is not one that this key takes, if it is not, in Kafka Connect's words.
    pub fn check(&self, value: &str) -> Result<(), String> {
        let is = |word: &&str| word.eq_ignore_ascii_case(value);
        if let Kind::Number { min, max } = self.kind {
            match value.parse::<i64>() {
                Err(_) => return Err(format!("Not a number of type {}", self.type_name())),
                Ok(number) if number < min => return Err(format!("Value must be at least {min}")),
                Ok(number) if number > max => return Err(format!("Value must be no more than {max}")),
                Ok(_) => {}
            }
        }
        match self.kind {
            Kind::Flag if !["true", "false"].iter().any(is) => {
                Err("Expected value to be either true or false".into())
            }
            Kind::Choice(choices) if !choices.iter().any(is) => {
                Err(format!("String must be one of: {}", choices.join(", ")))
            }
            _ if self.support == Support::OnlyDefault && !self.default.iter().any(is) => {
                Err(format!("mqferry does not support {}", self.doc))
            }
            _ => Ok(()),
        }
    }
}

pub const INT_MAX: i64 = i32::MAX as i64;

/// Defines a constant for each key that code reads (`_` for the others), and `KEYS` with all of them.
#[macro_export]
macro_rules! keys {
    ($($constant:tt = $key:expr;)*) => {
        $(pub(super) const $constant: Key = $key;)*
        pub(super) const KEYS: &[Key] = &[$($key),*];
    };
}
