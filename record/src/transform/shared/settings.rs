//! Kinds of option that several transforms have.

use std::collections::HashSet;

use mqferry_config::{Key, Kind};

use super::structs::Nulls;
use crate::{Options, Text};

pub const REPLACE_NULL: Key = Key::flag("replace.null.with.default", true)
    .doc("Whether a null in a struct's field reads as the default that the field's schema gives.");

pub const fn with_default(key: Key, default: &'static str) -> Key {
    Key { default: Some(default), ..key }
}

pub const fn required_choice(name: &'static str, choices: &'static [&'static str]) -> Key {
    Key { default: None, ..Key::choice(name, choices).required() }
}

pub fn nulls(options: &Options) -> Nulls {
    if options.flag(&REPLACE_NULL) { Nulls::Replaced } else { Nulls::Kept }
}

/// A choice in which case counts.
pub fn exact_choice<'a>(options: &mut Options<'a>, key: &Key) -> Option<&'a str> {
    options.parse(key, |word| match key.kind {
        Kind::Choice(choices) if !choices.contains(&word) => {
            Err(format!("String must be one of: {}", choices.join(", ")))
        }
        _ => Ok(word),
    })
}

pub fn non_empty(text: &str) -> Result<&str, String> {
    if text.is_empty() { Err("String must be non-empty".into()) } else { Ok(text) }
}

/// A required list must have an entry.
pub fn names(options: &mut Options, key: &Key) -> Option<Vec<Text>> {
    let names = options.list(key);
    if key.required && names.is_empty() {
        options.reject(key, "The list must not be empty");
        return None;
    }
    Some(names.into_iter().map(Text::from).collect())
}

/// Like [`names`], but no entry may be empty or repeated.
pub fn distinct_names(options: &mut Options, key: &Key) -> Option<Vec<Text>> {
    let mut seen = HashSet::new();
    match options.list(key).into_iter().find(|name| name.is_empty() || !seen.insert(*name)) {
        None => return names(options, key),
        Some("") => options.reject(key, "The list has an empty entry"),
        Some(name) => options.reject(key, format_args!("The list has {name} twice")),
    }
    None
}

/// Colons at the end are dropped, as by Java's `split`.
pub fn split_at_colons(entry: &str) -> Vec<&str> {
    entry.trim_end_matches(':').split(':').collect()
}
