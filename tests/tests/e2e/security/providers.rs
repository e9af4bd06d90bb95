//! References resolve, and what they resolve to shows nowhere. Every secret here holds `MARK`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use mqferry_tests::broker::Broker;
use mqferry_tests::built;
use mqferry_tests::process::free_port;
use mqferry_tests::rest::Rest;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::wait;
use serde_json::json;

use super::{Server, refusal, source};

const MARK: &str = "zq7hush";
const PROVIDERS: &str = "config.providers=file,dir,env
    config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
    config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
    config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
    config.providers.env.param.allowlist.pattern=TEST_.*";

#[track_caller]
fn assert_hidden(place: &str, text: &str) {
    let leak = text.lines().find(|line| line.to_lowercase().contains(MARK));
    assert!(leak.is_none(), "a secret is in {place}: {leak:?}");
}

/// Every file's content, after checking that only its owner can reach the folder.
fn private_content(folder: &Path) -> String {
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let files = folder.read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
    String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into()
}

#[test]
fn secrets_reach_their_peers_afresh_and_show_nowhere() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[]));
    let hidden_topic = Topic::named(&Broker::shared(), &unique(MARK));
    route.mqsc("DEFINE QLOCAL(ZQ7HUSH.IN)");
    route.sandbox.set_password("zq7hush-user", "zq7hush-new");
    let secrets = |queue: &str| format!("user=zq7hush-user\nqueue={queue}\ntopic={}", hidden_topic.name);
    let variables = [("TEST_KAFKA", &*Broker::shared()), ("TEST_ID", "zq7hush-id"), ("MQFERRY_LOG", "trace")];
    let mut server = Server::start_with(
        &format!("{PROVIDERS}\nbootstrap.servers=${{env:TEST_KAFKA}}\nproducer.client.id=${{env:TEST_ID}}"),
        &[("mq.properties", &secrets("queue:///ZQ7HUSH.ABSENT")), ("password", "zq7hush-old\n")],
        &variables,
    );
    let (rest, shown) = (Rest::new(&server.url), std::cell::RefCell::new(String::new()));
    let keys = json!({
        "mq.user.name": "${file:mq.properties:user}",
        "mq.password": "${dir:.:password}",
        "mq.queue": "${file:mq.properties:queue}",
    });
    let with = |key: &str| {
        let mut keys = keys.clone();
        keys[key] = "${file:mq.properties:topic}".into();
        keys
    };
    let name = rest.create(&route.source(with("topic")));
    let look = |name: &str| {
        let of_connector = ["", "/config", "/tasks", "/status", "/topics", "/offsets"];
        let paths = of_connector.map(|part| format!("/connectors/{name}{part}"));
        for path in paths.iter().map(String::as_str).chain(["/metrics", "/cluster", "/cluster/backup"]) {
            *shown.borrow_mut() += &format!("{path}: {}\n", rest.send("GET", path, "").text);
        }
    };
    let restart = || rest.send("POST", &format!("/connectors/{name}/tasks/0/restart"), "").expect(204);
    let wait_for_trace = |text: &str| {
        rest.wait_for_tasks(&name, text, |task| {
            task["trace"].as_str().is_some_and(|trace| trace.contains(text))
        });
        look(&name);
    };
    wait_for_trace("2035");

    server.replace("password", "zq7hush-new\n");
    restart();
    wait_for_trace("queue ${file:mq.properties:queue}");

    server.replace("mq.properties", "user=zq7hush-user");
    restart();
    wait_for_trace("${file:mq.properties:queue} for configuration mq.queue");

    server.replace("mq.properties", &secrets("ZQ7HUSH.IN"));
    route.sandbox.put("ZQ7HUSH.IN", mqferry_sandbox::TestMessage::text("hello")).unwrap();
    restart();
    let moved = |name: &str| rest.metric("mqferry_task_messages_total", &[("connector", name)]) >= Some(1.0);
    wait::until_true("the source's message", || moved(&name));
    assert!(hidden_topic.texts()[0].ends_with("hello"));
    look(&name);

    let mut sink = route.sink(with("topics"));
    sink["config"]["mq.queue"] = mqferry_tests::route::QUEUE.into();
    let sink = rest.create(&sink);
    assert!(route.take(1)[0].ends_with("hello"));
    wait::until_some("the sink's offset", || hidden_topic.committed(&format!("connect-{sink}")));
    look(&sink);

    let down = format!("127.0.0.1:{}", free_port());
    server.replace("broker", &down);
    let waiting =
        rest.create(&route.source(json!({"producer.override.bootstrap.servers": "${dir:.:broker}"})));
    rest.wait_for_waiting(&waiting, "${dir:.:broker}");
    look(&waiting);

    let no_mq = format!("127.0.0.1({})", down.rsplit(':').next().unwrap());
    server.replace("mq", &no_mq);
    let waiting = rest.create(&route.source(json!({"mq.connection.name.list": "${dir:.:mq}"})));
    rest.wait_for_waiting(&waiting, "${dir:.:mq}");
    look(&waiting);

    assert!(server.process.terminate().success());
    let (log, stored) = (server.process.log(), private_content(&server.path("data")));
    assert!(stored.contains("${dir:.:password}"), "the search would not find a secret either");
    for (place, text) in [("a reply", shown.into_inner()), ("the log", log), ("data.dir", stored)] {
        assert_hidden(place, &text);
        assert!(!text.contains(&down) && !text.contains(&no_mq), "an address is in {place}");
    }
}

#[test]
fn no_error_quotes_a_resolved_value_whatever_its_key() {
    let server = Server::start(PROVIDERS, &[("bad", "Zq7hush \"é,\nzq7hush(x)")]);
    let validate = "PUT /connector-plugins/MQSourceConnector/config/validate";
    for key in [
        "connector.class",
        "tasks.max",
        "topic",
        "mq.queue",
        "mq.queue.manager",
        "mq.channel.name",
        "mq.connection.name.list",
        "mq.connection.mode",
        "mq.record.builder",
        "mq.message.body.jms",
        "mq.ssl.cipher.suite",
        "mq.ccdt.url",
        "mq.security.exit",
        "value.converter",
        "transforms",
        "topic.creation.default.partitions",
        "producer.override.bootstrap.servers",
        "producer.override.compression.type",
    ] {
        let config = source(json!({"name": "a", key: "${dir:.:bad}"}));
        assert_hidden(
            key,
            &server.send("PUT /connectors/a/config", &config, &[]).expect_error(400, key).body,
        );
        assert_hidden(key, &server.send(validate, &config, &[]).body);

        server.replace("a.json", &config.to_string());
        let mut check = built::mqferry();
        let output = check
            .args(["check", "a.json", "--worker", "worker.properties"])
            .current_dir(server.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_hidden(key, &format!("{output:?}"));
    }
    assert_hidden("the log", &server.process.log());
}

#[test]
fn a_valid_config_is_described_by_its_references_and_a_guess_is_not_confirmed() {
    let server = Server::start(PROVIDERS, &[("queue", "ZQ7HUSH.IN"), ("tasks", "2\n")]);
    let mut config =
        source(json!({"name": "a", "mq.queue": "${dir:.:queue}", "tasks.max": "${dir:.:tasks}"}));
    let validated = server.send("PUT /connector-plugins/MQSourceConnector/config/validate", &config, &[]);
    assert_hidden("the validation", &validated.body);
    assert_eq!(validated.json()["error_count"], 0);
    server.send("PUT /connectors/a/config", &config, &[]).expect(201);
    assert_eq!(
        server.curl("GET /connectors/a/tasks", &[]).json()[1]["config"]["tasks.max"],
        config["tasks.max"]
    );

    server.replace("a.json", &config.to_string());
    let mut check = built::mqferry();
    let output = check
        .args(["check", "a.json", "--worker", "worker.properties"])
        .current_dir(server.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("from queue ${dir:.:queue}"), "{output:?}");

    config["mq.batch.size"] = "ZQ7HUSH.IN".into();
    server.send("PUT /connectors/a/config", &config, &[]).expect_error(400, "Invalid value ZQ7HUSH.IN for");
    config["mq.password"] = "${env:PATH}".into();
    server
        .send("PUT /connectors/a/config", &config, &[])
        .expect_error(400, "${env:PATH} for configuration mq.password");
}

#[test]
fn the_workers_own_errors_name_the_reference() {
    for key in
        ["bootstrap.servers", "listeners", "task.shutdown.graceful.timeout.ms", "producer.compression.type"]
    {
        for reference in ["${dir:.:bad}", "${dir:.:absent}"] {
            let output =
                refusal(&format!("{PROVIDERS}\n{key}={reference}"), &[("bad", "Zq7hush é,\nzq7hush é")]);
            assert!(output.contains(&format!("{reference} for configuration {key}")), "{output}");
            assert_hidden(key, &output);
        }
    }
}
