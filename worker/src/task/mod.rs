//! A task's life: its thread, its retries, and its end.

mod backoff;
mod budget;
mod descriptors;
mod monitor;
mod setback;
mod slice;
mod stop;
mod watchdog;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) use backoff::Backoff;
pub(crate) use budget::{Budget, Ration};
pub(crate) use descriptors::Descriptors;
use futures_channel::oneshot;
pub(crate) use monitor::Monitor;
pub(crate) use setback::{Pace, Peer, Setback};
pub(crate) use slice::Slice;
pub(crate) use stop::Stop;
pub(crate) use watchdog::Watchdog;

/// Transforms can nest a record further than its converter allows. Only the pages in use take memory.
pub(crate) const STACK_BYTES: usize = 8 * 1024 * 1024;

/// For a thread that converts records.
pub(crate) fn thread(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    pub connector: String,
    pub task: u32,
}

impl TaskId {
    /// Names the task on each log line in it, whatever the log's level.
    pub fn span(&self) -> tracing::Span {
        tracing::error_span!(parent: None, "task", connector = %self.connector, task = self.task)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.connector, self.task)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Running,
    /// The task goes on by itself once the cause is gone, or it runs with a warning.
    Waiting(String),
    /// The task has ended, with its MQ connection closed and nothing uncommitted.
    Failed(String),
}

pub(crate) type Reporter = Box<dyn Fn(Report) + Send + Sync>;

/// Hears of a connector and a topic after each batch that it has moved, so it must be quick.
pub type TopicObserver = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// Asks a quorum whether this run of the task is still wanted here. It blocks for some seconds at most.
pub type Confirmation = Arc<dyn Fn() -> bool + Send + Sync>;

/// What a task's code needs from around it.
#[derive(Clone)]
pub(crate) struct Context {
    pub id: TaskId,
    pub stop: Arc<Stop>,
    pub monitor: Arc<Monitor>,
    topic_observer: Option<TopicObserver>,
    confirmation: Confirmation,
}

impl Context {
    pub fn new(
        id: TaskId,
        monitor: Arc<Monitor>,
        topic_observer: Option<TopicObserver>,
        confirmation: Confirmation,
    ) -> Self {
        Self { id, stop: Arc::default(), monitor, topic_observer, confirmation }
    }

    pub fn is_still_assigned(&self) -> bool {
        (self.confirmation)()
    }

    pub fn used_topic(&self, topic: &str) {
        if let Some(observer) = &self.topic_observer {
            observer(&self.id.connector, &self.monitor.public_topic(topic));
        }
    }
}

/// A source or a sink. Dropping it must leave nothing open or uncommitted.
pub(crate) trait Transfer {
    /// Moves at most one batch, and returns within about two seconds unless MQ is silent.
    fn step(&mut self) -> Result<(), Setback>;

    /// Called after the last step, whether the task stops or fails.
    fn finish(&mut self) {}
}

/// Steps until the task is asked to stop, or fails.
pub(crate) fn drive(
    mut transfer: impl Transfer,
    mut outage: Backoff,
    context: &Context,
) -> Result<(), String> {
    let mut queue = Backoff::QUEUE;
    while !context.stop.is_requested() {
        match transfer.step() {
            // A step that was cut short says nothing about the peers.
            Ok(()) if context.stop.is_requested() => {}
            Ok(()) => {
                outage.reset();
                queue.reset();
                context.monitor.flowing();
            }
            Err(Setback::Wait { peer, pace, cause }) => {
                context.monitor.waiting(peer, &cause);
                context.stop.sleep(match pace {
                    Pace::Outage => outage.next(),
                    Pace::Queue => queue.next(),
                    Pace::Exactly(pause) => pause,
                });
            }
            Err(Setback::Fail(cause)) => {
                transfer.finish();
                return Err(cause);
            }
        }
    }
    transfer.finish();
    Ok(())
}

/// Runs `work` on this thread, and on more up to `threads`. The first to end, ends the others.
pub(crate) fn in_parallel(
    threads: usize,
    context: &Context,
    work: impl Fn() -> Result<(), String> + Sync,
) -> Result<(), String> {
    struct StopsAll<'a>(&'a Stop);
    impl Drop for StopsAll<'_> {
        fn drop(&mut self) {
            self.0.request();
        }
    }
    let run = || {
        let _also_in_a_panic = StopsAll(&context.stop);
        context.monitor.on_own_thread(&work)
    };
    std::thread::scope(|scope| {
        let spawn = |_| thread("task").spawn_scoped(scope, run);
        let others: Vec<_> = (1..threads).map(spawn).collect::<Result<_, _>>().map_err(|error| {
            context.stop.request();
            format!("A thread of the task could not be started: {error}")
        })?;
        let own = run();
        others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Result::and)
    })
}

/// Dropping it asks the task to stop.
pub struct TaskHandle {
    stop: Arc<Stop>,
    ended: oneshot::Receiver<()>,
}

impl TaskHandle {
    /// Runs `work` on a thread of its own, because MQI calls block.
    pub(crate) fn spawn(
        context: Context,
        work: impl FnOnce(&Context) -> Result<(), String> + Send + 'static,
    ) -> Self {
        let (stop, monitor, (running, ended)) =
            (context.stop.clone(), context.monitor.clone(), oneshot::channel());
        let run = move || {
            let _until_the_thread_ends: oneshot::Sender<()> = running;
            let outcome = context.monitor.on_own_thread(|| catch_unwind(AssertUnwindSafe(|| work(&context))));
            let outcome =
                outcome.unwrap_or_else(|_| Err("A bug in mqferry ended the task; see the log".into()));
            context.monitor.ended(outcome.err());
        };
        if let Err(error) = thread("task").spawn(run) {
            monitor.ended(Some(format!("The task's thread could not be started: {error}")));
        }
        Self { stop, ended }
    }

    /// Asks at once. Resolves when the task's MQ connection is closed.
    pub fn stop(mut self) -> impl Future<Output = ()> + Send {
        self.stop.request();
        async move {
            let _sender_dropped = (&mut self.ended).await;
        }
    }
}

impl Drop for TaskHandle {
    fn drop(&mut self) {
        self.stop.request();
    }
}
