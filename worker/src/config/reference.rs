//! Writes the key tables of `docs/connectors.md` from the keys' definitions.

use super::{WorkerDefaults, common, errors, ibm, ibm_connection, ibm_sink, ibm_source, stages};
use mqferry_config::{INT_MAX, Key, Kind, Support};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/connectors.md");
const REWRITE: &str = "MQFERRY_REWRITE_DOCS";
/// The generated part runs from this line to the end of the page.
const MARKER: &str = "<!-- The rest is written by worker/src/config/reference.rs. -->\n";

/// A heading, what the other tables call the group, and its keys.
const GROUPS: [(&str, &str, &[&[Key]]); 3] = [
    ("Both connectors", "both", &[common::KEYS, ibm_connection::KEYS, ibm::KEYS, stages::KEYS, errors::KEYS]),
    ("Source", "source", &[ibm_source::KEYS]),
    ("Sink", "sink", &[ibm_sink::KEYS]),
];

fn reference() -> String {
    let with = |support, keys: &'static [&'static [Key]]| {
        keys.iter().copied().flatten().filter(move |key| key.support == support)
    };
    let across_groups = |support| {
        GROUPS.into_iter().flat_map(move |(_, group, keys)| with(support, keys).map(move |key| (group, key)))
    };
    let mut text = String::new();
    for (heading, _, keys) in GROUPS {
        let rows = with(Support::Implemented, keys)
            .map(|key| [code(key.name), values(key), default(key), key.doc.into()]);
        text += &table(heading, ["Key", "Values", "Default", "Meaning"], rows);
    }
    let rows =
        across_groups(Support::NoEffect).map(|(group, key)| [code(key.name), group.into(), key.doc.into()]);
    text += &table("Accepted, with no effect", ["Key", "Connector", "Why"], rows);
    let rows = across_groups(Support::OnlyDefault).map(|(group, key)| {
        [code(key.name), group.into(), key.default.map_or("empty".into(), code), key.doc.into()]
    });
    text + &table("Refused", ["Key", "Connector", "Accepted only as", "Not supported"], rows)
}

fn table<const N: usize>(
    heading: &str,
    columns: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("\n### {heading}\n\n| {} |\n{}|\n{rows}", columns.join(" | "), "|---".repeat(N))
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn values(key: &Key) -> String {
    match key.kind {
        Kind::Text | Kind::List | Kind::Class => "text".into(),
        Kind::Password => "password".into(),
        Kind::Flag => "`true`, `false`".into(),
        Kind::Number { min, max: INT_MAX | i64::MAX } => format!("{min} or more"),
        Kind::Number { min, max } => format!("{min} to {max}"),
        Kind::Choice(choices) => choices.iter().copied().map(code).collect::<Vec<_>>().join(", "),
    }
}

fn default(key: &Key) -> String {
    if key.required { "required".into() } else { key.default.map(code).unwrap_or_default() }
}

#[test]
fn the_connector_page_is_current() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARKER).expect("the page has lost its marker");
    let current = format!("{prose}{MARKER}{}", reference());
    if std::env::var_os(REWRITE).is_some() {
        return std::fs::write(PAGE, current).unwrap();
    }
    assert!(
        page == current,
        "docs/connectors.md is stale. Run: {REWRITE}=1 cargo test --workspace --lib config::reference"
    );
}

#[test]
fn the_worker_page_names_every_inherited_setting() {
    let page = include_str!("../../../docs/worker.md");
    let absent: Vec<_> = WorkerDefaults::key_names().filter(|key| !page.contains(&code(key))).collect();
    assert!(absent.is_empty(), "docs/worker.md lacks {absent:?}");
}
