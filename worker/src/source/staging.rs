//! Exactly once: each batch is staged on the state queue in the unit of work that got it, and sent from there.

use std::time::{Duration, Instant};

use mqferry_delivery::peers::{Staged, StateQueue};
use mqferry_delivery::source::{self, Custody, Held, Successor, TakenOver};
use mqferry_delivery::stored::{self, Directory, Stored, Token};
use mqferry_delivery::{Halt, Label, Wait, directory};
use mqferry_mq::{Connection, Reading, Remedy, Request};

use super::batch::{Batch, Fate};
use super::carrier::{Carrier, Tray};
use super::dispatch::Dispatch;
use super::drain::Couriers;
use super::{Source, Trouble, Work, courier};
use crate::coverage::cluster_of;
use crate::exactly_once::{ExactlyOnce, Failure, Role, Shelf, Visit, halt, warnings};
use crate::kafka::{KafkaLedger, Limits, Record, Share};
use crate::link::{Link, Session};
use crate::spec::SourceSpec;
use crate::task::{Pace, Peer, Ration, Setback, Transfer};

/// Unsent batches of all tasks together, which leaves room on a state queue of the default MAXDEPTH.
const BATCHES_OF_ALL: usize = 2000;
const MOST_BATCHES: usize = 16;
/// How long a transaction may take before the task gets no more, and its status says so.
const COMMIT_PATIENCE: Duration = Duration::from_secs(2);
const ROOM_SLICE: Duration = Duration::from_millis(500);
/// How long a task that ends waits for Kafka.
const DRAIN_PATIENCE: Duration = Duration::from_secs(3);
/// A cut-off worker may stage under a token that is left over, and then die.
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Staging<'a> {
    source: Source<'a, Tray<'a>>,
    settings: &'a ExactlyOnce,
    share: Share,
    ledger: KafkaLedger<'a>,
    couriers: Couriers<'a>,
    owner: u64,
    standing: Standing,
    run: Option<Run<'a>>,
    /// Of the last run that failed.
    unsent_records: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// It was just assigned, and may take the token from anyone.
    Fresh,
    Owner,
    Deposed,
}

/// All that is forgotten after a failed or doubtful call.
struct Run<'a> {
    work: Work<'a>,
    shelf: Shelf,
    directory: Directory,
    custody: Custody,
    /// While a batch waits in its unit of work.
    held: Option<Held>,
    dispatch: Dispatch,
    /// The last batch was full, so there is no need to look before getting.
    is_busy: bool,
    swept_at: Instant,
}

impl Transfer for Staging<'_> {
    fn step(&mut self) -> Result<(), Setback> {
        self.run.take_if(|run| run.held.is_none() && self.source.link.is_outdated(&run.work.session));
        if self.run.as_ref().is_none_or(|run| run.held.is_none()) {
            // The producer may have a copy of each.
            self.source.ration.renew(self.run.as_ref().map_or(0, |run| 2 * run.dispatch.unsent_bytes()));
        }
        let outcome = self.run.take().map_or_else(|| self.take_over(), Ok).and_then(|mut run| {
            let outcome = self.move_batch(&mut run);
            run.work.session.sample_depth();
            self.unsent_records = run.dispatch.unsent_records();
            if outcome.is_ok() && !run.work.session.is_in_doubt() {
                self.run = Some(run);
            }
            outcome
        });
        match outcome {
            Ok(None | Some(Trouble::Stopping)) => Ok(()),
            Ok(Some(Trouble::Setback(setback))) => Err(setback),
            Err(halt) => {
                if matches!(halt, Halt::Wait(Wait::Deposed(_))) {
                    self.standing = Standing::Deposed;
                }
                Err(self.settings.explain(halt))
            }
        }
    }

    fn finish(&mut self) {
        if let Some(Run { mut work, mut shelf, custody, dispatch, .. }) = self.run.take() {
            let is_backed_out = work.session.call(Connection::back_out).is_ok();
            drop(dispatch.await_room(1, usize::MAX, DRAIN_PATIENCE));
            self.unsent_records = dispatch.unsent_records();
            if is_backed_out {
                // Whoever takes over next does this otherwise.
                drop(custody.give_up(&mut shelf.on(&mut work.session), dispatch.reached()));
            }
        }
        if self.unsent_records > 0 {
            tracing::warn!(
                "Up to {} records are staged on state queue {} and not in Kafka. The task's next run sends them, and so \
                 does `mqferry state drain`",
                self.unsent_records,
                self.source.context.monitor.hide(&self.settings.state_queue.to_string())
            );
        }
    }
}

impl<'a> Staging<'a> {
    pub fn new(
        spec: &'a SourceSpec,
        settings: &'a ExactlyOnce,
        share: Share,
        link: Link<'a>,
        ration: Ration<'a>,
    ) -> Self {
        let context = link.context;
        if cluster_of(&spec.endpoint).is_ok_and(|members| !members.is_empty()) {
            let warning =
                "with a state queue, all tasks read one queue manager of the group. Give each a connector";
            context.monitor.warn(warnings::UNREAD_MANAGERS, Some(warning.into()));
        }
        Self {
            source: Source::new(spec, link, Tray::new(Limits::new(&spec.producer, context)), ration),
            settings,
            share,
            ledger: KafkaLedger::new(&settings.offsets_topic, &spec.producer, context),
            couriers: Couriers::new(spec, settings, context),
            owner: fastrand::u64(1..),
            standing: Standing::Fresh,
            run: None,
            unsent_records: 0,
        }
    }

    fn successor(&self, may_depose: bool) -> Successor {
        Successor { owner: self.owner, may_depose, in_doubt: None, accepts_restore: false }
    }

    fn take_over(&mut self) -> Result<Run<'a>, Halt<Failure>> {
        let (spec, Share { task, tasks }) = (self.source.spec, self.share);
        if self.standing == Standing::Deposed && !self.source.context.is_still_assigned() {
            return Err(Wait::Deposed(task).into());
        }
        self.source.carrier.clear();
        self.source.carrier.limits.forget();
        self.source.prepare_kafka().map_err(halt)?;
        if !spec.flow.stages.routes() {
            let limit = self.source.carrier.limits.most_bytes(&spec.flow.topic).map_err(halt)?;
            let lessons = &mut self.couriers.lessons.lock();
            lessons.batch_bytes = limit.into_iter().chain(lessons.batch_bytes).min();
        }
        let (Visit { mut session, mut shelf, .. }, state) =
            self.settings.attach(&self.source.link, &mut self.ledger, Role::Source(spec))?;
        source::check_not_restored(&state)?;
        let mut directory = state.directory;
        source::enrol(&mut shelf.on(&mut session), &mut directory, tasks)?;
        let (token, successor) =
            ((&directory, directory.slot(task)), self.successor(self.standing != Standing::Owner));
        let (courier, TakenOver { custody, reached, backlog }) =
            self.couriers.take_over(&mut shelf.on(&mut session), &mut self.ledger, token, successor)?;
        self.standing = Standing::Owner;
        let dispatch = Dispatch::start(courier, reached, custody.token().staged).map_err(halt)?;
        courier::decode(backlog)?.into_iter().for_each(|staged| dispatch.push(staged, Vec::new()));
        self.sweep(&mut session, &mut shelf, &directory)?;

        let queues =
            session.call(|mq| self.source.open(mq, Connection::open_input_to_browse)).map_err(halt)?;
        let work = self.source.begin_work(session, queues).map_err(halt)?;
        if work.dead_letter_queue.iter().chain([&work.input]).any(|queue| shelf.is_same_as(queue)) {
            return Err(halt(Setback::Fail(
                "The state queue is an alias of another queue of this connector".into(),
            )));
        }
        Ok(Run {
            work,
            shelf,
            directory,
            custody,
            held: None,
            dispatch,
            is_busy: false,
            swept_at: Instant::now(),
        })
    }

    /// Drains the tokens of tasks that there no longer are. One that cannot be drained now holds up no other work.
    fn sweep(
        &mut self,
        session: &mut Session,
        shelf: &mut Shelf,
        directory: &Directory,
    ) -> Result<(), Halt<Failure>> {
        let (context, mut warning) = (self.source.context, None);
        for slot in source::leftovers(directory, self.share.task, self.share.tasks) {
            let mut queue = shelf.on(session);
            let token = queue.peek(Label::Token(slot))?.as_ref().map(Token::from_bytes).transpose()?;
            if token.is_some_and(|token| token.is_at_rest()) || !context.is_still_assigned() {
                continue;
            }
            let successor = self.successor(true);
            if let Err(halt) = self.couriers.drain(&mut queue, &mut self.ledger, (directory, slot), successor)
            {
                queue.back_out()?;
                let Setback::Wait { cause, .. } = self.settings.explain(halt.clone()) else {
                    return Err(halt);
                };
                warning = Some(format!("what task {} may have staged is not sent yet: {cause}", slot.number));
            }
        }
        self.ledger.rest();
        context.monitor.warn(warnings::LEFTOVERS, warning);
        Ok(())
    }

    /// An error ends the run. A trouble leaves it good, unless its session is in doubt.
    fn move_batch(&mut self, run: &mut Run) -> Result<Option<Trouble>, Halt<Failure>> {
        run.dispatch.check()?;
        let (held, filled) = match run.held.take() {
            Some(held) => (held, self.source.resume(&mut run.work)),
            None => {
                if let Some(trouble) = self.await_room(run)? {
                    return Ok(trouble);
                }
                match self.has_messages(run) {
                    Ok(true) => {}
                    Ok(false) => {
                        let mut queue = run.shelf.on(&mut run.work.session);
                        return run.custody.tidy(&mut queue, run.dispatch.reached()).map(|()| None);
                    }
                    Err(trouble) => return Ok(Some(trouble)),
                }
                let held = run.custody.hold(&mut run.shelf.on(&mut run.work.session))?;
                (held, self.source.fill(&mut run.work, Duration::ZERO))
            }
        };
        run.is_busy = !run.work.batch.has_room(self.source.batch_size, self.source.batch_bytes());
        let trouble = match filled.and_then(|()| self.source.settle(&mut run.work)) {
            Ok(Some((batch, records))) => return self.stage(run, held, &batch, records).map(|()| None),
            Ok(None) => None,
            Err(trouble) => Some(trouble),
        };
        if !run.work.batch.is_empty() {
            run.held = Some(held);
        } else if !run.work.session.is_in_doubt() {
            run.work.session.call(Connection::back_out).map_err(halt)?;
        }
        Ok(trouble)
    }

    /// `None` if another batch may be got. Otherwise how the step ends.
    fn await_room(&mut self, run: &mut Run) -> Result<Option<Option<Trouble>>, Halt<Failure>> {
        let most = (BATCHES_OF_ALL / self.share.tasks as usize).clamp(1, MOST_BATCHES);
        let has_room = run.dispatch.await_room(most, 2 * self.source.batch_bytes(), ROOM_SLICE)?;
        if run.dispatch.delay() > COMMIT_PATIENCE {
            let cause = "a transaction is not being acknowledged. Its records are safe on the state queue";
            return Ok(Some(Some(Setback::wait(Peer::Kafka, Pace::Queue, cause).into())));
        }
        if run.swept_at.elapsed() > SWEEP_INTERVAL {
            if let Some(directory) = directory::peek(&mut run.shelf.on(&mut run.work.session))? {
                run.directory = directory;
            }
            self.sweep(&mut run.work.session, &mut run.shelf, &run.directory)?;
            run.swept_at = Instant::now();
        }
        Ok((!has_room).then_some(None))
    }

    /// An idle task waits by browsing, so that it holds no lock and no unit of work.
    fn has_messages(&self, run: &mut Run) -> Result<bool, Trouble> {
        let request = Request {
            reading: Reading::BrowseFirst,
            wait: self.source.slice.length(),
            truncate_to: Some(0),
            ..Request::default()
        };
        Ok(run.is_busy || run.work.session.call(|mq| mq.receive(&run.work.input, request))?.is_some())
    }

    fn stage(
        &mut self,
        run: &mut Run,
        held: Held,
        batch: &Batch,
        records: Vec<(usize, Record)>,
    ) -> Result<(), Halt<Failure>> {
        let records = records.into_iter().map(|(index, record)| stored::Record {
            message_bytes: batch.entries[index].message.data.len() as u64,
            is_dead_letter: matches!(batch.entries[index].fate, Fate::DeadLetterRecord(_)),
            ..record.into()
        });
        let staged = stored::Batch { records: records.collect() };
        let data = (!staged.records.is_empty()).then(|| staged.to_bytes());
        let mut queue = run.shelf.on(&mut run.work.session);
        match run.custody.commit(&mut queue, held, run.dispatch.reached(), data) {
            Ok(_) if staged.records.is_empty() => {}
            Ok(last) => {
                run.dispatch.push(Staged { last, batch: staged }, batch.put_times().flatten().collect())
            }
            Err(Halt::Peer(Failure::Mq(error)))
                if error.remedy() == Remedy::CommitFirst && batch.entries.len() > 1 =>
            {
                // The batch has left no room in its unit of work.
                self.source.batch_size = batch.entries.len() * 3 / 4;
                return Ok(queue.back_out()?);
            }
            Err(halt) => return Err(halt),
        }
        self.source.context.monitor.moved(&batch.tally_without_records());
        Ok(())
    }
}
