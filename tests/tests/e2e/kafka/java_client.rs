//! Compression and partitioning, beside Kafka's Java client.

use std::collections::BTreeSet;

use mqferry_tests::broker::Broker;
use mqferry_tests::route::Route;
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::java_client;

/// In the order of their numbers in a batch's attributes.
const CODECS: [&str; 5] = ["none", "gzip", "snappy", "lz4", "zstd"];
const PARTITIONS: i32 = 7;

/// The codec of the first batch that the broker has stored.
fn stored_codec(topic: &Topic) -> &'static str {
    CODECS[usize::from(Broker::shared_segment(&topic.name)[22] & 7)]
}

#[test]
fn java_reads_each_compression_and_picks_the_same_partitions_and_a_sink_reads_javas() {
    let (broker, mut random) = (Broker::shared(), fastrand::Rng::with_seed(6));
    let worker = Worker::start(&broker);
    // A batch that would not shrink is sent uncompressed.
    let texts: Vec<_> = (0..50).map(|number| format!("{number} {}", "payment ".repeat(200))).collect();
    let mut keys = BTreeSet::from([String::new()]);
    keys.extend((0..400).map(|length| (0..length % 23).map(|_| random.char('!'..'ſ')).collect::<String>()));

    let compressed = CODECS.map(|codec| {
        let route = Route::shared();
        route.put(&texts);
        worker.rest.create(&route.source(json!({"producer.override.compression.type": codec})));
        (route, Route::shared(), codec)
    });
    let (keyed, copy) =
        (Route::to(Topic::create(&broker, PARTITIONS, &[])), Topic::create(&broker, PARTITIONS, &[]));
    keyed.put(keys.iter().map(|key| json!({"id": key})));
    let transforms = "org.apache.kafka.connect.transforms";
    worker.rest.create(&keyed.source(json!({
        "mq.record.builder": "JsonRecordBuilder",
        "transforms": "key,unwrap",
        "transforms.key.type": format!("{transforms}.ValueToKey"),
        "transforms.key.fields": "id",
        "transforms.unwrap.type": format!("{transforms}.ExtractField$Key"),
        "transforms.unwrap.field": "id",
    })));
    compressed.iter().map(|(ours, ..)| ours).chain([&keyed]).for_each(Route::wait_until_empty);

    let step = |from: &Topic, to: &Topic, codec: &str| format!("copy:{}:{}:{codec}", from.name, to.name);
    let steps = compressed.iter().map(|(ours, javas, codec)| step(&ours.topic, &javas.topic, codec));
    java_client(&broker, steps.chain([step(&keyed.topic, &copy, "none")]));

    for (ours, javas, codec) in &compressed {
        assert_eq!([stored_codec(&ours.topic), stored_codec(&javas.topic)], [*codec; 2]);
        worker.rest.create(&javas.sink(json!({})));
        assert_eq!(javas.take(texts.len()), texts, "{codec}");
    }
    let placed = |topic: &Topic| -> BTreeSet<_> {
        (0..PARTITIONS)
            .flat_map(|id| topic.read(id).into_iter().map(move |record| (record.key, id)))
            .collect()
    };
    let ours = placed(&keyed.topic);
    assert_eq!(ours, placed(&copy));
    assert!(ours.into_iter().map(|(key, _)| key).eq(keys.into_iter().map(|key| Some(key.into_bytes()))));
}
