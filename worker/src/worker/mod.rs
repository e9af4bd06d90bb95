//! What all the tasks of one process share, and how one is started.

mod by_offset;
mod lookout;
mod state;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use lookout::{Lookout, Scraper};
use mqferry_client::Trial;
use mqferry_mq::{Endpoint, Mqi, Transport};
use prometheus::Registry;

use crate::config::{self, Config, Invalid, Validated, WorkerDefaults};
use crate::coverage::{Coverage, Seat};
use crate::dialer::{Dialer, Reread};
use crate::kafka::{Sentries, Share};
use crate::link::Link;
use crate::login::Logins;
use crate::metrics::Metrics;
use crate::providers::has_reference;
use crate::sink::Sink;
use crate::source::{AtLeastOnce, Staging};
use crate::spec::{SourceSpec, Spec};
use crate::task::{
    Backoff, Budget, Confirmation, Context, Descriptors, Monitor, Report, TaskHandle, TaskId, TopicObserver,
    Watchdog, drive, in_parallel,
};
use crate::trial::{Sample, try_sample};

/// Gives the MQI, or says why there is none. Asked at each task start, so installing a library
/// needs no restart of the worker.
pub type MqiSource = Box<dyn Fn() -> Result<Mqi, String> + Send + Sync>;

#[derive(Clone)]
pub struct Worker(Arc<Shared>);

struct Shared {
    defaults: WorkerDefaults,
    mqi: MqiSource,
    metrics: Metrics,
    lookout: Lookout,
    logins: Logins,
    descriptors: Descriptors,
    budget: Budget,
    sentries: Sentries,
    watchdog: Watchdog,
    topic_observer: OnceLock<TopicObserver>,
    /// The reads and replays that are under way.
    reads: AtomicUsize,
}

impl Worker {
    pub fn new(defaults: WorkerDefaults, mqi: MqiSource, registry: &Registry) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            budget: Budget::new(defaults.memory_budget()),
            sentries: Sentries::new(defaults.fewest_resting_sinks()),
            defaults,
            mqi,
            metrics: Metrics::default(),
            lookout: Lookout::default(),
            logins: Logins::default(),
            descriptors: Descriptors::default(),
            watchdog: Watchdog::start()?,
            topic_observer: OnceLock::new(),
            reads: AtomicUsize::new(0),
        });
        registry.register(Box::new(Scraper(Arc::downgrade(&shared)))).map_err(std::io::Error::other)?;
        Ok(Self(shared))
    }

    pub fn validate(&self, config: &Config) -> Result<Validated, Invalid> {
        config::validate(config, &self.0.defaults)
    }

    pub fn try_sample(&self, config: &Config, sample: &Sample) -> Result<Trial, Invalid> {
        try_sample(config, &self.0.defaults, sample, true).map(|tried| tried.trial)
    }

    /// Returns at once. `report` is called from other threads, and must not block.
    pub fn start(
        &self,
        id: TaskId,
        config: &Config,
        report: impl Fn(Report) + Send + Sync + 'static,
        confirmation: Confirmation,
    ) -> TaskHandle {
        let (metrics, config) = (self.0.metrics.for_task(&id), Arc::new(config.clone()));
        metrics.started(config.clone());
        let monitor = Arc::new(Monitor::new(Box::new(report), metrics, id.span()));
        self.0.watchdog.watch(&monitor);
        let context = Context::new(id, monitor, self.0.topic_observer.get().cloned(), confirmation);
        let worker = self.clone();
        TaskHandle::spawn(context, move |context| worker.run(&config, context))
    }

    /// For tasks that start afterwards. Only the first observer counts.
    pub fn observe_topics(&self, observer: TopicObserver) {
        self.0.topic_observer.get_or_init(|| observer);
    }

    /// Gives metrics to a task that is this worker's, and does not run.
    pub fn note_paused(&self, id: &TaskId, config: &Config) {
        self.0.metrics.for_task(id).paused(Arc::new(config.clone()));
    }

    /// Drops the metrics of a task that is gone for good.
    pub fn forget(&self, id: &TaskId) {
        self.0.metrics.forget(id);
        self.0.lookout.forget(&id.connector);
    }

    fn reread<'a>(&'a self, config: &'a Config, endpoint: &'a Endpoint, context: &'a Context) -> Reread<'a> {
        let has_references = config.values().any(|value| has_reference(value));
        Box::new(move || {
            if !has_references && endpoint.tls.is_none() && !matches!(endpoint.transport, Transport::Table(_))
            {
                return Ok(endpoint.clone());
            }
            let validated = self.validate(config).map_err(|invalid| invalid.to_string())?;
            let endpoint = validated.endpoint().clone();
            context.monitor.keep_also_secret(validated.secrets);
            Ok(endpoint)
        })
    }

    fn run(&self, config: &Config, context: &Context) -> Result<(), String> {
        // Again, because the worker's settings and the providers' values may have changed since it was stored.
        let validated = self.validate(config).map_err(|invalid| invalid.to_string())?;
        context.monitor.metrics().set_direction(validated.direction());
        let Validated { tasks, spec, secrets, .. } = validated;
        context.monitor.keep_secret(secrets);
        let Some(_allowance) = self.0.descriptors.allow(context) else { return Ok(()) };
        let (mqi, share) = ((self.0.mqi)()?, Share { task: context.id.task, tasks });
        let with_link = |seat, work: &dyn Fn(Link) -> Result<(), String>| {
            self.with_link(&mqi, (config, &spec), seat, context, work)
        };
        let ration = || self.0.budget.ration();
        match &spec {
            Spec::Source(spec @ SourceSpec { exactly_once: Some(settings), .. }) => {
                with_link(None, &|link| {
                    drive(Staging::new(spec, settings, share, link, ration()), spec.backoff, context)
                })
            }
            Spec::Source(spec) => {
                let (tasks, receivers) = (tasks as usize, AtomicUsize::new(0));
                in_parallel(spec.receivers, context, || {
                    let number = receivers.fetch_add(1, Ordering::Relaxed) * tasks + context.id.task as usize;
                    // A subscription on each queue manager would get each publication again.
                    let is_queue = spec.input.destination.topic_string().is_none();
                    let seat = is_queue.then_some(Seat { number, of: tasks * spec.receivers });
                    let is_alone = seat.is_some_and(|seat| seat.of == 1);
                    with_link(seat, &|link| {
                        drive(AtLeastOnce::new(spec, link, ration(), is_alone), spec.backoff, context)
                    })
                })
            }
            Spec::Sink(spec) => with_link(None, &|link| {
                drive(Sink::new(spec, share, link, ration(), &self.0.sentries), Backoff::OUTAGE, context)
            }),
        }
    }

    fn with_link<T>(
        &self,
        mqi: &Mqi,
        (config, spec): (&Config, &Spec),
        seat: Option<Seat>,
        context: &Context,
        work: impl FnOnce(Link) -> T,
    ) -> T {
        let (coverage, reread) =
            (Coverage::new(seat, &context.monitor), self.reread(config, spec.endpoint(), context));
        let reread = Box::new(|| reread().map(|endpoint| coverage.choose(endpoint)));
        let mut dialer =
            Dialer::new(mqi.clone(), &coverage.choose(spec.endpoint().clone()), &self.0.logins, reread);
        dialer.is_bound = spec.exactly_once().is_some();
        work(Link { dialer, coverage: &coverage, destination: spec.queue(), context })
    }
}
