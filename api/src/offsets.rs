//! Routes that read and change a connector's offsets.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use mqferry_client::{self as rest, Notice, OffsetFields, PartitionOffset};
use mqferry_control::{ConnectorKind, Control, Offsets, Partition};
use serde_json::{Value, json};

use crate::error::{ApiError, ApiResult};
use crate::extract::{InPath, JsonBody};

const TOPIC: &str = "kafka_topic";
const PARTITION: &str = "kafka_partition";
const OFFSET: &str = "kafka_offset";

pub(crate) async fn read(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<Json<rest::Offsets>> {
    let offsets = match control.offsets(&name).await? {
        Offsets::Source(stored) => {
            let fields = |text: &str| serde_json::from_str(text).ok();
            stored
                .iter()
                .map(|(at, offset)| PartitionOffset { partition: fields(at), offset: fields(offset) })
                .collect()
        }
        Offsets::Sink(committed) => {
            let entry = |((topic, partition), offset): (Partition, i64)| PartitionOffset {
                partition: Some([(TOPIC.into(), topic.into()), (PARTITION.into(), partition.into())].into()),
                offset: Some([(OFFSET.into(), offset.into())].into()),
            };
            committed.into_iter().map(entry).collect()
        }
    };
    Ok(Json(rest::Offsets { offsets: Some(offsets) }))
}

pub(crate) async fn alter(
    State(control): State<Control>,
    InPath(name): InPath<String>,
    JsonBody(body): JsonBody<rest::Offsets>,
) -> ApiResult<Json<Notice>> {
    let Some(entries) = body.offsets.filter(|entries| !entries.is_empty()) else {
        return Err(ApiError::bad_request(
            "Partitions / offsets need to be provided for an alter offsets request",
        ));
    };
    match control.kind_if_stopped(&name)? {
        ConnectorKind::Sink => {
            let changes = entries.iter().map(sink_change).collect::<Result<_, _>>();
            control.alter_sink_offsets(&name, changes.map_err(ApiError::bad_request)?).await?;
        }
        ConnectorKind::Source => {
            control
                .alter_source_offsets(&name, source_changes(&entries).map_err(ApiError::bad_request)?)
                .await?;
        }
    }
    Ok(done(&control, &name, "altered"))
}

pub(crate) async fn reset(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<Json<Notice>> {
    control.reset_offsets(&name).await?;
    Ok(done(&control, &name, "reset"))
}

/// What Connect says of a connector that takes part in the change, and of one that does not.
fn done(control: &Control, name: &str, verb: &str) -> Json<Notice> {
    if control.has_state_queue(name) {
        return Json(Notice {
            message: format!("The offsets for this connector have been {verb} successfully"),
        });
    }
    let message = format!(
        "The Connect framework-managed offsets for this connector have been {verb} successfully. However, if this \
         connector manages offsets externally, they will need to be manually {verb} in the system that the \
         connector uses."
    );
    Json(Notice { message })
}

/// Numbers may come as strings. The messages are Connect's.
fn sink_change(entry: &PartitionOffset) -> Result<(Partition, Option<i64>), String> {
    let at = entry
        .partition
        .as_ref()
        .ok_or("The partition for a sink connector offset cannot be null or missing")?;
    let partition = match (at.get(TOPIC), at.get(PARTITION)) {
        (None, _) | (_, None) => Err(format!(
            "The partition for a sink connector offset must contain the keys '{TOPIC}' and '{PARTITION}'"
        )),
        (Some(Value::Null), _) => Err("Kafka topic names must be valid strings and may not be null".into()),
        (_, Some(Value::Null)) => Err("Kafka partitions must be valid numbers and may not be null".into()),
        (Some(topic), Some(number)) => integer(number, "Partition").map(|number| (text(topic), number)),
    }?;
    let Some(fields) = &entry.offset else { return Ok((partition, None)) };
    let offset = fields.get(OFFSET).ok_or_else(|| {
        format!("The offset for a sink connector should either be null or contain the key '{OFFSET}'")
    })?;
    Ok((partition, Some(integer(offset, "Offset")?)))
}

fn integer<T: std::str::FromStr>(value: &Value, what: &str) -> Result<T, String> {
    text(value).parse().map_err(|_| {
        format!(
            "Failed to parse the following Kafka {} value in the provided offsets: '{}'. \
             {what} values for sink connectors need to be integers.",
            what.to_lowercase(),
            text(value)
        )
    })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// An offset without a partition is left out: Connect accepts one, and never shows it.
fn source_changes(entries: &[PartitionOffset]) -> Result<BTreeMap<String, Option<String>>, String> {
    let mut changes = BTreeMap::new();
    for PartitionOffset { partition, offset } in entries {
        let offset = offset.as_ref().map(flat_json).transpose()?;
        if let Some(partition) = partition {
            changes.insert(flat_json(partition)?, offset);
        }
    }
    Ok(changes)
}

/// With its keys in order, so that equal partitions have equal text.
fn flat_json(fields: &OffsetFields) -> Result<String, String> {
    for (field, value) in fields {
        let kind = match value {
            Value::Array(_) => "ARRAY",
            Value::Object(_) => "MAP",
            _ => continue,
        };
        return Err(format!(
            "Offsets may only contain primitive types as values, but field {field} contains {kind}"
        ));
    }
    Ok(json!(fields).to_string())
}
