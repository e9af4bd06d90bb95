//! `states.txt`: what IBM's exactly-once connectors left behind when Kafka Connect was killed.

use std::collections::BTreeMap;
use std::fmt::Write;

use mqferry_sandbox::TestMessage;
use serde_json::Value;

use super::notation::{self, Statement, statements};
use super::{mask, message};

const FILE: &str = "states.txt";
const PUT_AT_MILLIS: &str = "981173106789";

/// By the connector's name, which is also its topic's.
pub type States = BTreeMap<String, Value>;

pub fn load() -> States {
    let state = |Statement { words, object }| match words.as_slice() {
        [word] if word == "versions" => None,
        [name] => Some((name.clone(), object.into())),
        _ => panic!("{FILE}: {words:?} is no statement"),
    };
    statements(FILE).into_iter().filter_map(state).collect()
}

pub fn save(versions: &Value, states: &States) {
    let mut text = format!("# Written by scripts/switch-with-ibm --record.\nversions {versions}\n");
    for (name, state) in states {
        writeln!(text, "{name} {state}").expect("a string grows");
    }
    std::fs::write(super::path(FILE), text).expect("the states are written");
}

/// A state message, without the id and the time that vary from run to run.
pub fn show(state: TestMessage) -> Value {
    let mut shown = message::show(state);
    shown.retain(|field, _| !["MsgId", "PutDate", "PutTime"].contains(&field.as_str()));
    let mut shown = Value::from(shown);
    for folder in shown.pointer_mut("/rfh2/folders").and_then(Value::as_array_mut).into_iter().flatten() {
        *folder = mask::with_time(folder.as_str().expect("a folder"), PUT_AT_MILLIS).into();
    }
    shown
}

/// The input of the recorded sources. Its id follows from its number, so a recorded list of ids fits it.
pub fn numbered(number: usize) -> TestMessage {
    let mut message = TestMessage::text(&number.to_string());
    message.msg_id.copy_from_slice(&notation::from_hex(&format!("abcdef{number:042x}")));
    message
}
