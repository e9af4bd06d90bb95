//! Real Kafka Connect, with the connectors of `peers/StandIn.java` or with IBM's.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::peers;
use crate::process::{Process, free_port};
use crate::rest::Rest;
use crate::topic::unique;
use crate::wait;

/// What the stand-ins' class names start with.
pub const STAND_IN: &str = "standin.StandIn$";
pub const IBM_SOURCE: &str = "com.ibm.eventstreams.connect.mqsource.MQSourceConnector";
pub const IBM_SINK: &str = "com.ibm.eventstreams.connect.mqsink.MQSinkConnector";

pub struct Connect {
    pub rest: Rest,
    pub process: Process,
    java: Command,
    folder: TempDir,
}

impl Connect {
    /// A cluster of one. `settings` are lines of a properties file, which override the usual ones.
    pub fn start(broker: &str, settings: &str) -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        let mut javac = Command::new("javac");
        javac.args(["-proc:none", "-cp"]).arg(peers::jars()).arg("-d").arg(folder.path().join("classes"));
        assert!(Process::spawn(javac.arg(peers::source("StandIn.java"))).wait().success(), "javac failed");
        let connectors = ["Source", "Sink"].map(|kind| format!("{STAND_IN}MQ{kind}Connector"));
        Self::launch(folder, broker, settings, connectors, &[], small_java())
    }

    /// They go on the class path, which spares Connect a scan of every jar for plug-ins.
    pub fn with_ibm_connectors(broker: &str, settings: &str, jars: &[PathBuf]) -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        // Frequent offset commits make IBM's source commit MQ before Kafka has its record.
        let settings = format!("offset.flush.interval.ms=3600000\n{settings}");
        Self::launch(folder, broker, &settings, [IBM_SOURCE, IBM_SINK].map(Into::into), jars, small_java())
    }

    /// The same with the JVM's full compilers, and Kafka Connect's own heap and interval between offset commits.
    pub fn for_benchmarks(broker: &str, settings: &str, jars: &[PathBuf], java_options: &str) -> Self {
        let (folder, mut java) = (tempfile::tempdir().expect("a folder"), peers::tuned_java());
        // The client's own buffers of 32 KiB can halve its sink's rate. With 0, Linux sizes them.
        let client_settings = folder.path().join("mqclient.ini");
        fs::write(&client_settings, "TCP:\n  ClntSndBuffSize=0\n  ClntRcvBuffSize=0\n")
            .expect("the settings are written");
        java.args(java_options.split_whitespace()).env("MQCLNTCF", client_settings);
        let settings = format!("offset.flush.interval.ms=60000\n{settings}");
        Self::launch(folder, broker, &settings, [IBM_SOURCE, IBM_SINK].map(Into::into), jars, java)
    }

    /// Kills the process if it still runs, and starts another, which finds the same connectors in Kafka.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Process::spawn(&mut self.java);
        self.wait_until_healthy();
    }

    pub fn settings_file(&self) -> PathBuf {
        self.folder.path().join("worker.properties")
    }

    /// Of IBM's connectors, of IBM's JMS client and of Kafka Connect.
    pub fn ibm_versions(&self) -> Value {
        let plugins = self.rest.get("/connector-plugins");
        let version = |class: &str| {
            let plugin = plugins.as_array().into_iter().flatten().find(|plugin| plugin["class"] == class);
            plugin.unwrap_or_else(|| panic!("the jars lack {class}"))["version"].clone()
        };
        let folder = peers::jars().parent().map(PathBuf::from).expect("a folder");
        let mut jars = folder.read_dir().expect("the jars are listed").flatten();
        let client = jars.find_map(|jar| {
            Some(
                jar.file_name()
                    .to_str()?
                    .strip_prefix("com.ibm.mq.allclient-")?
                    .strip_suffix(".jar")?
                    .to_owned(),
            )
        });
        let connect = self.rest.get("/")["version"].take();
        json!({"source": version(IBM_SOURCE), "sink": version(IBM_SINK), "client": client, "connect": connect})
    }

    fn launch(
        folder: TempDir,
        broker: &str,
        settings: &str,
        [source, sink]: [String; 2],
        jars: &[PathBuf],
        mut java: Command,
    ) -> Self {
        let (group, port) = (unique("kafka-connect"), free_port());
        let storage = ["config", "offset", "status"]
            .map(|what| format!("{what}.storage.topic={group}-{what}\n{what}.storage.replication.factor=1"));
        let settings = format!(
            "bootstrap.servers={broker}
             group.id={group}
             listeners=http://127.0.0.1:{port}
             key.converter=org.apache.kafka.connect.storage.StringConverter
             value.converter=org.apache.kafka.connect.storage.StringConverter
             plugin.discovery=service_load
             offset.flush.interval.ms=200
             offset.storage.partitions=1
             status.storage.partitions=1
             {}
             {settings}",
            storage.join("\n")
        );
        fs::write(folder.path().join("worker.properties"), settings).expect("the settings are written");

        let classes = folder.path().join("classes");
        let services = classes.join("META-INF/services");
        fs::create_dir_all(&services).expect("the folder is made");
        for (kind, class) in [("source.SourceConnector", source), ("sink.SinkConnector", sink)] {
            let service = services.join(format!("org.apache.kafka.connect.{kind}"));
            fs::write(service, class).expect("the service is declared");
        }

        // The last class path counts.
        java.arg("-cp")
            .arg(std::env::join_paths([peers::jars(), classes].iter().chain(jars)).expect("plain paths"));
        java.arg(concat!("-Dstandin.version=", env!("CARGO_PKG_VERSION")));
        java.args(["org.apache.kafka.connect.cli.ConnectDistributed", "worker.properties"]);
        let process = Process::spawn(java.current_dir(folder.path()));
        let rest = Rest::new(&format!("http://127.0.0.1:{port}"));
        let connect = Self { rest, process, java, folder };
        connect.wait_until_healthy();
        connect
    }

    fn wait_until_healthy(&self) {
        let health = || self.rest.try_send("GET", "/health", "").map(|reply| reply.status).ok();
        wait::until("Kafka Connect to be healthy", health, |status| *status == Some(200));
    }
}

fn small_java() -> Command {
    let mut java = peers::java();
    java.arg("-Xmx512M");
    java
}
