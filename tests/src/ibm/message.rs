//! An MQ message as JSON, and back. It shares no code with the worker's RFH2.

use mqferry_sandbox::TestMessage;
use serde_json::{Map, Value, json};

use super::notation;

const RFH2: &str = "MQHRF2";
const RFH2_FIXED_LENGTH: usize = 36;
const BIG_ENDIAN: i32 = 273;

/// What a case leaves out.
fn usual() -> Value {
    json!({
        "Format": "MQSTR", "CodedCharSetId": 1208, "Encoding": BIG_ENDIAN, "Priority": 4, "Persistence": 1,
        "MsgId": "a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8", "UserIdentifier": "alice", "PutApplType": 6,
        "PutApplName": "payments", "PutDate": "20010203", "PutTime": "04050607",
    })
}

/// The descriptor of a message that sets nothing. An answer leaves these values out.
pub fn blank() -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, field) in descriptor(&mut TestMessage::bytes(b"")) {
        let value = match (name, field) {
            ("Expiry" | "OriginalLength", _) => json!(-1),
            ("MsgType", _) => json!(8),
            ("MsgSeqNumber", _) => json!(1),
            (_, Field::Number(_) | Field::Flag(_)) => json!(0),
            (_, Field::Text(_) | Field::Id(_)) => json!(""),
        };
        fields.insert(name.into(), value);
    }
    fields
}

enum Field<'a> {
    Number(&'a mut i32),
    Flag(&'a mut bool),
    Text(&'a mut String),
    Id(&'a mut [u8]),
}

fn descriptor(message: &mut TestMessage) -> Vec<(&'static str, Field<'_>)> {
    use Field::{Flag, Id, Number, Text};
    vec![
        ("Report", Number(&mut message.report)),
        ("MsgType", Number(&mut message.message_type)),
        ("Expiry", Number(&mut message.expiry)),
        ("Feedback", Number(&mut message.feedback)),
        ("Encoding", Number(&mut message.encoding)),
        ("CodedCharSetId", Number(&mut message.ccsid)),
        ("Format", Text(&mut message.format)),
        ("Priority", Number(&mut message.priority)),
        ("Persistence", Flag(&mut message.persistent)),
        ("MsgId", Id(&mut message.msg_id)),
        ("CorrelId", Id(&mut message.correl_id)),
        ("BackoutCount", Number(&mut message.backout_count)),
        ("ReplyToQ", Text(&mut message.reply_to_queue)),
        ("ReplyToQMgr", Text(&mut message.reply_to_queue_manager)),
        ("UserIdentifier", Text(&mut message.user)),
        ("AccountingToken", Id(&mut message.accounting_token)),
        ("ApplIdentityData", Text(&mut message.identity_data)),
        ("PutApplType", Number(&mut message.application_type)),
        ("PutApplName", Text(&mut message.application)),
        ("PutDate", Text(&mut message.put_date)),
        ("PutTime", Text(&mut message.put_time)),
        ("ApplOriginData", Text(&mut message.origin_data)),
        ("GroupId", Id(&mut message.group_id)),
        ("MsgSeqNumber", Number(&mut message.sequence_number)),
        ("Offset", Number(&mut message.offset)),
        ("MsgFlags", Number(&mut message.flags)),
        ("OriginalLength", Number(&mut message.original_length)),
    ]
}

pub fn build(written: &Value) -> TestMessage {
    let (mut usual, blank) = (usual(), blank());
    let known = |name: &String| blank.contains_key(name) || ["rfh2", "body", "then"].contains(&name.as_str());
    assert!(written.as_object().expect("an object").keys().all(known), "an unknown field in {written}");
    if written.get("rfh2").is_some() {
        usual["Format"] = RFH2.into();
    }
    let mut message = TestMessage::bytes(b"");
    for (name, field) in descriptor(&mut message) {
        let value = written.get(name).or(usual.get(name)).unwrap_or(&blank[name]);
        match field {
            Field::Number(field) => *field = number(value),
            Field::Flag(field) => *field = number(value) == 1,
            Field::Text(field) => *field = text(value).into(),
            Field::Id(field) => {
                let id = notation::from_hex(text(value));
                field[..id.len()].copy_from_slice(&id);
            }
        }
    }
    message.data = rfh2_bytes(&written["rfh2"], message.encoding);
    message.data.extend(notation::bytes(&written["body"]).unwrap_or_default());
    message
}

/// An RFH2 that [`build`] would not write again byte for byte stays in the body.
pub fn show(mut message: TestMessage) -> Map<String, Value> {
    let mut shown = Map::new();
    for (name, field) in descriptor(&mut message) {
        let value = match field {
            Field::Number(field) => json!(field),
            Field::Flag(field) => json!(i32::from(*field)),
            Field::Text(field) => json!(field),
            Field::Id(field) => {
                let length = field.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
                json!(notation::hex(&field[..length]))
            }
        };
        shown.insert(name.into(), value);
    }
    let mut body = message.data.as_slice();
    // Whatever the format says, since IBM's sink can write an RFH2 that it does not announce.
    if let Some(rfh2) = read_rfh2(body, message.encoding)
        && let Some(rest) = body.strip_prefix(rfh2_bytes(&rfh2, message.encoding).as_slice())
    {
        body = rest;
        shown.insert("rfh2".into(), rfh2);
    }
    shown.insert("body".into(), notation::show(Some(body)));
    shown
}

fn rfh2_bytes(rfh2: &Value, encoding: i32) -> Vec<u8> {
    let Some(folders) = rfh2["folders"].as_array() else { return Vec::new() };
    let word = |value: i32| if little_endian(encoding) { value.to_le_bytes() } else { value.to_be_bytes() };
    let field = |name, usual| rfh2.get(name).map_or(usual, number);
    let mut variable = Vec::new();
    for folder in folders.iter().map(text) {
        let padding = " ".repeat(folder.len().next_multiple_of(4) - folder.len());
        variable.extend(word((folder.len() + padding.len()) as i32));
        variable.extend(folder.bytes().chain(padding.bytes()));
    }
    let (length, next_encoding) =
        ((RFH2_FIXED_LENGTH + variable.len()) as i32, field("Encoding", BIG_ENDIAN));
    let mut bytes = b"RFH ".to_vec();
    bytes.extend([2, length, next_encoding, field("CodedCharSetId", 1208)].into_iter().flat_map(word));
    bytes.extend(format!("{:8}", rfh2.get("Format").map_or("MQSTR", text)).bytes());
    bytes.extend([0, 1208].into_iter().flat_map(word));
    bytes.extend(variable);
    bytes.extend(rfh2_bytes(&rfh2["next"], next_encoding));
    bytes
}

fn read_rfh2(data: &[u8], encoding: i32) -> Option<Value> {
    let word = |at: usize| {
        let bytes = *data.get(at..)?.first_chunk()?;
        Some(if little_endian(encoding) { i32::from_le_bytes(bytes) } else { i32::from_be_bytes(bytes) })
    };
    let text = |at: usize, length: usize| Some(str::from_utf8(data.get(at..at + length)?).ok()?.trim_end());
    let (mut at, mut folders) = (RFH2_FIXED_LENGTH, Vec::new());
    while at < usize::try_from(word(8)?).ok()? {
        let length = usize::try_from(word(at)?).ok()?;
        folders.push(text(at + 4, length)?);
        at += 4 + length;
    }
    Some(
        json!({"Encoding": word(12)?, "CodedCharSetId": word(16)?, "Format": text(20, 8)?, "folders": folders}),
    )
}

fn little_endian(encoding: i32) -> bool {
    encoding & 0xf == 2
}

fn number(value: &Value) -> i32 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not a number")) as i32
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}
