//! How long a lone record takes to cross a sink with default settings.

use std::time::{Duration, Instant};

use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use mqferry_tests::worker::Worker;
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord};
use serde_json::json;

use crate::measure::measure;

const RECORDS: usize = 21;

pub fn run(broker: &str) {
    let (route, worker) = (Route::to(Topic::create(broker, 1, &[])), Worker::start(broker));
    worker.rest.create(&route.sink(json!({})));
    let mut config = ClientConfig::new();
    let producer: BaseProducer =
        config.set("bootstrap.servers", broker).set("linger.ms", "0").create().expect("a producer");
    measure("A sink, at one record a second", RECORDS, ["From the send until MQ has it, ms"], || {
        std::thread::sleep(Duration::from_secs(1));
        let sent = Instant::now();
        producer.send(BaseRecord::<(), _>::to(&route.topic.name).payload("x")).expect("the record is queued");
        while route.sandbox.take(QUEUE).is_none() {
            assert!(sent.elapsed() < PATIENCE, "the record did not arrive");
            std::thread::sleep(Duration::from_micros(200));
        }
        [sent.elapsed().as_secs_f64() * 1e3]
    });
}
