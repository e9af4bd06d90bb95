//! Takes one task through its runs, one after the other.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures_util::FutureExt;
use mqferry_cluster::Cluster;
use mqferry_proto::command::Change;
use mqferry_proto::{RestartTasks, TaskState};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::reporter::Reporter;
use crate::{AutoRestart, Config, Confirmation, Runner, TaskId, TaskReport};

/// The task cannot be stopped while it waits.
const CONFIRMATION_PATIENCE: Duration = Duration::from_secs(2);

/// Within one epoch, `Run` can turn into `Pause` but never back.
#[derive(Clone, PartialEq)]
pub(crate) enum Order {
    Run { epoch: u64, config: Arc<Config> },
    Pause { epoch: u64 },
    Leave,
}

pub(crate) struct Supervisor {
    pub id: TaskId,
    pub runner: Arc<dyn Runner>,
    pub reporter: Arc<Reporter>,
    pub cluster: Cluster,
    pub auto_restart: AutoRestart,
    /// Holds only the latest order: those that arrive during a slow stop replace each other.
    pub orders: watch::Receiver<Order>,
}

#[derive(PartialEq)]
enum RunEnd {
    Stopped,
    Failed,
}

impl Supervisor {
    /// Returns once told to leave, with the task stopped.
    pub async fn run(mut self) -> TaskId {
        // The last epoch that was reported as failed or paused. Nothing more happens in it.
        let mut settled = None;
        // Set while runs keep failing.
        let mut restart_pause = None;
        loop {
            let order = self.orders.borrow_and_update().clone();
            match order {
                Order::Leave => return self.id,
                Order::Run { epoch, config }
                    if settled == Some(epoch) && self.auto_restart.applies_to(&config) =>
                {
                    match timeout(
                        restart_pause.unwrap_or(self.auto_restart.first_pause),
                        self.orders.changed(),
                    )
                    .await
                    {
                        Ok(Ok(())) => {}
                        Ok(Err(_)) => return self.id,
                        Err(_) => self.ask_for_restart(epoch).await,
                    }
                }
                Order::Run { epoch, .. } | Order::Pause { epoch } if settled == Some(epoch) => {
                    if self.orders.changed().await.is_err() {
                        return self.id;
                    }
                }
                Order::Pause { epoch } => {
                    self.note_paused();
                    self.reporter.report(&self.id, epoch, TaskState::Paused, "");
                    settled = Some(epoch);
                }
                Order::Run { epoch, config } => {
                    let (started, previous_pause) = (Instant::now(), restart_pause.take());
                    if self.run_guarded(epoch, &config).await == RunEnd::Failed {
                        settled = Some(epoch);
                        restart_pause = Some(self.auto_restart.pause(previous_pause, started.elapsed()));
                    } else if self.orders.has_changed().is_err() {
                        return self.id;
                    }
                }
            }
        }
    }

    fn note_paused(&self) {
        let definition =
            self.cluster.read(|state| state.connectors().get(&self.id.connector)?.definition.clone());
        if let Some(definition) = definition {
            self.runner.note_paused(&self.id, &definition.config);
        }
    }

    /// Returns early if the order changes, which is also how a restart shows.
    async fn ask_for_restart(&mut self, epoch: u64) {
        let (name, task) = (self.id.connector.clone(), Some(self.id.task));
        let restart = RestartTasks { name, task, only_failed: true, failed_epoch: Some(epoch) };
        tracing::info!(parent: &self.id.span(), "Restarting task {}, which had failed", self.id);
        tokio::select! {
            _ = self.cluster.commit(Change::RestartTasks(restart)) => {}
            _ = self.orders.changed() => {}
        }
    }

    /// A panic in the runner must fail the task in plain sight, not end its supervision.
    async fn run_guarded(&mut self, epoch: u64, config: &Config) -> RunEnd {
        AssertUnwindSafe(self.run_once(epoch, config)).catch_unwind().await.unwrap_or_else(|_| {
            let trace = "mqferry panicked while starting or stopping this task; see the worker's log";
            self.reporter.report(&self.id, epoch, TaskState::Failed, trace);
            RunEnd::Failed
        })
    }

    /// Runs the task until it fails or the order changes, and returns only when it has stopped.
    async fn run_once(&mut self, epoch: u64, config: &Config) -> RunEnd {
        let (latest, mut reports) = watch::channel(None);
        let report = Box::new(move |report| keep_latest(&latest, report));
        let task = self.runner.start(&self.id, config, report, self.confirmation(epoch));
        let still_wanted =
            |order: &Order| matches!(order, Order::Run { epoch: wanted, .. } if *wanted == epoch);
        loop {
            tokio::select! {
                _ = self.orders.wait_for(|order| !still_wanted(order)) => break,
                Ok(()) = reports.changed() => {}
            }
            if self.pass_on(epoch, reports.borrow_and_update().as_ref()) == Some(TaskState::Failed) {
                task.stop().await;
                return RunEnd::Failed;
            }
        }
        task.stop().await;
        // A failure on the way out must not be hidden behind PAUSED.
        let last = reports.borrow();
        if matches!(*last, Some(TaskReport::Failed(_))) {
            self.pass_on(epoch, last.as_ref());
            return RunEnd::Failed;
        }
        RunEnd::Stopped
    }

    fn confirmation(&self, epoch: u64) -> Confirmation {
        let (cluster, id, runtime) = (self.cluster.clone(), self.id.clone(), Handle::current());
        Arc::new(move || {
            let (cluster, id, (answer, answered)) = (cluster.clone(), id.clone(), mpsc::sync_channel(1));
            runtime.spawn(async move {
                let is_current =
                    timeout(CONFIRMATION_PATIENCE, cluster.catch_up()).await.is_ok_and(|read| read.is_ok());
                let task = cluster.read(|state| {
                    state.connectors().get(&id.connector)?.tasks.get(id.task as usize).cloned()
                });
                answer.send(
                    is_current
                        && task.is_some_and(|task| (task.member, task.epoch) == (cluster.member(), epoch)),
                )
            });
            answered.recv().unwrap_or(false)
        })
    }

    fn pass_on(&self, epoch: u64, report: Option<&TaskReport>) -> Option<TaskState> {
        let (state, trace) = match report? {
            TaskReport::Running => (TaskState::Running, ""),
            TaskReport::Waiting(reason) => (TaskState::Running, reason.as_str()),
            TaskReport::Failed(trace) => (TaskState::Failed, trace.as_str()),
        };
        self.reporter.report(&self.id, epoch, state, trace);
        Some(state)
    }
}

/// Drops repeats, since each status costs a write to disk, and whatever follows a failure.
fn keep_latest(latest: &watch::Sender<Option<TaskReport>>, report: TaskReport) {
    latest.send_if_modified(|latest| {
        let is_news = !matches!(latest, Some(TaskReport::Failed(_))) && latest.as_ref() != Some(&report);
        if is_news {
            *latest = Some(report);
        }
        is_news
    });
}
