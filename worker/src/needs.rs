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
    /// With exactly-once, which also asks which queue manager it has reached.
    State(Destination),
    Browse(Destination),
}

impl Spec {
    pub(crate) fn mq_needs(&self) -> Vec<MqNeed> {
        let mut needs = match self {
            Self::Source(source) => {
                let (input, mut needs) =
                    (&source.input.destination, vec![MqNeed::Read(source.input.clone())]);
                if let Tolerance::Queue(queue) = &source.errors.tolerance {
                    needs.push(MqNeed::DeadLetters(queue.clone()));
                }
                if source.exactly_once.is_some() && input.topic_string().is_none() {
                    needs.push(MqNeed::Browse(input.clone()));
                }
                needs
            }
            Self::Sink(sink) => {
                sink.flow.destinations().map(|to| MqNeed::Put(to.clone(), sink.access)).collect()
            }
        };
        needs.extend(self.exactly_once().map(|settings| MqNeed::State(settings.state_queue.clone())));
        needs
    }
}
