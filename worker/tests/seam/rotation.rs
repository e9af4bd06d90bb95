//! A connector never presents another's certificate, and a new certificate always takes effect.

use std::sync::Arc;

use mqferry_sandbox::{Call, Failure, Fault, When};
use mqferry_tests::certificates::Authority;
use mqferry_tests::wait;
use mqferry_worker::kafka::EmbeddedKafka;
use mqferry_worker::{Report, TaskId, Validated, Worker};
use parking_lot::Mutex;

use crate::configs::{sink, source, valid, worker};
use crate::recorder::Seam;
use crate::stores::TLS;

fn keys(authority: &Authority, keystore: &str) -> String {
    let (keystore, truststore) = (authority.path(keystore), &authority.certificate);
    format!(
        "{TLS}; mq.ssl.keystore.location={}; mq.ssl.truststore.location={}",
        keystore.display(),
        truststore.display()
    )
}

fn two_connectors(authority: &Authority, worker: &str) -> [Validated; 2] {
    ["ann", "bob"].map(|name| {
        authority.issue(name);
        valid(worker, &keys(authority, &format!("{name}.pem")))
    })
}

fn presented(seam: &Seam, authority: &Authority, file: &str) -> bool {
    seam.last().repository_used.unwrap().presents(authority, file)
}

#[test]
fn a_second_keystore_is_refused_until_the_first_is_let_go() {
    let (seam, authority) = (Seam::new(), Authority::create());
    let [ann, bob] = two_connectors(&authority, "");
    let first = seam.connect(&ann).unwrap();
    // The library warns, but the set-up that it keeps is this one.
    let second = seam.connect(&valid("", &keys(&authority, "ann.pem"))).unwrap();
    assert!(
        seam.calls()[0].repository == seam.calls()[1].repository && presented(&seam, &authority, "ann.crt")
    );

    let refusal = seam.connect(&bob).err().unwrap().to_string();
    assert!(refusal.contains("2391") && refusal.contains("mq.ssl.environment.scope"), "{refusal}");
    assert_eq!(seam.calls().len(), 2, "it never reached the library");
    assert!(seam.connect(&valid("", "")).is_ok(), "a connector without TLS is not held up");

    drop((first, second));
    let _third = seam.connect(&bob).unwrap();
    assert!(presented(&seam, &authority, "bob.crt"));
}

#[test]
fn with_a_set_up_for_each_connection_both_present_their_own() {
    let (seam, authority) = (Seam::new(), Authority::create());
    seam.scope_tls_to_connections();
    let settings = "mq.ssl.environment.scope=connection; mq.ssl.outbound.sni=hostname";
    assert_eq!(
        worker(settings).client_ini_attributes(),
        [("OutboundSNI", "HOSTNAME"), ("EnvironmentScope", "CONNECTION")]
    );
    let [ann, bob] = two_connectors(&authority, settings);
    let _first = seam.connect(&ann).unwrap();
    assert!(presented(&seam, &authority, "ann.crt"));
    let _second = seam.connect(&bob).unwrap();
    assert!(presented(&seam, &authority, "bob.crt"));
    let labels: Vec<_> = seam.calls().iter().map(|call| call.channel.unwrap().CertificateLabel).collect();
    assert_ne!(labels[0], labels[1]);
}

#[test]
fn a_connection_for_which_the_library_kept_another_set_up_is_closed_unused() {
    for settings in ["mq.ssl.environment.scope=CONNECTION", ""] {
        let (seam, authority) = (Seam::new(), Authority::create());
        let [ann, bob] = two_connectors(&authority, settings);
        drop(seam.connect(&ann).unwrap());
        seam.keep_tls_for_ever();
        assert!(seam.connect(&ann).is_ok());
        assert_eq!(seam.connect(&bob).err().unwrap().reason, 2391);
        wait::until_true("no connection", || seam.sandbox.connection_count() == 0);
    }
}

#[test]
fn one_tasks_reconnect_brings_every_task_to_the_new_certificate() {
    let (seam, authority) = (Seam::new(), Authority::create());
    let rotate = |name| std::fs::rename(authority.issue(name).keystore, authority.path("keystore")).unwrap();
    rotate("old");
    let kafka = EmbeddedKafka::start().unwrap();
    kafka.ensure_topic("TSOURCE");
    let recorder = seam.recorder.clone();
    let defaults = worker(&format!("bootstrap.servers={}", kafka.address()));
    let worker = Worker::new(defaults, Box::new(move || Ok(recorder.clone())), &Default::default()).unwrap();
    let (keys, reports) = (keys(&authority, "keystore"), Arc::new(Mutex::new(Vec::new())));
    let tasks = [("source", 0, source(&keys)), ("source", 1, source(&keys)), ("sink", 0, sink(&keys))].map(
        |(name, task, config)| {
            let reports = reports.clone();
            let report = move |report| reports.lock().push(report);
            worker.start(TaskId { connector: name.into(), task }, &config, report, Arc::new(|| true))
        },
    );
    wait::until_true("three connections", || seam.calls().len() == 3);
    let break_one = || {
        seam.sandbox.fail_call(Fault {
            call: Call::Get,
            skip: 0,
            when: When::Before,
            failure: Failure::DropConnection,
        })
    };

    std::fs::write(authority.path("keystore"), "half written").unwrap();
    break_one();
    let says_so =
        |report: &Report| matches!(report, Report::Waiting(why) if why.contains("mq.ssl.keystore.location"));
    wait::until_true("a task to say that its store is damaged", || reports.lock().iter().any(says_so));
    assert_eq!(seam.calls().len(), 3, "it did not fall back on the old one");

    rotate("new");
    wait::until_true("three new connections", || {
        seam.calls().len() == 6 && seam.sandbox.connection_count() == 3
    });
    for (index, call) in seam.calls().into_iter().enumerate() {
        assert!(
            call.repository_used.unwrap().presents(&authority, if index < 3 { "old.crt" } else { "new.crt" }),
            "{index}"
        );
    }
    tasks.into_iter().for_each(|task| futures_executor::block_on(task.stop()));
    assert!(!reports.lock().iter().any(|report| matches!(report, Report::Failed(_))));
}
