//! The objects that the clauses use, which all have one prefix.

use std::str::FromStr;

/// Defines them under the default prefix.
pub const SCRIPT: &str = include_str!("../queues.mqsc");

const DEFAULT_PREFIX: &str = "MQFERRY.TEST";
const LONGEST_NAME: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scratch(String);

impl Default for Scratch {
    fn default() -> Self {
        Self(DEFAULT_PREFIX.into())
    }
}

impl FromStr for Scratch {
    type Err = String;

    fn from_str(prefix: &str) -> Result<Self, String> {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        let room = LONGEST_NAME - 1 - suffixes().map(str::len).max().unwrap_or_default();
        if !prefix.split('.').all(is_word) || prefix.len() > room {
            Err(format!("expected up to {room} capitals, digits and underscores, with dots between words"))
        } else if !prefix.contains('.') || !prefix.split('.').any(|word| word == "MQFERRY") {
            Err(format!(
                "so that no real queue has it, it needs the word MQFERRY and another, as in {DEFAULT_PREFIX}"
            ))
        } else {
            Ok(Self(prefix.into()))
        }
    }
}

impl Scratch {
    pub fn prefix(&self) -> &str {
        &self.0
    }

    pub fn name(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.0)
    }

    /// The topic string that all publications are under.
    pub fn topic(&self) -> String {
        self.0.to_ascii_lowercase().replace('.', "/")
    }

    pub fn queues(&self) -> impl Iterator<Item = String> {
        suffixes().map(|suffix| self.name(suffix))
    }

    /// It replaces nothing, because an object of the same name may be somebody's.
    pub fn script(&self) -> String {
        let topic = |scratch: &Self| format!("'{}'", scratch.topic());
        SCRIPT
            .replace(" REPLACE", "")
            .replace(DEFAULT_PREFIX, &self.0)
            .replace(&topic(&Self::default()), &topic(self))
    }
}

/// Of the local queues.
fn suffixes() -> impl Iterator<Item = &'static str> {
    let names = SCRIPT.lines().filter_map(|line| line.strip_prefix("DEFINE QLOCAL(")?.split(')').next());
    names.filter_map(|name| name.strip_prefix(DEFAULT_PREFIX)?.strip_prefix('.'))
}
