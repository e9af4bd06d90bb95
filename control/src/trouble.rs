//! Divides a task's trace into what is wrong, and what to do about it.
//!
//! A trace is replicated as text. Most hold their own advice, as each of MQ's does for its reason code.

use crate::RunState;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TroubleKind {
    Failed,
    Waiting,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub error: String,
    pub cure: Option<String>,
}

const BAD_MESSAGE: &str = "Correct the builder, converter or transform that refuses the message, or set bad \
    messages aside with errors.tolerance=all and errors.deadletterqueue.topic.name.";

/// For traces that give no advice, by a phrase in them.
const CURES: &[(&str, &str)] = &[
    (", and stays on ", BAD_MESSAGE),
    ("cannot be put, and its offset is not committed", BAD_MESSAGE),
    ("no broker answers", "Start Kafka, or check bootstrap.servers and the network between here and there."),
    ("is Kafka Connect still running this sink?", "Stop the group's other consumers, such as that sink."),
    (
        "the queue manager is not answering",
        "Check the queue manager, and the network between here and there.",
    ),
    ("auto.offset.reset is none", "Stop the connector and set its offsets, or change auto.offset.reset."),
];

/// How the sentences of advice in a trace begin.
const ADVICE: &[&str] = &["Check ", "If ", "Install ", "Raise ", "Set ", "The Kafka user needs "];

pub(crate) fn troubles(state: RunState, trace: &str) -> Vec<Trouble> {
    let trouble = |kind, text| {
        let (error, cure) = divide(text);
        Trouble { kind, error, cure }
    };
    if state == RunState::Failed {
        return vec![trouble(TroubleKind::Failed, trace)];
    }
    // A wait comes first, and then each warning on a line of its own.
    let lines = format!("\n{trace}");
    let mut parts = lines.split("\nWarning: ").map(str::trim);
    let wait = parts.next().filter(|wait| !wait.is_empty()).map(|wait| trouble(TroubleKind::Waiting, wait));
    wait.into_iter().chain(parts.map(|warning| trouble(TroubleKind::Warning, warning))).collect()
}

fn divide(text: &str) -> (String, Option<String>) {
    let listed = CURES.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, cure)| *cure);
    let lacks_topic = text.starts_with("Waiting for Kafka: topic ") && text.contains(" does not exist");
    let listed = listed.or(lacks_topic.then_some("Create the topic, or correct its name in the config."));
    let (error, own) = match mq_cure(text).or_else(|| closing_advice(text)) {
        Some((error, own)) => (error, Some(sentence(own))),
        None => (text.to_owned(), None),
    };
    let cure = Vec::from_iter(own.as_deref().into_iter().chain(listed)).join(" ");
    (error, Some(cure).filter(|cure| !cure.is_empty()))
}

/// An MQ error ends with the cure for its reason, in brackets.
fn mq_cure(text: &str) -> Option<(String, &str)> {
    let reason = text.find(" failed with reason ")?;
    let start = reason + text[reason..].find(" (")?;
    let mut depth = 0_i32;
    let length = text[start..].find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ')' && depth == 0
    })?;
    let end = start + length;
    Some(([&text[..start], &text[end + 1..]].concat(), &text[start + 2..end]))
}

fn closing_advice(text: &str) -> Option<(String, &str)> {
    let mut sentences = text.match_indices(". ").map(|(at, _)| (&text[..at], &text[at + 2..]));
    let (error, advice) = sentences.find(|(_, rest)| ADVICE.iter().any(|start| rest.starts_with(start)))?;
    Some((error.to_owned(), advice))
}

/// A first word that is a key, such as `mq.ssl.peer.name`, keeps its case.
fn sentence(text: &str) -> String {
    let mut sentence = format!("{}.", text.trim_end_matches('.'));
    let starts_with_key = text.split(' ').next().is_some_and(|word| word.contains('.'));
    if let Some(first) = sentence.get_mut(..1).filter(|_| !starts_with_key) {
        first.make_ascii_uppercase();
    }
    sentence
}

#[cfg(test)]
mod tests {
    use mqferry_mq::{Call, Login, MqError};

    use super::*;

    fn mq_error(call: Call, reason: i32) -> MqError {
        MqError { call, reason, object: "queue Q".into(), login: Login::Token }
    }

    #[test]
    fn the_cure_of_every_mq_reason_is_found() {
        for call in [Call::Connect, Call::Put] {
            for error in (2001..2700).map(|reason| mq_error(call, reason)) {
                let (what, cure) = divide(&error.to_string());
                assert!(what.contains(error.reason_name()) && !what.contains('('), "{what}");
                let whole = format!("{what} ({})", cure.unwrap().trim_end_matches('.'));
                assert!(whole.eq_ignore_ascii_case(&error.to_string()), "{whole}");
            }
        }
    }

    #[test]
    fn a_wait_and_each_warning_are_told_apart() {
        let trace = format!("Waiting for MQ: {}\nWarning: one\nWarning: two", mq_error(Call::Get, 2016));
        let found = troubles(RunState::Running, &trace);
        let kinds: Vec<_> = found.iter().map(|trouble| trouble.kind).collect();
        assert_eq!(kinds, [TroubleKind::Waiting, TroubleKind::Warning, TroubleKind::Warning]);
        assert_eq!(
            found[0].cure.as_deref(),
            Some("The queue or its alias has gets disabled; set GET(ENABLED).")
        );
        assert_eq!((&*found[2].error, &found[2].cure), ("two", &None));
        assert_eq!(troubles(RunState::Running, "Warning: one")[0].kind, TroubleKind::Warning);
        assert_eq!(troubles(RunState::Running, ""), []);
    }

    #[test]
    fn closing_advice_becomes_the_cure_and_a_cut_trace_stays_whole() {
        let (error, cure) = divide("the broker refuses the login. It says no. Check sasl.mechanism");
        assert_eq!(error, "the broker refuses the login. It says no");
        assert_eq!(cure.as_deref(), Some("Check sasl.mechanism."));
        let cut = "MQGET on queue é failed with reason 2016 MQRC_GET_INHIBITED for user é (the queue";
        assert_eq!(divide(cut), (cut.into(), None));
    }
}
