//! The work on one connector. A stop can wait long for MQ, so each has its own.

use std::time::{Duration, Instant};

use kube::ResourceExt;
use kube::api::DynamicObject;
use mqferry_control::{ActiveTopics, Control, TargetState};
use serde_json::Value;
use tracing::warn;

use crate::api::Writer;
use crate::apply;
use crate::resource::{Group, Wanted};
use crate::status::{self, Findings};

/// After a refusal, unless the resource changes.
const RETRY_PAUSE: Duration = Duration::from_secs(25);
/// An operator that finds no `KafkaConnect` answers each status with its own, and the two would never end.
const REWRITE_PAUSE: Duration = Duration::from_secs(300);

pub enum Order {
    Follow(Box<Described>),
    /// Another resource has the connector's name.
    Refuse(Box<Described>, String),
    /// Kafka Connect has its resource again, and the two must not both run it.
    Stop,
    Delete,
}

pub struct Described {
    pub resource: DynamicObject,
    pub group: Group,
    pub mark: String,
    pub writer: Writer,
}

pub struct Job {
    name: String,
    control: Control,
    topics: ActiveTopics,
    setback: Option<Setback>,
    /// The last attempt, if it worked.
    applied: Option<Attempt>,
    /// The last status written, to which resource, and when.
    written: Option<(Value, Option<String>, Instant)>,
    complaint: Option<String>,
}

struct Setback {
    attempt: Attempt,
    at: Instant,
    cause: String,
}

#[derive(Clone, PartialEq, Eq)]
enum Attempt {
    Spec { uid: Option<String>, generation: Option<i64> },
    Stop,
    Delete,
}

impl Job {
    pub fn new(name: &str, control: Control, topics: ActiveTopics) -> Self {
        Self {
            name: name.into(),
            control,
            topics,
            setback: None,
            applied: None,
            written: None,
            complaint: None,
        }
    }

    pub async fn run(&mut self, order: Order) {
        let (control, name) = (self.control.clone(), self.name.clone());
        let outcome = match order {
            Order::Follow(described) => self.follow(*described).await,
            Order::Refuse(described, cause) => {
                let findings = Findings { refusal: Some(cause), ..Findings::default() };
                let Described { resource, writer, .. } = &*described;
                self.write(writer, resource, status::of(resource, findings)).await
            }
            Order::Stop => {
                let has_failed = self.setback.as_ref().is_some_and(|last| last.attempt == Attempt::Stop);
                if has_failed || control.target(&name) != Some(TargetState::Stopped) {
                    let stop = async { control.stop(&name).await.map_err(|error| error.to_string()) };
                    self.attempt(Attempt::Stop, stop).await;
                }
                Ok(())
            }
            Order::Delete => {
                let delete = control.delete(&name, false);
                self.attempt(Attempt::Delete, async { delete.await.map_err(|error| error.to_string()) })
                    .await;
                Ok(())
            }
        };
        let complaint = outcome.err();
        if let Some(cause) = complaint.as_ref().filter(|_| complaint != self.complaint) {
            warn!("KafkaConnector {name}: {cause}");
        }
        self.complaint = complaint;
    }

    async fn follow(
        &mut self,
        Described { mut resource, group, mark, writer }: Described,
    ) -> Result<(), String> {
        let (control, name) = (self.control.clone(), self.name.clone());
        let mut wanted = Wanted::of(&resource, group, &mark);
        if wanted.is_paused {
            return self.write(&writer, &resource, status::paused(&resource)).await;
        }
        let attempt = Attempt::Spec { uid: resource.uid(), generation: resource.metadata.generation };
        let is_settled = self.applied.as_ref() == Some(&attempt)
            || status::is_ready_for(&resource.data["status"], resource.metadata.generation);
        let refusal = self.attempt(attempt, apply::apply(&control, &name, &wanted, is_settled)).await;
        for (key, restart) in wanted.restarts {
            if let Some(why) = apply::obstacle(&control, &name, restart) {
                wanted.warnings.push(format!("The annotation {key} waits, because {why}."));
                continue;
            }
            // First, because one that could not be removed would restart the tasks for ever.
            let removed = writer.remove_annotation(&resource, &key).await;
            match removed
                .map_err(|cause| format!("{key} cannot be removed, so nothing is restarted: {cause}"))?
            {
                Some(changed) => resource = changed,
                None => return Ok(()),
            }
            let restarted = apply::restart(&control, &name, restart).await;
            restarted.map_err(|error| format!("the restart that {key} asked for failed: {error}"))?;
        }
        let topics = self.topics.of(&name).unwrap_or_default();
        let findings =
            Findings { connector: control.status(&name), topics, refusal, warnings: wanted.warnings };
        self.write(&writer, &resource, status::of(&resource, findings)).await
    }

    /// Why it has failed, now or a moment ago.
    async fn attempt(
        &mut self,
        attempt: Attempt,
        work: impl Future<Output = Result<(), String>>,
    ) -> Option<String> {
        let last = self.setback.as_ref().filter(|last| last.attempt == attempt);
        if let Some(last) = last.filter(|last| last.at.elapsed() < RETRY_PAUSE) {
            return Some(last.cause.clone());
        }
        let cause = work.await.err();
        if let Some(cause) = cause.as_ref().filter(|cause| last.is_none_or(|last| last.cause != **cause)) {
            warn!("KafkaConnector {} is not applied, and is tried again: {cause}", self.name);
        }
        self.applied = cause.is_none().then(|| attempt.clone());
        self.setback = cause.clone().map(|cause| Setback { attempt, at: Instant::now(), cause });
        cause
    }

    async fn write(
        &mut self,
        writer: &Writer,
        resource: &DynamicObject,
        status: Value,
    ) -> Result<(), String> {
        let old = &resource.data["status"];
        let dated = status::dated(status.clone(), old, &format!("{:.0}", jiff::Timestamp::now()));
        if dated == *old {
            return Ok(());
        }
        let is_repeat = self.written.as_ref().is_some_and(|(last, uid, at)| {
            *last == status && *uid == resource.uid() && at.elapsed() < REWRITE_PAUSE
        });
        if is_repeat {
            return Err(
                "something else has overwritten its status. Is an operator watching this namespace?".into()
            );
        }
        let written = writer.set_status(resource, dated).await;
        if written.map_err(|cause| format!("its status cannot be written: {cause}"))? {
            self.written = Some((status, resource.uid(), Instant::now()));
        }
        Ok(())
    }
}
