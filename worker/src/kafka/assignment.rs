//! The partitions that a sink's consumer fetches. While it rests it fetches none, and a [`Sentry`] does.
//!
//! They are unassigned for that, and assigned again by offset. Pausing would leave it to librdkafka where they go on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;

use super::client::Native;
use super::epochs::Epochs;
use super::health::Health;
use super::marks::{self, Marks};
use super::sentry::{Sentry, Standing, Watch};

/// Bounds the delay that a sentry can cause by going silent. The keeper looks every 10 s, so it comes to about 30.
const CHECK_INTERVAL: Duration = Duration::from_secs(25);

/// After an error, the consumer must be replaced.
pub(super) struct Assignment {
    pub native: Arc<Native<BaseConsumer<Health>>>,
    sentry: Option<Arc<Sentry>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Where each partition was last assigned, or will be after this rest.
    starts: Marks,
    epochs: Epochs,
    watch: Option<Arc<Watch>>,
    /// Only while it rests: when it last saw for itself that there is nothing to read.
    checked_at: Option<Instant>,
}

impl Assignment {
    pub fn new(native: Arc<Native<BaseConsumer<Health>>>, sentry: Option<Arc<Sentry>>) -> Self {
        Self { native, sentry, state: Mutex::default() }
    }

    pub fn add(&self, starts: Marks) -> KafkaResult<()> {
        let state = &mut self.state.lock();
        self.end_rest(state)?;
        self.native.incremental_assign(&marks::list_of(&starts)?)?;
        state.starts.extend(starts);
        Ok(())
    }

    pub fn remove(&self, topic: &str) -> KafkaResult<()> {
        let state = &mut self.state.lock();
        self.end_rest(state)?;
        let removed = Marks::from_iter(state.starts.extract_if(.., |(name, _), _| name == topic));
        self.native.incremental_unassign(&marks::list_of(&removed)?)
    }

    /// The next offsets to be polled.
    pub fn positions(&self) -> KafkaResult<Marks> {
        self.positions_from(&self.state.lock())
    }

    /// Only for the thread that polls, so that no record is taken meanwhile. If the consumer can rest, this waits for
    /// up to `timeout` for the rest to end.
    pub fn rest(&self, timeout: Duration) -> KafkaResult<()> {
        if self.settle()?.is_some_and(|watch| watch.await_end(timeout)) { self.wake() } else { Ok(()) }
    }

    pub fn wake(&self) -> KafkaResult<()> {
        self.end_rest(&mut self.state.lock())
    }

    /// Asks the brokers now and then whether the rest should be over, and ends one that the task is too busy to.
    /// Says whether it has woken the consumer.
    pub fn review(&self, timeout: Duration) -> KafkaResult<bool> {
        let (watch, checked_at) = {
            let state = self.state.lock();
            let Some(rest) = state.watch.clone().zip(state.checked_at) else { return Ok(false) };
            rest
        };
        if checked_at.elapsed() >= CHECK_INTERVAL {
            match marks::look_up(&self.native, watch.nexts.keys(), Offset::End, timeout) {
                Ok(ends) if ends == watch.nexts => {
                    self.state.lock().checked_at.iter_mut().for_each(|at| *at = Instant::now());
                }
                Ok(ends) => {
                    self.sentry.iter().for_each(|sentry| sentry.compare(ends.clone()));
                    watch.end();
                }
                Err(_) => watch.end(),
            }
        }
        if watch.standing() == Standing::Over { self.wake().map(|()| true) } else { Ok(false) }
    }

    /// For a consumer that will not be polled again.
    pub fn abandon(&self) {
        *self.state.lock() = State::default();
        self.native.context().metrics().set_resting(false);
    }

    /// Takes the next step towards a rest, and gives the watch during one.
    fn settle(&self) -> KafkaResult<Option<Arc<Watch>>> {
        let (Some(sentry), state) = (&self.sentry, &mut *self.state.lock()) else { return Ok(None) };
        match state.watch.clone().map(|watch| (watch.standing(), watch)) {
            Some((Standing::Asked | Standing::Assigned(_), _)) => {}
            Some((Standing::Covered, _)) if state.checked_at.is_some() => {}
            Some((Standing::Covered, watch)) if self.ends_reached(state)?.as_ref() == Some(&watch.nexts) => {
                state.epochs.note(&self.native.position()?);
                self.native.incremental_unassign(&marks::list_of(&watch.nexts)?)?;
                (state.starts, state.checked_at) = (watch.nexts.clone(), Some(Instant::now()));
                self.native.context().metrics().set_resting(true);
            }
            Some(_) => self.end_rest(state)?,
            None => state.watch = self.ends_reached(state)?.map(|nexts| sentry.watch(nexts)),
        }
        Ok(state.checked_at.and(state.watch.clone()))
    }

    /// The positions, if each is at its partition's end.
    fn ends_reached(&self, state: &State) -> KafkaResult<Option<Marks>> {
        if state.starts.is_empty() {
            return Ok(None);
        }
        let nexts = self.positions_from(state)?;
        Ok(nexts
            .iter()
            .all(|(at, next)| marks::fetched_end(&self.native, at) == Some(*next))
            .then_some(nexts))
    }

    fn positions_from(&self, state: &State) -> KafkaResult<Marks> {
        Ok(state.starts.clone().into_iter().chain(marks::read(&self.native.position()?)?).collect())
    }

    fn end_rest(&self, state: &mut State) -> KafkaResult<()> {
        let Some(watch) = &state.watch else { return Ok(()) };
        watch.end();
        if state.checked_at.is_some() {
            // The first fetch leaves as soon as one partition is assigned, and would wait if that had no record.
            let (news, others): (Marks, Marks) =
                state.starts.clone().into_iter().partition(|(at, _)| watch.has_news(at));
            for starts in [news, others].iter().filter(|starts| !starts.is_empty()) {
                let mut list = marks::list_of(starts)?;
                state.epochs.add_to(&mut list);
                self.native.incremental_assign(&list)?;
            }
            self.native.context().metrics().set_resting(false);
        }
        (state.watch, state.checked_at) = (None, None);
        Ok(())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.watch.iter().for_each(|watch| watch.end());
    }
}
