//! Runs the cases in `tests/ibm` on a worker, and compares its answers with those of IBM's connectors.
//! `tests/ibm/README.md` gives the notation.

pub mod cases;
pub mod differences;
mod kafka;
mod mask;
pub mod message;
pub mod notation;
pub mod recording;
pub mod run;
pub mod states;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// What became of each input, by `KIND/CONNECTOR/INPUT`.
pub type Answers = BTreeMap<String, Value>;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("ibm").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
}
