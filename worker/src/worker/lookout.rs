//! Looks up the depth and the lag that tasks cannot measure: they are paused, have failed, or are not connected.
//!
//! A scrape sets it off, and a later one shows what it found. So it costs nothing while nobody looks.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use mqferry_mq::{Connection, Depth};
use parking_lot::Mutex;
use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;

use super::{Shared, Worker};
use crate::config::{Config, Validated};
use crate::depth::{DepthGauge, REFUSED_INTERVAL};
use crate::kafka::{Share, group_lag};
use crate::login::LoginGate;
use crate::metrics::Backlog;
use crate::spec::Spec;
use crate::task::{Setback, thread};

const INTERVAL: Duration = Duration::from_secs(10);
const OUTAGE_INTERVAL: Duration = Duration::from_secs(30);
/// Reading a config can run a provider's program.
const REREAD_INTERVAL: Duration = Duration::from_secs(300);

/// Serves the tasks' metrics.
pub(super) struct Scraper(pub Weak<Shared>);

impl Collector for Scraper {
    fn desc(&self) -> Vec<&Desc> {
        Vec::new()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let Some(worker) = self.0.upgrade().map(Worker) else { return Vec::new() };
        worker.look_out(Backlog::Depth);
        worker.look_out(Backlog::Lag);
        worker.0.metrics.families()
    }
}

#[derive(Default)]
pub(super) struct Lookout {
    /// By [`Backlog`]. Each has a thread of its own, so that an outage of one peer holds up no look at the other.
    is_out: [AtomicBool; 2],
    subjects: Mutex<HashMap<String, Arc<Subject>>>,
}

impl Lookout {
    pub fn forget(&self, connector: &str) {
        self.subjects.lock().remove(connector);
    }
}

struct Subject {
    config: Arc<Config>,
    validated: Validated,
    read_at: Instant,
    /// Kept, so that a refusal of the login is remembered.
    gate: LoginGate,
}

/// Why there is no reading, and when to try again.
type Miss = (String, Duration);

impl Worker {
    fn look_out(&self, backlog: Backlog) {
        let (due, is_out) = (self.0.metrics.unmeasured(backlog), &self.0.lookout.is_out[backlog as usize]);
        if due.is_empty() || is_out.swap(true, Ordering::Acquire) {
            return;
        }
        let worker = self.clone();
        let round = move || {
            for (name, config) in due {
                let _in_span = tracing::error_span!("lookout", connector = %name).entered();
                drop(catch_unwind(AssertUnwindSafe(|| worker.look_at(backlog, &name, config))));
            }
            worker.0.lookout.is_out[backlog as usize].store(false, Ordering::Release);
        };
        if thread("lookout").spawn(round).is_err() {
            is_out.store(false, Ordering::Release);
        }
    }

    fn look_at(&self, backlog: Backlog, name: &str, config: Arc<Config>) {
        let tasks = self.0.metrics.of_connector(name);
        if tasks.is_empty() {
            return;
        }
        let outcome = self.subject(name, config).and_then(|subject| {
            let Validated { spec, secrets, tasks: count, .. } = &subject.validated;
            let secrets = secrets.clone().put_in_use();
            tasks.iter().for_each(|(_, task)| task.set_direction(subject.validated.direction()));
            let looked = match (backlog, spec) {
                (Backlog::Depth, _) => self
                    .depth_of(&subject)
                    .map(|depth| tasks.iter().for_each(|(_, task)| task.offer_depth(Some(depth), INTERVAL))),
                (Backlog::Lag, Spec::Sink(sink)) => group_lag(&sink.consumer, name, &sink.topics)
                    .map(|lag| {
                        for (number, task) in &tasks {
                            task.offer_lag(Some(lag.of(Share { task: *number, tasks: *count })), INTERVAL);
                        }
                    })
                    .map_err(|cause| (cause, OUTAGE_INTERVAL)),
                (Backlog::Lag, Spec::Source(_)) => Ok(()),
            };
            looked.map_err(|(cause, rest)| (secrets.hide(&cause), rest))
        });
        if let Err((cause, rest)) = outcome {
            tracing::debug!("{backlog:?} is not in the metrics: {cause}");
            tasks.iter().for_each(|(_, task)| match backlog {
                Backlog::Depth => task.offer_depth(None, rest),
                Backlog::Lag => task.offer_lag(None, rest),
            });
        }
        if self.0.metrics.of_connector(name).is_empty() {
            self.0.lookout.forget(name);
        }
    }

    fn subject(&self, name: &str, config: Arc<Config>) -> Result<Arc<Subject>, Miss> {
        let known = self.0.lookout.subjects.lock().get(name).cloned();
        if let Some(known) = known.filter(|it| it.config == config && it.read_at.elapsed() < REREAD_INTERVAL)
        {
            return Ok(known);
        }
        let validated = self.validate(&config).map_err(|invalid| (invalid.to_string(), REREAD_INTERVAL))?;
        let gate = self.0.logins.gate(validated.endpoint());
        let subject = Arc::new(Subject { config, validated, read_at: Instant::now(), gate });
        self.0.lookout.subjects.lock().insert(name.into(), subject.clone());
        Ok(subject)
    }

    fn depth_of(&self, Subject { validated, gate, .. }: &Subject) -> Result<Depth, Miss> {
        let (endpoint, queue) = (validated.endpoint(), validated.queue());
        if queue.topic_string().is_some() || endpoint.group().is_some() {
            return Err(("it reads no one queue".into(), REFUSED_INTERVAL));
        } else if gate.is_refusing() {
            // Trying again could lock the account.
            return Err(("its login was refused".into(), OUTAGE_INTERVAL));
        }
        let mqi = (self.0.mqi)().map_err(|cause| (cause, REFUSED_INTERVAL))?;
        let mut mq = gate.pass(|| Connection::connect(mqi, endpoint)).map_err(|setback| match setback {
            Setback::Wait { cause, .. } => (cause, OUTAGE_INTERVAL),
            Setback::Fail(cause) => (cause, REFUSED_INTERVAL),
        })?;
        match DepthGauge::default().measure(&mut mq, queue) {
            Ok(depth) => depth.ok_or_else(|| ("its queue is not local".into(), REFUSED_INTERVAL)),
            Err(error) if error.is_about_the_object() => Err((error.to_string(), REFUSED_INTERVAL)),
            Err(error) => Err((error.to_string(), OUTAGE_INTERVAL)),
        }
    }
}
