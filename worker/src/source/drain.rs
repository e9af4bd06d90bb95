//! Sends what is staged under a token that no task is using.

use std::sync::Arc;

use mqferry_delivery::peers::StateQueue;
use mqferry_delivery::source::{self, Successor, TakenOver};
use mqferry_delivery::stored::Directory;
use mqferry_delivery::{Halt, Slot};
use parking_lot::Mutex;

use super::courier::{self, Courier, Lessons};
use crate::exactly_once::{ExactlyOnce, Failure, halt};
use crate::kafka::KafkaLedger;
use crate::spec::SourceSpec;
use crate::task::{Context, Setback};

/// Makes a new producer for each take-over.
pub(crate) struct Couriers<'a> {
    spec: &'a SourceSpec,
    settings: &'a ExactlyOnce,
    context: &'a Context,
    redirect: Option<String>,
    pub(super) lessons: Arc<Mutex<Lessons>>,
}

impl<'a> Couriers<'a> {
    pub fn new(spec: &'a SourceSpec, settings: &'a ExactlyOnce, context: &'a Context) -> Self {
        Self { spec, settings, context, redirect: None, lessons: Arc::default() }
    }

    /// Drains to `topic`, whatever topics the records name. Dead letters keep theirs.
    pub fn redirecting(self, topic: Option<&str>) -> Self {
        Self { redirect: topic.map(Into::into), ..self }
    }

    /// For a drain outside a task, which may meet a record that Kafka refuses.
    pub fn prepare(&self) -> Result<(), Setback> {
        self.spec.errors.dead_letter_topic().map_or(Ok(()), |topic| topic.ensure(&self.spec.producer))
    }

    pub(super) fn take_over(
        &self,
        queue: &mut impl StateQueue<Error = Failure>,
        ledger: &mut KafkaLedger,
        (directory, slot): (&Directory, Slot),
        successor: Successor,
    ) -> Result<(Courier, TakenOver), Halt<Failure>> {
        let courier = Courier::new((self.spec, self.settings), directory, slot, &self.lessons, self.context);
        let mut courier = courier.map_err(halt)?;
        let taken = source::take_over(queue, ledger, &mut courier, slot, successor)?;
        Ok((courier, taken))
    }

    /// Gives how many records it sent.
    pub fn drain(
        &self,
        queue: &mut impl StateQueue<Error = Failure>,
        ledger: &mut KafkaLedger,
        token: (&Directory, Slot),
        successor: Successor,
    ) -> Result<usize, Halt<Failure>> {
        let (mut courier, TakenOver { custody, backlog, .. }) =
            self.take_over(queue, ledger, token, successor)?;
        let (mut backlog, staged) = (courier::decode(backlog)?, custody.token().staged);
        if let Some(topic) = &self.redirect {
            let records = backlog.iter_mut().flat_map(|staged| &mut staged.batch.records);
            records.filter(|record| !record.is_dead_letter).for_each(|record| record.topic.clone_from(topic));
        }
        backlog.chunks(1).try_for_each(|batch| courier.deliver(batch, &[]))?;
        custody.give_up(queue, staged)?;
        Ok(backlog.iter().map(|staged| staged.batch.records.len()).sum())
    }
}
