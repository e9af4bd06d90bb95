//! The comparison itself must be able to fail.

use crate::support::{Answer, Case, JSON, STRING, Stage, ask_connect};

#[test]
fn the_peer_tells_each_kind_of_answer_from_the_others() {
    let text = || Case::new(STRING, STRING).value("é");
    let filter = "org.apache.kafka.connect.transforms.Filter";
    let answers = ask_connect(&[
        text().key("k").header("h", "007"),
        text(),
        text().config("transforms", "a").config("transforms.a.type", filter),
        text().config("transforms", "a"),
        Case::new(JSON, JSON).value("{"),
    ]);
    assert_eq!(answers[0].record(), Some(&text().key("k").header("h", "7").record));
    assert!(matches!(
        answers[2..],
        [Answer::Dropped, Answer::Refused(Stage::Config, _), Answer::Refused(Stage::Data, _)]
    ));
    for (i, one) in answers.iter().enumerate() {
        for (j, other) in answers.iter().enumerate() {
            assert_eq!(one.agrees_with(other), i == j, "{one} against {other}");
        }
    }
}
