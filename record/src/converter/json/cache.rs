//! The schemas that envelopes have brought, by their text.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{DataError, Schema};

/// Of schema text. A count alone would let a few huge schemas hold any amount of memory.
const MOST_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct SchemaCache {
    most_schemas: usize,
    contents: Mutex<Contents>,
}

#[derive(Debug, Default)]
struct Contents {
    schemas: HashMap<Box<[u8]>, Schema>,
    bytes: usize,
}

impl SchemaCache {
    pub fn new(most_schemas: usize) -> Self {
        Self { most_schemas, contents: Mutex::default() }
    }

    /// `parse` gives the schema, and how many bytes its defaults grew by.
    pub fn get_or_parse(
        &self,
        text: &[u8],
        parse: impl FnOnce() -> Result<(Option<Schema>, usize), DataError>,
    ) -> Result<Option<Schema>, DataError> {
        if let Some(known) = self.contents().schemas.get(text) {
            return Ok(Some(known.clone()));
        }
        let (Some(schema), growth) = parse()? else { return Ok(None) };
        let bytes = text.len() + growth;
        if self.most_schemas > 0 && bytes <= MOST_BYTES {
            let mut contents = self.contents();
            // A topic has few schemas at a time, and those soon come back.
            if contents.schemas.len() >= self.most_schemas || contents.bytes + bytes > MOST_BYTES {
                *contents = Contents::default();
            }
            contents.bytes += bytes;
            contents.schemas.insert(text.into(), schema.clone());
        }
        Ok(Some(schema))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
