//! A Kafka client that gets no answer, while a new one does, is replaced.

use mqferry_sandbox::When;
use mqferry_tests::broker::Broker;
use mqferry_tests::kafka_proxy::Api;
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

#[test]
fn a_sink_an_idle_source_and_a_sending_source_each_replace_their_client() {
    let (proxy, [sink, idle, sending]) = (Broker::shared_proxy(), [(); 3].map(|()| Route::shared()));
    let worker = Worker::start_with(&proxy.address(), "producer.metadata.max.age.ms=500");
    let names = [
        sink.sink(json!({})),
        idle.source(json!({})),
        sending.source(json!({"producer.override.request.timeout.ms": "3000"})),
    ]
    .map(|connector| worker.rest.create(&connector));
    let ids = [("consumer", 0), ("producer", 1), ("producer", 2)]
        .map(|(role, connector)| format!("connector-{role}-{}-0", names[connector]));
    sink.produce(["before"]);
    assert_eq!(sink.take(1), ["before"]);
    for source in [&idle, &sending] {
        source.put(["before"]);
        source.wait_until_empty();
    }

    let held = proxy.hold(When::Before, Api::Produce, &[&ids[2]]);
    sending.put(["in flight"]);
    wait::until_true("the record to be sent", || held.is_reached());
    proxy.shunning(&ids, || {
        drop(held);
        for name in &names {
            let line = format!("connector={name} task=0}}: Replacing a Kafka client");
            wait::until_true(&line, || worker.process.log().contains(&line));
        }
    });

    sink.produce(["after"]);
    wait::until_true("the next record", || sink.drain().iter().any(|text| text == "after"));
    for source in [&idle, &sending] {
        source.put(["after"]);
        source.wait_until_empty();
    }
    assert_eq!(idle.topic.texts(), ["before", "after"]);
    assert_eq!(sending.topic.texts(), ["before", "in flight", "after"]);
    assert_eq!(worker.process.log().matches("Connection to MQ established").count(), 3);
}
