//! Schemas, and values under them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use mqferry_record::converter::json;

use super::generate::{damaged, integer, list, pick, real, string, value};
use super::{envelope, enveloped};
use crate::support::{
    Answer, Case, Difference, JSON, SILENT_DAMAGE, Stage, ask_mqferry, assert_same_as_connect, case_count,
    rng,
};

/// A schema's members, and what makes values for it.
struct Generated {
    members: Vec<String>,
    is_string: bool,
    may_be_null: bool,
    make: Box<dyn Fn(&mut Rng) -> String>,
}

impl Generated {
    fn of(name: &str, make: impl Fn(&mut Rng) -> String + 'static) -> Self {
        let members = vec![format!(r#""type":"{name}""#)];
        Self { members, is_string: name == "string", may_be_null: false, make: Box::new(make) }
    }

    fn with(mut self, name: &str, value: &str) -> Self {
        self.members.push(format!(r#""{name}":{value}"#));
        self
    }

    fn logical(self, name: &str) -> Self {
        self.with("name", &format!(r#""org.apache.kafka.connect.data.{name}""#))
    }

    fn schema(&self) -> String {
        format!("{{{}}}", self.members.join(","))
    }

    fn value(&self, rng: &mut Rng) -> String {
        if rng.u8(..if self.may_be_null { 4 } else { 200 }) == 0 { "null".into() } else { (self.make)(rng) }
    }
}

fn base64(rng: &mut Rng) -> String {
    let group = |rng: &mut Rng| BASE64_STANDARD.encode(&rng.u128(..).to_be_bytes()[..rng.usize(..14)]);
    match rng.u8(..20) {
        0 => format!(r#"" {}\n{} ""#, group(rng), group(rng)),
        1 => format!(
            "\"{}\"",
            (0..rng.u8(..9)).map(|_| pick(rng, &["A", "/", "r", "=", " ", "-"])).collect::<String>()
        ),
        _ => format!("\"{}\"", group(rng)),
    }
}

/// Java hashes bytes and structs by address, so a key holds none.
fn generate(rng: &mut Rng, depth: usize, is_key: bool) -> Generated {
    let number = |rng: &mut Rng| if rng.u8(..4) == 0 { integer(rng, 64) } else { real(rng) };
    let mut made = match rng.u8(..if depth == 0 { 11 } else { 22 }) {
        0 => Generated::of("boolean", |rng| rng.bool().to_string()),
        1 | 2 => {
            let bits = 8 << rng.u8(..4);
            Generated::of(&format!("int{bits}"), move |rng| {
                integer(rng, bits) + pick(rng, &["", "", ".0", "0e-1"])
            })
        }
        3 => Generated::of(pick(rng, &["float", "double"]), number),
        4 if !is_key => Generated::of("bytes", base64),
        5 => Generated::of("int32", |rng| integer(rng, 32)).logical("Date"),
        6 => Generated::of("int32", |rng| rng.i32(-500_000..87_000_000).to_string()).logical("Time"),
        7 => Generated::of("int64", |rng| integer(rng, 64)).logical("Timestamp"),
        8 => Generated::of("bytes", move |rng| if rng.u8(..4) == 0 { number(rng) } else { base64(rng) })
            .logical("Decimal")
            .with("parameters", &format!(r#"{{"scale":"{}"}}"#, pick(rng, &["2", "2", "0", "-3", "+12"]))),
        11 | 12 => {
            let items = generate(rng, depth - 1, is_key);
            let schema = items.schema();
            Generated::of("array", move |rng| format!("[{}]", list(rng, 3, |rng| items.value(rng))))
                .with("items", &schema)
        }
        13..17 => map(generate(rng, depth - 1, true), generate(rng, depth - 1, is_key)),
        17.. if !is_key => structure(rng, depth),
        _ => Generated::of("string", string),
    };
    made.may_be_null = rng.bool();
    if made.may_be_null || rng.bool() {
        let optional = made.may_be_null.to_string();
        made = made.with("optional", &optional);
    }
    for (name, choices) in [
        ("version", &["1", "-7", "1.0", "\"1\""][..]),
        ("doc", &[r#""é\n""#, "\"\"", "null", "5"]),
        ("unknown", &["[{}]"]),
    ] {
        if rng.u8(..6) == 0 {
            made = made.with(name, pick(rng, choices));
        }
    }
    if rng.u8(..if made.members[0].contains("struct") { 50 } else { 4 }) == 0 {
        let default = made.value(rng);
        made = Generated { may_be_null: true, ..made.with("default", &default) };
    }
    rng.shuffle(&mut made.members);
    made
}

fn map(keys: Generated, values: Generated) -> Generated {
    let schemas = (keys.schema(), values.schema());
    let make = move |rng: &mut Rng| match keys.is_string {
        true => format!("{{{}}}", list(rng, 5, |rng| format!("{}:{}", string(rng), values.value(rng)))),
        false => format!("[{}]", list(rng, 5, |rng| format!("[{},{}]", keys.value(rng), values.value(rng)))),
    };
    Generated::of("map", make).with("keys", &schemas.0).with("values", &schemas.1)
}

fn structure(rng: &mut Rng, depth: usize) -> Generated {
    let most = if depth == 1 && rng.u8(..10) == 0 { 24 } else { 5 };
    let fields: Vec<_> = (0..rng.u8(..most))
        .map(|index| {
            let name =
                format!("\"{}{index}\"", pick(rng, &["f", "é", r"\n", "a rather long name for a field "]));
            (name.clone(), generate(rng, depth - 1, false).with("field", &name))
        })
        .collect();
    let schemas: Vec<_> = fields.iter().map(|(_, field)| field.schema()).collect();
    let make = move |rng: &mut Rng| {
        let mut members: Vec<_> =
            fields.iter().map(|(name, field)| format!("{name}:{}", field.value(rng))).collect();
        match rng.u8(..8) {
            0 => members.retain(|member| !member.ends_with(":null")),
            1 => members.push(format!("\"extra\":{}", value(rng, 1))),
            2 => members.splice(..0, fields.iter().map(|(name, _)| format!("{name}:[1e3]"))).for_each(drop),
            3 => rng.shuffle(&mut members),
            _ => {}
        }
        format!("{{{}}}", members.join(","))
    };
    Generated::of("struct", make).with("fields", &format!("[{}]", schemas.join(",")))
}

fn case(rng: &mut Rng, schema: &str, payload: &str) -> Case {
    let role = pick(rng, &["key", "header", "value", "value", "value"]);
    let key = |name: &str| format!("{role}.converter{name}");
    let mut case = (Case::new(JSON, JSON).config(key(""), JSON).out(key(""), JSON))
        .config(key(".replace.null.with.default"), pick(rng, &["true", "true", "false"]))
        .config(key(".schemas.cache.size"), pick(rng, &["1000", "0", "-1"]))
        .out(key(".replace.null.with.default"), pick(rng, &["true", "FALSE"]))
        .out(key(".schemas.enable"), pick(rng, &["true", "true", "false"]))
        .out(key(".decimal.format"), pick(rng, &["BASE64", "NUMERIC", "numeric"]));
    let bytes = match rng.u8(..4) {
        0 => {
            case = case.config(key(".schema.content"), schema);
            payload.into()
        }
        1 => format!(r#"{{"payload":{payload}, "schema":{schema}}}"#),
        _ => envelope(schema, payload),
    };
    match role {
        "key" => case.key(bytes),
        "header" => case.header("first", &bytes).header("cached", &bytes),
        _ => case.value(bytes),
    }
}

#[test]
fn generated_schemas_and_values_come_out_the_same() {
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(2000))
        .map(|_| {
            let depth = rng.usize(..4);
            let made = generate(&mut rng, depth, false);
            let payload = made.value(&mut rng);
            case(&mut rng, &made.schema(), &payload)
        })
        .collect();
    let tally = assert_same_as_connect(&cases, &[]);
    assert!(tally["same bytes"] > cases.len() * 2 / 3);
}

#[test]
fn values_and_schemas_that_do_not_fit_are_refused_or_read_alike() {
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(3000))
        .map(|_| {
            let depth = rng.usize(..2);
            let mut made = generate(&mut rng, depth, false);
            let mut payload = made.value(&mut rng);
            let other = generate(&mut rng, depth, false);
            match rng.u8(..5) {
                0 => {
                    payload =
                        pick(&mut rng, &["", " ", "{}", "[]", "[[1]]", "\"1\"", "1", "1.5", "true"]).into()
                }
                1 => drop(made.members.pop()),
                2 => made.members.extend(other.members.into_iter().filter(|member| !member.contains("type"))),
                3 => {
                    let name = pick(
                        &mut rng,
                        &["type", "fields", "items", "keys", "values", "parameters", "default"],
                    );
                    let odd =
                        ["null", "[]", "[null]", "{}", r#"{"b":"1","a":1,"a":"2"}"#, r#"{"scale":"x"}"#];
                    made = made.with(name, pick(&mut rng, &odd));
                }
                _ => {
                    let whole = damaged(&mut rng, envelope(&made.schema(), &payload).as_bytes());
                    return Case::new(JSON, JSON).value(whole);
                }
            }
            case(&mut rng, &made.schema(), &payload)
        })
        .collect();
    let default = Difference {
        name: "a default in schema.content that Connect misreads",
        explains: |_, _, ours| {
            let causes = ["but its schema says", "has a fraction", "the integer does not fit"];
            matches!(ours, Answer::Refused(Stage::Config, cause) if cause.contains("default: "))
                && causes.iter().any(|cause| ours.is_refusal_saying(cause))
        },
    };
    assert_same_as_connect(&cases, &[SILENT_DAMAGE, &[default]].concat());
}

#[test]
fn a_logical_name_on_any_type_is_treated_alike() {
    let mut cases = Vec::new();
    for shape in [
        r#""type":"string""#,
        r#""type":"boolean""#,
        r#""type":"struct","fields":[]"#,
        r#""type":"array","items":{"type":"int8"}"#,
    ] {
        for name in ["Decimal", "Date", "Time", "Timestamp"] {
            let members = format!(
                r#"{shape},"name":"org.apache.kafka.connect.data.{name}","parameters":{{"scale":"0"}}"#
            );
            let map = format!(r#""type":"map","keys":{{{members}}},"values":{{"type":"int8"}}"#);
            for (members, payload) in [(&members, "5"), (&map, "{}"), (&map, r#"{"5":1}"#), (&map, "[[5,1]]")]
            {
                cases.extend([
                    enveloped(&format!("{{{members}}}"), payload),
                    enveloped(&format!(r#"{{{members},"default":{payload}}}"#), "null"),
                    enveloped(
                        &format!(r#"{{"type":"struct","fields":[{{{members},"field":"a"}}]}}"#),
                        &format!(r#"{{"a":{payload}}}"#),
                    ),
                ]);
            }
        }
    }
    assert_same_as_connect(&cases, &[]);
}

#[test]
fn envelopes_and_schema_content_are_checked_alike() {
    let int8 = r#"{"type":"int8"}"#;
    let mut cases = Vec::new();
    for value in [
        "",
        "null",
        "[]",
        "7",
        r#"{"schema":null}"#,
        r#"{"schema":null,"payload":1,"x":1}"#,
        r#"{"schema":1,"payload":1,"payload":2,"schema":null}"#,
        r#"{"sch\u0065ma":null,"payload":{"b":1,"a":2}}"#,
    ] {
        for content in ["", " ", "null", "{", "{}", r#"{"type":"string","optional":true}"#, int8] {
            let case = Case::new(JSON, JSON).config("value.converter.schema.content", content).value(value);
            cases.extend([case.clone(), case.config("value.converter.schemas.enable", "false")]);
        }
    }
    assert_same_as_connect(&cases, SILENT_DAMAGE);
    assert!(json::with_schema(int8).is_ok());
    assert!(json::with_schema(r#"{"type":"float64"}"#).unwrap_err().contains("a type is none of"));
}

#[test]
fn what_connect_would_misread_is_refused() {
    for (name, payload, cause) in [
        ("int8", "128", "the integer does not fit int8"),
        ("int64", "9223372036854775808", "the integer does not fit int64"),
        ("int32", "1.5", "has a fraction, or does not fit int32"),
        ("int32", "1e999999999", "has a fraction, or does not fit int32"),
        ("int32", r#""12""#, "it is a string, but its schema says int32"),
        ("double", r#""NaN""#, "it is a string, but its schema says float64"),
        ("boolean", "1", "it is an integer, but its schema says boolean"),
        ("string", "{}", "it is an object, but its schema says string"),
        ("bytes", "[]", "it is an array, but its schema says bytes"),
    ] {
        let schema =
            format!(r#"{{"type":"struct","fields":[{{"field":"a","type":"{name}","optional":true}}]}}"#);
        let answer = ask_mqferry(&enveloped(&schema, &format!(r#"{{"a":{payload}}}"#)));
        assert!(answer.is_refusal_saying(cause) && answer.is_refusal_saying("field \"a\""), "{answer}");
    }
}
