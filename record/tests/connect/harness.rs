//! The comparison itself must be able to fail.

use crate::support::{Answer, Case, JSON, SILENT_DAMAGE, STRING, Stage, ask_connect, ask_mqferry};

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

#[test]
fn silent_damage_excuses_its_own_refusals_and_no_others() {
    let kinds = |case: Case, connect: &Answer| -> Vec<&str> {
        let ours = ask_mqferry(&case);
        let known = SILENT_DAMAGE.iter().filter(|kind| (kind.explains)(&case, connect, &ours));
        known.map(|kind| kind.name).collect()
    };
    let plain = |json| Case::new(JSON, STRING).config("value.converter.schemas.enable", "false").value(json);
    let int8 =
        |json| Case::new(JSON, STRING).value(format!(r#"{{"schema":{{"type":"int8"}},"payload":{json}}}"#));
    let passed = Answer::Record(Case::new(STRING, STRING).value("0").record);

    assert_eq!(kinds(plain("[9223372036854775808]"), &passed), ["an integer too big for its type"]);
    assert_eq!(kinds(int8("128"), &passed), ["an integer too big for its type"]);
    assert_eq!(kinds(plain("{} {}"), &passed), ["text after the first JSON value"]);
    assert_eq!(kinds(int8("true"), &passed), ["a JSON value of the wrong type for its schema"]);
    for case in [plain("{"), plain("1"), int8("null")] {
        assert!(kinds(case, &passed).is_empty());
    }
    assert!(kinds(int8("128"), &Answer::Refused(Stage::Config, String::new())).is_empty());
}
