//! The thread that converts and sends while the task is busy with MQ.
//!
//! It only reads messages, and stops at the first fault. So each stays in its batch with an open fate, which cannot be
//! committed, until one of the two threads has dealt with it.

use std::borrow::Borrow;

use mqferry_mq::Message;
use rayon_core::ThreadPoolBuilder;

use super::batch::Fate;
use super::carrier::Carrier;
use super::{Source, Trouble, Work, convert, growth};
use crate::flow::Fault;
use crate::spec::SourceSpec;
use crate::task::{Context, STACK_BYTES};

/// What the helper did: a fate for each message that passed, in order, and the next one's fault.
pub(super) struct Converted {
    first_index: usize,
    fates: Vec<Fate>,
    growth: usize,
    fault: Option<Fault>,
}

pub(super) struct Helper<'a, C> {
    spec: &'a SourceSpec,
    context: &'a Context,
    most_growth: usize,
    pub carrier: &'a mut C,
    converted: &'a mut Converted,
}

impl<C: Carrier> Helper<'_, C> {
    pub fn send(&mut self, messages: impl Iterator<Item = impl Borrow<Message>>) {
        let converted = &mut *self.converted;
        for (index, message) in (converted.first_index..).zip(messages) {
            let record = match convert(self.spec, self.context, message.borrow()) {
                Ok(record) => record,
                Err(fault) => return converted.fault = Some(fault),
            };
            converted.fates.push(Fate::of(record.as_ref()));
            if let Some(record) = record {
                converted.growth += growth(message.borrow(), &record);
                self.carrier.push(index, record);
            }
            if converted.growth > self.most_growth {
                return;
            }
        }
    }
}

impl<C: Carrier> Source<'_, C> {
    /// Runs `help` on the helper's thread, and `work` on this one. If no thread can be had, `help` is left out.
    pub(super) fn with_helper<T>(
        &mut self,
        first_index: usize,
        help: impl FnOnce(Helper<C>) + Send,
        work: impl FnOnce() -> T,
    ) -> (Converted, T) {
        if self.helper_thread.is_none() {
            let builder = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES);
            self.helper_thread = builder.thread_name(|_| "convert".into()).build().ok();
        }
        let mut converted = Converted { first_index, fates: Vec::new(), growth: 0, fault: None };
        let (spec, context, most_growth) = (self.spec, self.context, self.batch_bytes());
        let helper =
            Helper { spec, context, most_growth, carrier: &mut self.carrier, converted: &mut converted };
        let outcome = match &self.helper_thread {
            None => work(),
            Some(thread) => thread.in_place_scope(|scope| {
                scope.spawn(|_| context.monitor.on_own_thread(|| help(helper)));
                work()
            }),
        };
        (converted, outcome)
    }

    /// Deals with the messages that the helper has left.
    pub(super) fn take_over(&mut self, work: &mut Work, converted: Converted) -> Result<(), Trouble> {
        let Converted { first_index, fates, growth, fault } = converted;
        let next = first_index + fates.len();
        work.batch.grow(growth);
        for (entry, fate) in work.batch.entries[first_index..].iter_mut().zip(fates) {
            entry.fate = fate;
        }
        if let Some(fault) = fault {
            self.dispose(work, next, Err(fault))?;
        }
        self.send_open(work)
    }
}
