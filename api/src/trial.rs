//! The route that tries a config on a sample.

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use mqferry_client::{Payload, TrialRequest};
use mqferry_control::{Control, ControlError, Sample};
use serde_json::{Value, json};

use crate::error::{ApiError, ApiResult};
use crate::extract::JsonBody;
use crate::security::session::Session;
use crate::shapes;

pub(crate) async fn run(
    State(control): State<Control>,
    session: Session,
    JsonBody(mut request): JsonBody<TrialRequest>,
) -> ApiResult<Json<Value>> {
    let unmasked = session.unmask(&control, &mut request.config);
    let headers = request.headers.into_iter().map(|(name, value)| Ok((name, bytes(value, "headers")?)));
    let sample = Sample {
        is_bytes: matches!(request.value, Some(Payload::Binary { .. })),
        value: bytes(request.value, "value")?,
        key: bytes(request.key, "key")?,
        headers: headers.collect::<ApiResult<_>>()?,
        topic: request.topic,
        timestamp: request.timestamp,
    };
    let hide = |mut reply: Value| {
        unmasked.mask_throughout(&mut reply);
        reply
    };
    match control.try_sample(shapes::config(request.config)?, sample).await {
        Err(ControlError::InvalidConfig(faults)) => {
            let faults = serde_json::from_value(hide(json!(faults))).unwrap_or_default();
            Err(ControlError::InvalidConfig(faults).into())
        }
        trial => Ok(Json(hide(json!(trial?)))),
    }
}

fn bytes(payload: Option<Payload>, field: &str) -> ApiResult<Option<Bytes>> {
    let malformed =
        || ApiError::bad_request(format!("Invalid request body: {field}: it is not valid base64"));
    payload.map(|payload| payload.into_bytes().map(Bytes::from).ok_or_else(malformed)).transpose()
}
