//! The places where this crate parts from Connect on purpose.

use super::case::{Answer, Case};

/// One that `docs/compatibility.md` lists.
#[derive(Clone, Copy)]
pub struct Difference {
    pub name: &'static str,
    /// Asked only when the answers disagree. It should recognise this kind and no other.
    pub explains: fn(case: &Case, connect: &Answer, ours: &Answer) -> bool,
}

/// Where Connect misreads JSON without a word, and this crate refuses the record.
pub const SILENT_DAMAGE: &[Difference] = &[];
