//! The request and the reply of `POST /try`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::ConfigBody;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `config` and `value`")]
pub struct TrialRequest {
    /// Ignored, so that a connector's file can be sent as it is.
    pub name: Option<String>,
    pub config: ConfigBody,
    /// For a source, text is a text message and base64 a bytes message.
    pub value: Option<Payload>,
    pub key: Option<Payload>,
    #[serde(default)]
    pub headers: Vec<(String, Option<Payload>)>,
    pub topic: Option<String>,
    pub timestamp: Option<i64>,
}

/// A string stands for its UTF-8 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a string, or an object with only `base64`")]
pub enum Payload {
    Text(String),
    Binary { base64: String },
}

impl Payload {
    pub fn of(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or_else(|_| Self::Binary { base64: Self::base64(bytes) }, |text| Self::Text(text.into()))
    }

    pub fn base64(bytes: &[u8]) -> String {
        STANDARD.encode(bytes)
    }

    /// `None` if it is not valid base64.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Binary { base64 } => STANDARD.decode(base64).ok(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub outcome: Outcome,
    /// A source's record value, or a sink's message body.
    pub value: Option<Payload>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub stages: Vec<TrialStage>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Delivered,
    Filtered,
    Refused,
}

/// The sample as it left a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrialStage {
    pub name: String,
    /// Stands in for the parts, where a transform did not change the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub parts: Vec<Part>,
}

/// For people to read: a long text is cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub text: String,
}
