//! The behaviour of Java 17's library that shows in Kafka Connect's output.

pub mod date_format;
pub mod hash;
pub mod number;
pub mod regex;
pub mod text;

/// `String.trim`, which takes every control character for a blank, and no space beyond ASCII.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}
