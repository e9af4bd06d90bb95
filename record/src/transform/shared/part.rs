//! Makes the `$Key` and `$Value` classes of one transform.

use std::fmt::Debug;
use std::mem;
use std::sync::Arc;

use crate::{DataError, Datum, Record, Transform};

/// A transform that works alike on a key and on a value.
pub trait Edit: Debug + Send + Sync {
    /// `datum` has been taken out of `record`.
    fn edit(&self, datum: Datum, record: &mut Record) -> Result<Datum, DataError>;
}

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Key,
    Value,
}

impl Part {
    pub fn edited_by(self, edit: impl Edit + 'static) -> Arc<dyn Transform> {
        Arc::new(Edited { part: self, edit })
    }

    fn of(self, record: &mut Record) -> &mut Datum {
        match self {
            Self::Key => &mut record.key,
            Self::Value => &mut record.value,
        }
    }
}

#[derive(Debug)]
struct Edited<E> {
    part: Part,
    edit: E,
}

impl<E: Edit> Transform for Edited<E> {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        Ok(self.apply_in_place(&mut record)?.then_some(record))
    }

    fn apply_in_place(&self, record: &mut Record) -> Result<bool, DataError> {
        let datum = mem::take(self.part.of(record));
        let edited = self.edit.edit(datum, record)?;
        // What it replaces is the default, which has nothing to drop.
        mem::forget(mem::replace(self.part.of(record), edited));
        Ok(true)
    }
}

/// Defines the classes `KEY` and `VALUE` for an [`Edit`] that has Connect's name and a `configure`.
macro_rules! key_and_value {
    ($edit:ident, $keys:expr) => {
        key_and_value!(KEY, Key, $edit, $keys);
        key_and_value!(VALUE, Value, $edit, $keys);
    };
    ($constant:ident, $part:ident, $edit:ident, $keys:expr) => {
        pub const $constant: super::Class<dyn super::Transform> = super::Class {
            name: concat!("org.apache.kafka.connect.transforms.", stringify!($edit), "$", stringify!($part)),
            keys: $keys,
            build: |options| Some(super::shared::Part::$part.edited_by($edit::configure(options)?)),
        };
    };
}

pub(crate) use key_and_value;
