//! A real Apache Kafka broker.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::kafka_proxy::KafkaProxy;
use crate::peers;
use crate::process::{Process, free_port};

pub const CLUSTER_ID: &str = "bXFmZXJyeS10ZXN0cy0wMQ";

/// Stands for the broker's port in its settings.
const OWN_PORT: &str = "OWN_PORT";

const LOG_CONFIG: &str = "\
rootLogger=WARN, out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %m%n
logger.server.name=kafka.server.KafkaRaftServer
logger.server.level=INFO
";

pub struct Broker {
    process: Option<Process>,
    folder: TempDir,
    java: fn() -> Command,
    port: u16,
}

struct Shared {
    broker: Broker,
    proxy: KafkaProxy,
    _undertaker: Child,
}

impl Broker {
    /// The address of the one broker that serves every test which does not stop it.
    pub fn shared() -> String {
        Self::the_shared().broker.address()
    }

    /// The first log file of a topic's first partition on the shared broker.
    pub fn shared_segment(topic: &str) -> Vec<u8> {
        std::fs::read(Self::the_shared().broker.segment(topic)).expect("the partition has a log")
    }

    /// Where that file is.
    pub fn segment(&self, topic: &str) -> PathBuf {
        self.folder.path().join(format!("data/{topic}-0/{:020}.log", 0))
    }

    /// Another way into the shared broker. A client that starts here is never told of any other.
    pub fn shared_proxy() -> &'static KafkaProxy {
        &Self::the_shared().proxy
    }

    fn the_shared() -> &'static Shared {
        static SHARED: LazyLock<Shared> = LazyLock::new(|| {
            let port = free_port();
            let proxy = KafkaProxy::to(port);
            let settings = format!(
                "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT
                 log.cleaner.backoff.ms=500
                 advertised.listeners=PLAINTEXT://127.0.0.1:{OWN_PORT},PROXIED://{}",
                proxy.address()
            );
            let mut broker =
                Broker::formatted_with(peers::java, &format!(",PROXIED://127.0.0.1:{port}"), &settings, &[]);
            broker.start();
            Shared { _undertaker: broker.undertaker(&[]), broker, proxy }
        });
        &SHARED
    }

    pub fn started(java: fn() -> Command) -> Self {
        let mut broker = Self::formatted(java);
        broker.start();
        broker
    }

    /// It has its address, but does not listen yet.
    pub fn formatted(java: fn() -> Command) -> Self {
        Self::formatted_with(java, "", "", &[])
    }

    /// Each of `listeners` follows a comma. `options` are for formatting its storage.
    pub(crate) fn formatted_with(
        java: fn() -> Command,
        listeners: &str,
        more: &str,
        options: &[&str],
    ) -> Self {
        let (folder, port, controller) = (tempfile::tempdir().expect("a folder"), free_port(), free_port());
        let settings = format!(
            "process.roles=broker,controller
             node.id=1
             controller.quorum.voters=1@127.0.0.1:{controller}
             listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}{listeners}
             controller.listener.names=CONTROLLER
             log.dirs=data
             log.cleaner.dedupe.buffer.size=4194304
             broker.heartbeat.interval.ms=250
             broker.session.timeout.ms=4000
             offsets.topic.replication.factor=1
             offsets.topic.num.partitions=1
             transaction.state.log.replication.factor=1
             transaction.state.log.min.isr=1
             transaction.state.log.num.partitions=1
             group.initial.rebalance.delay.ms=0
             {more}"
        )
        .replace(OWN_PORT, &port.to_string());
        for (name, text) in [("server.properties", &*settings), ("log4j2.properties", LOG_CONFIG)] {
            std::fs::write(folder.path().join(name), text).expect("the settings are written");
        }
        let broker = Self { process: None, folder, java, port };
        let format = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", "server.properties"];
        let mut format = broker.run(&[&format, options].concat());
        assert!(format.wait().success(), "Kafka's storage could not be formatted");
        broker
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn start(&mut self) {
        let process = self.run(&["kafka.Kafka", "server.properties"]);
        self.process.insert(process).wait_for_log("Kafka Server started");
    }

    pub fn stop(&mut self) {
        self.process.take().expect("the broker is running").terminate();
    }

    pub fn kill(&mut self) {
        self.process.take().expect("the broker is running").kill();
    }

    pub fn process(&self) -> &Process {
        self.process.as_ref().expect("the broker is running")
    }

    fn run(&self, arguments: &[&str]) -> Process {
        let logging = "-Dlog4j2.configurationFile=log4j2.properties";
        Process::spawn((self.java)().arg(logging).args(arguments).current_dir(self.folder.path()))
    }

    /// A static is never dropped, so a shell cleans up once this process ends and closes its input.
    pub(crate) fn undertaker(&self, more: &[&Path]) -> Child {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"read -r _; kill -9 "$0"; rm -rf "$@""#, &self.process().id().to_string()]);
        shell.args([self.folder.path(), self.process().log_path()]).args(more);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("a shell starts")
    }
}
