//! A real Prometheus, whose minutes are two seconds long.

use std::process::Command;

use mqferry_tests::process::{Process, free_port};
use mqferry_tests::rest::Rest;
use mqferry_tests::wait;
use serde_json::{Value, json};
use tempfile::TempDir;

const SECONDS_A_MINUTE: u64 = 2;

pub struct Prometheus {
    rest: Rest,
    _process: Process,
    _folder: TempDir,
}

/// Shortens each `for` and each range, and changes nothing else. They must be in minutes.
pub fn shortened(text: &str) -> String {
    let shorten = |text: &str, before: &str| {
        let mut parts = text.split(before);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| {
            let rest = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
            let Ok(minutes) = part[..part.len() - rest.len()].parse::<u64>() else {
                return done + before + part;
            };
            let rest = rest.strip_prefix('m').unwrap_or_else(|| panic!("{before}{part} is not in minutes"));
            format!("{done}{before}{}s{rest}", minutes * SECONDS_A_MINUTE)
        })
    };
    shorten(&shorten(text, "for: "), "[")
}

impl Prometheus {
    /// The targets get the labels that Strimzi's PodMonitor gives.
    pub fn scraping(workers: &[&str], rules: &str) -> Self {
        let target = |(number, address)| {
            let labels = json!({
                "namespace": "payments",
                "strimzi_io_kind": "KafkaConnect",
                "strimzi_io_cluster": "ferry",
                "kubernetes_pod_name": format!("ferry-{number}"),
            });
            json!({"targets": [address], "labels": labels})
        };
        let targets = Vec::from_iter(workers.iter().enumerate().map(target));
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [{"job_name": "workers", "static_configs": targets}],
        });
        let folder = tempfile::tempdir().expect("a folder");
        for (name, text) in [("prometheus.yaml", config.to_string()), ("rules.yaml", shortened(rules))] {
            std::fs::write(folder.path().join(name), text).expect("the settings are written");
        }
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = Command::new("prometheus");
        command.args([
            "--config.file=prometheus.yaml",
            "--storage.tsdb.path=data",
            "--web.listen-address",
            &address,
        ]);
        let mut process = Process::spawn(command.current_dir(folder.path()));
        process.wait_for_log("Server is ready");
        let prometheus =
            Self { rest: Rest::new(&format!("http://{address}")), _process: process, _folder: folder };
        wait::until("every target", || prometheus.query("up == 1"), |up| up.len() == workers.len());
        prometheus
    }

    /// The series that have a value now.
    pub fn query(&self, expression: &str) -> Vec<Value> {
        let escaped: String = expression.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let reply = self.rest.send("GET", &format!("/api/v1/query?query={escaped}"), "");
        assert_eq!(reply.status, 200, "{expression}: {}", reply.text);
        let series = list(&reply.json()["data"]["result"]);
        series.into_iter().filter(|series| series["value"][1] != "NaN").collect()
    }

    pub fn rules(&self) -> Vec<Value> {
        let groups = list(&self.rest.get("/api/v1/rules")["data"]["groups"]);
        let rules: Vec<Value> = groups.iter().flat_map(|group| list(&group["rules"])).collect();
        rules.iter().for_each(|rule| assert_ne!(rule["health"], "err", "{rule}"));
        rules
    }

    /// Pending and firing.
    pub fn alerts(&self) -> Vec<Value> {
        self.rules().iter().flat_map(|rule| list(&rule["alerts"])).collect()
    }

    /// The labels of each alert that has fired since the start, and that `matchers` select.
    pub fn ever_fired(&self, matchers: &str) -> Vec<Value> {
        let fired = self.query(&format!(r#"max_over_time(ALERTS{{alertstate="firing",{matchers}}}[1h])"#));
        fired.into_iter().map(|mut series| series["metric"].take()).collect()
    }
}

pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}
