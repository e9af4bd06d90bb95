//! Exit codes that a script can tell from 1, which is any other error, and from 2, which is wrong usage.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Code {
    /// The command worked, and what it found needs attention.
    Finding = 3,
    NoSuchConnector = 4,
}

#[derive(Debug)]
pub struct Exit(pub Code, pub String);

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Exit {}

pub fn code_of(error: &anyhow::Error) -> u8 {
    error.downcast_ref().map_or(1, |Exit(code, _)| *code as u8)
}
