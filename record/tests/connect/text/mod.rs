//! Numbers and values as text, header inference, and the converters that need no parser.

mod converters;
mod floats;
mod inference;
mod limits;
mod numerals;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;

use crate::support::{assert_no_failures, java, show};

/// What `TextPeer` answers to `verb` for each of `inputs` must be what `ours` does. Returns the answers.
#[track_caller]
fn assert_same_as_java(verb: &str, inputs: &[String], ours: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let questions: Vec<_> =
        inputs.iter().map(|input| format!("{verb} {}", BASE64_STANDARD.encode(input))).collect();
    let answers = java::ask("TextPeer", &questions);
    let failures = inputs.iter().zip(&answers).filter_map(|(input, java)| {
        let ours = ours(input).map_or("refused".into(), |ours| ours.replace('\n', "<LF>"));
        (ours != *java)
            .then(|| format!("{verb} {}\n  Java:    {java}\n  mqferry: {ours}", show(Some(input.as_bytes()))))
    });
    assert_no_failures(failures.collect(), inputs.len());
    answers
}

fn written<T>(write: fn(T, &mut Vec<u8>), value: T) -> String {
    let mut out = Vec::new();
    write(value, &mut out);
    String::from_utf8(out).unwrap()
}

/// One of the parts of `choices` between bars.
fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    choices.split('|').nth(rng.usize(..choices.split('|').count())).unwrap()
}

/// Inserts one of `pieces`, or removes a character, or both.
fn mutate(rng: &mut Rng, text: &str, pieces: &str) -> String {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    let end = if rng.bool() { at } else { text.ceil_char_boundary(at + 1) };
    let piece = if rng.u8(..4) == 0 { "" } else { pick(rng, pieces) };
    [&text[..at], piece, &text[end..]].concat()
}
