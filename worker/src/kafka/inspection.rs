//! Looks at a whole topic with a sink's login, and leaves no trace in its group.

use mqferry_delivery::peers::Reach;

use super::health::Unusable;
use super::scan::{Hitch, Scan};
use crate::Validated;
use crate::spec::Spec;
use crate::task::Stop;

/// Each waits for a few seconds.
const ATTEMPTS: usize = 5;

/// Whether the topic is missing, or has never had a record.
pub fn is_topic_unused(sink: &Validated, topic: &str) -> Result<bool, String> {
    let (scan, partitions) = open(sink, topic)?;
    partitions.into_iter().try_fold(true, |is_unused, partition| Ok(is_unused && scan.end(partition)? == 0))
}

/// Shows `add` the value of each committed record.
pub fn read_topic(sink: &Validated, topic: &str, mut add: impl FnMut(&[u8])) -> Result<(), String> {
    let ((mut scan, partitions), stop) = (open(sink, topic)?, Stop::default());
    for partition in partitions {
        for attempt in 1.. {
            match scan.read(partition, &stop, |_, value| add(value.unwrap_or_default())) {
                Ok(()) => break,
                Err(Hitch::Slow(_)) if attempt < ATTEMPTS => {}
                Err(Hitch::Slow(cause) | Hitch::Spent(cause)) => return Err(cause),
            }
        }
    }
    Ok(())
}

fn open(sink: &Validated, topic: &str) -> Result<(Scan, Vec<i32>), String> {
    let Spec::Sink(spec) = &sink.spec else { return Err("only a sink reads topics".into()) };
    let scan = Scan::new(spec.consumer.blueprint("inspection"), topic, Reach::Committed)?;
    let mut attempts = 1;
    loop {
        match scan.partitions() {
            Ok(partitions) => return Ok((scan, partitions)),
            Err(Unusable::Missing(_)) => return Ok((scan, Vec::new())),
            Err(Unusable::Brokers(_)) if attempts < ATTEMPTS => attempts += 1,
            Err(cause) => return Err(cause.to_string()),
        }
    }
}
