//! Client channel definition tables, in JSON and in a file.

use std::fs::File;
use std::io::Read;

use libmqm_default::MQCD_CLIENT_CONN_DEFAULT;
use libmqm_sys::{self as mqi, MQCD};
use serde_json::Value;

use crate::selector::from_hex;
use crate::{Reason, names};

const LARGEST_TABLE: u64 = 16 << 20;

/// The channels that lead to a queue manager or a group, in the order to try them.
pub fn channels(url: &str, queue_manager: &str) -> Result<Vec<MQCD>, Reason> {
    let refuse = |reason, why: &str| {
        tracing::warn!("The sandbox's client cannot use the channel table: {why}");
        reason
    };
    let Some(path) = url.strip_prefix("file://") else {
        return Err(refuse(mqi::MQRC_FUNCTION_NOT_SUPPORTED, "it reads only file:// URLs"));
    };
    let mut bytes = Vec::new();
    File::open(unescape(path.strip_prefix("localhost").unwrap_or(path)).ok_or(mqi::MQRC_CCDT_URL_ERROR)?)
        .and_then(|file| file.take(LARGEST_TABLE).read_to_end(&mut bytes))
        .map_err(|error| refuse(mqi::MQRC_CCDT_URL_ERROR, &error.to_string()))?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
    if !json.starts_with(b"{") {
        return Err(refuse(mqi::MQRC_FUNCTION_NOT_SUPPORTED, "it reads JSON tables, and not binary ones"));
    }
    let table: Value =
        serde_json::from_slice(json).map_err(|error| refuse(mqi::MQRC_CCDT_URL_ERROR, &error.to_string()))?;

    // A lone asterisk is the group of the channels that name no queue manager.
    let wanted = queue_manager.strip_prefix('*').unwrap_or(queue_manager);
    let applies = |entry: &&Value| {
        text(&entry["type"]) == "clientConnection"
            && text(&entry["clientConnection"]["queueManager"]) == wanted
    };
    let mut entries = Vec::from_iter(list(&table["channel"]).iter().filter(applies));
    // Those without a weight come first, by name. MQ draws the rest by lot; here the heaviest always wins.
    entries.sort_by_key(|entry| {
        let weight = entry["connectionManagement"]["clientWeight"].as_u64().unwrap_or(0);
        (weight != 0, std::cmp::Reverse(weight), text(&entry["name"]))
    });
    Ok(entries.into_iter().map(definition).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn definition(entry: &Value) -> MQCD {
    let default = MQCD_CLIENT_CONN_DEFAULT;
    let number =
        |value: &Value, default: i32| value.as_i64().map_or(default, |given| given.try_into().unwrap_or(-1));
    let addresses = list(&entry["clientConnection"]["connection"])
        .iter()
        .map(|address| format!("{}({})", text(&address["host"]), number(&address["port"], 1414)));
    let exit = |kind: &str| {
        let mut exits = list(&entry["exits"][kind]).iter().map(|exit| text(&exit["name"]));
        names::field(exits.find(|name| !name.is_empty()).unwrap_or_default())
    };
    MQCD {
        ChannelName: names::field(text(&entry["name"])),
        ConnectionName: names::field(&Vec::from_iter(addresses).join(",")),
        MaxMsgLength: number(&entry["general"]["maximumMessageLength"], default.MaxMsgLength),
        HeartbeatInterval: number(
            &entry["connectionManagement"]["heartbeatInterval"],
            default.HeartbeatInterval,
        ),
        SSLCipherSpec: names::field(text(&entry["transmissionSecurity"]["cipherSpecification"])),
        SecurityExit: exit("security"),
        SendExit: exit("send"),
        ReceiveExit: exit("receive"),
        ..default
    }
}

fn unescape(path: &str) -> Option<String> {
    let mut pieces = path.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.extend(from_hex(digits)?.into_iter().chain(rest.bytes()));
    }
    String::from_utf8(bytes).ok()
}
