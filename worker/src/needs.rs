//! What a connector opens in MQ.

use mqferry_mq::{Access, Destination, Input};

use crate::errors::Tolerance;
use crate::spec::Spec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MqNeed {
    /// Its `Connection::backout` is asked for at a bad message, and that queue is opened for forwarding.
    Read(Input),
    Put(Destination, Access),
    /// Opened with `Connection::open_for_forwarding`.
    DeadLetters(Destination),
}

impl Spec {
    pub(crate) fn mq_needs(&self) -> Vec<MqNeed> {
        match self {
            Self::Source(source) => {
                let mut needs = vec![MqNeed::Read(source.input.clone())];
                if let Tolerance::Queue(queue) = &source.errors.tolerance {
                    needs.push(MqNeed::DeadLetters(queue.clone()));
                }
                needs
            }
            Self::Sink(sink) => {
                sink.flow.destinations().map(|to| MqNeed::Put(to.clone(), sink.access)).collect()
            }
        }
    }
}
