//! Writes the files that [`ConnectorFile::parse`] reads.

use encoding_rs::UTF_8;
use java_properties::PropertiesWriter;
use serde_json::{Value, json};

use crate::ConnectorFile;

impl ConnectorFile {
    /// The body of a POST to `/connectors`.
    pub fn to_json(&self) -> Result<String, String> {
        #[derive(serde::Serialize)]
        struct Body<'a> {
            name: &'a str,
            config: crate::Config,
        }
        let mut config = self.config.clone();
        config.remove("name");
        let text = serde_json::to_string_pretty(&Body { name: &self.name, config });
        text.map(|text| text + "\n").map_err(|error| error.to_string())
    }

    /// Strimzi's `KafkaConnector` resource, labelled for `cluster`.
    pub fn to_resource(&self, cluster: &str) -> Result<String, String> {
        let mut config = self.config.clone();
        let [_, class, tasks] = ["name", "connector.class", "tasks.max"].map(|key| config.remove(key));
        let tasks: u32 = tasks.map_or(Ok(1), |tasks| tasks.parse()).map_err(|_| "tasks.max is no number")?;
        to_yaml(&json!({
            "apiVersion": "kafka.strimzi.io/v1",
            "kind": "KafkaConnector",
            "metadata": {"name": self.name, "labels": {"strimzi.io/cluster": cluster}},
            "spec": {"class": class, "tasksMax": tasks, "config": config},
        }))
    }

    pub fn to_properties(&self) -> Result<String, String> {
        let mut bytes = Vec::new();
        let mut writer = PropertiesWriter::new_with_encoding(&mut bytes, UTF_8);
        let written = self.config.iter().try_for_each(|(key, value)| writer.write(key, value));
        written.and_then(|()| writer.finish()).map_err(|error| error.to_string())?;
        drop(writer);
        String::from_utf8(bytes).map_err(|error| error.to_string())
    }
}

/// Text that YAML 1.1 would take for anything else is quoted, since Kubernetes and Helm read that version.
pub fn to_yaml(value: &Value) -> Result<String, String> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(value, options).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_values_survive_each_format() {
        for value in
            ["007", "no", "1.50", "null", "a: b # c", "!x", "${env:A}", "C:\\u", "é€😀", "'\"", "a\nb"]
        {
            let config =
                [("name", "a"), ("connector.class", "C"), ("tasks.max", "2"), ("mq.password", value)];
            let config = config.map(|(key, value)| (key.into(), value.into())).into();
            let file = ConnectorFile { name: "a".into(), config, initial_state: None, warnings: Vec::new() };
            for (extension, text) in [
                ("json", file.to_json()),
                ("yaml", file.to_resource("c")),
                ("properties", file.to_properties()),
            ] {
                let text = text.unwrap();
                assert_eq!(ConnectorFile::parse(text.as_bytes(), extension).as_ref(), Ok(&file), "{text}");
            }
        }
    }
}
