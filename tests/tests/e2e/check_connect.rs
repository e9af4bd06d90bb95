//! `mqferry check --connect`, and that the MQSC which it prints cures what it finds.

use mqferry_sandbox::QueueStatus;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::worker::Worker;
use mqferry_tests::{built, process};
use serde_json::{Value, json};

const NO_AUTHORITY: &str = "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHRMV(ALL)";

/// Whether it succeeded, and what it printed.
fn check(route: &Route, connector: &Value) -> (bool, String) {
    let folder = Worker::prepare(&route.topic.broker, "");
    std::fs::write(folder.path().join("connector.json"), connector.to_string()).unwrap();
    let arguments = ["check", "connector.json", "--connect", "--worker", "worker.properties"];
    let output = built::mqferry().current_dir(folder.path()).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Applies the advice until the check passes without a warning. Returns each round's commands.
fn cure(route: &Route, connector: &Value) -> Vec<Vec<String>> {
    let mut rounds = Vec::new();
    loop {
        let (passed, printed) = check(route, connector);
        let mqsc =
            Vec::from_iter(printed.lines().filter_map(|line| line.strip_prefix("    ")).map(String::from));
        assert_eq!(passed, !printed.contains("FAILED "), "{printed}");
        if mqsc.is_empty() {
            assert!(passed && !printed.contains("warning "), "{printed}");
            return rounds;
        }
        assert!(printed.contains("MQRC_NOT_AUTHORIZED") && rounds.len() < 5, "{printed}");
        assert_eq!(route.sandbox.mqsc(&mqsc.join("\n")).unwrap().skipped, [""; 0]);
        rounds.push(mqsc);
    }
}

#[test]
fn the_printed_mqsc_lets_a_source_and_a_sink_run() {
    let route = Route::shared();
    route.alter("BOTHRESH(1) BOQNAME(DEV.QUEUE.2)");
    route.mqsc(&format!("DEFINE QALIAS(IN) TARGET(DEV.QUEUE.1)\n{NO_AUTHORITY}"));
    route.put(["kept"]);
    let source = route.source(json!({"mq.queue": "IN"}));
    let grant = |queue: &str, authority: &str| {
        format!("SET AUTHREC PROFILE('{queue}') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD({authority})")
    };
    let on_manager =
        |authority: &str| format!("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD({authority})");
    let expected = [
        vec![on_manager("CONNECT")],
        vec![grant("IN", "GET"), grant("IN", "INQ")],
        vec![grant("DEV.QUEUE.1", "INQ")],
        vec![grant("DEV.QUEUE.2", "PUT"), grant("DEV.QUEUE.2", "SETALL"), on_manager("SETALL")],
    ];
    assert_eq!(cure(&route, &source), expected);
    let sink = route.sink(json!({"mq.queue": "DEV.QUEUE.3", "mq.message.mqmd.write": "true", "mq.message.mqmd.context": "IDENTITY"}));
    assert_eq!(
        cure(&route, &sink),
        [[grant("DEV.QUEUE.3", "PUT"), grant("DEV.QUEUE.3", "SETID"), on_manager("SETID")]]
    );
    assert_eq!(route.status(), QueueStatus { depth: 1, ..QueueStatus::default() });
    assert_eq!((route.sandbox.take("DEV.QUEUE.2"), route.sandbox.take("DEV.QUEUE.3")), (None, None));

    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&source);
    worker.rest.create(&sink);
    let arrived = mqferry_tests::wait::until_some("the message", || route.sandbox.take("DEV.QUEUE.3"));
    assert!(arrived.data.ends_with(b"kept"));
}

#[test]
fn a_topic_gets_an_object_of_its_own_and_no_subscription_is_left() {
    let route = Route::shared();
    route.mqsc("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)");
    let rounds = cure(&route, &route.source(json!({"mq.queue": "topic://prices/#"})));
    assert_eq!(rounds[0][1], "DEFINE TOPIC('MQFERRY.PRICES') TOPICSTR('prices')");
    assert_eq!(cure(&route, &route.sink(json!({"mq.queue": "topic://news/today"}))).len(), 1);
    assert_eq!(route.sandbox.subscriptions(), []);
}

#[test]
fn each_address_and_each_kafka_topic_has_its_line() {
    let route = Route::shared();
    let silent = format!("127.0.0.1({})", process::free_port());
    let addresses = format!("{silent},127.0.0.1({})", route.sandbox.port());
    let (passed, printed) = check(&route, &route.sink(json!({"mq.connection.name.list": addresses})));
    let has = |printed: &str, verdict: &str, text: &str| {
        printed.lines().any(|line| line.starts_with(verdict) && line.contains(text))
    };
    assert!(
        passed && has(&printed, "warning", &silent) && has(&printed, "ok", "put to queue DEV.QUEUE.1"),
        "{printed}"
    );
    assert!(
        has(&printed, "ok", &route.topic.name) && has(&printed, "ok", "consumer group connect-sink"),
        "{printed}"
    );

    let absent = Topic::named(&route.topic.broker, &unique("absent"));
    let (passed, printed) =
        check(&route, &route.sink(json!({"mq.connection.name.list": silent, "topics": absent.name})));
    assert!(
        !passed && has(&printed, "FAILED", &silent) && has(&printed, "FAILED", &absent.name),
        "{printed}"
    );
    assert_eq!(absent.partitions(), None);
}
