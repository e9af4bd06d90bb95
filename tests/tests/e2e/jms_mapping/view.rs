//! Compares what we read in a message with what `JmsPeer` reports of it.

use mqferry_mq::jms::{Body, Property, Received, Style};
use mqferry_mq::{Message, MessageError};
pub use mqferry_tests::ibm::notation::{from_hex, hex};
use serde_json::{Value, json};

fn typed(kind: &Value, text: &Value) -> Property {
    let text = text.as_str().unwrap_or_default();
    match kind.as_str().unwrap() {
        "null" => Property::Null,
        "boolean" => Property::Boolean(text.parse().unwrap()),
        "byte" => Property::Byte(text.parse().unwrap()),
        "short" => Property::Short(text.parse().unwrap()),
        "integer" => Property::Int(text.parse().unwrap()),
        "long" => Property::Long(text.parse().unwrap()),
        "float" => Property::Float(text.parse().unwrap()),
        "double" => Property::Double(text.parse().unwrap()),
        "string" => Property::String(text.into()),
        "character" => Property::Char(text.parse().unwrap()),
        "bytes" => Property::Bytes(from_hex(text).into()),
        other => panic!("unknown type {other}"),
    }
}

/// From an array of `[name, type, text]`, if there is one.
pub fn entries(list: &Value) -> Vec<(String, Property)> {
    let all = list.as_array().into_iter().flatten();
    all.map(|entry| (entry[0].as_str().unwrap().into(), typed(&entry[1], &entry[2]))).collect()
}

/// `map` and `stream` are the keys of those bodies.
pub fn body(message: &Value, map: &str, stream: &str) -> Body {
    let text = message["text"].as_str();
    match message["type"].as_str().unwrap() {
        "text" => text.map_or(Body::None, |text| Body::Text(text.into())),
        "bytes" => Body::Bytes(from_hex(message["hex"].as_str().unwrap()).into()),
        "map" => Body::Map(entries(&message[map])),
        "stream" => Body::Stream(
            message[stream].as_array().unwrap().iter().map(|item| typed(&item[0], &item[1])).collect(),
        ),
        // A short ASCII String, by the grammar of Java's serialization.
        "object" => text.map_or(Body::None, |text| {
            Body::Object([b"\xAC\xED\0\x05t\0", &[text.len() as u8][..], text.as_bytes()].concat().into())
        }),
        _ => Body::None,
    }
}

/// `result` is that of a browse. A message that the client cannot read must be an error for us too.
pub fn differences(message: &Message, reading: (Style, bool), result: &Value) -> Vec<String> {
    let compared = compare(message, reading, &result[0]);
    match (compared, result[0].is_object()) {
        (Ok(differences), true) => differences,
        (Err(_), false) => Vec::new(),
        (ours, _) => vec![format!(
            "the client gave {result:.200}, and we {:?}",
            ours.map(drop),
            result = result.to_string()
        )],
    }
}

fn compare(
    message: &Message,
    (style, mqmd): (Style, bool),
    report: &Value,
) -> Result<Vec<String>, MessageError> {
    let received = Received::of(message, style)?;
    let (our_body, properties) = (received.body()?, received.properties(mqmd)?);
    if !report.is_object() {
        return Ok(Vec::new());
    }
    let fields = json!({
        "type": received.kind().name(),
        "messageId": received.message_id(),
        "correlationId": received.correlation_id(),
        "correlationIdHex": received.correlation_id_bytes().map(|bytes| hex(&bytes)),
        "timestamp": received.timestamp().unwrap_or(0),
        "destination": received.destination(),
        "replyTo": received.reply_to(),
        "jmsType": received.jms_type(),
        "deliveryMode": received.delivery_mode(),
        "priority": received.priority(),
        "redelivered": received.redelivered(),
    });
    let mut pairs: Vec<_> = fields
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, ours)| (&**key, ours.to_string(), report[key].to_string()))
        .collect();
    let their_body = match body(report, "typedMap", "typedStream") {
        Body::Bytes(_) if report["body"].is_null() => Body::None,
        other => other,
    };
    // As text, in which NaN equals itself.
    pairs.push(("the body", format!("{our_body:?}"), format!("{their_body:?}")));
    let [ours, theirs] = [properties, entries(&report["typedProperties"])].map(without_countdown);
    pairs.push(("the properties", format!("{ours:?}"), format!("{theirs:?}")));
    // With no time in an RFH2, each reader adds what is left of the expiry to its own clock.
    let (ours, theirs) = (received.expiration(), report["expiration"].as_i64().unwrap());
    let slack = if message.data.windows(5).any(|tag| tag == b"<Exp>") { 0 } else { 600_000 };
    if ours.abs_diff(theirs) > slack {
        pairs.push(("the expiration", ours.to_string(), theirs.to_string()));
    }
    let different = pairs.into_iter().filter(|(_, ours, theirs)| ours != theirs);
    Ok(different
        .map(|(what, ours, theirs)| format!("{what}: the client has {theirs}\n    and we {ours}"))
        .collect())
}

fn without_countdown(mut properties: Vec<(String, Property)>) -> Vec<(String, Property)> {
    for (name, value) in &mut properties {
        if let ("JMS_IBM_MQMD_Expiry", Property::Int(tenths)) = (&**name, value) {
            *tenths = tenths.signum();
        }
    }
    properties
}
