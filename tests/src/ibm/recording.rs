//! `recorded.txt`: what IBM's software did with the cases.

use std::collections::BTreeMap;
use std::fmt::Write;

use mqferry_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use super::cases::Connector;
use super::notation::{Statement, statements};
use super::{Answers, mask, message};
use crate::jms;
use crate::route::QUEUE;

const FILE: &str = "recorded.txt";
const SENT_AT: &str = "981173106789";

#[derive(Default)]
pub struct Recording {
    pub versions: Value,
    /// The messages that IBM's JMS client made of the `jms` inputs, by the input's name.
    pub sent: BTreeMap<String, Value>,
    pub answers: Answers,
}

impl Recording {
    pub fn load() -> Self {
        let mut recording = Self::default();
        for Statement { words, object } in statements(FILE) {
            match words.as_slice() {
                [word] if word == "versions" => recording.versions = object.into(),
                [word, name] if word == "sent" => drop(recording.sent.insert(name.clone(), object.into())),
                [case] => drop(recording.answers.insert(case.clone(), object.into())),
                _ => panic!("{FILE}: {words:?} is no statement"),
            }
        }
        recording
    }

    pub fn save(&self) {
        let mut text =
            format!("# Written by scripts/compare-with-ibm --record.\nversions {}\n", self.versions);
        let sent = self.sent.iter().map(|(name, message)| ("sent ", name, message));
        for (word, name, object) in sent.chain(self.answers.iter().map(|(case, answer)| ("", case, answer))) {
            writeln!(text, "{word}{name} {object}").expect("a string grows");
        }
        std::fs::write(super::path(FILE), text).expect("the recording is written");
    }

    /// Has IBM's JMS client send each `jms` input, and keeps its bytes with a fixed id and time.
    pub fn send(&mut self, connectors: &[Connector]) {
        let inputs = connectors.iter().flat_map(|connector| &connector.inputs);
        let wanted: BTreeMap<_, _> =
            inputs.filter_map(|input| Some((&input.name, input.content.get("jms")?.clone()))).collect();
        if wanted.is_empty() {
            return;
        }
        let sandbox = Sandbox::start(Options::default()).expect("the sandbox starts");
        sandbox.mqsc(&format!("ALTER QLOCAL({QUEUE}) MSGDLVSQ(FIFO)")).expect("the script runs");
        jms::put(sandbox.port(), QUEUE, &wanted.values().cloned().collect::<Vec<_>>());
        for name in wanted.into_keys() {
            let mut sent = message::show(sandbox.take(QUEUE).expect("the message was sent"));
            sent.retain(|field, _| !["MsgId", "PutDate", "PutTime"].contains(&field.as_str()));
            let mut sent = Value::from(sent);
            for folder in
                sent.pointer_mut("/rfh2/folders").and_then(Value::as_array_mut).into_iter().flatten()
            {
                *folder = json!(mask::with_time(folder.as_str().expect("a folder"), SENT_AT));
            }
            self.sent.insert(name.clone(), sent);
        }
    }

    /// Puts the recorded messages in place of the `jms` inputs.
    pub fn fill_in(&self, connectors: &mut [Connector]) {
        let inputs = connectors.iter_mut().flat_map(|connector| &mut connector.inputs);
        for input in inputs.filter(|input| input.content.get("jms").is_some()) {
            let sent = self.sent.get(&input.name);
            input.content = sent.unwrap_or_else(|| panic!("{} is not recorded", input.name)).clone();
        }
    }
}
