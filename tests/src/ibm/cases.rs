//! Reads `source.txt` and `sink.txt`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::notation::{Statement, statements};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Source,
    Sink,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub content: Value,
}

pub struct Connector {
    pub kind: Kind,
    /// Such as `source/jms`.
    pub name: String,
    /// What it changes in the usual config.
    pub settings: Map<String, Value>,
    pub inputs: Vec<Input>,
}

pub fn all() -> Vec<Connector> {
    let mut all = parse(Kind::Source, "source");
    all.extend(parse(Kind::Sink, "sink"));
    all
}

fn parse(kind: Kind, file: &str) -> Vec<Connector> {
    let (mut settings, mut inputs) = (BTreeMap::new(), BTreeMap::<String, Vec<Input>>::new());
    let (mut connectors, mut open_set) = (Vec::new(), None);
    for Statement { words, object } in statements(&format!("{file}.txt")) {
        match words.as_slice() {
            [word, name] if word == "settings" => drop(settings.insert(name.clone(), object)),
            [word, name] if word == "inputs" => open_set = Some((name.clone(), object)),
            [word, name, uses @ ..] if word == "connector" => {
                connectors.push((name.clone(), uses.to_vec(), object));
            }
            [name] => {
                let (set, mut content) = open_set.clone().expect("an input follows `inputs`");
                content.extend(object);
                inputs.entry(set).or_default().push(Input { name: name.clone(), content: content.into() });
            }
            _ => panic!("{file}.txt: {words:?} is no statement"),
        }
    }
    let resolve = |(name, uses, own): (String, Vec<String>, Map<String, Value>)| {
        let name = format!("{file}/{name}");
        let mut connector = Connector { kind, name, settings: Map::new(), inputs: Vec::new() };
        for used in uses {
            match (settings.get(&used), inputs.get(&used)) {
                (Some(settings), None) => connector.settings.extend(settings.clone()),
                (None, Some(inputs)) => connector.inputs.extend(inputs.clone()),
                _ => panic!("{file}.txt: {used} must name either settings or inputs"),
            }
        }
        connector.settings.extend(own);
        for (index, input) in connector.inputs.iter().enumerate() {
            let repeated = connector.inputs[..index].iter().any(|earlier| earlier.name == input.name);
            assert!(!repeated, "{} has two inputs named {}", connector.name, input.name);
        }
        connector
    };
    connectors.into_iter().map(resolve).collect()
}
