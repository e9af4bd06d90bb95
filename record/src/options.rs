//! The keys under one plugin's prefix, read by the rules of Kafka's `ConfigDef`.

use std::fmt::Display;

use mqferry_config::{Config, Findings, Key, Kind, nearest};

use crate::java;

/// Unlike a connector's own keys, an empty value counts as set: `delimiter=` joins with nothing.
pub struct Options<'a> {
    config: &'a Config,
    /// With its closing dot.
    prefix: String,
    findings: &'a mut Findings,
}

impl<'a> Options<'a> {
    pub fn new(config: &'a Config, prefix: impl Into<String>, findings: &'a mut Findings) -> Self {
        Self { config, prefix: prefix.into(), findings }
    }

    /// Records each of `keys` that is missing or of the wrong type, and says whether all are right.
    pub fn check(&mut self, keys: &[Key]) -> bool {
        let before = self.findings.problems.len();
        for key in keys {
            match self.text(key) {
                Some(value) => drop(key.check(value).map_err(|why| self.reject(key, why))),
                None if key.required => self.findings.missing(&self.name(key)),
                None => {}
            }
        }
        self.findings.problems.len() == before
    }

    /// Connect ignores a key that the plugin does not know, and so hides a misspelling.
    pub fn warn_of_others(&mut self, plugin: &str, known: &[&str]) {
        let names = self.config.keys().filter_map(|name| name.strip_prefix(&self.prefix));
        for name in names.filter(|name| !known.contains(name)) {
            let advice = nearest(name, known.iter().copied()).map(|key| format!(" Did you mean {key}?"));
            self.findings.warnings.push(format!(
                "The key \"{}{name}\" is ignored, because {plugin} has no such option.{}",
                self.prefix,
                advice.unwrap_or_default()
            ));
        }
    }

    /// The key's whole name, as the user writes it.
    pub fn name(&self, key: &Key) -> String {
        format!("{}{}", self.prefix, key.name)
    }

    /// The value as it was written, with no default.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.config.get(&format!("{}{name}", self.prefix)).map(String::as_str)
    }

    /// The value without surrounding blanks, or else the default.
    pub fn text(&self, key: &Key) -> Option<&'a str> {
        self.raw(key.name).map(java::trim).or(key.default)
    }

    pub fn flag(&self, key: &Key) -> bool {
        self.text(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Empty entries are kept, but an empty value has none.
    pub fn list(&self, key: &Key) -> Vec<&'a str> {
        let is_blank = |c: char| matches!(c, ' ' | '\t'..='\r');
        let list = self.text(key).filter(|list| !list.is_empty());
        list.into_iter().flat_map(|list| list.split(',')).map(|entry| entry.trim_matches(is_blank)).collect()
    }

    /// `None` if the key is not set, or if `parse` refuses it, which is recorded.
    pub fn parse<T>(&mut self, key: &Key, parse: impl FnOnce(&'a str) -> Result<T, String>) -> Option<T> {
        parse(self.text(key)?).map_err(|why| self.reject(key, why)).ok()
    }

    pub fn reject(&mut self, key: &Key, why: impl Display) {
        let value = self.text(key).unwrap_or("null");
        let value = if key.kind == Kind::Password { mqferry_config::HIDDEN } else { value };
        self.findings.invalid(&self.name(key), value, why);
    }

    pub fn warn(&mut self, warning: String) {
        self.findings.warnings.push(warning);
    }
}
