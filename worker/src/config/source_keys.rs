//! The keys that every source takes, whatever its dialect.

use mqferry_config::{Key, Reader, keys};
use mqferry_mq::{Destination, Input};

use crate::spec::Ahead;

keys! {
    SELECTOR = Key::text("jms.message.selector")
        .doc("Take only the messages that match, such as `region = 'EU'`. Others stay on the queue.");
    DURABLE = Key::flag("jms.subscription.durable", false)
        .doc("For a topic: have MQ keep its messages while no task runs.");
    SUBSCRIPTION = Key::text("jms.subscription.name").doc("The durable subscription's name in MQ.");
    PRESERVE = Key::flag("mq.message.preserve", false)
        .doc("Send the body's bytes as the value, and the MQMD and RFH2 as headers, for a sink to [put back](messages.md#exact-copies).");
    AHEAD = Key::choice("mq.receive.ahead", &["auto", "true", "false"])
        .doc("Let a lone task with a backlog open a [second MQ connection](connectors.md#a-backlog). `auto` does where that is quicker.");
    _ = super::exactly_once::SUPPORT;
    _ = super::exactly_once::BOUNDARY;
    _ = Key::text("transaction.boundary.interval.ms").no_effect("A transaction holds whatever batches are staged.");
}

/// MQ's limit on a selector and on a subscription's name.
const LONGEST: usize = 10_240;

pub(super) fn ahead(reader: &mut Reader) -> Ahead {
    match (reader.is(&AHEAD, "true"), reader.is(&AHEAD, "false")) {
        (true, _) => Ahead::Always,
        (_, true) => Ahead::Never,
        _ => Ahead::WhereItGains,
    }
}

pub(super) fn input(reader: &mut Reader, destination: Option<Destination>) -> Option<Input> {
    let bounded = |text: &str| {
        if text.len() <= LONGEST {
            Ok(text.to_owned())
        } else {
            Err(format!("MQ takes at most {LONGEST} bytes"))
        }
    };
    let (selector, name) = (reader.parse(&SELECTOR, bounded), reader.parse(&SUBSCRIPTION, bounded));
    let destination = destination?;
    let (is_topic, is_durable) = (destination.topic_string().is_some(), reader.flag(&DURABLE));
    match (is_topic, is_durable) {
        (true, true) => reader.require(&SUBSCRIPTION),
        (true, false) => reader.findings.warnings.push(format!(
            "Without {}=true, what is published while the task is not connected is lost, and so is a batch that it has not \
             committed when it disconnects.",
            DURABLE.name
        )),
        (false, true) => reader.findings.warnings.push(format!("{} has no effect on a queue.", DURABLE.name)),
        (false, false) => {}
    }
    Some(Input { destination, selector, subscription: name.filter(|_| is_topic && is_durable) })
}
