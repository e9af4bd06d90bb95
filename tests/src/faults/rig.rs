//! The processes under test: a broker, three workers and their connectors, with the sandbox.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use super::Mode;
use super::message::Message;
use super::tap::{Protocol, Tap};
use super::traffic::Traffic;
use crate::broker::Broker;
use crate::fleet::Fleet;
use crate::process::{Process, free_port};
use crate::route::Route;
use crate::topic::Topic;
use crate::{peers, wait};

pub const WORKERS: usize = 3;
pub const TASKS: usize = 4;
/// MQ ends a channel that is silent for twice this, which leaves a failover time to finish first.
pub const HBINT: Duration = Duration::from_secs(3);
pub const UNLIMITED_DEPTH: usize = 999_999_999;
const WORKER_SETTINGS: &str = "cluster.failure.timeout.ms=2000\nsink.rest.min.tasks=1";
const STATUS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    Source,
    /// It has one task, so it keeps order.
    OrderedSource,
    Sink,
}

impl Connector {
    pub const ALL: [Self; 3] = [Self::Source, Self::OrderedSource, Self::Sink];
    const SOURCES: [Self; 2] = [Self::Source, Self::OrderedSource];

    /// A source's topic has the same name.
    pub fn name(self) -> &'static str {
        ["source", "ordered-source", "sink"][self as usize]
    }

    pub fn queue(self) -> &'static str {
        ["INPUT", "ORDERED.INPUT", "TARGET"][self as usize]
    }

    pub fn state_queue(self) -> String {
        format!("{}.STATE", self.queue())
    }
}

/// A committed record in Kafka.
pub struct Record {
    pub source: Connector,
    pub partition: usize,
    /// `None` if its value is no numbered message's.
    pub number: Option<usize>,
}

pub struct Rig {
    pub fleet: Fleet,
    pub broker: Broker,
    pub route: Arc<Route>,
    /// One for each connector.
    pub mq_taps: [Tap; 3],
    pub kafka_tap: Tap,
    configs: [Value; 3],
    logs: TempDir,
    next_status: Cell<Instant>,
}

impl Rig {
    pub fn start(mode: Mode) -> Self {
        // Workers reach the broker through the tap, and the checker has a listener of its own.
        let ((listener, tap_port), direct) = (listen(), format!("127.0.0.1:{}", free_port()));
        let settings = format!(
            "advertised.listeners=PLAINTEXT://127.0.0.1:{tap_port},DIRECT://{direct}
             listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,DIRECT:PLAINTEXT
             inter.broker.listener.name=DIRECT"
        );
        let mut broker = Broker::formatted_with(peers::java, &format!(",DIRECT://{direct}"), &settings, &[]);
        broker.start();
        let port = broker.address().rsplit(':').next().and_then(|port| port.parse().ok()).expect("a port");
        let kafka_tap = Tap::start(listener, port, Protocol::Kafka);

        Topic::create_named(&direct, Connector::OrderedSource.name(), 1, &[]);
        let route = Route::to(Topic::create_named(&direct, Connector::Source.name(), 7, &[]));
        route.mqsc(&format!("ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT({})", HBINT.as_secs()));
        let mut configs = <[Value; 3]>::default();
        let mq_taps = Connector::ALL.map(|connector| {
            route.mqsc(&format!("DEFINE QLOCAL({}) MAXDEPTH({UNLIMITED_DEPTH})", connector.queue()));
            route.mqsc(&format!("DEFINE QLOCAL({}) DEFSOPT(EXCL)", connector.state_queue()));
            let (listener, port) = listen();
            configs[connector as usize] = config(&route, connector, port, mode);
            Tap::start(listener, route.sandbox.port(), Protocol::Mq)
        });

        let mut rig = Self {
            fleet: Fleet::relayed(&format!("127.0.0.1:{tap_port}"), WORKER_SETTINGS),
            broker,
            route: Arc::new(route),
            mq_taps,
            kafka_tap,
            configs,
            logs: TempDir::with_prefix("mqferry-fault-test-").expect("a folder"),
            next_status: Instant::now().into(),
        };
        rig.save_log("broker", rig.broker.process());
        (0..WORKERS).for_each(|place| rig.launch(place));
        rig.fleet.settle();
        for (connector, config) in Connector::ALL.iter().zip(&rig.configs) {
            rig.fleet[0].rest.create(&json!({"name": connector.name(), "config": config}));
        }
        rig
    }

    pub fn launch(&mut self, place: usize) {
        self.fleet.launch([place]);
        self.save_log(&format!("worker-{place}"), &self.fleet[place].process);
    }

    /// Kafka 4.2.1 can load its groups wrongly if it writes to their log meanwhile, and then serves none until its next
    /// start. So workers are let in only once a read shows that they are loaded.
    pub fn start_broker(&mut self) {
        const ATTEMPTS: usize = 10;
        self.kafka_tap.set_shut(true);
        let has_started = (0..ATTEMPTS).any(|_| self.try_to_start_broker());
        assert!(has_started, "Kafka has failed {ATTEMPTS} times to load its groups");
        self.kafka_tap.set_shut(false);
    }

    /// The broker's own end of a transaction can still be such a write. The first commit shows it.
    fn try_to_start_broker(&mut self) -> bool {
        self.broker.start();
        self.save_log("broker", self.broker.process());
        let (probe, mut offset) = (self.route.topic.consumer("probe"), TopicPartitionList::new());
        offset.add_partition_offset(&self.route.topic.name, 0, Offset::Offset(0)).expect("an offset");
        let is_broken = || self.broker.process().log().contains("out of sync with the underlying log");
        let can_read = || probe.committed_offsets(offset.clone(), Duration::from_secs(1)).is_ok();
        let can_commit = || can_read() && probe.commit(&offset, CommitMode::Sync).is_ok();
        wait::until_true("the groups", || can_commit() || is_broken());
        let has_failed = is_broken();
        if has_failed {
            self.note("  the broker's group coordinator has failed to load, so it is killed again");
            self.broker.kill();
        }
        !has_failed
    }

    /// With the time in UTC, as the workers' logs have it.
    pub fn note(&self, text: &str) {
        let now = SystemTime::UNIX_EPOCH.elapsed().expect("a clock").as_millis();
        let (hour, minute, second) = (now / 3_600_000 % 24, now / 60_000 % 60, now / 1000 % 60);
        eprintln!("{hour:02}:{minute:02}:{second:02}.{:03} {text}", now % 1000);
    }

    pub fn set_tasks(&self, connector: Connector, count: usize) {
        let mut config = self.configs[connector as usize].clone();
        config["tasks.max"] = count.into();
        self.put(&format!("/connectors/{}/config", connector.name()), &config.to_string());
    }

    /// Waits for all that has been sent to come through both connectors, with no help.
    pub fn recover(&self, traffic: &Traffic) {
        let sent = traffic.sent();
        let what = format!("the messages below {sent} to arrive");
        self.until(&what, || traffic.first_awaited(), |first_awaited| *first_awaited >= sent);
    }

    /// As [`wait::until`], and no task may fail meanwhile. No worker may be frozen.
    pub fn until<T: std::fmt::Debug>(
        &self,
        what: &str,
        mut look: impl FnMut() -> T,
        good: impl Fn(&T) -> bool,
    ) {
        let mut troubled = Vec::new();
        let look = || {
            if Instant::now() >= self.next_status.get() {
                troubled = Connector::ALL.into_iter().flat_map(|connector| self.tasks(connector)).collect();
                assert!(troubled.iter().all(|task| task["state"] != "FAILED"), "a task failed: {troubled:?}");
                troubled.retain(|task| task["state"] != "RUNNING" || !task["trace"].is_null());
                self.next_status.set(Instant::now() + STATUS_INTERVAL);
            }
            (look(), troubled.iter().map(Value::to_string).collect::<Vec<_>>())
        };
        wait::until(what, look, |(seen, _)| good(seen));
    }

    /// Their statuses, from the first worker that has them.
    pub fn tasks(&self, connector: Connector) -> Vec<Value> {
        let path = format!("/connectors/{}/status", connector.name());
        let replies =
            self.fleet.places().into_iter().map(|place| self.fleet[place].rest.send("GET", &path, ""));
        let tasks =
            replies.filter(|reply| reply.status == 200).map(|reply| reply.json()["tasks"].take()).next();
        tasks.and_then(|tasks| tasks.as_array().cloned()).unwrap_or_default()
    }

    /// Stopping comes last, so that it cannot help a recovery, and can only show up what is left to repeat.
    pub fn finish_sources(&self, traffic: &Traffic) {
        self.recover(traffic);
        self.fleet.settle();
        for source in Connector::SOURCES {
            let status = || self.route.sandbox.queue_status(source.queue()).expect("the queue exists");
            self.until("an empty queue", status, |status| status.depth + status.uncommitted_gets == 0);
            self.put(&format!("/connectors/{}/stop", source.name()), "");
            self.until("the source to stop", status, |status| status.open_input == 0);
        }
    }

    pub fn finish_sink(&mut self, is_delivered: impl Fn() -> bool) {
        self.until("the sink to deliver every record", is_delivered, |is_delivered| *is_delivered);
        self.fleet.stop("TERM", 0..WORKERS);
    }

    /// By Apache's Java consumer, as the workers' client is librdkafka.
    pub fn read_kafka(&self, seed: u64) -> Vec<Record> {
        let file = NamedTempFile::new().expect("a file");
        let mut java = peers::java();
        java.arg(peers::source("CommittedReader.java")).arg(&self.route.topic.broker).arg(file.path());
        let mut reader = Process::spawn(java.args(Connector::SOURCES.map(Connector::name)));
        assert!(reader.wait().success(), "Kafka could not be read: {}", reader.log());
        let record = |line: &str| {
            let (topic, rest) = line.split_once(' ')?;
            let (partition, value) = rest.split_once(' ')?;
            Some(Record {
                source: Connector::SOURCES.into_iter().find(|source| source.name() == topic)?,
                partition: partition.parse().ok()?,
                number: Message::recognize(seed, value.as_bytes()),
            })
        };
        lines(file.path()).map(|line| record(&line).expect("a topic, a partition and a value")).collect()
    }

    /// A status shows no failure of a task that has since moved, or whose worker was cut off.
    pub fn failures_in_logs(&self) -> Vec<String> {
        let logs = std::fs::read_dir(self.logs.path()).expect("the logs are listed").flatten();
        let logs = logs.filter(|log| log.file_name().to_string_lossy().starts_with("worker"));
        let is_failure = |line: &String| line.contains("Task failed") || line.contains("panicked");
        logs.flat_map(|log| lines(&log.path())).filter(is_failure).collect()
    }

    pub fn keep_logs(self) -> PathBuf {
        self.logs.keep()
    }

    fn put(&self, path: &str, body: &str) {
        let mut places = self.fleet.places().into_iter().cycle();
        let send = || self.fleet[places.next().expect("a worker")].rest.send("PUT", path, body);
        // 503 is a worker without a quorum.
        let reply = wait::until(path, send, |reply| reply.status != 503);
        assert!(reply.status < 300, "{path}: {reply:?}");
    }

    /// A link outlives the process's own name for its log.
    fn save_log(&self, name: &str, process: &Process) {
        let count = std::fs::read_dir(self.logs.path()).expect("the logs are listed").count();
        let path = self.logs.path().join(format!("{name}.{count:03}.log"));
        std::fs::hard_link(process.log_path(), path).expect("the log is linked");
    }
}

fn config(route: &Route, connector: Connector, mq_port: u16, mode: Mode) -> Value {
    let mut own = json!({
        "mq.connection.name.list": format!("127.0.0.1({mq_port})"),
        "mq.queue": connector.queue(),
        "tasks.max": if connector == Connector::OrderedSource { 1 } else { TASKS },
    });
    if mode == Mode::ExactlyOnce {
        own["mq.exactly.once.state.queue"] = connector.state_queue().into();
    }
    if connector == Connector::Sink {
        own["topics"] = Connector::SOURCES.map(Connector::name).join(",").into();
        return route.sink(own)["config"].take();
    }
    own["topic"] = connector.name().into();
    own["mq.message.body.jms"] = true.into();
    // The key spreads the records over the partitions, and sends a repeat after its original.
    own["mq.record.builder.key.header"] = "JMSMessageID".into();
    own["mq.reconnect.delay.max.ms"] = 1000.into();
    route.source(own)["config"].take()
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
    let port = listener.local_addr().expect("an address").port();
    (listener, port)
}

fn lines(path: &Path) -> impl Iterator<Item = String> + use<> {
    BufReader::new(File::open(path).expect("the file opens"))
        .lines()
        .map(|line| line.expect("a line of text"))
}
