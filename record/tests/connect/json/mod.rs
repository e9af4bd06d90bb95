//! `JsonConverter` and `HashMap`, beside the real ones.

mod generate;
mod limits;
mod maps;
mod payloads;
mod schemas;

use crate::support::{Case, JSON};

fn plain(value: impl AsRef<[u8]>) -> Case {
    let key = "value.converter.schemas.enable";
    Case::new(JSON, JSON).config(key, "false").out(key, "false").value(value)
}

fn envelope(schema: &str, payload: &str) -> String {
    format!(r#"{{"schema":{schema},"payload":{payload}}}"#)
}

fn enveloped(schema: &str, payload: &str) -> Case {
    Case::new(JSON, JSON).value(envelope(schema, payload))
}
