//! What the names in a selector stand for: properties in an RFH2, JMS's headers, and the MQMD's fields.

use std::cell::LazyCell;

use libmqm_sys::{self as mqi, MQMD};

use super::rfh2;
use crate::ids::NO_ID;
use crate::names;
use crate::selector::{Selector, Value, from_hex};

/// The folders whose names need no `usr.` before them.
const FOLDERS: [&str; 6] = ["usr", "jms", "mcd", "mqext", "mqps", "mq_usr"];
/// Numbers, though they carry no `dt` attribute.
const JMS_NUMBERS: [&str; 5] = ["jms.Dlv", "jms.Exp", "jms.Pri", "jms.Seq", "jms.Tms"];

pub fn selects(selector: &Selector, descriptor: &MQMD, data: &[u8], topic: Option<&str>) -> bool {
    let folders = LazyCell::new(|| rfh2::folders(descriptor, data));
    let stored = |path: &str| folders.iter().find_map(|folder| find(folder, path));
    selector.selects(&|name| {
        let value = match (name, name.strip_prefix("Root.MQMD.")) {
            (_, Some(field)) => descriptor_field(descriptor, field),
            ("MQTopicString" | "mqps.Top", _) if topic.is_some() => {
                topic.map(|topic| Value::Text(topic.into()))
            }
            _ if name.starts_with("JMS") => jms_header(descriptor, name, &stored),
            _ if name.split_once('.').is_some_and(|(folder, _)| FOLDERS.contains(&folder)) => stored(name),
            _ if name.contains('.') => stored(name).or_else(|| stored(&format!("usr.{name}"))),
            _ => stored(&format!("usr.{name}")),
        };
        value.unwrap_or(Value::Null)
    })
}

fn jms_header(descriptor: &MQMD, name: &str, stored: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    let id = |id: &[u8; 24]| {
        let digits = id.iter().map(|byte| format!("{byte:02x}"));
        (*id != NO_ID).then(|| Value::Text(format!("ID:{}", String::from_iter(digits))))
    };
    let field = |name| descriptor_field(descriptor, name);
    let in_group = descriptor.MsgFlags & mqi::MQMF_MSG_IN_GROUP != 0;
    match name {
        "JMSCorrelationID" => stored("jms.Cid").or_else(|| id(&descriptor.CorrelId)),
        "JMSDeliveryMode" if descriptor.Persistence == mqi::MQPER_PERSISTENT => {
            Some(Value::Text("PERSISTENT".into()))
        }
        "JMSDeliveryMode" => Some(Value::Text("NON_PERSISTENT".into())),
        "JMSDestination" => stored("jms.Dst"),
        "JMSExpiration" => stored("jms.Exp").or(Some(Value::Exact(0))),
        "JMSMessageID" => id(&descriptor.MsgId),
        "JMSPriority" => field("Priority"),
        "JMSRedelivered" => Some(Value::Boolean(descriptor.BackoutCount > 0)),
        "JMSReplyTo" => stored("jms.Rto").or_else(|| {
            let (manager, queue) = (names::text(&descriptor.ReplyToQMgr), names::text(&descriptor.ReplyToQ));
            (!queue.is_empty()).then(|| Value::Text(format!("queue://{manager}/{queue}")))
        }),
        "JMSTimestamp" => stored("jms.Tms").or_else(|| put_time(descriptor).map(Value::Exact)),
        "JMSType" => stored("mcd.Type"),
        "JMSXAppID" => field("PutApplName"),
        "JMSXDeliveryCount" => Some(Value::Exact(i64::from(descriptor.BackoutCount) + 1)),
        "JMSXGroupID" => stored("jms.Gid").or_else(|| id(&descriptor.GroupId).filter(|_| in_group)),
        "JMSXGroupSeq" => stored("jms.Seq").or_else(|| field("MsgSeqNumber").filter(|_| in_group)),
        "JMSXUserID" => field("UserIdentifier"),
        _ => None,
    }
}

/// In milliseconds since 1970.
fn put_time(descriptor: &MQMD) -> Option<i64> {
    let time = names::text(&descriptor.PutTime);
    let (seconds, hundredths) = time.split_at_checked(6)?;
    let text = format!("{}T{seconds}.{hundredths}Z", names::text(&descriptor.PutDate));
    text.parse().ok().map(jiff::Timestamp::as_millisecond)
}

fn descriptor_field(descriptor: &MQMD, name: &str) -> Option<Value> {
    macro_rules! fields {
        ($value:expr, $($field:ident)+) => {
            $(if name == stringify!($field) {
                return Some($value(&descriptor.$field));
            })+
        };
    }
    fields!(|number: &i32| Value::Exact((*number).into()), Report MsgType Expiry Feedback Encoding CodedCharSetId
        Priority Persistence BackoutCount PutApplType MsgSeqNumber Offset MsgFlags OriginalLength);
    fields!(|field| Value::Text(names::text(field)), Format ReplyToQ ReplyToQMgr UserIdentifier ApplIdentityData
        PutApplName PutDate PutTime ApplOriginData);
    fields!(|bytes: &[u8]| Value::Bytes(bytes.to_vec()), MsgId CorrelId AccountingToken GroupId);
    None
}

/// The first element of a folder whose names, from the folder's own down, are `path`.
fn find(folder: &str, path: &str) -> Option<Value> {
    let wanted = Vec::from_iter(path.split('.'));
    // How many elements are open, and how many of those, from the outside, are on the path.
    let (mut depth, mut matched) = (0_usize, 0);
    for piece in folder.split('<').skip(1) {
        let (tag, text) = piece.split_once('>')?;
        if tag.starts_with('/') {
            depth = depth.checked_sub(1)?;
            matched = matched.min(depth);
            continue;
        }
        let (tag, is_empty) = tag.strip_suffix('/').map_or((tag, false), |tag| (tag, true));
        let (name, attributes) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
        let is_on_path = matched == depth && wanted.get(depth) == Some(&name);
        if is_on_path && depth + 1 == wanted.len() {
            return typed(path, attributes, if is_empty { "" } else { text });
        }
        if !is_empty {
            depth += 1;
            matched += usize::from(is_on_path);
        }
    }
    None
}

fn typed(path: &str, attributes: &str, text: &str) -> Option<Value> {
    let attribute = |name: &str| attributes.split_once(name)?.1.split(['\'', '"']).nth(1);
    if matches!(attribute("xsi:nil"), Some("true" | "1")) {
        return Some(Value::Null);
    }
    let default = if JMS_NUMBERS.contains(&path) { "i8" } else { "string" };
    match attribute("dt").unwrap_or(default) {
        "boolean" => Some(Value::Boolean(matches!(text.trim(), "1" | "true"))),
        "i1" | "i2" | "i4" | "i8" | "int" => text.trim().parse().ok().map(Value::Exact),
        "r4" => text.trim().parse::<f32>().ok().map(|number| Value::Approximate(number.into())),
        "r8" => text.trim().parse().ok().map(Value::Approximate),
        "bin.hex" => from_hex(text.trim()).map(Value::Bytes),
        _ => unescape(text).map(Value::Text),
    }
}

fn unescape(text: &str) -> Option<String> {
    let mut pieces = text.split('&');
    let mut plain = pieces.next()?.to_owned();
    for piece in pieces {
        let (entity, rest) = piece.split_once(';')?;
        plain.push(match (entity, entity.strip_prefix("#x")) {
            ("amp", _) => '&',
            ("lt", _) => '<',
            ("gt", _) => '>',
            ("quot", _) => '"',
            ("apos", _) => '\'',
            (_, Some(digits)) => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
            _ => char::from_u32(entity.strip_prefix('#')?.parse().ok()?)?,
        });
        plain.push_str(rest);
    }
    Some(plain)
}
