//! Large and hostile records, and what errors give away.

use std::thread;

use mqferry_config::Findings;
use mqferry_record::{Chain, DataError, Datum, Field, Map, Record, Schema, Shape, Struct, Text, Value};

use super::settings::config;

fn apply(class: &str, options: &[&str], value: Datum) -> Result<Datum, DataError> {
    let options = config(options).into_iter().map(|(key, value)| (format!("transforms.a.{key}"), value));
    let mut config = config(&["transforms=a", &format!("transforms.a.type=~{class}$Value")]);
    config.extend(options);
    let chain = Chain::configure(&config, &mut Findings::default()).unwrap();
    Ok(chain.steps[0].apply(Record { value, ..Record::default() })?.unwrap().value)
}

fn map_of(members: Vec<(Text, Datum)>) -> Datum {
    Datum::schemaless(Map::linked(
        members.into_iter().map(|(name, datum)| (name.into(), datum.value)).collect(),
    ))
}

fn struct_of(members: Vec<(Text, Datum)>) -> Datum {
    let (fields, values): (_, Vec<_>) = members
        .into_iter()
        .map(|(name, datum)| (Field { name, schema: datum.schema.unwrap() }, datum.value))
        .unzip();
    let schema = Schema::required(Shape::Struct(fields));
    Datum::typed(schema.clone(), Struct { schema, values: values.into() })
}

fn leaves(count: usize) -> Vec<(Text, Datum)> {
    let leaf = Datum::typed(Schema::required(Shape::Boolean), true);
    (0..count).map(|index| (index.to_string().into(), leaf.clone())).collect()
}

fn names(datum: &Datum) -> Vec<String> {
    match &datum.value {
        Value::Struct(given) => given.schema.fields().iter().map(|field| field.name.to_string()).collect(),
        Value::Map(map) => (map.iter())
            .filter_map(|(key, _)| if let Value::String(name) = key { Some(name.to_string()) } else { None })
            .collect(),
        other => panic!("{} has no fields", other.kind()),
    }
}

#[test]
fn flatten_repeats_parents_names_only_up_to_its_limit() {
    // With its dot, such a parent takes all of 16 MiB, and of 128 bytes a field, for 64 fields.
    let longest = (16 << 20) / 64 + 128 - 1;
    for nest in [map_of, struct_of] {
        let flatten = |length, count| {
            apply("Flatten", &[], nest(vec![("p".repeat(length).into(), nest(leaves(count)))]))
        };
        assert_eq!(names(&flatten(longest, 64).unwrap()).len(), 64);
        for (length, count) in [(longest + 1, 64), (1 << 20, 50_000)] {
            let error = flatten(length, count).unwrap_err().to_string();
            assert!(error.contains("16 MiB") && error.len() < 200, "{error}");
        }
    }
}

#[test]
fn flatten_takes_the_deepest_record_on_a_small_stack() {
    let flatten_deepest = || {
        for nest in [map_of, struct_of] {
            let deep = (1..1000).fold(nest(leaves(1)), |inner, _| nest(vec![("a".into(), inner)]));
            assert_eq!(names(&apply("Flatten", &[], deep).unwrap()), ["a.".repeat(999) + "0"]);
        }
    };
    thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(flatten_deepest).unwrap().join().unwrap();
}

/// At this width, work that grew with the square of it would not finish.
#[test]
fn wide_records_pass() {
    const WIDTH: usize = 100_000;
    for nest in [map_of, struct_of] {
        let mut datum = nest(leaves(WIDTH));
        for (class, options) in [
            ("Flatten", &[][..]),
            ("MaskField", &["fields=1"]),
            ("ReplaceField", &["exclude=2", "renames=3:three"]),
            ("InsertField", &["topic.field=topic"]),
            ("Cast", &["spec=4:string"]),
            ("HeaderFrom", &["fields=5", "headers=h", "operation=move"]),
        ] {
            datum = apply(class, options, datum).unwrap();
        }
        assert_eq!(names(&datum).len(), WIDTH - 1);
    }
}

#[test]
fn errors_name_the_field_but_quote_it_only_on_request() {
    for (class, options) in [
        ("Cast", &["spec=card:int32"][..]),
        ("TimestampConverter", &["field=card", "target.type=unix", "format=yyyy-MM-dd"]),
    ] {
        let card = Datum::schemaless("4111111111111111");
        let error = apply(class, options, map_of(vec![("card".into(), card)])).unwrap_err();
        assert!(error.to_string().contains("\"card\"") && !error.to_string().contains("4111"), "{error}");
        assert!(error.with_payload().contains("4111111111111111"));
    }
}
