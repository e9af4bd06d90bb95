//! A connector in a file: JSON or YAML, flat or wrapped, a `KafkaConnector` resource, or properties.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_saphyr::UserMessageFormatter;

use crate::{Config, ConfigValue, InitialState, decode_text, parse_properties};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectorFile {
    pub name: String,
    /// Includes `name`.
    pub config: Config,
    pub initial_state: Option<InitialState>,
    pub warnings: Vec<String>,
}

/// YAML's scalars are taken as typed, so that a password such as `007` or `no` stays as it is.
type Entries = BTreeMap<String, Option<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped {
    name: Option<String>,
    config: Entries,
    initial_state: Option<InitialState>,
    #[serde(skip)]
    warnings: Vec<String>,
}

/// The body of a POST, or the reply to a GET.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrappedJson {
    name: Option<ConfigValue>,
    config: Members,
    initial_state: Option<InitialState>,
    #[serde(default, rename = "tasks")]
    _tasks: IgnoredAny,
    #[serde(default, rename = "type")]
    _type: IgnoredAny,
}

/// A JSON object as it is written, repeats included.
struct Members(Vec<(String, Box<RawValue>)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object of keys and values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl Members {
    fn into_config(self) -> Result<Wrapped, String> {
        let mut wrapped = flat(Entries::new());
        for (key, raw) in self.0 {
            let value: Option<ConfigValue> = serde_json::from_str(raw.get()).map_err(|_| {
                format!("the value of {key:?} is not a string, number or boolean. A list is a string such as \"a,b\"")
            })?;
            let value = value.map(|value| value.0);
            if wrapped.config.insert(key.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
                wrapped
                    .warnings
                    .push(format!("The key {key:?} is repeated, and only its last value counts."));
            }
        }
        Ok(wrapped)
    }
}

#[derive(Deserialize)]
struct Resource {
    kind: String,
    metadata: Metadata,
    spec: ResourceSpec,
}

#[derive(Deserialize)]
struct SpecKeys {
    spec: BTreeMap<String, IgnoredAny>,
}

const RESOURCE_KEYS: &[&str] = &[
    "alterOffsets",
    "autoRestart",
    "class",
    "config",
    "listOffsets",
    "pause",
    "state",
    "tasksMax",
    "version",
];

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceSpec {
    class: String,
    tasks_max: Option<String>,
    #[serde(default)]
    config: Entries,
    state: Option<InitialState>,
    /// What older resources have instead of `state`.
    #[serde(default)]
    pause: bool,
}

impl ConnectorFile {
    /// `extension` picks the format. Without a known one, the content does.
    pub fn parse(bytes: &[u8], extension: &str) -> Result<Self, String> {
        Self::parse_or_name(bytes, extension, None)
    }

    /// The body of a `PUT .../config` has no name, and gets `fallback`.
    pub fn parse_or_name(bytes: &[u8], extension: &str, fallback: Option<&str>) -> Result<Self, String> {
        let text = decode_text(bytes);
        let wrapped = match extension.to_ascii_lowercase().as_str() {
            _ if text.trim().is_empty() => return Err("the file is empty".into()),
            "yaml" | "yml" => from_yaml(&text)?,
            "json" => from_json(&text)?,
            _ if text.trim_start().starts_with('{') => from_json(&text)?,
            _ if text.lines().any(|line| line.starts_with("apiVersion:") || line.trim_end() == "config:") => {
                from_yaml(&text)?
            }
            _ => flat(parse_properties(&text)?.into_iter().map(|(key, value)| (key, Some(value))).collect()),
        };
        let value_of = |(key, value): (String, Option<String>)| match value {
            Some(value) => Ok((key, value)),
            None if matches!(&*key, "mq.user.name" | "mq.username" | "mq.password") => {
                Ok((key, String::new()))
            }
            None => Err(format!("the value of {key:?} is null")),
        };
        let mut config = wrapped.config.into_iter().map(value_of).collect::<Result<Config, _>>()?;
        let name = wrapped
            .name
            .or_else(|| config.get("name").cloned())
            .or(fallback.map(Into::into))
            .ok_or("the connector has no \"name\"")?;
        let name = name.trim().to_owned();
        match config.insert("name".into(), name.clone()) {
            Some(other) if other.trim() != name => {
                Err(format!("the connector is named both {name:?} and {other:?}"))
            }
            _ => Ok(Self { name, config, initial_state: wrapped.initial_state, warnings: wrapped.warnings }),
        }
    }
}

fn flat(config: Entries) -> Wrapped {
    Wrapped { name: None, config, initial_state: None, warnings: Vec::new() }
}

fn from_json(text: &str) -> Result<Wrapped, String> {
    let invalid = |error| format!("invalid JSON: {error}");
    let outline: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).map_err(invalid)?;
    if outline.contains_key("spec") {
        // JSON is YAML too.
        from_yaml(text)
    } else if outline.contains_key("config") {
        let WrappedJson { name, config, initial_state, .. } = serde_json::from_str(text).map_err(invalid)?;
        Ok(Wrapped { name: name.map(|name| name.0), initial_state, ..config.into_config()? })
    } else {
        serde_json::from_str::<Members>(text).map_err(invalid)?.into_config()
    }
}

fn from_yaml(text: &str) -> Result<Wrapped, String> {
    let outline: BTreeMap<String, IgnoredAny> = yaml_document(text)?;
    if outline.contains_key("config") {
        return yaml_document(text);
    }
    if !outline.contains_key("spec") {
        return yaml_document(text).map(flat);
    }
    let Resource { kind, metadata, spec } = yaml_document(text)?;
    if kind != "KafkaConnector" {
        return Err(format!("expected a resource of kind KafkaConnector, not {kind}"));
    }
    let SpecKeys { spec: keys } = yaml_document(text)?;
    let unknown = keys.into_keys().filter(|key| !RESOURCE_KEYS.contains(&&**key));
    let warnings = unknown.map(|key| format!("spec.{key} is unknown, and is ignored.")).collect();
    let mut config = spec.config;
    config.insert("connector.class".into(), Some(spec.class));
    config.extend(spec.tasks_max.map(|tasks| ("tasks.max".into(), Some(tasks))));
    let initial_state = spec.state.or(spec.pause.then_some(InitialState::Paused));
    Ok(Wrapped { name: Some(metadata.name), config, initial_state, warnings })
}

fn yaml_document<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    match <[T; 1]>::try_from(yaml_documents(text)?) {
        Ok([document]) => Ok(document),
        Err(documents) => {
            Err(format!("expected one connector, but found {} YAML documents", documents.len()))
        }
    }
}

/// Those that are not empty: templates leave a `---` at either end.
pub fn yaml_documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    let options = serde_saphyr::options! {
        // A snippet of the file could show a password.
        with_snippet: false,
        // Or an unquoted password such as `!a b` would be read as `b`.
        reject_unsupported_tags: true,
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        let why = match (error.without_snippet(), error.location()) {
            // The parser's message would quote the tag.
            (serde_saphyr::Error::UnsupportedTag { .. }, Some(at)) => {
                format!("the value at line {} starts with `!`, so it needs quotes", at.line())
            }
            (error, _) => error.render_with_formatter(&UserMessageFormatter),
        };
        let hint = text.lines().position(|line| line.contains('\u{A0}'));
        let hint =
            hint.map(|index| format!(". Line {} has a no-break space, which is no blank in YAML", index + 1));
        format!("invalid YAML: {why}{}", hint.unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESOURCE: &str = "apiVersion: kafka.strimzi.io/v1\nkind: KafkaConnector\nmetadata:\n  name: a\n\
                            spec:\n  class: C\n  tasksMax: 2\n  config:\n    mq.password: 007\n";

    #[test]
    fn every_form_gives_the_same_connector() {
        let expected = [("name", "a"), ("connector.class", "C"), ("tasks.max", "2"), ("mq.password", "007")];
        let expected: Config = expected.map(|(key, value)| (key.into(), value.into())).into();
        for (extension, text) in [
            ("json", r#"{"name":"a","config":{"connector.class":"C","tasks.max":2,"mq.password":"007"}}"#),
            (
                "",
                "\u{FEFF} {\"name\":\"a\",\"connector.class\":\"C\",\"tasks.max\":\"2\",\"mq.password\":\"007\"}",
            ),
            ("properties", "name=a\r\nconnector.class=C \r\ntasks.max=2\r\nmq.password=007"),
            ("YML", "name: a\nconnector.class: C\ntasks.max: 2\nmq.password: 007"),
            ("yaml", "name: a\nconfig:\n  connector.class: C\n  tasks.max: 2\n  mq.password: 007"),
            ("yaml", RESOURCE),
            ("txt", RESOURCE),
            ("", "name: a\nconfig:\n  connector.class: C\n  tasks.max: 2\n  mq.password: '007'"),
            ("yaml", &format!("---\n{RESOURCE}---\n")),
        ] {
            assert_eq!(ConnectorFile::parse(text.as_bytes(), extension).unwrap().config, expected, "{text}");
        }
    }

    #[test]
    fn a_paused_resource_starts_paused() {
        for line in ["  state: paused", "  pause: true"] {
            let file = ConnectorFile::parse(format!("{RESOURCE}{line}").as_bytes(), "yaml").unwrap();
            assert_eq!(file.initial_state, Some(InitialState::Paused));
        }
    }

    #[test]
    fn a_fault_is_named_without_quoting_other_values() {
        for (extension, text, expected) in [
            ("json", "{\"name\": \"a\",\n\"mq.password\": \"s3cret\",}", "line 2"),
            ("yaml", "name: a\nmq.password: s3cret\n  bad: [", "line 3"),
            ("json", r#"{"name":"a","topic":null}"#, "\"topic\" is null"),
            ("json", r#"{"name":"a","config":{"name":"b"}}"#, "named both"),
            ("properties", "topic=t", "no \"name\""),
            ("json", " ", "empty"),
            ("yaml", "name: a\nmq.password: !s3cret x", "line 2 starts with `!`"),
            ("yaml", "name:\u{A0}a", "Line 1 has a no-break space"),
            ("yaml", "name: a\n---\nname: b", "2 YAML documents"),
        ] {
            let error = ConnectorFile::parse(text.as_bytes(), extension).unwrap_err();
            assert!(error.contains(expected) && !error.contains("s3cret"), "{error}");
        }
    }

    #[test]
    fn json_may_be_a_workers_reply_and_its_oddities_name_their_key() {
        let parse = |text: &str| ConnectorFile::parse(text.as_bytes(), "json");
        let exported =
            parse(r#"{"name": "a", "config": {"k": 1, "k": 2}, "tasks": [], "type": "sink"}"#).unwrap();
        assert_eq!(exported.config["k"], "2");
        assert!(matches!(&exported.warnings[..], [warning] if warning.contains("\"k\" is repeated")));
        let resource = "kind: KafkaConnector\nmetadata: {name: a}\nspec:\n  class: C\n  taskMax: 3\n  config:\n    mq.password:\n";
        let resource = ConnectorFile::parse(resource.as_bytes(), "yaml").unwrap();
        assert!(resource.config["mq.password"].is_empty() && resource.warnings[0].contains("spec.taskMax"));
        assert!(parse(r#"{"name": "a", "transforms": ["m"]}"#).unwrap_err().contains("\"transforms\""));
    }
}
