//! Regular expressions and date formats, against the JDK's.

mod dates;
mod regex;
mod regex_limits;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;

use crate::support::java;

/// A pattern and its inputs.
type Question = (String, Vec<String>);

const REFUSED: &str = "refused";
const ERROR: &str = "error";

fn ask_jdk(command: &str, questions: &[Question]) -> Vec<Vec<String>> {
    let line = |(pattern, inputs): &Question| {
        let fields = [command, pattern].into_iter().chain(inputs.iter().map(String::as_str));
        fields.map(|field| BASE64_STANDARD.encode(field)).collect::<Vec<_>>().join("\t")
    };
    let decode = |field: &str| String::from_utf8(BASE64_STANDARD.decode(field).unwrap()).unwrap();
    let answers = java::ask("PatternPeer", &questions.iter().map(line).collect::<Vec<_>>());
    answers.iter().map(|answer| answer.split('\t').map(decode).collect()).collect()
}

/// One of the `words`, which have spaces between them.
fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}
