//! `java.util.regex`.

use fancy_regex::Regex;

use crate::DataError;

#[derive(Debug)]
pub struct Pattern {
    whole: Regex,
    anywhere: Regex,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let compile = |pattern: &str| Regex::new(pattern).map_err(|error| error.to_string());
        Ok(Self { anywhere: compile(pattern)?, whole: compile(&format!(r"\A(?:{pattern})\z"))? })
    }

    pub fn matches(&self, text: &str) -> Result<bool, DataError> {
        self.whole.is_match(text).map_err(|error| DataError::new(error.to_string()))
    }

    pub fn replace_first(&self, text: &str, replacement: &str) -> Result<String, DataError> {
        let replaced = self.anywhere.try_replacen(text, 1, replacement);
        replaced.map(Into::into).map_err(|error| DataError::new(error.to_string()))
    }
}
