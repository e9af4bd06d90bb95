//! Keys and values as JSON, with schemas and without.

use fastrand::Rng;
use serde_json::{Value as Json, json};

/// `Aa` and `BB` have one hash, and several of the others share a bin in a small table.
pub const NAMES: &[&str] = &[
    "a",
    "b",
    "c",
    "q",
    "A",
    "Q",
    "Aa",
    "BB",
    "id",
    "name",
    "amount",
    "currency",
    "when",
    "order",
    "a.b",
    "a_b",
    "ab",
    "x`y",
    "x`.y",
    "`",
    "b\\",
    "é",
    "🚚",
    "two words",
    "a_name_that_is_too_long_to_be_held_inline",
];

/// It is in each set of names that have one hash.
pub const FIRST_COLLISION: &str = "AaAaAaAaAa";

const STRINGS: &[&str] = &[
    "",
    "0",
    "7",
    "-128",
    "128",
    "+12",
    "007",
    " 5",
    "32768",
    "2147483648",
    "9223372036854775807",
    "١٢",
    "1.5",
    "1e3",
    "-0",
    "1e400",
    "2.5f",
    "0x1p3",
    "NaN",
    "true",
    "TRUE",
    "no",
    "é€🚚",
    "say \"\\\"",
    "2024-02-29",
    "2024-02-30junk",
    "1969-12-31 23:59:59",
    "2023-11-14T22:13:20.123Z",
    "1500-03-01",
    "20240101",
    "12:34:56",
];

const INTEGERS: &[i64] = &[
    0,
    1,
    -1,
    127,
    128,
    300,
    -32_769,
    16_777_217,
    86_399_999,
    86_400_000,
    -86_400_001,
    4_294_967_296,
    1_700_000_000,
    1_700_000_000_123,
    1_700_000_000_123_456,
    -12_219_292_800_001,
    i64::MAX,
    i64::MIN,
];

const FLOATS: &[f64] = &[0.5, -0.5, 1.0, 1.1, 255.9, -129.5, 1e-4, 1e7, 3e9, -3e9, 1e20, -1e20, 2e23, 3e38];

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn one_in(rng: &mut Rng, count: u32) -> bool {
    rng.u32(..count) == 0
}

pub fn integer(rng: &mut Rng) -> i64 {
    if rng.bool() { pick(rng, INTEGERS) } else { rng.i64(..) >> rng.u32(..64) }
}

/// The counts include those at which a `HashMap` grows, and enough equal hashes to make a bin a tree.
fn names(rng: &mut Rng, is_top: bool) -> Vec<String> {
    let count =
        if is_top { pick(rng, &[0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 11, 12, 13, 24]) } else { rng.usize(..4) };
    let mut names: Vec<String> = NAMES.iter().map(|name| (*name).into()).collect();
    rng.shuffle(&mut names);
    names.truncate(count);
    if is_top && one_in(rng, 25) {
        let collision = |bits: usize| (0..5).map(|bit| ["Aa", "BB"][bits >> bit & 1]).collect();
        names.extend((0..rng.usize(7..32)).map(collision));
        rng.shuffle(&mut names);
    }
    names
}

pub fn schemaless(rng: &mut Rng) -> String {
    if one_in(rng, 8) { any(rng, 2) } else { object(rng, 0) }
}

fn object(rng: &mut Rng, depth: u32) -> String {
    let mut names: Vec<_> = names(rng, depth == 0).iter().map(|name| json!(name).to_string()).collect();
    if one_in(rng, 12) {
        names.push(pick(rng, &[r#""""#, r#""\ud83d""#, r#""\ude9a""#]).into());
    }
    let members: Vec<_> = names.iter().map(|name| format!("{name}:{}", any(rng, depth + 1))).collect();
    format!("{{{}}}", members.join(","))
}

fn any(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..if depth < 4 { 13 } else { 10 }) {
        0 => "null".into(),
        1 => rng.bool().to_string(),
        2..=4 => integer(rng).to_string(),
        5 => json!(pick(rng, FLOATS)).to_string(),
        6..=9 => json!(pick(rng, STRINGS)).to_string(),
        10 => format!("[{}]", (0..rng.u32(..3)).map(|_| any(rng, depth + 1)).collect::<Vec<_>>().join(",")),
        _ => object(rng, depth),
    }
}

pub fn enveloped(rng: &mut Rng) -> String {
    let schema = if one_in(rng, 7) { schema(rng, 2) } else { struct_schema(rng, 0) };
    json!({"payload": payload(rng, &schema), "schema": schema}).to_string()
}

fn struct_schema(rng: &mut Rng, depth: u32) -> Json {
    let fields = names(rng, depth == 0).into_iter().map(|name| {
        let mut field = schema(rng, depth + 1);
        field["field"] = name.into();
        field
    });
    let shape = json!({"type": "struct", "fields": fields.collect::<Json>()});
    with_details(rng, shape)
}

fn schema(rng: &mut Rng, depth: u32) -> Json {
    let logical = |kind, name| json!({"type": kind, "name": format!("org.apache.kafka.connect.data.{name}")});
    let shape = match rng.u32(..if depth < 4 { 42 } else { 34 }) {
        0..=11 => json!({"type": pick(rng, &["int8", "int16", "int32", "float", "double", "boolean"])}),
        12..=22 => json!({"type": pick(rng, &["int64", "string", "string"])}),
        23 => json!({"type": "bytes"}),
        24..=25 => logical("int32", "Date"),
        26..=27 => logical("int32", "Time"),
        28..=30 => logical("int64", "Timestamp"),
        31..=33 => {
            let mut decimal = logical("bytes", "Decimal");
            decimal["parameters"] = json!({"scale": pick(rng, &["0", "0", "2", "9", "-3"])});
            decimal
        }
        34..=35 => json!({"type": "array", "items": schema(rng, depth + 1)}),
        36 => {
            let keys = json!({"type": pick(rng, &["string", "int32"])});
            json!({"type": "map", "keys": keys, "values": schema(rng, depth + 1)})
        }
        _ => return struct_schema(rng, depth),
    };
    let mut schema = with_details(rng, shape);
    if one_in(rng, 4) {
        schema["default"] = present(rng, &schema);
    }
    schema
}

fn with_details(rng: &mut Rng, mut schema: Json) -> Json {
    schema["optional"] = rng.bool().into();
    let details = [
        ("name", json!("shop.Order")),
        ("version", json!(3)),
        ("doc", json!("Why")),
        ("parameters", json!({"p": "1"})),
    ];
    for (key, value) in details {
        if schema.get(key).is_none() && one_in(rng, 6) {
            schema[key] = value;
        }
    }
    schema
}

fn payload(rng: &mut Rng, schema: &Json) -> Json {
    let odds = if schema.get("default").is_some() { 3 } else { 7 };
    if schema["optional"] == true && one_in(rng, odds) { Json::Null } else { present(rng, schema) }
}

fn present(rng: &mut Rng, schema: &Json) -> Json {
    let logical = schema["name"].as_str().and_then(|name| name.rsplit('.').next());
    match (schema["type"].as_str().unwrap(), logical) {
        (_, Some("Time")) => pick(rng, &[0, 1, 45_296_789, 86_400_000]).into(),
        (_, Some("Date")) => pick(rng, &[0, 1, -1, 19_782, -200_000, i32::MAX]).into(),
        ("int8", _) => (integer(rng) as i8).into(),
        ("int16", _) => (integer(rng) as i16).into(),
        ("int32", _) => (integer(rng) as i32).into(),
        ("int64", _) => integer(rng).into(),
        ("float" | "double", _) => pick(rng, FLOATS).into(),
        ("boolean", _) => rng.bool().into(),
        ("string", _) => pick(rng, STRINGS).into(),
        ("bytes", _) => pick(rng, &["AA==", "MDk=", "/w==", "gAAAAAE=", "AQIDBAUGBwgJCgsM"]).into(),
        ("array", _) => (0..rng.u32(..3)).map(|_| payload(rng, &schema["items"])).collect(),
        ("map", _) if schema["keys"]["type"] == "string" => {
            names(rng, false).into_iter().map(|name| (name, payload(rng, &schema["values"]))).collect()
        }
        ("map", _) => {
            (0..rng.u32(..3)).map(|key| json!([key * 17, payload(rng, &schema["values"])])).collect()
        }
        _ => (schema["fields"].as_array().unwrap().iter())
            .map(|field| (field["field"].as_str().unwrap(), payload(rng, field)))
            .collect(),
    }
}
