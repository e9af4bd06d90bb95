//! Checks that both sides see a stopped sink at the same place.
//!
//! In one Kafka they share the consumer group, so nothing is copied. If they differ, a setting that neither REST
//! API shows has given them different groups or brokers, and the sink would skip or repeat records.

use std::collections::BTreeMap;

use mqferry_client::{ClientError, Connectors};
use serde_json::Value;

use crate::connector::{is_exactly_once, value};
use crate::plan::Job;

pub(crate) type Positions = BTreeMap<String, i64>;

pub(crate) fn read(api: Connectors, name: &str) -> Result<Positions, ClientError> {
    let reply = api.call("GET", name, "/offsets", None)?;
    let position = |entry: &Value| {
        let (topic, number) =
            (entry["partition"]["kafka_topic"].as_str()?, &entry["partition"]["kafka_partition"]);
        Some((format!("{topic}-{number}"), entry["offset"]["kafka_offset"].as_i64()?))
    };
    Ok(reply["offsets"].as_array().into_iter().flatten().filter_map(position).collect())
}

pub(crate) fn disagreement(job: &Job, connect: &Positions, ferry: &Positions) -> Option<String> {
    let config = &job.ferry_config;
    // A state queue can be ahead of the group, and mqferry shows the state queue's.
    let agree = |theirs: Option<&i64>, ours: Option<&i64>| {
        theirs == ours || (is_exactly_once(config) && theirs < ours)
    };
    // mqferry hides the name of a topic that comes from a config provider.
    if ["topics", "topics.regex"]
        .iter()
        .any(|key| value(config, key).is_some_and(|value| value.contains("${")))
    {
        let [theirs, ours] = [connect, ferry].map(|all| all.values().sum::<i64>());
        return (!agree(Some(&theirs), Some(&ours)))
            .then(|| format!("its offsets add up to {theirs} on Kafka Connect, and to {ours} on mqferry"));
    }
    let partition = connect.keys().chain(ferry.keys()).find(|at| !agree(connect.get(*at), ferry.get(*at)))?;
    let [theirs, ours] = [connect, ferry].map(|all| all.get(partition).map_or("none".into(), i64::to_string));
    Some(format!(
        "the offset of {partition} is {theirs} on Kafka Connect, and {ours} on mqferry. Do their workers set \
         different consumer.group.id or consumer.bootstrap.servers?"
    ))
}
