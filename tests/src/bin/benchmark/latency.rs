//! How long a lone record takes to cross a sink with default settings.

use std::time::{Duration, Instant};

use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use mqferry_tests::worker::Worker;
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::json;

use crate::measure::measure;

const RECORDS: usize = 21;

pub fn run(broker: &str) {
    let (route, worker) = (Route::to(Topic::create(broker, 1, &[])), Worker::start(broker));
    worker.rest.create(&route.sink(json!({})));
    let courier = Courier::new(broker);
    measure("A sink, at one record a second", RECORDS, ["From the send until MQ has it, ms"], || {
        [courier.time(&route.topic, &route)]
    });
}

pub struct Courier(BaseProducer);

impl Courier {
    pub fn new(broker: &str) -> Self {
        let mut config = ClientConfig::new();
        Self(config.set("bootstrap.servers", broker).set("linger.ms", "0").create().expect("a producer"))
    }

    /// In milliseconds, for a record that is sent after a quiet second.
    pub fn time(&self, topic: &Topic, route: &Route) -> f64 {
        self.0.client().fetch_metadata(Some(&topic.name), PATIENCE).expect("Kafka answers");
        std::thread::sleep(Duration::from_secs(1));
        let sent = Instant::now();
        self.0.send(BaseRecord::<(), _>::to(&topic.name).payload("x")).expect("the record is queued");
        while route.sandbox.take(QUEUE).is_none() {
            assert!(sent.elapsed() < PATIENCE, "the record did not arrive");
            std::thread::sleep(Duration::from_micros(200));
        }
        sent.elapsed().as_secs_f64() * 1e3
    }
}
