//! Compares answers field by field, and holds the differences to those that `differences.txt` declares.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::notation::{Statement, statements};
use super::{Answers, message};

type Fields = BTreeMap<String, Value>;

/// In the cases that match, the fields that match differ, and mqferry's value is `ours`.
pub struct Difference {
    /// The first cell of its row in the manual.
    pub row: String,
    cases: String,
    field: String,
    ours: Value,
}

pub fn declared() -> Vec<Difference> {
    let (mut all, mut row) = (Vec::new(), String::new());
    for Statement { words, object } in statements("differences.txt") {
        if words == ["difference"] {
            row = object["row"].as_str().expect("a row's title").into();
            continue;
        }
        for cases in words {
            all.extend(object.clone().into_iter().map(|(field, ours)| Difference {
                row: row.clone(),
                cases: cases.clone(),
                field,
                ours,
            }));
        }
    }
    all
}

/// Each difference that is not declared, and each declared one that is gone.
pub fn faults(theirs: &Answers, ours: &Answers, declared: &[Difference]) -> Vec<String> {
    let (mut faults, mut seen) = (Vec::new(), BTreeSet::new());
    for (case, answer) in ours {
        let Some(recorded) = theirs.get(case) else {
            faults.push(format!("{case} is not recorded"));
            continue;
        };
        let (their_fields, our_fields) = (fields(recorded), fields(answer));
        let same_outcome = recorded["outcome"] == answer["outcome"];
        for field in their_fields.keys().chain(our_fields.keys()).collect::<BTreeSet<_>>() {
            let (their_value, our_value) = (their_fields.get(field), our_fields.get(field));
            if their_value == our_value || field.ends_with(" order") && same_order(their_value, our_value) {
                continue;
            }
            let allows = |one: &Difference| {
                let expected = one.ours == "*" || *our_value.unwrap_or(&json!("absent")) == one.ours;
                matches(&one.cases, case) && matches(&one.field, field) && expected
            };
            let allowing: Vec<_> = (0..declared.len()).filter(|index| allows(&declared[*index])).collect();
            if allowing.is_empty() && field == "outcome" {
                faults.push(format!("{case}:\n  IBM:     {recorded}\n  mqferry: {answer}"));
            } else if allowing.is_empty() && same_outcome {
                let show = |value: Option<&Value>| value.map_or("absent".into(), Value::to_string);
                faults.push(format!(
                    "{case}, {field}: IBM {}, mqferry {}",
                    show(their_value),
                    show(our_value)
                ));
            }
            seen.extend(allowing);
        }
    }
    for (index, Difference { cases, field, ours: value, .. }) in declared.iter().enumerate() {
        let was_run = ours.keys().any(|case| matches(cases, case));
        let is_whole_run = ours.len() >= theirs.len();
        if !seen.contains(&index) && (is_whole_run || was_run && !cases.contains('*')) {
            faults.push(format!("{cases}, {field}: no longer differs with mqferry's as {value}"));
        }
    }
    faults
}

pub fn agree(recorded: Option<&Value>, answer: &Value) -> bool {
    recorded.is_some_and(|recorded| fields(recorded) == fields(answer))
}

/// Each header and each RFH2 element is a field, so that a declared difference hides no other.
fn fields(answer: &Value) -> Fields {
    let mut fields = Fields::new();
    if answer["outcome"] == "message" {
        fields.extend(message::blank());
    }
    for (name, value) in answer.as_object().expect("an object") {
        match name.as_str() {
            "why" => {}
            "headers" => {
                let pair = |header: &Value| (header[0].as_str().expect("a name").into(), header[1].clone());
                add_list(
                    &mut fields,
                    "header",
                    value.as_array().expect("headers").iter().map(pair).collect(),
                );
            }
            "rfh2" => add_rfh2(&mut fields, value),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
    fields
}

fn add_rfh2(fields: &mut Fields, rfh2: &Value) {
    fields.extend(
        ["Encoding", "CodedCharSetId", "Format"].map(|name| (format!("rfh2.{name}"), rfh2[name].clone())),
    );
    let mut order = Vec::new();
    for folder in rfh2["folders"].as_array().expect("folders").iter().filter_map(Value::as_str) {
        let (name, elements) =
            elements(folder).unwrap_or(("unreadable", vec![(String::new(), json!(folder))]));
        if elements.is_empty() {
            fields.insert(name.into(), json!(folder));
        }
        add_list(fields, name, elements);
        order.push(name);
    }
    fields.insert("folder order".into(), json!(order));
}

/// A folder's name, and each of its elements as written.
fn elements(folder: &str) -> Option<(&str, Vec<(String, Value)>)> {
    let (folder_name, rest) = folder.strip_prefix('<')?.split_once('>')?;
    let (mut rest, mut all) = (rest.strip_suffix(&format!("</{folder_name}>"))?, Vec::new());
    while !rest.is_empty() {
        let name = rest.strip_prefix('<')?.split([' ', '>', '/']).next()?;
        let end = format!("</{name}>");
        let (element, later) = rest.split_at(rest.find(&end)? + end.len());
        all.push((name.to_owned(), json!(element)));
        rest = later;
    }
    Some((folder_name, all))
}

fn add_list(fields: &mut Fields, list: &str, entries: Vec<(String, Value)>) {
    fields.insert(format!("{list} order"), entries.iter().map(|(name, _)| name.as_str()).collect());
    for (name, value) in entries {
        let mut field = format!("{list}.{name}");
        while fields.contains_key(&field) {
            field.push_str(" again");
        }
        fields.insert(field, value);
    }
}

/// Of the names that both have. One that either lacks is a difference of its own.
fn same_order(theirs: Option<&Value>, ours: Option<&Value>) -> bool {
    let names = |list: Option<&Value>| list.and_then(Value::as_array).cloned().unwrap_or_default();
    let (theirs, ours) = (names(theirs), names(ours));
    theirs.iter().filter(|name| ours.contains(name)).eq(ours.iter().filter(|name| theirs.contains(name)))
}

/// A `*` in the pattern stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == name };
    let Some(rest) = name.strip_prefix(start) else { return false };
    (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| matches(pattern, end))
}
