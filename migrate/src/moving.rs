//! The steps of a move. One side is started only after the other has been seen to have ended.

use std::time::Instant;

use mqferry_client::{ClientError, ConnectorStatus, Connectors, InitialState, State, TaskStatus};
use serde_json::json;

use crate::connector::{Class, has_ended, is_exactly_once, mark};
use crate::plan::Job;
use crate::{
    Entry, MARK, Migration, Verdict, Way, is_mqferry, is_unknown_route, offsets, on_connect, on_ferry,
};

/// A task that is still connecting shows as running, so one that has moved nothing is watched this much longer.
const IDLE_FACTOR: u32 = 4;

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The connector is as it was.
    NotStarted(String),
    /// It did not work where it went, and runs again where it was.
    PutBack(String),
    /// It may run nowhere. Running the move again, either way, goes on from there.
    Unfinished(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Connect,
    Ferry,
}

impl Side {
    fn name(self) -> &'static str {
        if self == Self::Connect { "Kafka Connect" } else { "mqferry" }
    }

    fn other(self) -> Self {
        if self == Self::Connect { Self::Ferry } else { Self::Connect }
    }

    fn explain(self) -> fn(ClientError) -> String {
        if self == Self::Connect { on_connect } else { on_ferry }
    }
}

impl Migration<'_> {
    /// `say` hears of each step before it is taken.
    pub fn carry(&self, name: &str, say: &dyn Fn(&str)) -> Result<(), Failure> {
        // Again, since moving the connectors before it has taken time.
        let job = match self.examine(name).map_err(Failure::NotStarted)? {
            Entry { verdict: Verdict::Ready, job: Some(job), .. } => job,
            Entry { verdict: Verdict::Done, .. } => return Ok(()),
            Entry { blockers, risks, .. } => {
                return Err(Failure::NotStarted([blockers, risks].concat().join(" ")));
            }
        };
        let ferry = self.ferry().map_err(Failure::NotStarted)?;
        let mover = Mover { migration: self, ferry, job: &job, say };
        let to = if self.options.way == Way::Back { Side::Connect } else { Side::Ferry };
        mover.leave_mark(to).map_err(Failure::NotStarted)?;
        let Err(cause) = mover.switch(to, job.compares_offsets) else {
            return mover.finish(to).map_err(Failure::Unfinished);
        };
        if job.has_arrived {
            return Err(Failure::Unfinished(cause));
        }
        say(&format!("putting it back, because {cause}"));
        match mover.switch(to.other(), false).and_then(|()| mover.finish(to.other())) {
            Ok(()) => Err(Failure::PutBack(cause)),
            Err(why) => Err(Failure::Unfinished(format!("{cause}. Putting it back failed too: {why}"))),
        }
    }
}

struct Mover<'a> {
    migration: &'a Migration<'a>,
    ferry: Connectors<'a>,
    job: &'a Job,
    say: &'a dyn Fn(&str),
}

/// What a look found: `Ok` if the wait is over, and otherwise what is still awaited.
type Progress = Result<(), String>;

impl Mover<'_> {
    /// First of all, because a stopped connector no longer shows whether it ran.
    fn leave_mark(&self, to: Side) -> Result<(), String> {
        let Job { name, state, ferry_config, .. } = self.job;
        if to == Side::Connect {
            return match self.set_mark(Some(mark(*state))) {
                // A config that is no longer valid must not bar the way back.
                Err(ClientError::Refused { status: 400, .. }) => Ok(()),
                outcome => outcome.map_err(on_ferry),
            };
        }
        let mut config = ferry_config.clone();
        config.insert(MARK.into(), mark(*state).into());
        if self.ferry.config(name).map_err(on_ferry)?.is_some() {
            return self.ferry.put_config(name, &config).map_err(on_ferry);
        }
        (self.say)("creating it on mqferry, stopped");
        self.ferry.create(name, &config, InitialState::Stopped).map_err(on_ferry)
    }

    fn set_mark(&self, mark: Option<&str>) -> Result<(), ClientError> {
        self.ferry.call("PATCH", &self.job.name, "/config", Some(&json!({MARK: mark}))).map(drop)
    }

    fn switch(&self, to: Side, compares_offsets: bool) -> Result<(), String> {
        (self.say)(&format!("stopping it on {}", to.other().name()));
        match to {
            Side::Ferry => self.end_on_connect()?,
            Side::Connect => self.end_on_ferry()?,
        }
        if compares_offsets && self.status(to)?.as_ref().is_some_and(has_ended) {
            (self.say)("comparing the offsets");
            // A task's last commit can land between the two reads.
            self.compare_offsets().or_else(|_| self.compare_offsets())?;
        }
        self.start(to)
    }

    fn compare_offsets(&self) -> Result<(), String> {
        let theirs = offsets::read(self.migration.connect, &self.job.name).map_err(on_connect)?;
        let ours = offsets::read(self.ferry, &self.job.name).map_err(on_ferry)?;
        offsets::disagreement(self.job, &theirs, &ours).map_or(Ok(()), Err)
    }

    fn end_on_connect(&self) -> Result<(), String> {
        let (connect, Job { name, class, connect_config, .. }) = (self.migration.connect, self.job);
        let outcome = match connect.set_state(name, InitialState::Stopped) {
            Err(error) if is_unknown_route(&error) && self.job.may_delete => {
                (self.say)("deleting it on Kafka Connect, which cannot stop it");
                connect.call("DELETE", name, "", None).map(drop)
            }
            outcome => outcome,
        };
        match outcome {
            Err(error) if !error.is_no_such_connector() => return Err(on_connect(error)),
            _ => self.wait_for_end(Side::Connect)?,
        }
        if *class == Class::IbmSource
            && is_exactly_once(connect_config)
            && !is_mqferry(&self.migration.connect_info)
        {
            // Kafka Connect gives up on a task that is slow to end, but fences it before any change of offsets.
            // This one deletes an offset that does not exist.
            let nothing = json!({"offsets": [{"partition": {"moved.by": "mqferry"}, "offset": null}]});
            match connect.call("PATCH", name, "/offsets", Some(&nothing)) {
                Err(error) if !is_unknown_route(&error) && !error.is_no_such_connector() => {
                    return Err(on_connect(error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn end_on_ferry(&self) -> Result<(), String> {
        let Job { name, ferry_config, .. } = self.job;
        match self.ferry.set_state(name, InitialState::Stopped) {
            // It has stopped with batches staged, which the hand-over sends.
            Err(ClientError::Refused { status: 409, .. }) if is_exactly_once(ferry_config) => {}
            outcome => outcome.map_err(on_ferry)?,
        }
        self.wait_for_end(Side::Ferry)?;
        if is_exactly_once(ferry_config) {
            (self.say)("handing its state to IBM's connector");
            let outcome = self.migration.local.hand_to_ibm(ferry_config);
            outcome.map_err(|why| format!("its state could not be handed over: {why}"))?;
        }
        Ok(())
    }

    fn wait_for_end(&self, side: Side) -> Result<(), String> {
        self.wait(|| {
            let has_ended = self.has_ended(side)?;
            Ok(if has_ended { Ok(()) } else { Err(format!("its tasks on {} have not ended", side.name())) })
        })
    }

    fn has_ended(&self, side: Side) -> Result<bool, String> {
        match self.status(side)? {
            Some(status) => Ok(has_ended(&status)),
            // One that was just created has no status either.
            None => Ok(self.api(side).config(&self.job.name).map_err(side.explain())?.is_none()),
        }
    }

    fn start(&self, side: Side) -> Result<(), String> {
        let (api, Job { name, state, .. }) = (self.api(side), self.job);
        if side == Side::Connect && api.config(name).map_err(on_connect)?.is_none() {
            (self.say)("creating it on Kafka Connect");
            api.create(name, &self.job.connect_config, *state).map_err(on_connect)?;
        } else if *state != InitialState::Stopped {
            let verb = if *state == InitialState::Paused { "pausing" } else { "starting" };
            (self.say)(&format!("{verb} it on {}", side.name()));
            api.set_state(name, *state).map_err(side.explain())?;
        }
        let mut working_since = None;
        self.wait(|| {
            if !self.has_ended(side.other())? {
                return Err(format!("something has started it on {} again", side.other().name()));
            }
            let progress = self.progress(side)?;
            working_since = progress.is_ok().then(|| working_since.unwrap_or_else(Instant::now));
            let Some(since) = working_since.filter(|_| *state == InitialState::Running) else {
                return Ok(progress);
            };
            let factor = if self.has_moved_a_message(side) { 1 } else { IDLE_FACTOR };
            let has_settled = since.elapsed() >= self.migration.options.settle * factor;
            Ok(if has_settled {
                Ok(())
            } else {
                Err(format!("its tasks on {} do not keep working", side.name()))
            })
        })
    }

    /// No, if topic tracking is off.
    fn has_moved_a_message(&self, side: Side) -> bool {
        let reply = self.api(side).call("GET", &self.job.name, "/topics", None);
        reply.is_ok_and(|reply| reply[&self.job.name]["topics"][0].is_string())
    }

    fn progress(&self, side: Side) -> Result<Progress, String> {
        let place = side.name();
        let Some(status) = self.status(side)? else { return Ok(Err(format!("it has no status on {place}"))) };
        let said = |task: &TaskStatus| format!("task {} on {place}: {}", task.id, gist(&task.trace));
        let expected = match self.job.state {
            InitialState::Running => State::Running,
            InitialState::Paused => State::Paused,
            InitialState::Stopped => State::Stopped,
        };
        if expected == State::Running && status.has_failed() {
            let failed = status.tasks.iter().find(|task| task.state == State::Failed);
            return Err(failed
                .map_or(format!("it has failed on {place}"), |task| format!("it failed in {}", said(task))));
        }
        let is_working = !status.tasks.is_empty() && status.tasks.iter().all(TaskStatus::is_working);
        Ok(match status.tasks.iter().find(|task| task.is_waiting()) {
            _ if status.connector.state == expected && (is_working || expected != State::Running) => Ok(()),
            Some(task) => Err(format!("it is held up in {}", said(task))),
            None => Err(format!("it has not started on {place}")),
        })
    }

    fn finish(&self, at: Side) -> Result<(), String> {
        if at == Side::Connect {
            (self.say)("deleting it on mqferry");
            // Nothing is staged, and the state queue is no longer mqferry's to look at.
            return self
                .ferry
                .call("DELETE", &self.job.name, "?force=true", None)
                .map(drop)
                .map_err(on_ferry);
        }
        (self.say)("removing the mark of the move");
        self.set_mark(None).map_err(on_ferry)?;
        // That has restarted the tasks.
        self.wait(|| self.progress(at))
    }

    /// `look` ends the wait at once with its own error.
    fn wait(&self, mut look: impl FnMut() -> Result<Progress, String>) -> Result<(), String> {
        let (options, started) = (&self.migration.options, Instant::now());
        loop {
            match look()? {
                Ok(()) => return Ok(()),
                Err(awaited) if started.elapsed() >= options.timeout + options.settle * IDLE_FACTOR => {
                    return Err(format!("after {} s, {awaited}", started.elapsed().as_secs()));
                }
                Err(_) => std::thread::sleep(options.poll),
            }
        }
    }

    fn status(&self, side: Side) -> Result<Option<ConnectorStatus>, String> {
        self.api(side).status(&self.job.name).map_err(side.explain())
    }

    fn api(&self, side: Side) -> Connectors<'_> {
        if side == Side::Connect { self.migration.connect } else { self.ferry }
    }
}

/// Of a Java stack trace, the innermost cause.
fn gist(trace: &str) -> &str {
    trace.rsplit("Caused by: ").next().and_then(|cause| cause.lines().next()).unwrap_or_default()
}
