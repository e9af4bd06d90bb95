//! The state of IBM's connectors, for taking over from them and for going back.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Stop;
use crate::notes::partition_of;
use crate::stored::Partition;

/// The batch that IBM's source was moving. Its messages are on the source queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceState {
    pub sequence: u64,
    pub message_ids: Vec<[u8; 24]>,
    pub is_delivered: bool,
}

impl SourceState {
    pub fn parse(text: &str) -> Option<Self> {
        let state: Value = serde_json::from_str(text).ok()?;
        let is_delivered = match state["lastKnownState"].as_str()? {
            "DELIVERED" => true,
            "IN_FLIGHT" => false,
            _ => return None,
        };
        let ids = state["messageIds"].as_array()?.iter().map(|id| message_id(id.as_str()?));
        Some(Self {
            sequence: state["sequenceId"].as_u64()?,
            message_ids: ids.collect::<Option<_>>()?,
            is_delivered,
        })
    }

    /// `committed` is the sequence in Kafka Connect's offsets topic, which is named `topic`.
    pub fn is_in_kafka(&self, committed: Option<u64>, topic: &str) -> Result<bool, Stop> {
        let doubt = |finding: String| {
            Stop::Ibm(format!(
                "with batch {} in flight, but topic {topic} {finding}. Use the connector's old name, mq.queue.manager \
                 and mq.queue, and Kafka Connect's offset.storage.topic",
                self.sequence
            ))
        };
        match committed {
            _ if self.is_delivered => Ok(true),
            Some(committed) if committed <= self.sequence => Ok(committed == self.sequence),
            Some(committed) => Err(doubt(format!("has batch {committed}"))),
            None if self.sequence <= 1 => Ok(false),
            None => Err(doubt("has no offset for it".into())),
        }
    }
}

fn message_id(text: &str) -> Option<[u8; 24]> {
    let digits = text.strip_prefix("ID:").unwrap_or(text);
    let is_hex = digits.len() == 48 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    // An id of zeros would match any message.
    (is_hex && digits.bytes().any(|digit| digit != b'0'))
        .then(|| std::array::from_fn(|at| u8::from_str_radix(&digits[2 * at..][..2], 16).unwrap_or_default()))
}

/// What a record of the offsets topic makes of the source's sequence, if it is about that. `source` is `QMGR/QUEUE`.
pub fn committed_sequence(
    connector: &str,
    source: &str,
    key: &[u8],
    value: Option<&[u8]>,
) -> Option<Option<u64>> {
    let offset = || serde_json::from_slice::<Value>(value?).ok()?["sequence-id"].as_u64();
    (partition_of(connector, key)?["source"] == source).then(offset)
}

/// The next offset of each partition, under its topic's name after transforms.
pub fn parse_sink_state(text: &str) -> Option<BTreeMap<Partition, i64>> {
    let entries: BTreeMap<String, String> = serde_json::from_str(text).ok()?;
    let entry = |(name, last): (String, String)| {
        let (topic, number) = name.rsplit_once('-')?;
        let next = last.parse::<i64>().ok()?.checked_add(1).filter(|next| *next >= 0)?;
        Some((Partition { topic: topic.into(), number: number.parse().ok()? }, next))
    };
    entries.into_iter().map(entry).collect()
}

/// The reverse of [`parse_sink_state`].
pub fn sink_state(positions: &BTreeMap<Partition, i64>) -> String {
    let delivered = positions.iter().filter(|(_, next)| **next > 0);
    let entries = delivered.map(|(partition, next)| (partition.to_string(), (next - 1).to_string().into()));
    Value::Object(entries.collect()).to_string()
}
