//! Reads typed values from a configuration, and collects every problem instead of stopping at the first.

use std::fmt::Display;
use std::time::Duration;

use super::Config;
use super::key::{Key, Kind};

pub const HIDDEN: &str = "[hidden]";

/// What is wrong with one key. The message names the key too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub key: String,
    pub message: String,
}

impl Problem {
    pub fn messages(problems: &[Self]) -> Vec<String> {
        problems.iter().map(|problem| problem.message.clone()).collect()
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn problem(&mut self, key: &str, message: String) {
        self.problems.push(Problem { key: key.to_owned(), message });
    }

    /// Kafka Connect's wording, which tools and runbooks match on.
    pub fn invalid(&mut self, key: &str, value: &str, why: impl Display) {
        self.problem(key, format!("Invalid value {value} for configuration {key}: {why}"));
    }

    pub fn missing(&mut self, key: &str) {
        self.problem(key, format!("Missing required configuration \"{key}\" which has no default value."));
    }
}

pub struct Reader<'a> {
    pub config: &'a Config,
    pub findings: Findings,
}

impl<'a> Reader<'a> {
    /// Checks `config` against `keys`. After a problem, values read from it are only placeholders.
    pub fn new<'k>(config: &'a Config, keys: impl IntoIterator<Item = &'k Key>) -> Self {
        let mut reader = Self { config, findings: Findings::default() };
        for key in keys {
            match reader.text(key) {
                Some(value) => drop(key.check(value).map_err(|why| reader.reject(key, why))),
                None if key.required => reader.findings.missing(key.name),
                None => {}
            }
        }
        reader
    }

    /// The value without surrounding blanks, as Connect reads it. An empty one counts as not set.
    pub fn text(&self, key: &Key) -> Option<&'a str> {
        self.config.get(key.name).map(|value| value.trim()).filter(|value| !value.is_empty()).or(key.default)
    }

    pub fn is_set(&self, key: &Key) -> bool {
        self.config.get(key.name).is_some_and(|value| !value.trim().is_empty())
    }

    pub fn is_valid(&self, key: &Key) -> bool {
        self.text(key).is_none_or(|value| key.check(value).is_ok())
    }

    pub fn is(&self, key: &Key, word: &str) -> bool {
        self.text(key).is_some_and(|value| value.eq_ignore_ascii_case(word))
    }

    pub fn flag(&self, key: &Key) -> bool {
        self.is(key, "true")
    }

    pub fn number(&self, key: &Key) -> u64 {
        self.text(key).and_then(|value| value.parse().ok()).unwrap_or(0)
    }

    pub fn millis(&self, key: &Key) -> Duration {
        Duration::from_millis(self.number(key))
    }

    /// `None` if the key is not set, or if `parse` refuses it, which is recorded.
    pub fn parse<T>(&mut self, key: &Key, parse: impl FnOnce(&'a str) -> Result<T, String>) -> Option<T> {
        parse(self.text(key)?).map_err(|why| self.reject(key, why)).ok()
    }

    /// For a key that only some configurations need.
    pub fn require(&mut self, key: &Key) {
        if self.text(key).is_none() {
            self.findings.missing(key.name);
        }
    }

    pub fn reject(&mut self, key: &Key, why: impl Display) {
        let value = if key.kind == Kind::Password { HIDDEN } else { self.text(key).unwrap_or("null") };
        self.findings.invalid(key.name, value, why);
    }
}

/// Whether `name` is `class` in full, without its package, or also without `suffix`, as Connect allows.
pub fn names_class(name: &str, class: &str, suffix: &str) -> bool {
    let simple = class.rsplit('.').next().unwrap_or(class);
    name == class || name == simple || Some(name) == simple.strip_suffix(suffix)
}

/// The known key that `unknown` is probably a misspelling of.
pub fn nearest<'k>(unknown: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    const MOST_EDITS: usize = 3;
    // Nothing much longer than a key can be near one, and comparing takes time by the length.
    let unknown: String = unknown.chars().take(128).flat_map(char::to_lowercase).collect();
    // Three edits turn any short word into any other.
    let most_edits = MOST_EDITS.min(unknown.len().div_ceil(3));
    let distances = known.into_iter().map(|key| (strsim::osa_distance(&unknown, key), key));
    distances.filter(|(edits, _)| *edits <= most_edits).min().map(|(_, key)| key)
}
