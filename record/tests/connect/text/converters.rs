//! The binary converters, `SimpleHeaderConverter`, and how a converter is named and configured.

use std::sync::Arc;

use bytes::Bytes;
use fastrand::Rng;
use mqferry_config::{Config, Findings};
use mqferry_record::{Converter, Role, converter};
use serde_json::{Value as Json, json};

use super::inference::header_text;
use super::pick;
use crate::support::{BYTE_ARRAY, Case, JSON, STRING, assert_same_as_connect, case_count, rng};

const BINARY: [(&str, usize); 7] = [
    ("Boolean", 1),
    ("ByteArray", 3),
    ("Short", 2),
    ("Integer", 4),
    ("Long", 8),
    ("Float", 4),
    ("Double", 8),
];

#[test]
fn binary_converters_match_connect_in_every_role() {
    let mut rng = rng();
    let cases = (0..case_count(1500)).map(|_| {
        let (reader, width) = BINARY[rng.usize(..BINARY.len())];
        let other = if rng.bool() { BINARY[rng.usize(..BINARY.len())].0 } else { "Json" };
        let writer = if rng.bool() { reader } else { other };
        let length = if rng.u8(..6) == 0 { rng.usize(..10) } else { width };
        let byte = |_| [0, 1, 0xFF, 0xFF, rng.u8(..)][rng.usize(..5)];
        let bytes: Bytes = (0..length).map(byte).collect();
        let bytes = (rng.u8(..8) > 0).then_some(bytes);
        let key = pick(&mut rng, "key.converter|value.converter|header.converter");
        let mut case = Case::new(STRING, STRING).config(key, reader).out(key, writer);
        match key {
            "key.converter" => case.record.key = bytes,
            "value.converter" => case.record.value = bytes,
            _ => case.record.headers.push(("h".into(), bytes)),
        }
        case
    });
    let schemaless = BINARY.iter().flat_map(|(writer, _)| {
        ["true", "7", "1.5", "\"a\"", "null", "[]"]
            .map(|json| Case::new(JSON, writer).config("value.converter.schemas.enable", "false").value(json))
    });
    let cases: Vec<_> = cases.chain(schemaless).collect();
    assert!(assert_same_as_connect(&cases, &[])["same bytes"] > cases.len() / 3);
}

#[test]
fn simple_headers_are_read_as_in_connect() {
    let mut rng = rng();
    let cases = (0..case_count(2000)).map(|_| {
        let mut bytes = header_text(&mut rng).into_bytes();
        if rng.u8(..10) == 0 {
            bytes.insert(rng.usize(..=bytes.len()), rng.u8(0x80..));
        }
        let writer = pick(&mut rng, "Simple|Simple|Simple|String|Json|Json|Short|Float|Boolean|ByteArray");
        let case = Case::new(STRING, STRING).header("h", bytes).out("header.converter", writer);
        case.out("header.converter.schemas.enable", pick(&mut rng, "true|false"))
    });
    let cases: Vec<_> = cases.collect();
    assert!(assert_same_as_connect(&cases, &[])["same bytes"] > cases.len() / 3);
}

/// A schema and a value for it. Java's `toString` loses bytes, so they come only if asked for.
fn typed_json(rng: &mut Rng, depth: u32, with_bytes: bool) -> (Json, Json) {
    let logical = |kind, name| json!({"type": kind, "name": format!("org.apache.kafka.connect.data.{name}")});
    let (mut schema, value) = match rng.u8(..if depth == 0 { 8 } else { 16 }) {
        0 => (json!({"type": pick(rng, "int8|int16|int32|int64")}), rng.i8(..).into()),
        1 => (json!({"type": pick(rng, "float|double")}), (rng.f64() * 10f64.powi(rng.i32(-5..9))).into()),
        2 => (json!({"type": "boolean"}), rng.bool().into()),
        3 => (logical("int32", pick(rng, "Date|Time")), rng.i32(0..90_000).into()),
        4 => (logical("int64", "Timestamp"), (rng.i64(..) >> 21).into()),
        5 => {
            let mut schema = logical("bytes", "Decimal");
            schema["parameters"] = json!({"scale": rng.i8(-3..12).to_string()});
            (schema, pick(rng, "AA==|/w==|MDk=|EjRWeJCrze8SNFZ4").into())
        }
        6 if with_bytes => (json!({"type": "bytes"}), pick(rng, "|AA==|+/8=").into()),
        6 | 7 => (json!({"type": "string"}), pick(rng, "|a|\"|\\|a\\\"b|é🚚|\n").into()),
        8 | 9 => {
            let (items, item) = typed_json(rng, depth - 1, with_bytes);
            (json!({"type": "array", "items": items}), vec![item; rng.usize(..3)].into())
        }
        10 | 11 => {
            let (values, value) = typed_json(rng, depth - 1, with_bytes);
            let map = (0..rng.u8(..4)).map(|_| (pick(rng, "a|b|id|\"|\\"), value.clone())).collect();
            (json!({"type": "map", "keys": {"type": "string"}, "values": values}), map)
        }
        _ => {
            let (mut fields, mut values) = (Vec::new(), json!({}));
            for name in ["z", "a\"", "é\\"].into_iter().take(rng.usize(..4)) {
                let (mut field, value) = typed_json(rng, depth - 1, with_bytes);
                if !value.is_object() && !value.is_array() && !value.is_null() && rng.bool() {
                    field["default"] = value.clone();
                }
                values[name] = if rng.u8(..3) == 0 { Json::Null } else { value };
                field["field"] = name.into();
                fields.push(field);
            }
            (json!({"type": "struct", "fields": fields}), values)
        }
    };
    schema["optional"] = true.into();
    (schema, if rng.u8(..12) == 0 { Json::Null } else { value })
}

#[test]
fn values_of_every_type_are_written_as_text_as_in_connect() {
    let mut rng = rng();
    let cases = (0..case_count(1500)).map(|_| {
        let writer = pick(&mut rng, "Simple|String");
        let (schema, payload) = typed_json(&mut rng, 3, writer == "Simple");
        (Case::new(STRING, STRING).header("h", json!({"schema": schema, "payload": payload}).to_string()))
            .config("header.converter", JSON)
            .config("header.converter.replace.null.with.default", pick(&mut rng, "true|false"))
            .out("header.converter", writer)
    });
    let cases: Vec<_> = cases.collect();
    assert!(assert_same_as_connect(&cases, &[])["same bytes"] > cases.len() * 9 / 10);
}

#[test]
fn class_names_resolve_as_in_connect() {
    let names = converter::CLASSES.iter().flat_map(|class| {
        let simple = class.simple_name();
        let short = simple.trim_end_matches("Converter").trim_end_matches("Header");
        let lower = simple.to_lowercase();
        [class.name.into(), format!(" {simple} "), short.into(), lower, format!("org.example.{simple}")]
    });
    let cases = names.chain([String::new(), "Converter".into()]).flat_map(|name| {
        ["key.converter", "header.converter"].map(|key| Case::new(STRING, STRING).config(key, &name))
    });
    assert_same_as_connect(&cases.collect::<Vec<_>>(), &[]);
}

fn configure(class: &str, options: &[&str]) -> (Option<Arc<dyn Converter>>, Findings) {
    let options = options.iter().map(|option| (format!("value.converter.{option}"), "true".into()));
    let config: Config = options.chain([("value.converter".into(), class.into())]).collect();
    let mut findings = Findings::default();
    (converter::configure(&config, "value.converter", Role::Value, &mut findings), findings)
}

#[test]
fn an_unknown_class_gets_advice() {
    let nearest = format!("cannot load Java plug-ins. Did you mean {JSON}?");
    for (class, advice) in [
        ("org.apache.kafka.connect.storage.JsonConverter", &*nearest),
        ("JSONConverter", &nearest),
        ("JsonConvertor", &nearest),
        ("Jsno", &nearest),
        ("io.confluent.connect.avro.AvroConverter", "cannot load Java plug-ins. It has BooleanConverter, "),
        ("SimpleHeaderConverter", "only for headers"),
    ] {
        let (converter, Findings { problems, .. }) = configure(class, &[]);
        assert!(converter.is_none());
        assert!(problems[0].message.contains(advice), "{problems:?}");
    }
}

#[test]
fn an_unknown_option_gets_a_warning_unless_configs_carry_it_everywhere() {
    let (converter, Findings { warnings, .. }) = configure(JSON, &["schema.registry.url", "schemas.enabled"]);
    assert!(converter.is_some());
    assert!(warnings[0].contains("\"value.converter.schema.registry.url\" is ignored"), "{warnings:?}");
    assert!(warnings[1].ends_with("Did you mean schemas.enable?"), "{warnings:?}");
    for class in [JSON, STRING, BYTE_ARRAY] {
        let (_, findings) = configure(class, &["converter.type", "plugin.version", "schemas.enable"]);
        assert!(findings.warnings.is_empty() && findings.problems.is_empty(), "{findings:?}");
    }
}

#[test]
fn bytes_pass_without_a_copy() {
    let (converter, bytes) = (configure(BYTE_ARRAY, &[]).0.unwrap(), Bytes::from(vec![7; 100]));
    let written = converter.write(converter.read(Some(bytes.clone())).unwrap()).unwrap().unwrap();
    assert_eq!((written.as_ptr(), written.len()), (bytes.as_ptr(), bytes.len()));
}
