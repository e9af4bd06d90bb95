//! Topics, selectors, aliases, remote queues, and a queue for each record.

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::worker::Worker;
use mqferry_tests::{jms, wait};
use serde_json::json;

use super::{confluent, record, take};

#[test]
fn a_durable_subscription_keeps_what_is_published_while_the_source_is_stopped() {
    let route = Route::shared();
    let mut worker = Worker::start(&route.topic.broker);
    let mut config = route.source(json!({
        "mq.queue": "topic://prices/#", "jms.subscription.durable": true, "jms.subscription.name": "ferry",
        "mq.message.body.jms": true, "tasks.max": 2,
    }));
    let source = worker.rest.create(&config);
    worker.process.wait_for_log("Connection to MQ established: topic prices/#");
    assert_eq!(worker.rest.get(&format!("/connectors/{source}/tasks")).as_array().unwrap().len(), 1);
    worker.rest.send("PUT", &format!("/connectors/{source}/stop"), "").expect(204);
    wait::until_true("no connection", || route.sandbox.connection_count() == 0);
    for topic in ["prices/a", "other", "prices/b/c", "prices"] {
        route.sandbox.publish(topic, TestMessage::text(topic)).unwrap();
    }
    worker.rest.send("PUT", &format!("/connectors/{source}/resume"), "").expect(202);
    wait::until(
        "three records",
        || route.topic.texts(),
        |texts| *texts == ["prices/a", "prices/b/c", "prices"],
    );

    config["config"]["mq.queue"] = json!("topic://rates");
    worker.rest.send("PUT", &format!("/connectors/{source}/config"), &config["config"]).expect(200);
    assert!(worker.rest.wait_for_failure(&source).contains("MQRC_TOPIC_NOT_ALTERABLE"));
}

#[test]
fn confluents_sink_publishes_and_its_source_subscribes() {
    let (route, input) = (Route::shared(), Topic::create(&mqferry_tests::broker::Broker::shared(), 1, &[]));
    let mut worker = Worker::start(&route.topic.broker);
    let topic = json!({"jms.destination.name": "news/eu", "jms.destination.type": "topic"});
    worker.rest.create(&confluent::source(&route, topic.clone()));
    worker.process.wait_for_log("Without jms.subscription.durable=true");
    worker.process.wait_for_log("Connection to MQ established: topic news/eu");
    let mut sink = confluent::sink(&route, topic);
    sink["config"]["topics"] = json!(input.name);
    worker.rest.create(&sink);
    input.write(0, [Some("flash")]);

    let texts = wait::until("a record", || route.topic.texts(), |texts| texts.len() == 1);
    assert!(
        texts[0].contains("destination=Struct{destinationType=topic,name=topic://news/eu}")
            && texts[0].ends_with("text=flash}"),
        "{texts:?}"
    );
}

#[test]
fn a_selector_leaves_other_messages_on_the_queue() {
    let route = Route::shared();
    let messages = ["EU", "US", "EU"]
        .map(|region| json!({"type": "text", "text": region, "properties": {"region": region}}));
    jms::put(route.sandbox.port(), QUEUE, &messages);
    let worker = Worker::start(&route.topic.broker);
    let selecting =
        |selector| route.source(json!({"jms.message.selector": selector, "mq.message.body.jms": true}));
    worker.rest.create(&selecting("region='EU'"));
    wait::until("one message left", || route.status(), |status| status.depth + status.uncommitted_gets == 1);
    assert_eq!(route.topic.texts(), ["EU", "EU"]);
    assert!(
        worker
            .rest
            .wait_for_failure(&worker.rest.create(&selecting("region = = 1")))
            .contains("MQRC_SELECTOR_SYNTAX_ERROR")
    );
}

#[test]
fn a_header_picks_an_allowed_queue_and_any_other_is_a_dead_letter() {
    let route = Route::shared();
    route.mqsc(
        "DEFINE QLOCAL(A)\nDEFINE QLOCAL(BASE)\nDEFINE QALIAS(B) TARGET(BASE)\nDEFINE QLOCAL(SECRET)
         DEFINE QLOCAL(QM2) USAGE(XMITQ)\nDEFINE QREMOTE(FAR) RNAME(THERE) RQMNAME(QM2)",
    );
    let dead = Topic::named(&route.topic.broker, &unique("dead"));
    let to = |queue: &str| record(queue, &[("to", queue)]);
    route.topic.write_records([to("A"), to("SECRET"), to("queue:///B"), to("FAR"), record("usual", &[])]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.sink(json!({
        "mq.queue.header": "to", "mq.queue.allowed": "A, B, FAR",
        "errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead.name,
    })));

    assert_eq!(
        ["A", "BASE", QUEUE].map(|queue| take(&route, queue).data),
        [&b"A"[..], b"queue:///B", b"usual"]
    );
    let travelling = take(&route, "QM2");
    assert!(travelling.format == "MQXMIT" && travelling.data.ends_with(b"FAR"));
    assert_eq!((dead.texts(), route.sandbox.take("SECRET")), (vec!["SECRET".to_owned()], None));
}
