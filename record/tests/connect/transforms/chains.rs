//! Cases: a record, and a chain that is grown one step at a time to suit it.

use fastrand::Rng;
use mqferry_config::{Config, Findings};
use mqferry_record::transform::{Class, PREDICATES, TRANSFORMS};
use mqferry_record::{Chain, Record, Role, converter};

use super::options::{self, HEADERS};
use super::payloads::{self, one_in, pick};
use crate::support::{Case, JSON, STRING, ask_mqferry};

const TOPICS: &[&str] = &["t", "orders.eu", "ORDERS-12", "${timestamp}"];
const REPLACE_NULL: &str = "replace.null.with.default";

pub fn case(rng: &mut Rng, has_predicates: bool) -> Case {
    let mut case = without_transforms(rng);
    for index in 0..pick(rng, &[1, 1, 2, 2, 3, 4, 6]) {
        let Some(record) = outcome(&case) else { break };
        let class = &TRANSFORMS[rng.usize(..TRANSFORMS.len())];
        // A few steps are taken blindly, so that a wrong refusal cannot hide from the comparison.
        let is_blind = one_in(rng, 9);
        for _ in 0..4 {
            let mut longer = case.clone();
            let alias = format!("t{index}");
            add(rng, &mut longer.config, "transforms", &alias, class, &record);
            if has_predicates && (one_in(rng, 6) || class.name.ends_with("Filter")) {
                add_condition(rng, &mut longer.config, &alias, &record);
            }
            if is_blind || outcome(&longer).is_some() {
                case = longer;
                break;
            }
        }
    }
    // JSON cannot hold all that transforms make, and Connect prints bytes within text as an address.
    let has_bytes = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("bytes");
    let is_printable = !case.record.key.iter().chain(&case.record.value).any(|bytes| has_bytes(bytes));
    if is_printable && (one_in(rng, 8) || (ask_mqferry(&case).record().is_none() && rng.bool())) {
        case = case.out("key.converter", STRING).out("value.converter", STRING);
    }
    case
}

fn without_transforms(rng: &mut Rng) -> Case {
    let mut case = Case::new(JSON, JSON).config("key.converter", JSON).out("key.converter", JSON);
    for part in ["key", "value"] {
        let has_schema = rng.bool();
        let payload = if has_schema { payloads::enveloped(rng) } else { payloads::schemaless(rng) };
        case = case
            .config(format!("{part}.converter.schemas.enable"), has_schema.to_string())
            .config(format!("{part}.converter.{REPLACE_NULL}"), one_in(rng, 4).to_string())
            .out(format!("{part}.converter.{REPLACE_NULL}"), one_in(rng, 4).to_string())
            .out(format!("{part}.converter.decimal.format"), pick(rng, &["BASE64", "NUMERIC"]));
        if !one_in(rng, 14) {
            case = if part == "key" { case.key(payload) } else { case.value(payload) };
        }
    }
    for _ in 0..rng.u32(..3) {
        case = case.header(pick(rng, HEADERS), pick(rng, &["x", "12", ""]));
    }
    if rng.bool() {
        case = case.out("header.converter", JSON);
    }
    case.record.topic = pick(rng, TOPICS).into();
    case.record.timestamp = (!one_in(rng, 6)).then(|| payloads::integer(rng) & i64::MAX);
    (case.partition, case.offset) = (rng.i32(0..100), rng.i64(0..i64::MAX));
    case
}

fn add<T: ?Sized>(
    rng: &mut Rng,
    config: &mut Config,
    list: &str,
    alias: &str,
    class: &Class<T>,
    record: &Record,
) {
    config.entry(list.into()).and_modify(|aliases| *aliases += &format!(",{alias}")).or_insert(alias.into());
    let short_name = class.name.rsplit('.').next().unwrap();
    let mut options = options::for_class(rng, short_name, record);
    if class.keys.iter().any(|key| key.name == REPLACE_NULL) && !one_in(rng, 3) {
        options.insert(REPLACE_NULL.into(), pick(rng, &["false", "false", "False", "true"]).into());
    }
    let is_short = !short_name.contains('$') && one_in(rng, 4);
    options.insert("type".into(), if is_short { short_name } else { class.name }.into());
    config.extend(options.into_iter().map(|(key, value)| (format!("{list}.{alias}.{key}"), value)));
}

fn add_condition(rng: &mut Rng, config: &mut Config, alias: &str, record: &Record) {
    let (predicate, class) = (format!("if.{alias}"), &PREDICATES[rng.usize(..PREDICATES.len())]);
    add(rng, config, "predicates", &predicate, class, record);
    config.insert(format!("transforms.{alias}.predicate"), predicate);
    if rng.bool() {
        config.insert(
            format!("transforms.{alias}.negate"),
            pick(rng, &["true", "TRUE", "false", "true "]).into(),
        );
    }
}

/// Damages one of the chain's keys, as a slip of the hand would.
pub fn spoil(rng: &mut Rng, case: &mut Case) {
    const ODD: &[&str] = &[
        "",
        " ",
        ",",
        ":",
        "a,a",
        "a,,b",
        "a:",
        ":a",
        "a:b:c",
        "a:b::",
        "a::b",
        "int8:",
        "int8,int8",
        "a:bytes",
        "a:int8,string",
        "`",
        "`a`.",
        "`a\\`",
        "a..b",
        ".",
        "(",
        "!",
        "yes",
        "T",
        "'",
        "2147483648",
        "V3",
        "MOVE",
        "Cast$Value",
        "Value",
        "Filter",
        "HasHeaderKey",
        "java.lang.String",
        "t0,t0",
    ];
    let keys = case.config.keys().filter(|key| !key.contains(".converter"));
    let Some(key) = rng.choice(keys.cloned().collect::<Vec<_>>()) else { return };
    let mut value = case.config.remove(&key).unwrap();
    let value = match rng.u32(..9) {
        0 => return,
        1 => format!(" {value}\t"),
        2 => value.to_uppercase(),
        3 => format!("{value},{value}"),
        4 => value.split('$').next().unwrap().into(),
        5 => {
            value.pop();
            value
        }
        _ => pick(rng, ODD).into(),
    };
    case.config.insert(key, value);
}

pub fn read(case: &Case) -> Option<Record> {
    let read = |key, role, bytes| {
        converter::configure(&case.config, key, role, &mut Findings::default())?.read(bytes).ok()
    };
    Some(Record {
        topic: case.record.topic.as_str().into(),
        timestamp: case.record.timestamp,
        key: read("key.converter", Role::Key, case.record.key.clone())?,
        value: read("value.converter", Role::Value, case.record.value.clone())?,
        ..Record::default()
    })
}

/// What the next step would be given. A filter is passed over.
fn outcome(case: &Case) -> Option<Record> {
    let record = Record { partition: Some(case.partition), offset: Some(case.offset), ..read(case)? };
    let chain = Chain::configure(&case.config, &mut Findings::default())?;
    let mut steps = chain.steps.iter().filter(|step| !step.class.ends_with("Filter"));
    steps.try_fold(record, |record, step| step.apply(record).ok()?)
}
