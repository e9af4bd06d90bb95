//! Why one record cannot pass.

use std::fmt;

const LONGEST_QUOTE: usize = 200;

/// Its `Display` never holds a part of the payload, because it goes to logs, statuses and dead letters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    cause: String,
    quote: Option<String>,
    is_retriable: bool,
}

impl DataError {
    /// `cause` may name types, offsets, and fields of the config or of a schema. A map's keys are payload.
    pub fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Details { cause: cause.into(), quote: None, is_retriable: false }))
    }

    /// The same record may pass later, which is what `errors.retry.*` is for.
    pub fn retriable(cause: impl Into<String>) -> Self {
        let mut error = Self::new(cause);
        error.0.is_retriable = true;
        error
    }

    /// Adds the part of the payload that is at fault, for those who ask to see it.
    #[must_use]
    pub fn quoting(mut self, payload: &[u8]) -> Self {
        let shown = String::from_utf8_lossy(&payload[..payload.len().min(LONGEST_QUOTE)]);
        let more = if payload.len() > LONGEST_QUOTE { "..." } else { "" };
        self.0.quote = Some(format!("{shown:?}{more}"));
        self
    }

    /// Says where the error is, from the inside out: `field "a": field "b": ...`.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.cause = format!("{place}: {}", self.0.cause);
        self
    }

    pub fn is_retriable(&self) -> bool {
        self.0.is_retriable
    }

    /// The cause, with the part of the payload that is at fault.
    pub fn with_payload(&self) -> String {
        let Details { cause, quote, .. } = &*self.0;
        quote.as_ref().map_or_else(|| cause.clone(), |quote| format!("{cause}, at {quote}"))
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for DataError {}
