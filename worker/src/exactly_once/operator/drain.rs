//! Sends what a source has staged, and hands a state queue over.

use std::collections::BTreeMap;

use mqferry_delivery::directory::{self, State};
use mqferry_delivery::notes::{Claim, Notes};
use mqferry_delivery::peers::{Ledger, Reach, Sharing, StateQueue, Topics};
use mqferry_delivery::source::{self, InDoubt, Successor};
use mqferry_delivery::stored::{Partition, Token};
use mqferry_delivery::{Halt, Stop, Wait, ibm};
use mqferry_mq::Put;
use mqferry_mq::jms::{Body, Sender};

use super::{Operator, find_with};
use crate::clock;
use crate::exactly_once::{Failure, Role, Visit, halt, inherit};
use crate::kafka::{Inquirer, OffsetRequest, offsets};
use crate::source::Couriers;
use crate::spec::SinkSpec;
use crate::task::Setback;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drain<'a> {
    /// A topic for the staged records, in place of those that they name.
    pub redirect: Option<&'a str>,
    /// With one, the state is removed afterwards.
    pub heir: Option<Heir>,
    pub in_doubt: Option<InDoubt>,
    /// With an heir: forget a state that is not on the queue manager which answers.
    pub abandons: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heir {
    Nobody,
    Ibm,
}

impl<'a> Operator<'a> {
    /// Says what it did.
    pub fn drain(&mut self, drain: Drain) -> Result<String, String> {
        let couriers = self.couriers().map(|couriers| couriers.redirecting(drain.redirect));
        let (mut sent, mut is_elsewhere) = (0, false);
        let outcome = self.insist(|this| {
            let outcome = this.visit().and_then(|mut visit| match drain.heir {
                Some(_) => this.hand_over(&mut visit, couriers.as_ref(), drain, &mut sent),
                None => this
                    .send_staged(&mut visit, couriers.as_ref(), drain, &mut sent)
                    .map(|()| "The state stays"),
            });
            // Of several addresses, the last to be tried may be the one that is gone.
            is_elsewhere = match &outcome {
                Err(Halt::Wait(wait)) => matches!(wait, Wait::Elsewhere { .. }),
                Err(Halt::Peer(_)) => is_elsewhere && !this.has_reached_home,
                _ => false,
            };
            outcome
        });
        let outcome = match outcome {
            Err(_) if is_elsewhere && drain.abandons && drain.heir.is_some() => {
                self.insist(|this| Ok(this.ledger.erase()?))?;
                return Ok("The state is abandoned, with whatever it had staged".into());
            }
            outcome => outcome?,
        };
        Ok(if couriers.is_some() { format!("Sent {sent} staged records. {outcome}") } else { outcome.into() })
    }

    /// For a source that was stopped. Either peer can show that nothing is staged: MQ by its tokens, or Kafka by
    /// having no claim.
    pub fn drain_after_stop(&mut self) -> Result<usize, String> {
        let (couriers, mut sent) = (self.couriers(), 0);
        self.insist(|this| {
            let mut visit = this.visit();
            let seen =
                visit.as_mut().map_err(|halt| halt.clone()).and_then(|visit| find_with(visit, &mut Unread));
            let is_empty = match &seen {
                Ok(Some(state)) if every_token(state, Token::is_at_rest) => return Ok(()),
                Err(Halt::Stop(Stop::OtherTopic(_))) => false,
                Ok(Some(state)) if state.directory.tokens > 0 => {
                    every_token(state, |token| token.removed == token.staged)
                }
                _ if this.ledger.read(Reach::Uncommitted)?.claim.is_none() => return Ok(()),
                _ => false,
            };
            match this.send_staged(&mut visit?, couriers.as_ref(), Drain::default(), &mut sent) {
                Err(Halt::Peer(_) | Halt::Stop(Stop::Restored(_) | Stop::MarkerBehind { .. }))
                    if is_empty =>
                {
                    Ok(())
                }
                Err(Halt::Stop(Stop::Lost)) => Ok(()),
                outcome => outcome,
            }
        })?;
        Ok(sent)
    }

    fn couriers(&self) -> Option<Couriers<'a>> {
        let Role::Source(spec) = self.role else { return None };
        Some(Couriers::new(spec, self.settings, self.link.context))
    }

    fn send_staged(
        &mut self,
        visit: &mut Visit,
        couriers: Option<&Couriers>,
        drain: Drain,
        sent: &mut usize,
    ) -> Result<(), Halt<Failure>> {
        let (Some(state), Some(couriers)) = (self.find(visit)?, couriers) else { return Ok(()) };
        directory::open(&mut visit.shelf.on(&mut visit.session), Sharing::Shared)?;
        let tasks = (0..state.directory.tokens).filter(|task| {
            drain.in_doubt.is_some() || !state.tokens.get(task).is_some_and(Token::is_at_rest)
        });
        self.drain_tokens(visit, couriers, &state, tasks, drain, sent)
    }

    /// One token that needs a person holds up no other.
    fn drain_tokens(
        &mut self,
        visit: &mut Visit,
        couriers: &Couriers,
        State { directory, .. }: &State,
        tasks: impl Iterator<Item = u32>,
        Drain { heir, in_doubt, .. }: Drain,
        sent: &mut usize,
    ) -> Result<(), Halt<Failure>> {
        let successor = Successor {
            owner: fastrand::u64(1..),
            may_depose: true,
            in_doubt,
            accepts_restore: heir.is_some(),
        };
        let (mut queue, mut outcome) = (visit.shelf.on(&mut visit.session), Ok(()));
        for task in tasks {
            self.ledger.prepare().and_then(|()| couriers.prepare()).map_err(halt)?;
            match couriers.drain(&mut queue, &mut self.ledger, (directory, directory.slot(task)), successor) {
                Ok(records) => *sent += records,
                Err(halt @ Halt::Peer(_)) => return Err(halt),
                Err(halt) => outcome = queue.back_out().map_err(Halt::Peer).and(outcome).and(Err(halt)),
            }
        }
        outcome
    }

    fn hand_over(
        &mut self,
        visit: &mut Visit,
        couriers: Option<&Couriers>,
        drain: Drain,
        sent: &mut usize,
    ) -> Result<&'static str, Halt<Failure>> {
        let Some(state) = self.seize(visit)? else {
            return match inherit::is_present(&mut visit.shelf.on(&mut visit.session), self.role)? {
                true if drain.heir == Some(Heir::Nobody) => {
                    Err(Stop::Ibm("which is left as it is".into()).into())
                }
                _ => Ok("The state queue holds nothing of mqferry's"),
            };
        };
        if let Some(couriers) = couriers {
            source::mend(&mut visit.shelf.on(&mut visit.session), &state)?;
            let staging =
                state.tokens.iter().filter(|(_, token)| token.removed < token.staged).map(|(task, _)| *task);
            let tokenless = state.parts.keys().copied().filter(|task| !state.tokens.contains_key(task));
            self.drain_tokens(visit, couriers, &state, staging.chain(tokenless), drain, sent)?;
        }
        let positions = if let Role::Sink(spec) = self.role {
            Some((spec, self.pass_to_group(spec, &state)?))
        } else {
            None
        };
        let mut queue = visit.shelf.on(&mut visit.session);
        directory::release(&mut queue, &mut self.ledger)?;
        if let (Some((spec, positions)), Some(Heir::Ibm)) = (positions, drain.heir) {
            // IBM's names topics as transforms leave them. The group's offsets, just set, serve it as well.
            let text = ibm::sink_state(&if spec.flow.stages.routes() { BTreeMap::new() } else { positions });
            let sender =
                Sender { rfh2: true, persistent: true, ..Sender::plain(self.settings.state_queue.clone()) };
            queue.put_message(&sender.message(Body::Text(text.into()), clock::now_ms()), Put::Synchronous)?;
        }
        queue.commit()?;
        Ok(if drain.heir == Some(Heir::Ibm) {
            "The state queue is ready for IBM's connector"
        } else {
            "The state queue is empty"
        })
    }

    /// A claim whose state is lost is deleted here.
    pub(super) fn seize(&mut self, visit: &mut Visit) -> Result<Option<State>, Halt<Failure>> {
        let state = match self.find(visit) {
            Err(Halt::Stop(Stop::Lost)) => self.ledger.erase().map(|()| None)?,
            found => found?,
        };
        let Visit { session, shelf, visitor } = visit;
        state.map(|state| directory::seize(&mut shelf.on(session), visitor, state)).transpose()
    }

    /// Gives the positions that it has committed: those in topics that still exist.
    fn pass_to_group(&self, spec: &SinkSpec, state: &State) -> Result<BTreeMap<Partition, i64>, Failure> {
        let mut inquirer = Inquirer::new(&spec.consumer, &self.link.context.id.to_string())?;
        let mut positions = BTreeMap::new();
        let inherited = state.directory.inherited.iter().map(|it| (&it.partition, Some(it.next), None));
        let marked = (0..).zip(&state.directory.partitions).filter_map(|(number, partition)| {
            state.markers.get(&number).map(|marker| (partition, marker.next, marker.topic_id.as_deref()))
        });
        for (partition, next, id) in inherited.chain(marked) {
            if inquirer.has(partition)?
                && id.map_or(Ok(true), |id| inquirer.still_have(&[(&partition.topic, id)]))?
            {
                positions.extend(next.map(|next| (partition.clone(), next)));
            }
        }
        let changes = positions.iter().map(|(at, next)| ((at.topic.clone(), at.number), Some(*next)));
        offsets::serve(&spec.consumer, &OffsetRequest::Alter(changes.collect()))
            .map_err(|error| Setback::Fail(error.to_string()))?;
        Ok(positions)
    }
}

/// A token that is locked may be staging at this moment.
fn every_token(state: &State, is_so: impl Fn(&Token) -> bool) -> bool {
    state.directory.tokens > 0
        && (0..state.directory.tokens).all(|task| state.tokens.get(&task).is_some_and(&is_so))
}

/// For looking at a state queue without Kafka.
pub(super) struct Unread;

impl Ledger for Unread {
    type Error = Failure;

    fn read(&mut self, _: Reach) -> Result<Notes, Failure> {
        Ok(Notes::default())
    }

    fn claim(&mut self, _: &Claim) -> Result<(), Failure> {
        self.erase()
    }

    fn erase(&mut self) -> Result<(), Failure> {
        Err(Setback::Fail("The offsets topic was not read".into()).into())
    }
}
