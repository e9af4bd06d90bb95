//! Transforms and predicates against Connect.

mod chains;
mod limits;
mod options;
mod payloads;
mod settings;

use std::collections::BTreeSet;

use mqferry_config::{Findings, Key};
use mqferry_record::transform::{PREDICATES, TRANSFORMS};
use mqferry_record::{Chain, Role, converter};
use serde_json::{Value as Json, json};

use crate::support::{
    Answer, Case, Difference, JSON, ask_mqferry, assert_no_failures, assert_same_as_connect, case_count,
    java, rng,
};

/// Taking a key out of a bin that has become a tree can bring another key to the bin's front in Java.
const MOVED_FROM_A_TREE: Difference = Difference {
    name: "the order after a move from among colliding keys",
    explains: |case, connect, ours| {
        let sorted = |answer: &Answer| {
            let mut bytes = answer.to_string().into_bytes();
            bytes.sort_unstable();
            bytes
        };
        may_move_from_a_tree(case) && ours.record().is_some() && sorted(connect) == sorted(ours)
    },
};

/// `TimestampConverter` can make a date millions of years away, whose days Connect writes wrapped.
const FAR_DATE: Difference = Difference {
    name: "a date too far away for int32",
    explains: |case, connect, ours| connect.record().is_some() && is_far_date(case, ours),
};

fn is_far_date(case: &Case, ours: &Answer) -> bool {
    case.config.values().any(|value| value.trim() == "Date")
        && ours.is_refusal_saying("days do not fit int32")
}

fn may_move_from_a_tree(case: &Case) -> bool {
    let has_tree = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(payloads::FIRST_COLLISION);
    case.config.values().any(|value| value.trim() == "move")
        && case.record.key.iter().chain(&case.record.value).any(|bytes| has_tree(bytes))
}

fn classes() -> impl Iterator<Item = (&'static str, &'static [Key])> {
    let transforms = TRANSFORMS.iter().map(|class| (class.name, class.keys));
    transforms.chain(PREDICATES.iter().map(|class| (class.name, class.keys)))
}

#[test]
fn chains_give_connects_bytes() {
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(700)).map(|_| chains::case(&mut rng, true)).collect();
    let tally = assert_same_as_connect(&cases, &[MOVED_FROM_A_TREE, FAR_DATE]);
    assert!(tally["same bytes"] > cases.len() * 2 / 3, "{tally:?}");
    assert!(tally["both refused the record"] > cases.len() / 40 && tally["both dropped"] > 0, "{tally:?}");

    let mut unreached: BTreeSet<_> = classes()
        .flat_map(|(class, keys)| {
            keys.iter().map(|key| key.name).chain(["type"]).map(move |key| (class, key))
        })
        .collect();
    for case in cases.iter().filter(|case| ask_mqferry(case).record().is_some()) {
        let types = case.config.iter().filter_map(|(key, class)| Some((key.strip_suffix(".type")?, class)));
        for (prefix, named) in types {
            unreached.retain(|(class, key)| {
                class != named || !case.config.contains_key(&format!("{prefix}.{key}"))
            });
        }
    }
    assert!(unreached.is_empty(), "no record that passed used {unreached:?}");
}

#[test]
fn spoiled_configs_are_refused_where_connect_refuses_them() {
    let mut rng = rng();
    let mut cases: Vec<_> = (0..case_count(400)).map(|_| chains::case(&mut rng, true)).collect();
    cases.iter_mut().for_each(|case| chains::spoil(&mut rng, case));
    let tally = assert_same_as_connect(&cases, &[MOVED_FROM_A_TREE, FAR_DATE]);
    assert!(tally["both refused the config"].min(tally["same bytes"]) > cases.len() / 6, "{tally:?}");
}

/// The value as JSON, for a record with no partition or offset.
fn through_a_source(case: &Case) -> Option<String> {
    let mut findings = Findings::default();
    let writer =
        converter::configure(&Case::new(JSON, JSON).out, "value.converter", Role::Value, &mut findings)?;
    let chain = Chain::configure(&case.config, &mut findings)?;
    let record =
        chain.steps.iter().try_fold(chains::read(case)?, |record, step| step.apply(record).ok()?)?;
    Some(String::from_utf8(writer.write(record.value).ok()?.unwrap_or_default().into()).unwrap())
}

#[test]
fn a_sources_records_have_no_partition_or_offset() {
    let mut rng = rng();
    let insert = "org.apache.kafka.connect.transforms.InsertField$Value";
    let cases: Vec<_> = (0..case_count(200))
        .map(|_| {
            let case = chains::case(&mut rng, false);
            let aliases =
                case.config.get("transforms").map_or("first".into(), |rest| format!("first,{rest}"));
            let key = payloads::pick(&mut rng, &["partition", "partition", "timestamp", "topic", "offset"]);
            let field = payloads::pick(&mut rng, &["new", "new", "new!", "id"]);
            (case.config("transforms", aliases).config("transforms.first.type", insert))
                .config(format!("transforms.first.{key}.field"), field)
        })
        // This peer has no runtime to check a config.
        .filter(|case| Chain::configure(&case.config, &mut Findings::default()).is_some())
        .filter(|case| !may_move_from_a_tree(case))
        .filter(|case| {
            !is_far_date(case, &ask_mqferry(&Case { out: Case::new(JSON, JSON).out, ..case.clone() }))
        })
        .collect();
    let questions: Vec<_> = cases.iter().map(|case| case.to_json().to_string()).collect();
    let (mut failures, mut passed) = (Vec::new(), 0);
    for (case, line) in cases.iter().zip(java::ask("TransformPeer", &questions)) {
        let (connect, ours) =
            (serde_json::from_str::<Option<String>>(&line).unwrap(), through_a_source(case));
        passed += usize::from(connect.is_some());
        if connect != ours {
            failures.push(format!("{case}\n  Connect: {connect:?}\n  mqferry: {ours:?}"));
        }
    }
    assert_no_failures(failures, cases.len());
    assert!(passed > cases.len() / 3, "only {passed} passed");
}

#[test]
fn the_classes_and_their_keys_are_connects() {
    let describe = |key: &Key| json!([key.name, key.type_name(), key.required, key.default]);
    let ours: Json =
        classes().map(|(class, keys)| (class, keys.iter().map(describe).collect::<Json>())).collect();
    let connect = java::run("TransformPeer", &["keys"], &[""; 0]).concat();
    assert_eq!(ours, serde_json::from_str::<Json>(&connect).unwrap());
    assert!(classes().flat_map(|(_, keys)| keys).all(|key| key.doc.ends_with('.')));
}
