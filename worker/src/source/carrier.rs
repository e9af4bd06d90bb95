//! Where a batch's records go as they are made.

use std::collections::VecDeque;

use mqferry_record::Text;

use crate::kafka::{Holdup, Limits, Outbox, Receipt, Record};
use crate::task::Setback;

/// The methods are as [`Outbox`] has them.
pub(crate) trait Carrier: Send {
    /// What a batch needs before it may be committed.
    type Settled;
    /// Whether settled records stay in Kafka when their batch is backed out.
    const SENDS_AT_ONCE: bool;

    fn check_ready(&mut self, topic: Option<&Text>) -> Result<(), Setback>;
    fn push(&mut self, tag: usize, record: Record);
    fn hurry(&self);
    fn replace_refused(&mut self, tag: usize, record: Record);
    fn clear(&mut self);
    fn settle(&mut self, meanwhile: &mut dyn FnMut()) -> Result<Self::Settled, Holdup>;
}

impl Carrier for Outbox<'_> {
    type Settled = Receipt;
    const SENDS_AT_ONCE: bool = true;

    fn check_ready(&mut self, topic: Option<&Text>) -> Result<(), Setback> {
        Outbox::check_ready(self, topic)
    }

    fn push(&mut self, tag: usize, record: Record) {
        Outbox::push(self, tag, record);
    }

    fn hurry(&self) {
        Outbox::hurry(self);
    }

    fn replace_refused(&mut self, tag: usize, record: Record) {
        Outbox::replace_refused(self, tag, record);
    }

    fn clear(&mut self) {
        Outbox::clear(self);
    }

    fn settle(&mut self, meanwhile: &mut dyn FnMut()) -> Result<Receipt, Holdup> {
        Outbox::settle(self, meanwhile)
    }
}

/// Keeps records for staging, and refuses those that Kafka would, while their messages can still go elsewhere.
pub(crate) struct Tray<'a> {
    pub limits: Limits<'a>,
    unchecked: VecDeque<(usize, Record)>,
    passed: Vec<(usize, Record)>,
}

impl<'a> Tray<'a> {
    pub fn new(limits: Limits<'a>) -> Self {
        Self { limits, unchecked: VecDeque::new(), passed: Vec::new() }
    }
}

impl Carrier for Tray<'_> {
    type Settled = Vec<(usize, Record)>;
    const SENDS_AT_ONCE: bool = false;

    fn check_ready(&mut self, topic: Option<&Text>) -> Result<(), Setback> {
        topic.map_or(Ok(()), |topic| self.limits.most_bytes(topic).map(drop))
    }

    fn push(&mut self, tag: usize, record: Record) {
        self.unchecked.push_back((tag, record));
    }

    /// Nothing may go to Kafka before its batch is staged.
    fn hurry(&self) {}

    fn replace_refused(&mut self, tag: usize, record: Record) {
        self.unchecked.push_front((tag, record));
    }

    fn clear(&mut self) {
        self.unchecked.clear();
        self.passed.clear();
    }

    fn settle(&mut self, _: &mut dyn FnMut()) -> Result<Self::Settled, Holdup> {
        while let Some((_, record)) = self.unchecked.front() {
            match (self.limits.objection(record)?, self.unchecked.pop_front()) {
                (Some(why), Some((tag, Record { topic, .. }))) => {
                    return Err(Holdup::Refused { tag, topic, why });
                }
                (_, letter) => self.passed.extend(letter),
            }
        }
        Ok(std::mem::take(&mut self.passed))
    }
}
