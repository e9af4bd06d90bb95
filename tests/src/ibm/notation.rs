//! How the files write statements and bytes.

use serde_json::{Deserializer, Map, Value, json};

/// Some words, and then a JSON object.
pub struct Statement {
    pub words: Vec<String>,
    pub object: Map<String, Value>,
}

pub fn statements(file: &str) -> Vec<Statement> {
    let text = super::read(file);
    let text = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
    let (mut rest, mut all) = (text.as_str(), Vec::new());
    while let Some(start) = rest.find('{') {
        let words: Vec<String> = rest[..start].split_whitespace().map(Into::into).collect();
        let mut objects = Deserializer::from_str(&rest[start..]).into_iter();
        let object = objects.next().expect("a brace was found");
        let object = object.unwrap_or_else(|error| panic!("{file}, at {words:?}: {error}"));
        rest = &rest[start + objects.byte_offset()..];
        all.push(Statement { words, object });
    }
    assert_eq!(rest.trim(), "", "{file} ends in mid-statement");
    all
}

pub fn bytes(written: &Value) -> Option<Vec<u8>> {
    match written {
        Value::Null => None,
        Value::String(text) => Some(text.clone().into()),
        other => match other.as_object().and_then(|object| object.iter().next()) {
            Some((kind, Value::String(digits))) if kind == "hex" => Some(from_hex(digits)),
            Some((kind, payload)) => Some(envelope(kind, payload).into()),
            None => panic!("{other} does not stand for bytes"),
        },
    }
}

/// The inverse of [`bytes`], which loses nothing.
pub fn show(bytes: Option<&[u8]>) -> Value {
    let Some(bytes) = bytes else { return Value::Null };
    match str::from_utf8(bytes) {
        Ok(text) => as_envelope(text).unwrap_or_else(|| text.into()),
        Err(_) => json!({"hex": hex(bytes)}),
    }
}

fn as_envelope(text: &str) -> Option<Value> {
    let parsed: Value = serde_json::from_str(text).ok()?;
    let (schema, payload) = (parsed.get("schema")?, parsed.get("payload")?);
    let mark = if schema["optional"] == true { "?" } else { "" };
    let kind = schema["type"].as_str().map_or("schemaless".into(), |kind| format!("{kind}{mark}"));
    (envelope(&kind, payload) == text).then(|| json!({kind: payload}))
}

/// As `JsonConverter` writes a value with a plain schema, or with none.
fn envelope(kind: &str, payload: &Value) -> String {
    let schema = match kind.trim_end_matches('?') {
        "schemaless" => "null".into(),
        name => {
            format!(r#"{{"type":"{name}","optional":{}}}"#, kind.ends_with('?'))
        }
    };
    format!(r#"{{"schema":{schema},"payload":{payload}}}"#)
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn from_hex(digits: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).expect("two hex digits");
    (0..digits.len()).step_by(2).map(byte).collect()
}
