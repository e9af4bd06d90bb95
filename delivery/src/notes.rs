//! What a connector keeps in the offsets topic, in the form that Kafka Connect gives source offsets.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{Slot, StateId, Stop};

const VERSION: u64 = 1;
const CLAIM: &str = "mqferry.claim";
const STATE: &str = "mqferry.state";
const TASK: &str = "mqferry.task";

/// Where a state queue is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Home {
    pub queue: String,
    pub manager: String,
    /// Two queue managers may have one name.
    pub manager_id: String,
}

/// Says which directory is the connector's. The first in the topic counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub state: StateId,
    pub home: Home,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    pub claim: Option<Claim>,
    /// The markers: the last part of each token that Kafka has committed.
    pub reached: BTreeMap<Slot, u64>,
}

/// A record's key and value.
pub type Entry = (String, String);

/// `nonce` must be new each time, or compaction could move a claim behind a later one.
pub fn claim_entry(connector: &str, claim: &Claim, nonce: u64) -> Entry {
    let Home { queue, manager, manager_id } = &claim.home;
    let value = json!({
        "queue": queue, "queue.manager": manager, "queue.manager.id": manager_id,
        "state": claim.state.to_string(), "version": VERSION,
    });
    (json!([connector, {CLAIM: format!("{nonce:016x}")}]).to_string(), value.to_string())
}

pub fn marker_entry(connector: &str, slot: Slot, reached: u64) -> Entry {
    let (partition, offset) = marker_as_offset(slot, reached);
    (json!([connector, partition]).to_string(), offset.to_string())
}

/// The key of a record without a value, which a reader writes to prove that it has read to the real end.
pub fn barrier_key(connector: &str, nonce: u64) -> String {
    json!([connector, {"mqferry.barrier": format!("{nonce:016x}")}]).to_string()
}

/// As Kafka Connect's REST API would show it: a source partition, and its offset.
pub fn marker_as_offset(slot: Slot, reached: u64) -> (Value, Value) {
    (
        json!({STATE: slot.state.to_string(), TASK: slot.number}),
        json!({"sequence": reached, "version": VERSION}),
    )
}

/// The source partition in a record's key, if the record is this connector's.
pub(crate) fn partition_of(connector: &str, key: &[u8]) -> Option<Value> {
    let (name, partition): (String, Value) = serde_json::from_slice(key).ok()?;
    (name == connector).then_some(partition)
}

/// Gathers one connector's notes from the topic's records, in order.
#[derive(Clone, Debug)]
pub struct Gathering {
    connector: String,
    /// By their keys, the earliest first. A value that cannot be read counts only if it is not replaced.
    claims: Vec<(Vec<u8>, Result<Claim, Stop>)>,
    markers: BTreeMap<Slot, Result<u64, Stop>>,
    keys: BTreeSet<Vec<u8>>,
}

impl Gathering {
    pub fn new(connector: &str) -> Self {
        Self {
            connector: connector.into(),
            claims: Vec::new(),
            markers: BTreeMap::new(),
            keys: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, key: &[u8], value: Option<&[u8]>) {
        let Some(partition) = partition_of(&self.connector, key) else { return };
        let task = partition[TASK].as_u64().and_then(|task| task.try_into().ok());
        if let (Some(state), Some(number)) = (partition[STATE].as_str().and_then(StateId::parse), task) {
            match value.map(|value| read(value, |marker| marker["sequence"].as_u64())) {
                Some(reached) => self.markers.insert(Slot { state, number }, reached),
                None => self.markers.remove(&Slot { state, number }),
            };
        } else if partition[CLAIM].is_string() {
            self.claims.retain(|(known, _)| known != key);
            self.claims.extend(value.map(|value| (key.to_vec(), read(value, read_claim))));
        } else {
            return;
        }
        match value {
            Some(_) if self.keys.contains(key) => false,
            Some(_) => self.keys.insert(key.to_vec()),
            None => self.keys.remove(key),
        };
    }

    pub fn notes(&self) -> Result<Notes, Stop> {
        let markers = self.markers.iter().map(|(slot, reached)| Ok((*slot, reached.clone()?)));
        let claim = self.claims.first().map(|(_, claim)| claim.clone()).transpose()?;
        Ok(Notes { claim, reached: markers.collect::<Result<_, Stop>>()? })
    }

    /// In the order in which to delete them: the claim that counts goes last, so that no other ever does.
    pub fn keys(&self) -> Vec<Vec<u8>> {
        let first = self.claims.first().map(|(key, _)| key);
        self.keys.iter().filter(|key| Some(*key) != first).chain(first).cloned().collect()
    }
}

fn read<T>(value: &[u8], fields: impl FnOnce(&Value) -> Option<T>) -> Result<T, Stop> {
    let value: Value = serde_json::from_slice(value).map_err(|_| Stop::DamagedNote)?;
    match value["version"].as_u64() {
        Some(VERSION) => fields(&value).ok_or(Stop::DamagedNote),
        Some(version) if version > VERSION => Err(Stop::NewerFormat(version)),
        _ => Err(Stop::DamagedNote),
    }
}

fn read_claim(claim: &Value) -> Option<Claim> {
    let text = |name| claim[name].as_str().map(str::to_owned);
    let home = Home {
        queue: text("queue")?,
        manager: text("queue.manager")?,
        manager_id: text("queue.manager.id")?,
    };
    Some(Claim { state: StateId::parse(&text("state")?)?, home })
}
