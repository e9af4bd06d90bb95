//! The places where this crate parts from Connect on purpose.

use super::case::{Answer, Case, Stage};

/// One that `docs/compatibility.md` lists.
#[derive(Clone, Copy)]
pub struct Difference {
    pub name: &'static str,
    /// Asked only when the answers disagree. It should recognise this kind and no other.
    pub explains: fn(case: &Case, connect: &Answer, ours: &Answer) -> bool,
}

/// Where Connect misreads JSON without a word, and this crate refuses the record.
pub const SILENT_DAMAGE: &[Difference] = &[
    Difference {
        name: "an integer too big for its type",
        explains: |_, connect, ours| {
            let causes = ["an integer does not fit", "the integer does not fit", "a timestamp does not fit"];
            only_our_json_reader_refuses(connect, ours, &causes)
        },
    },
    Difference {
        name: "text after the first JSON value",
        explains: |_, connect, ours| {
            only_our_json_reader_refuses(connect, ours, &["more text follows the first value"])
        },
    },
    Difference {
        name: "a JSON value of the wrong type for its schema",
        explains: |_, connect, ours| {
            only_our_json_reader_refuses(connect, ours, &["but its schema says", "the number has a fraction"])
        },
    },
];

fn only_our_json_reader_refuses(connect: &Answer, ours: &Answer, causes: &[&str]) -> bool {
    let (Answer::Record(_) | Answer::Dropped, Answer::Refused(Stage::Data, cause)) = (connect, ours) else {
        return false;
    };
    // A transform or a writer can refuse in the same words, but only the reader names an offset.
    cause.contains("(byte ") && causes.iter().any(|known| cause.contains(known))
}
