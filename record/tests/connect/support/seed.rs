//! The same inputs on each run, unless the environment asks for others.

use std::str::FromStr;

pub fn seed() -> u64 {
    number("MQFERRY_SEED").unwrap_or(1)
}

pub fn rng() -> fastrand::Rng {
    fastrand::Rng::with_seed(seed())
}

/// `usual` should take a few seconds in a debug build.
pub fn case_count(usual: usize) -> usize {
    number("MQFERRY_CASES").unwrap_or(usual)
}

fn number<T: FromStr>(variable: &str) -> Option<T> {
    let text = std::env::var(variable).ok().filter(|text| !text.is_empty())?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} must be a whole number, not {text:?}")))
}
