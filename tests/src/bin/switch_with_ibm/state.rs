//! What a connector has left on its state queue and in the offsets topic.

use mqferry_tests::ibm::states;
use serde_json::{Value, json};

use crate::lane::{Lane, PARTITIONS};

pub struct Left {
    /// As `states.txt` has it.
    pub shown: Value,
}

impl Left {
    /// `offsets` are the committed records of the offsets topic.
    pub fn by(lane: &mut Lane, offsets: &[(String, String)]) -> Self {
        let state: Vec<_> = lane.state().into_iter().map(states::show).collect();
        let mut shown = json!({"state": state, "delivered": lane.delivered().len()});
        if lane.case.is_source() {
            let own = format!("[\"{}\",", lane.case.name);
            let last = offsets.iter().rfind(|(key, _)| key.starts_with(&own));
            shown["offset"] = last.map(|(key, value)| json!({"key": key, "value": value})).into();
            shown["backlog"] = lane.backlog().into();
        }
        Self { shown }
    }

    pub fn describe(&self, lane: &Lane) -> String {
        let parse = |text: &Value| serde_json::from_str::<Value>(text.as_str()?).ok();
        let state = match self.shown["state"].as_array().expect("a list").as_slice() {
            [] => None,
            [state] => Some(parse(&state["body"]).expect("the state is JSON")),
            several => return format!("{} messages", several.len()),
        };
        let word = |value: &Value| value.as_str().unwrap_or("none").to_owned();
        if !lane.case.is_source() {
            let Some(state) = state else { return "empty".into() };
            let offset = |partition| word(&state[format!("{}-{partition}", lane.case.name)]);
            return format!("offsets {}", (0..PARTITIONS).map(offset).collect::<Vec<_>>().join(" "));
        }
        let state = state.map(|state| format!("{} {}", word(&state["lastKnownState"]), state["sequenceId"]));
        let sequence = parse(&self.shown["offset"]["value"]).map(|offset| offset["sequence-id"].to_string());
        format!("{}, Kafka has {}", state.unwrap_or("empty".into()), sequence.unwrap_or("none".into()))
    }
}
