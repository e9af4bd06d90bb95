//! The REST API's protection as curl meets it, and the config providers.

mod browsers;
mod client;
mod console;
mod jwt;
mod logins;
mod providers;
mod requests;
mod tls;

use std::path::PathBuf;
use std::process::Command;

use mqferry_tests::process::{Process, free_port};
use mqferry_tests::wait::PATIENCE;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A worker whose Kafka is down, which the REST API does not mind.
struct Server {
    process: Process,
    url: String,
    folder: TempDir,
}

impl Server {
    /// `files` are written to the worker's folder first.
    fn start(settings: &str, files: &[(&str, &str)]) -> Self {
        Self::start_with(settings, files, &[])
    }

    fn start_with(settings: &str, files: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let folder = prepare(settings, files);
        let mut process = Process::spawn(Worker::command(folder.path()).envs(variables.iter().copied()));
        Self { url: process.wait_for_log("REST API listening on "), process, folder }
    }

    /// `line` is a method and a path. `options` are curl's.
    fn curl(&self, line: &str, options: &[&str]) -> Answer {
        curl(&self.url, line, options)
    }

    fn send(&self, line: &str, body: &Value, options: &[&str]) -> Answer {
        self.curl(
            line,
            &[&["-H", "Content-Type: application/json", "-d", &body.to_string()], options].concat(),
        )
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// In one step, as Kubernetes does.
    fn replace(&self, file: &str, content: &str) {
        std::fs::write(self.path("new"), content).unwrap();
        std::fs::rename(self.path("new"), self.path(file)).unwrap();
    }

    /// The URL of a further listener, counted from 1.
    fn other_url(&self, number: usize) -> String {
        mqferry_tests::wait::until_some("the listener", || {
            Some(
                self.process.log().split("API listening on ").nth(number + 1)?.split_once('\n')?.0.to_owned(),
            )
        })
    }
}

fn prepare(settings: &str, files: &[(&str, &str)]) -> TempDir {
    let folder = Worker::prepare(&format!("127.0.0.1:{}", free_port()), settings);
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

/// The output of a worker that must not start.
#[track_caller]
fn refusal(settings: &str, files: &[(&str, &str)]) -> String {
    let folder = prepare(settings, files);
    let mut process = Process::spawn(Worker::command(folder.path()).env_remove("KAFKA_OPTS"));
    assert_eq!(process.wait().code(), Some(1), "{settings}");
    process.log()
}

#[derive(Debug)]
struct Answer {
    /// 0 if there was no reply.
    status: u16,
    /// In lower case.
    head: String,
    body: String,
}

impl Answer {
    #[track_caller]
    fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// Connect's error body, with `text` in its message.
    #[track_caller]
    fn expect_error(self, status: u16, text: &str) -> Self {
        let error = self.json();
        assert!(
            error["error_code"] == status && error["message"].as_str().unwrap().contains(text),
            "{self:?}"
        );
        self.expect(status)
    }

    fn parse(reply: &str) -> Self {
        let reply = reply.trim_start_matches("HTTP/1.1 100 Continue\r\n\r\n");
        let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
        let status = head.split(' ').nth(1).map_or(0, |status| status.parse().unwrap());
        Self { status, head: head.to_lowercase() + "\r\n", body: body.into() }
    }
}

fn curl(url: &str, line: &str, options: &[&str]) -> Answer {
    let (method, path) = line.split_once(' ').unwrap();
    let mut curl = Command::new("curl");
    curl.args([
        "-q",
        "-si",
        "--noproxy",
        "*",
        "--path-as-is",
        "-m",
        &PATIENCE.as_secs().to_string(),
        "-X",
        method,
    ]);
    Answer::parse(&String::from_utf8_lossy(
        &curl.args(options).arg(format!("{url}{path}")).output().unwrap().stdout,
    ))
}

/// A source whose queue manager is down. `changes` override the usual keys.
fn source(changes: Value) -> Value {
    let mut config = json!({
        "connector.class": "com.ibm.eventstreams.connect.mqsource.MQSourceConnector",
        "mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
        "mq.queue.manager": "QM1",
        "mq.connection.name.list": format!("127.0.0.1({})", free_port()),
        "mq.channel.name": "DEV.APP.SVRCONN",
        "mq.queue": "DEV.QUEUE.1",
        "mq.user.name": "app",
        "topic": "t",
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    config
}
