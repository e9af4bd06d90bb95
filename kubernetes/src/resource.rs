//! What a `KafkaConnector` resource asks for.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::DynamicObject;
use mqferry_client::ConnectorFile;
use mqferry_control::{AutoRestart, Config, TargetState};
use serde_json::{Value, json};

/// The config key that names the resource which a connector came from. Without it, it is never deleted.
pub const MARK: &str = "mqferry.managed.by";

/// An API group that has the resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: &'static str,
    /// Of labels and annotations. The first is its own.
    prefixes: &'static [&'static str],
}

pub const GROUPS: [Group; 2] = [
    Group { name: "kafka.strimzi.io", prefixes: &["strimzi.io"] },
    Group { name: "eventstreams.ibm.com", prefixes: &["eventstreams.ibm.com", "strimzi.io"] },
];

impl Group {
    pub fn label(self) -> String {
        format!("{}/cluster", self.prefixes[0])
    }
}

pub struct Wanted {
    /// With the mark.
    pub config: Result<Config, String>,
    /// It is known even if the config is invalid, so that such a connector can still be paused.
    pub target: Option<TargetState>,
    pub is_paused: bool,
    /// By annotation.
    pub restarts: BTreeMap<String, Restart>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restart {
    All,
    Failed,
    Task(u32),
}

impl Wanted {
    pub fn of(resource: &DynamicObject, group: Group, mark: &str) -> Self {
        let spec = &resource.data["spec"];
        let mut wanted = Self {
            config: Err(String::new()),
            target: target(spec),
            is_paused: false,
            restarts: BTreeMap::new(),
            warnings: Vec::new(),
        };
        wanted.config = wanted.read_config(&resource.name_any(), spec, mark);
        for (key, value) in resource.annotations() {
            let own = key.split_once('/').filter(|(prefix, _)| group.prefixes.contains(prefix));
            if let Some(Err(why)) = own.map(|(_, name)| wanted.read_annotation(key, name, value.trim())) {
                wanted.warnings.push(format!("The annotation {key} is ignored: {why}."));
            }
        }
        wanted
    }

    fn read_config(&mut self, name: &str, spec: &Value, mark: &str) -> Result<Config, String> {
        if !spec["class"].is_string() {
            return Err("spec.class is missing".into());
        }
        if self.target.is_none() {
            return Err(format!("spec.state is {}, and not running, paused or stopped", spec["state"]));
        }
        let entries = spec["config"].as_object().into_iter().flatten();
        if let Some((key, _)) = entries.clone().find(|(_, value)| value.is_array() || value.is_object()) {
            return Err(format!("the value of {key:?} in spec.config is not a string, number or boolean"));
        }
        let mut spec = spec.clone();
        if let Some(config) = spec.get_mut("config").and_then(Value::as_object_mut) {
            // Strimzi ignores these too.
            for key in ["name", "connector.class", "tasks.max"] {
                let ignored = config.remove(key).map(|_| format!("{key} in spec.config is ignored."));
                self.warnings.extend(ignored);
            }
        }
        let file = json!({"kind": "KafkaConnector", "metadata": {"name": name}, "spec": spec});
        let ConnectorFile { mut config, warnings, .. } =
            ConnectorFile::parse(file.to_string().as_bytes(), "json")?;
        self.warnings.extend(warnings);
        if let Some(restart) = spec["autoRestart"].as_object() {
            let is_on = restart.get("enabled") != Some(&Value::Bool(false));
            config.entry(AutoRestart::KEY.into()).or_insert(is_on.to_string());
            if restart.contains_key("maxRestarts") {
                self.warnings.push("spec.autoRestart.maxRestarts is ignored: restarts have no limit.".into());
            }
        }
        config.insert(MARK.into(), format!("{mark}/{name}"));
        Ok(config)
    }

    fn read_annotation(&mut self, key: &str, name: &str, value: &str) -> Result<(), &'static str> {
        let restart = match name {
            "restart" if value.eq_ignore_ascii_case("false") => return Ok(()),
            "restart" => restart(value).ok_or("expected true, or a list of includeTasks and onlyFailed")?,
            "restart-task" => Restart::Task(value.parse().map_err(|_| "expected a task's number")?),
            "pause-reconciliation" => {
                self.is_paused |= value.eq_ignore_ascii_case("true");
                return Ok(());
            }
            "connector-offsets" => return Err("use the REST API's routes for offsets"),
            _ => return Ok(()),
        };
        self.restarts.insert(key.into(), restart);
        Ok(())
    }
}

fn target(spec: &Value) -> Option<TargetState> {
    match spec["state"].as_str().map(str::to_ascii_lowercase).as_deref() {
        None if spec["pause"] == true => Some(TargetState::Paused),
        None | Some("running") => Some(TargetState::Running),
        Some("paused") => Some(TargetState::Paused),
        Some("stopped") => Some(TargetState::Stopped),
        Some(_) => None,
    }
}

/// A connector is nothing but its tasks, so they are always included.
fn restart(value: &str) -> Option<Restart> {
    value.split(',').try_fold(Restart::All, |so_far, word| match &*word.trim().to_ascii_lowercase() {
        "true" | "includetasks" => Some(so_far),
        "onlyfailed" => Some(Restart::Failed),
        _ => None,
    })
}
