//! Failover, rotation and refused logins, from a connector's config to the sandbox.

use std::collections::BTreeSet;

use mqferry_sandbox::{Call, Failure, Fault, When};
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use mqferry_tests::{built, wait};
use serde_json::json;

#[test]
fn a_connection_list_fails_over_and_back() {
    let first = Route::shared();
    let second = Route::to(Topic::named(&first.topic.broker, &first.topic.name));
    let list = format!("127.0.0.1({}), 127.0.0.1:{}", first.sandbox.port(), second.sandbox.port());
    let worker = Worker::start(&first.topic.broker);
    first.put(["first"]);
    second.put(["second"]);
    worker.rest.create(&first.source(json!({"mq.connection.name.list": list})));
    first.wait_until_empty();
    second.assert_released(1);

    first.sandbox.set_reachable(false);
    second.wait_until_empty();
    first.put(["first again"]);
    first.sandbox.set_reachable(true);
    second.sandbox.set_reachable(false);
    first.wait_until_empty();
    let mut delivered = first.topic.texts();
    delivered.dedup();
    assert_eq!(delivered, ["first", "second", "first again"]);
}

#[test]
fn a_new_login_from_a_file_or_a_program_needs_no_restart_and_is_never_shown() {
    let secrets = tempfile::tempdir().unwrap();
    let file = secrets.path().join("login");
    let store = |user: &str, password: &str| {
        std::fs::write(file.with_extension("new"), format!("user={user}\npassword={password}\n")).unwrap();
        std::fs::rename(file.with_extension("new"), &file).unwrap();
    };
    let providers = format!(
        "config.providers=file,vault
         config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
         config.providers.vault.class=CommandConfigProvider
         config.providers.vault.param.command=/bin/cat {}",
        file.display()
    );
    for provider in [format!("file:{}", file.display()), "vault".into()] {
        let route = Route::shared();
        let worker = Worker::start_with(&route.topic.broker, &providers);
        let deliver = |text| {
            route.put([text]);
            route.wait_until_empty();
        };
        store("zq7ann", "zq7first");
        route.sandbox.set_password("zq7ann", "zq7first");
        let [user, password] = ["user", "password"].map(|key| format!("${{{provider}:{key}}}"));
        let source =
            worker.rest.create(&route.source(json!({"mq.user.name": user, "mq.password": password})));
        deliver("before");

        store("zq7ann", "zq7second");
        route.sandbox.set_password("zq7ann", "zq7second");
        route.sandbox.drop_connections();
        deliver("after a rotation");
        assert_eq!(route.sandbox.login_attempts(), 2, "the old password was not tried");

        // The next try with this one is minutes away.
        store("zq7bob", "zq7wrong");
        route.sandbox.set_password("zq7bob", "zq7third");
        route.sandbox.drop_connections();
        worker.rest.wait_for_waiting(&source, &format!("2035 MQRC_NOT_AUTHORIZED for user {user}"));
        let status = worker.rest.get(&format!("/connectors/{source}/status"));
        store("zq7bob", "zq7third");
        deliver("after a refusal");
        assert_eq!(route.sandbox.login_attempts(), 4);

        std::fs::remove_file(&file).unwrap();
        route.sandbox.drop_connections();
        worker.rest.wait_for_waiting(&source, "cannot be read again");
        store("zq7bob", "zq7third");
        deliver("after the secret was missing");

        let shown =
            format!("{status} {} {}", worker.rest.get("/connectors?expand=info"), worker.process.log());
        assert!(!shown.contains("zq7"), "{shown}");
    }
}

#[test]
fn a_refusal_names_the_user_the_mode_and_the_object() {
    let route = Route::shared();
    route.sandbox.set_password("app", "changed");
    let worker = Worker::start(&route.topic.broker);
    for (mqcsp, mode) in
        [(true, "in an MQCSP ("), (false, "in an MQCSP, because IBM's C library has no compatibility mode (")]
    {
        let source = worker.rest.create(&route.source(json!({"mq.user.authentication.mqcsp": mqcsp})));
        worker.rest.wait_for_waiting(&source, "MQCONNX on queue manager QM1 at 127.0.0.1");
        worker.rest.wait_for_waiting(&source, &format!("2035 MQRC_NOT_AUTHORIZED for user app, sent {mode}"));
    }
    let route = Route::shared();
    let trace =
        worker.rest.wait_for_failure(&worker.rest.create(&route.source(json!({"mq.queue": "ABSENT"}))));
    assert!(
        trace.contains("queue ABSENT failed with reason 2085 MQRC_UNKNOWN_OBJECT_NAME for user app (no such"),
        "{trace}"
    );
}

/// The reasons are those with which the library's own reconnection shows through.
#[test]
fn work_that_the_library_backs_out_or_gives_up_on_is_done_again() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let reconnecting = json!({"mq.client.reconnect.options": "ANY"});
    let faults = |transfer| {
        let before = [
            (transfer, 2003),
            (Call::Commit, 2003),
            (transfer, 2556),
            (transfer, 2548),
            (Call::Commit, 2549),
        ];
        let before = before.map(|(call, reason)| (call, When::Before, reason));
        for (call, when, reason) in
            before.into_iter().chain([(transfer, When::After, 2549), (Call::Commit, When::After, 2549)])
        {
            // Within a batch, for a get or a put.
            let skip = if call == Call::Commit { 0 } else { 3 };
            route.sandbox.fail_call(Fault { call, skip, when, failure: Failure::Reason(reason) });
            let numbers =
                numbers(0..10).into_iter().map(|number| format!("{call:?} {when:?} {reason} {number}"));
            let texts: Vec<_> = numbers.collect();
            let mut arrived = BTreeSet::new();
            if transfer == Call::Get {
                route.put(&texts)
            } else {
                route.produce(&texts)
            }
            wait::until_true(&texts[0], || {
                arrived.extend(if transfer == Call::Get { route.topic.texts() } else { route.drain() });
                texts.iter().all(|text| arrived.contains(text)) && route.sandbox.pending_faults() == 0
            });
            if transfer == Call::Get {
                route.wait_until_empty();
            }
        }
    };
    let source = worker.rest.create(&route.source(reconnecting.clone()));
    faults(Call::Get);
    worker.rest.wait_for_state(&source, "RUNNING");
    worker.rest.send("DELETE", &format!("/connectors/{source}"), "").expect(204);
    wait::until_true("the source to end", || route.sandbox.connection_count() == 0);

    route.topic.recreate(1);
    let sink = worker.rest.create(&route.sink(reconnecting));
    faults(Call::Put);
    worker.rest.wait_for_state(&sink, "RUNNING");
}

#[test]
fn a_store_or_a_secret_that_is_not_here_fails_only_a_worker() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let connector = route.source(json!({
        "mq.ssl.cipher.suite": "*TLS13",
        "mq.ssl.truststore.location": "/absent/trust.jks",
        "mq.queue": "${env:QUEUE}",
    }));
    std::fs::write(worker.folder().join("source.json"), connector.to_string()).unwrap();
    std::fs::write(worker.folder().join("message"), "hello").unwrap();
    let run = |arguments: &[&str]| {
        let output = built::mqferry().args(arguments).current_dir(worker.folder()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let [said, warned] = run(&["check", "source.json"]);
    assert!(said.contains("from queue ${env:QUEUE}"), "{said}");
    assert!(warned.contains("mq.ssl.truststore.location") && warned.contains("${env:QUEUE}"), "{warned}");
    assert!(run(&["try", "source.json", "message", "--value-only"])[0].contains("hello"));

    let mut connector = connector;
    for key in ["mq.queue", "mq.ssl.truststore.location"] {
        let refusal = worker.rest.send("POST", "/connectors", &connector).expect(400).json();
        assert!(refusal["message"].as_str().unwrap().contains(key), "{refusal}");
        connector["config"]["mq.queue"] = QUEUE.into();
    }
}

/// The program stands where IBM's library would, and reads what that would read.
#[test]
fn the_workers_tls_settings_reach_the_library_in_mqclient_ini() {
    let route = Route::shared();
    let folder = tempfile::tempdir().unwrap();
    let [script, seen] = ["script", "seen"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&script, format!("echo $MQCLNTCF | cat - $MQCLNTCF > {seen}; echo passw0rd")).unwrap();
    let mut worker = Worker::start_with(
        &route.topic.broker,
        &format!(
            "mq.ssl.outbound.sni=HOSTNAME
             config.providers=run
             config.providers.run.class=CommandConfigProvider
             config.providers.run.param.command=/bin/sh {script}"
        ),
    );
    route.put(["through"]);
    worker.rest.create(&route.source(json!({"mq.password": "${run:}"})));
    route.wait_until_empty();
    let seen = std::fs::read_to_string(seen).unwrap();
    assert!(seen.ends_with("SSL:\n   OutboundSNI=HOSTNAME\n"), "{seen}");
    assert!(worker.process.terminate().success());
    assert!(!std::path::Path::new(seen.lines().next().unwrap()).exists());
}
