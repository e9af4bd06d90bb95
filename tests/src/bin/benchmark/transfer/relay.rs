//! The least that a source must ask of Kafka: one request for each batch, and the wait for its answer.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use mqferry_tests::wait::PATIENCE;
use rdkafka::producer::{BaseRecord, DeliveryResult, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

pub struct Relay {
    producer: ThreadedProducer<Reports>,
    topic: String,
    acknowledged: Receiver<()>,
}

struct Reports(SyncSender<()>);

impl ClientContext for Reports {}

impl ProducerContext for Reports {
    /// 1 for the last of a batch.
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, is_last: usize) {
        assert!(result.is_ok(), "Kafka refused a record");
        if is_last == 1 {
            self.0.send(()).expect("the loop is waiting");
        }
    }
}

impl Relay {
    pub fn new(broker: &str, topic: String, batch: usize) -> Self {
        let ((sender, acknowledged), mut config) = (sync_channel(1), ClientConfig::new());
        config.set("bootstrap.servers", broker).set("enable.idempotence", "true");
        config.set("linger.ms", "50").set("batch.num.messages", batch.to_string());
        Self {
            producer: config.create_with_context(Reports(sender)).expect("a producer"),
            topic,
            acknowledged,
        }
    }

    pub fn send(&self, value: &[u8], is_last: bool) {
        let record = BaseRecord::<(), _, _>::with_opaque_to(&self.topic, is_last.into()).payload(value);
        self.producer.send(record).map_err(|(error, _)| error).expect("the record is queued");
        if is_last {
            self.acknowledged.recv_timeout(PATIENCE).expect("Kafka answers");
        }
    }
}
