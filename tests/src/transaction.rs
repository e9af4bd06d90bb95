//! A Kafka transaction of one record, in a topic's first partition.

use rdkafka::ClientConfig;
use rdkafka::consumer::Consumer;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::topic::Topic;
use crate::wait::{self, PATIENCE};

/// Its marker will take the next offset.
pub struct Transaction<'a>(BaseProducer, &'a Topic);

impl<'a> Transaction<'a> {
    pub fn open(topic: &'a Topic, text: &str) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &topic.broker).set("transactional.id", &topic.name);
        let producer: BaseProducer =
            config.set("transaction.timeout.ms", "600000").create().expect("a producer");
        producer.init_transactions(PATIENCE).expect("a coordinator");
        producer.begin_transaction().expect("it begins");
        producer.send(BaseRecord::<(), _>::to(&topic.name).partition(0).payload(text)).expect("it is queued");
        producer.flush(PATIENCE).expect("it is written");
        Self(producer, topic)
    }

    /// Returns once the marker is written, which is after the broker has answered.
    pub fn end(self, commits: bool) {
        let (Self(producer, topic), consumer) = (&self, self.1.consumer("reader"));
        let stable = || consumer.fetch_watermarks(&topic.name, 0, PATIENCE).expect("the end").1;
        let before = stable();
        if commits { producer.commit_transaction(PATIENCE) } else { producer.abort_transaction(PATIENCE) }
            .expect("it ends");
        wait::until("the marker", stable, |stable| *stable > before);
    }
}
