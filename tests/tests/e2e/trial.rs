//! `mqferry try` and `POST /try`.

use std::process::Output;

use mqferry_tests::broker::Broker;
use mqferry_tests::built;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

fn source() -> Value {
    json!({
        "connector.class": "MQSource", "topic": "orders", "mq.record.builder": "JsonRecordBuilder",
        "mq.password": "${file:/nowhere:password}",
        "value.converter": "JsonConverter", "value.converter.schemas.enable": "false",
        "transforms": "mask", "transforms.mask.fields": "card",
        "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
    })
}

fn run(config: &Value, message: &[u8], options: &[&str]) -> (Option<i32>, Vec<u8>, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("c.json"), json!({"name": "c", "config": config}).to_string()).unwrap();
    std::fs::write(folder.path().join("message"), message).unwrap();
    let mut command = built::mqferry();
    let Output { status, stdout, stderr } =
        command.args(["try", "c.json", "message"]).args(options).current_dir(&folder).output().unwrap();
    (status.code(), stdout, String::from_utf8(stderr).unwrap())
}

#[test]
fn it_prints_each_stage_or_only_the_final_bytes() {
    let message = b"\xEF\xBB\xBF{\"card\":\"4111\"}  \0\0";
    assert_eq!(
        run(&source(), message, &["--value-only"]),
        (Some(0), br#"{"card":""}"#.into(), String::new())
    );
    let (code, output, _) = run(&source(), message, &[]);
    let output = String::from_utf8(output).unwrap();
    let stages: Vec<_> = output.lines().filter(|line| !line.starts_with(' ')).collect();
    let expected = [
        "1. queue QUEUE",
        "2. JsonRecordBuilder",
        "3. transform mask (MaskField$Value)",
        "4. value.converter (JsonConverter)",
    ];
    assert_eq!((code, &stages[..]), (Some(0), &expected[..]));
    assert!(
        output.contains(r#"{"card":"4111"}"#) && output.contains(r#"{"card":""}"#) && !output.contains('\0'),
        "{output}"
    );
}

#[test]
fn a_refusal_exits_non_zero_and_names_its_stage() {
    for (message, stage) in [(&b"{\"secret"[..], "JsonRecordBuilder"), (b"[\"secret\"]", "transform mask")] {
        let (code, output, error) = run(&source(), message, &["--value-only"]);
        assert_eq!((code, output), (Some(1), vec![]));
        assert!(error.contains(stage) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn for_a_sink_the_file_is_the_records_value() {
    let sink = json!({
        "connector.class": "MQSink", "topics": "t", "mq.message.builder": "DefaultMessageBuilder",
        "mq.message.body.jms": true, "value.converter": "ByteArrayConverter",
        "predicates": "p", "predicates.p.type": "HasHeaderKey", "predicates.p.name": "skip",
        "transforms": "f", "transforms.f.type": "Filter", "transforms.f.predicate": "p",
    });
    assert_eq!(run(&sink, b"\xFF\0\n", &["--value-only"]), (Some(0), b"\xFF\0\n".into(), String::new()));
    let (code, output, note) = run(&sink, b"x", &["--value-only", "--header", "skip=1"]);
    assert!(code == Some(0) && output.is_empty() && note.contains("filters"), "{note}");
}

#[test]
fn the_route_does_the_same_and_resolves_no_reference() {
    let providers = "config.providers=env\nconfig.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider";
    let worker = Worker::start_with(&Broker::shared(), providers);
    let post = |config: &Value, value: Value| {
        worker.rest.send("POST", "/try", json!({"config": config, "value": value}))
    };
    let mut config = source();
    config["transforms.mask.replacement"] = json!("${env:PATH}");

    let trial = post(&config, json!({"base64": "eyJjYXJkIjoiNDExMSJ9"})).expect(200).json();
    assert_eq!(
        (&trial["outcome"], &trial["value"]),
        (&json!("delivered"), &json!(r#"{"card":"${env:PATH}"}"#))
    );
    assert_eq!(trial["stages"].as_array().unwrap().len(), 4);
    assert!(trial["warnings"][0].as_str().unwrap().contains("transforms.mask.replacement"));
    assert_eq!(post(&config, json!("{")).expect(200).json()["outcome"], "refused");
    post(&config, json!({"base64": "?"})).expect(400);
    config["transforms"] = json!("mask,other");
    assert!(
        post(&config, json!("{}")).expect(400).json()["message"]
            .as_str()
            .unwrap()
            .contains("transforms.other.type")
    );
}
