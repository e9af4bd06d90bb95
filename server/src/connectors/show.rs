//! `mqferry connectors list` and `status`

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use mqferry_client::{ConnectorStatus, Connectors, State, TaskStatus};
use serde_json::{Value, json};

use crate::exit::{Code, Exit};
use crate::process::say;
use crate::table::{self, printable};

/// Kafka Connect's traces are whole stacks.
const TRACE_LINES: usize = 8;

pub(super) fn list(api: Connectors, as_json: bool) -> Result<()> {
    let expanded: BTreeMap<String, Value> = api.get("/connectors?expand=status&expand=info")?;
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for (name, Expansion { status, config }) in expanded.iter().map(|(name, it)| (name, Expansion::of(it))) {
        let status: ConnectorStatus = serde_json::from_value(status.clone())?;
        let first = |keys: &[&str]| keys.iter().find_map(|key| config[key].as_str());
        let queue = first(&["mq.queue", "jms.destination.name"]);
        let topics = first(&["topic", "kafka.topic", "topics", "topics.regex"]);
        let count = |is_so: fn(&TaskStatus) -> bool| status.tasks.iter().filter(|task| is_so(task)).count();
        let (working, waiting) = (count(TaskStatus::is_working), count(TaskStatus::is_waiting));
        let (failed, total) = (count(|task| task.state == State::Failed), status.tasks.len());
        entries.push(json!({
            "name": name,
            "type": status.kind,
            "class": config["connector.class"],
            "state": status.connector.state,
            "tasks": {"total": total, "running": working, "waiting": waiting, "failed": failed},
            "queue": queue,
            "topics": topics,
        }));
        let troubles = [(waiting, "waiting"), (failed, "failed")].into_iter().filter(|(count, _)| *count > 0);
        let troubles: String = troubles.map(|(count, word)| format!(", {count} {word}")).collect();
        rows.push([
            name.clone(),
            word(json!(status.kind)),
            word(json!(status.connector.state)),
            format!("{working}/{total}{troubles}"),
            queue.unwrap_or("-").into(),
            topics.unwrap_or("-").into(),
        ]);
    }
    if as_json {
        say(format!("{:#}", Value::from(entries)));
    } else {
        table::print(["NAME", "TYPE", "STATE", "TASKS", "QUEUE", "TOPICS"], rows);
    }
    Ok(())
}

struct Expansion<'a> {
    status: &'a Value,
    config: &'a Value,
}

impl<'a> Expansion<'a> {
    fn of(expanded: &'a Value) -> Self {
        Self { status: &expanded["status"], config: &expanded["info"]["config"] }
    }
}

pub(super) fn status(api: Connectors, name: Option<&str>, is_strict: bool, as_json: bool) -> Result<()> {
    let replies: Vec<Value> = match name {
        Some(name) => match api.find(name, "/status")? {
            Some(reply) => vec![reply],
            None => return Err(super::no_such_connector(name, &api.get::<Vec<String>>("/connectors")?)),
        },
        None => {
            let expanded: BTreeMap<String, Value> = api.get("/connectors?expand=status")?;
            expanded.values().map(|expanded| Expansion::of(expanded).status.clone()).collect()
        }
    };
    let all: Vec<ConnectorStatus> = serde_json::from_value(replies.clone().into())?;
    match (as_json, name) {
        (true, Some(_)) => replies.iter().for_each(|reply| say(format!("{reply:#}"))),
        (true, None) => say(format!("{:#}", Value::from(replies))),
        (false, _) => print_tasks(&all),
    }
    let is_held_up = |status: &ConnectorStatus| {
        !matches!(status.connector.state, State::Paused | State::Stopped)
            && (status.tasks.is_empty() || !status.tasks.iter().all(TaskStatus::is_working))
    };
    let unwell = all.iter().filter(|status| status.has_failed() || (is_strict && is_held_up(status)));
    let unwell = Vec::from_iter(unwell.map(|status| printable(&status.name)));
    if !unwell.is_empty() {
        bail!(Exit(Code::Finding, format!("not all tasks are working: {}", unwell.join(", "))));
    }
    Ok(())
}

fn print_tasks(all: &[ConnectorStatus]) {
    let mut rows = Vec::new();
    for ConnectorStatus { name, connector, tasks, .. } in all {
        let row = |[task, state, worker, restarts]: [String; 4]| {
            [name.clone(), word(json!(connector.state)), task, state, worker, restarts]
        };
        rows.extend(tasks.is_empty().then(|| row(["-"; 4].map(String::from))));
        rows.extend(tasks.iter().map(|task| {
            let state = if task.is_waiting() { "WAITING".into() } else { word(json!(task.state)) };
            row([task.id.to_string(), state, task.worker_id.clone(), task.restart_count.to_string()])
        }));
    }
    table::print(["NAME", "STATE", "TASK", "TASK STATE", "WORKER", "RESTARTS"], rows);
    for (name, task) in all.iter().flat_map(|status| status.tasks.iter().map(|task| (&status.name, task))) {
        let (label, text) =
            if task.trace.is_empty() { (", earlier", &task.last_error) } else { ("", &task.trace) };
        if !text.is_empty() {
            say(format!("\n{}, task {}{label}:", printable(name), task.id));
            text.lines().take(TRACE_LINES).for_each(|line| say(format!("  {}", printable(line))));
        }
    }
}

/// As the REST API spells it.
fn word(value: Value) -> String {
    value.as_str().unwrap_or_default().into()
}
