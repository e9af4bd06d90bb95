//! Hides what varies from run to run: the clock, generated ids, Java's addresses and the topics' prefix.

use serde_json::{Value, json};

/// In 2020. Every time that a case gives is earlier.
const RECENT_MILLIS: i64 = 1_600_000_000_000;
const RECENT_DATE: &str = "20200913";
/// `AMQ ` in hex.
const GENERATED_ID: &str = "414d5120";
/// An expiry counts down, in tenths of a second. The cases use whole multiples of these ten minutes.
const EXPIRY_STEP: u64 = 6000;

pub fn answer(answer: Value, topic_prefix: &str) -> Value {
    let text = without_addresses(&answer.to_string().replace(topic_prefix, "topic"));
    let mut answer: Value = serde_json::from_str(&text).expect("it is still JSON");
    if answer["timestamp"].as_i64() > Some(RECENT_MILLIS) {
        answer["timestamp"] = json!("now");
    }
    for header in answer.get_mut("headers").and_then(Value::as_array_mut).into_iter().flatten() {
        match header[0].as_str() {
            Some("__connect.errors.timestamp") => header[1] = json!("now"),
            Some("JMS_IBM_MQMD_Expiry") => round_expiry(header[1].get_mut("int32")),
            _ => {}
        }
    }
    round_expiry(answer.get_mut("Expiry"));
    for id in ["MsgId", "GroupId"] {
        if answer[id].as_str().is_some_and(|id| id.starts_with(GENERATED_ID)) {
            answer[id] = json!("generated");
        }
    }
    if answer["PutDate"].as_str() > Some(RECENT_DATE) {
        (answer["PutDate"], answer["PutTime"]) = (json!("today"), json!("now"));
    }
    for folder in answer.pointer_mut("/rfh2/folders").and_then(Value::as_array_mut).into_iter().flatten() {
        *folder = json!(with_time(folder.as_str().expect("a folder"), "now"));
    }
    answer
}

/// Puts `time` in place of a recent `Tms`, and writes `Exp` as the seconds after it.
pub fn with_time(folder: &str, time: &str) -> String {
    let millis = |tag: &str| folder.split_once(tag)?.1.split_once('<')?.0.parse::<i64>().ok();
    let Some(sent) = millis("<Tms>").filter(|sent| *sent > RECENT_MILLIS) else { return folder.into() };
    let folder = folder.replace(&format!("<Tms>{sent}<"), &format!("<Tms>{time}<"));
    // The two may come from different readings of the clock.
    let later = |end: i64| format!("<Exp>{time} + {} s<", (end - sent + 5000) / 10_000 * 10);
    millis("<Exp>").map_or(folder.clone(), |end| folder.replace(&format!("<Exp>{end}<"), &later(end)))
}

fn round_expiry(expiry: Option<&mut Value>) {
    if let Some(expiry) = expiry
        && let Some(left) = expiry.as_u64()
    {
        *expiry = json!(left.next_multiple_of(EXPIRY_STEP));
    }
}

/// Java prints a byte array as `[B@` and a hash of its address.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("[B@");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + "[B@..." + part.trim_start_matches(|c: char| c.is_ascii_hexdigit()))
}
