//! What a person can do with a connector's state, whether or not any task runs.

mod drain;
mod offsets;
mod show;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub use drain::{Drain, Heir};
use mqferry_delivery::directory::{self, State};
use mqferry_delivery::peers::Ledger;
pub use mqferry_delivery::source::InDoubt;
use mqferry_delivery::{Halt, Slot, Wait};

use super::{ExactlyOnce, Failure, Role, Visit};
use crate::kafka::KafkaLedger;
use crate::link::Link;
use crate::task::{Backoff, Setback};

/// How long to go on trying what may pass by itself. Someone is waiting.
const PATIENCE: Duration = Duration::from_secs(12);

pub(crate) struct Operator<'a> {
    link: Link<'a>,
    role: Role<'a>,
    settings: &'a ExactlyOnce,
    ledger: KafkaLedger<'a>,
    /// Some attempt has found the state.
    has_reached_home: bool,
}

impl<'a> Operator<'a> {
    pub fn new(link: Link<'a>, role: Role<'a>, settings: &'a ExactlyOnce) -> Self {
        let producer = match role {
            Role::Source(spec) => &spec.producer,
            Role::Sink(spec) => &spec.producer,
        };
        Self {
            ledger: KafkaLedger::new(&settings.offsets_topic, producer, link.context),
            has_reached_home: false,
            link,
            role,
            settings,
        }
    }

    /// Each attempt has a connection of its own.
    fn insist<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Halt<Failure>>,
    ) -> Result<T, String> {
        let (started, mut backoff) = (Instant::now(), Backoff::QUEUE);
        loop {
            match attempt(self).map_err(|halt| self.settings.explain(halt)) {
                Ok(outcome) => return Ok(outcome),
                Err(Setback::Wait { .. }) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(backoff.next())
                }
                Err(Setback::Wait { cause, .. } | Setback::Fail(cause)) => {
                    return Err(self.link.context.monitor.hide(&cause));
                }
            }
        }
    }

    fn visit(&mut self) -> Result<Visit<'a>, Halt<Failure>> {
        self.settings.visit(&self.link, &mut self.ledger, self.role)
    }

    fn committed_markers(&mut self) -> Result<BTreeMap<Slot, u64>, Halt<Failure>> {
        Ok(self.ledger.glance()?.reached)
    }

    fn find(&mut self, visit: &mut Visit) -> Result<Option<State>, Halt<Failure>> {
        let found = find_with(visit, &mut self.ledger);
        self.has_reached_home |= matches!(found, Ok(Some(_)));
        if matches!(found, Err(Halt::Wait(Wait::Elsewhere { .. }))) {
            self.link.dialer.try_elsewhere();
        }
        found
    }
}

fn find_with(
    visit: &mut Visit,
    ledger: &mut impl Ledger<Error = Failure>,
) -> Result<Option<State>, Halt<Failure>> {
    directory::find(&mut visit.shelf.on(&mut visit.session), ledger, &visit.visitor)
}
