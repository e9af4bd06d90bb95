//! Sends numbered messages MQ -> Kafka -> MQ, while the workers that carry them are killed and frozen.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mqferry_mq::jms::{Body, Sender};
use mqferry_mq::{Access, Connection, Put, Queue};
use mqferry_worker::kafka;

use super::report::{Report, Verdict};
use super::scratch::destination;
use super::site::{Site, Topics};
use super::tally::{self, Tally};
use super::understudy::Understudy;
use super::{Arguments, INTERRUPTED};

/// Well below the scratch queues' MAXDEPTH.
const MOST_UNDER_WAY: usize = 1000;
const BATCH: usize = 20;
/// What a new worker must have carried before it is struck.
const CARRIED: usize = 200;
const FREEZE_EVERY: u16 = 6;
/// Past the default timeout of a transaction.
const FREEZE: Duration = Duration::from_secs(12);
const RIVALRY: Duration = Duration::from_secs(2);
const LOOK_AT_TASKS: Duration = Duration::from_secs(1);

struct Trial<'a> {
    site: &'a Site,
    topics: &'a Topics,
    is_interrupted: &'a dyn Fn() -> bool,
    patience: Duration,
    mq: Connection,
    input: Queue,
    output: Queue,
    sender: Sender,
    sent: usize,
    arrived: Tally,
}

pub fn run(
    site: &Site,
    topics: &Topics,
    arguments: &Arguments,
    is_interrupted: &dyn Fn() -> bool,
    report: &mut Report,
) {
    let patience = Duration::from_secs(arguments.timeout.into());
    let mut trial = match Trial::open(site, topics, is_interrupted, patience) {
        Ok(trial) => trial,
        Err(error) => return report.add("faults", "the queues open", Err(error).into()),
    };
    let outcome = trial.strike(arguments.faults, report).and_then(|last| trial.finish(last));
    if is_interrupted() {
        return report.add("faults", "exactly once", Verdict::NotRun(INTERRUPTED.into()));
    }
    let is_whole = outcome.is_ok();
    report.add("faults", "messages keep moving, with no operator", outcome.into());
    let sent = trial.sent;
    let judge = |tally: Result<&Tally>| match tally.map(|tally| tally.verdict(sent)) {
        _ if sent == 0 => Verdict::NotRun("no message was sent".into()),
        Ok(Err(count)) if !is_whole => Verdict::Failed(format!("{count}. Some may only be held up")),
        verdict => verdict.and_then(|verdict| verdict.map_err(|count| anyhow!(count))).into(),
    };
    let mut in_kafka = Tally::default();
    let read = site.reader(topics).and_then(|reader| {
        kafka::read_topic(&reader, &topics.messages, |value| in_kafka.add(value, sent))
            .map_err(|cause| anyhow!(cause))
    });
    report.add(
        "faults",
        &format!("Kafka has each of the {sent} messages once"),
        judge(read.map(|()| &in_kafka)),
    );
    report.add("faults", &format!("MQ has each of the {sent} messages back once"), judge(Ok(&trial.arrived)));
}

impl<'a> Trial<'a> {
    fn open(
        site: &'a Site,
        topics: &'a Topics,
        is_interrupted: &'a dyn Fn() -> bool,
        patience: Duration,
    ) -> Result<Self> {
        let (stage, (mut mq, _)) = (site.stage(topics, 1), site.connect()?);
        let entrance = destination(&stage.input)?;
        let input = mq.open(&entrance, Access::Put)?;
        let output = mq.open(&destination(&stage.output)?, Access::Get)?;
        let (sender, arrived) = (Sender::plain(entrance), Tally::default());
        Ok(Self { site, topics, is_interrupted, patience, mq, input, output, sender, sent: 0, arrived })
    }

    /// Gives the worker that is left.
    fn strike(&mut self, faults: u16, report: &mut Report) -> Result<Understudy> {
        let mut worker = self.start(0)?;
        self.see_at_work(&mut worker)?;
        for fault in 1..=faults {
            self.keep_busy(Duration::from_millis(fastrand::u64(..200)))?;
            self.send()?;
            let under_way = self.sent - self.arrived.distinct();
            let what = if fault % FREEZE_EVERY == 2 {
                worker.freeze();
                let rival = self.start(fault)?;
                self.keep_busy(FREEZE)?;
                worker.thaw();
                self.keep_busy(RIVALRY)?;
                worker = rival;
                "frozen, woken beside its successor, and killed"
            } else {
                drop(worker);
                worker = self.start(fault)?;
                "killed"
            };
            self.see_at_work(&mut worker).with_context(|| format!("after a worker was {what}"))?;
            let claim = format!(
                "with {under_way} messages under way, a worker is {what}, and tasks.max={} goes on",
                tasks(fault)
            );
            report.add("faults", &claim, Verdict::Passed);
        }
        Ok(worker)
    }

    fn finish(&mut self, mut worker: Understudy) -> Result<()> {
        self.wait(&mut worker, |trial| Ok(trial.arrived.distinct() == trial.sent))?;
        worker.stop();
        while self.receive()? > 0 {}
        Ok(())
    }

    fn start(&self, fault: u16) -> Result<Understudy> {
        Understudy::start(&self.site.settings, self.site.connectors(self.topics, tasks(fault))?)
    }

    fn see_at_work(&mut self, worker: &mut Understudy) -> Result<()> {
        let goal = self.sent + CARRIED;
        self.wait(worker, |trial| trial.send().map(|()| trial.arrived.has_any_from(goal)))
    }

    fn keep_busy(&mut self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            self.send()?;
            self.receive()?;
        }
        Ok(())
    }

    fn wait(
        &mut self,
        worker: &mut Understudy,
        mut is_done: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let (mut moved_at, mut looked_at) = (Instant::now(), Instant::now());
        while !is_done(self)? {
            let before = self.arrived.distinct();
            self.receive()?;
            if self.arrived.distinct() > before {
                moved_at = Instant::now();
            } else if looked_at.elapsed() >= LOOK_AT_TASKS {
                let hindrances = worker.hindrances()?.join(" ");
                if moved_at.elapsed() >= self.patience {
                    bail!("no message has arrived for {} s. {hindrances}", self.patience.as_secs());
                }
                looked_at = Instant::now();
            }
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        if self.sent - self.arrived.distinct() < MOST_UNDER_WAY {
            let numbers = self.sent..self.sent + BATCH;
            for number in numbers.clone() {
                let message = self.sender.message(Body::text_or_bytes(tally::body(number).into()), 0);
                self.mq.put(&self.input, &message, Put::Synchronous)?;
            }
            self.mq.commit()?;
            self.sent = numbers.end;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<usize> {
        ensure!(!(self.is_interrupted)(), INTERRUPTED);
        let mut messages = Vec::new();
        // More than a turn sends, so that what is under way is with the workers.
        while messages.len() < 10 * BATCH {
            let wait = Duration::from_millis(if messages.is_empty() { 20 } else { 0 });
            let Some(message) = self.mq.get(&self.output, wait)? else { break };
            messages.push(message);
        }
        self.mq.commit()?;
        messages.iter().for_each(|message| self.arrived.add(&message.data, self.sent));
        Ok(messages.len())
    }
}

/// It rises and falls.
fn tasks(fault: u16) -> u32 {
    [2, 3, 1][usize::from(fault % 3)]
}
