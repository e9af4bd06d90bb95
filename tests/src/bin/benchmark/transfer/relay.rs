//! Less than any source must ask of Kafka: one request for each batch, whose answer nobody waits for.

use rdkafka::ClientConfig;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, ThreadedProducer};

pub struct Relay {
    producer: ThreadedProducer<DefaultProducerContext>,
    topic: String,
}

impl Relay {
    pub fn new(broker: &str, topic: String, batch: usize) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", broker).set("enable.idempotence", "true");
        config.set("linger.ms", "50").set("batch.num.messages", batch.to_string());
        // Only failures are reported, and the check of the topic finds those.
        config.set("delivery.report.only.error", "true");
        Self { producer: config.create().expect("a producer"), topic }
    }

    pub fn send(&self, value: &[u8]) {
        let record = BaseRecord::<(), _>::to(&self.topic).payload(value);
        self.producer.send(record).map_err(|(error, _)| error).expect("the record is queued");
    }
}
