//! The keys about messages that Confluent's source and sink share.

use mqferry_config::{Key, Reader, keys};
use mqferry_mq::Destination;

keys! {
    NAME = Key::text("jms.destination.name").required().doc("A queue's name or URI, or a topic string.");
    TYPE = Key::choice("jms.destination.type", &["queue", "topic"]).doc("Which of the two that is.");
}

pub(super) fn destination(reader: &mut Reader) -> Option<Destination> {
    let is_topic = reader.is(&TYPE, "topic");
    reader.parse(&NAME, |name| match (is_topic, name.starts_with("topic://")) {
        (true, false) => Destination::topic(name),
        (false, true) => Err(format!("it names a topic, so set {}=topic", TYPE.name)),
        _ => name.parse(),
    })
}
