//! The texts that Java and Connect make of a value, and the value that Connect makes of a text.

mod collections;
mod dates;
mod infer;
mod print;
mod tokens;

pub use infer::infer;
pub use print::{connect_string, to_string};

use crate::DataError;

const DEEPEST: usize = 1000;

/// The depth inside a collection that is itself at `depth`.
fn deeper(depth: usize) -> Result<usize, DataError> {
    if depth >= DEEPEST {
        return Err(DataError::new(format!("it is nested more than {DEEPEST} levels deep")));
    }
    Ok(depth + 1)
}
