//! The thread that sends staged batches to Kafka, while the task stages more.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mqferry_delivery::peers::Staged;
use mqferry_delivery::stored::{Batch, Record};
use parking_lot::{Condvar, Mutex};

use super::courier::Courier;
use crate::exactly_once::Failure;
use crate::task::Setback;

/// Batches, and the put times of the messages in each.
type Transaction = (Vec<Staged<Batch>>, Vec<Vec<i64>>);

#[derive(Default)]
struct State {
    /// Each with its messages' put times.
    waiting: VecDeque<(Staged<Batch>, Vec<i64>)>,
    /// The last part, the records and the bytes of each batch that Kafka has not committed.
    unsent: VecDeque<(u64, usize, usize)>,
    reached: u64,
    /// Up to this part, a transaction holds one batch. Too many at once may be what ended the last run.
    backlog_until: u64,
    sending_since: Option<Instant>,
    failure: Option<Failure>,
    is_closed: bool,
}

impl State {
    fn unsent_bytes(&self) -> usize {
        self.unsent.iter().map(|(_, _, bytes)| bytes).sum()
    }
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

/// Once dropped, its thread sends what it has and ends. A successor's fence makes that harmless.
pub(super) struct Dispatch(Arc<Shared>);

impl Dispatch {
    pub fn start(courier: Courier, reached: u64, backlog_until: u64) -> Result<Self, Setback> {
        let shared = Arc::new(Shared::default());
        *shared.state.lock() = State { reached, backlog_until, ..State::default() };
        let (dispatch, monitor) = (Self(shared.clone()), courier.context.monitor.clone());
        let thread = std::thread::Builder::new().name("kafka-sender".into());
        let spawned = thread.spawn(move || monitor.on_own_thread(|| shared.serve(courier)));
        spawned
            .map_err(|error| Setback::Fail(format!("A thread of the task could not be started: {error}")))?;
        Ok(dispatch)
    }

    pub fn push(&self, staged: Staged<Batch>, put_times: Vec<i64>) {
        let records = &staged.batch.records;
        let bytes = records.iter().map(size_of_data).sum();
        let mut state = self.0.state.lock();
        state.unsent.push_back((staged.last, records.len(), bytes));
        state.waiting.push_back((staged, put_times));
        self.0.changed.notify_all();
    }

    /// The last part that Kafka has committed.
    pub fn reached(&self) -> u64 {
        self.0.state.lock().reached
    }

    pub fn unsent_records(&self) -> usize {
        self.0.state.lock().unsent.iter().map(|(_, records, _)| records).sum()
    }

    pub fn unsent_bytes(&self) -> usize {
        self.0.state.lock().unsent_bytes()
    }

    /// How long the current transaction has taken.
    pub fn delay(&self) -> Duration {
        self.0.state.lock().sending_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// An error spends it.
    pub fn check(&self) -> Result<(), Failure> {
        self.0.state.lock().failure.clone().map_or(Ok(()), Err)
    }

    /// Waits until what is unsent is below both limits, and says whether it is. An error spends it.
    pub fn await_room(
        &self,
        most_batches: usize,
        most_bytes: usize,
        patience: Duration,
    ) -> Result<bool, Failure> {
        let is_full =
            |state: &State| state.unsent.len() >= most_batches || state.unsent_bytes() >= most_bytes;
        let mut state = self.0.state.lock();
        self.0.changed.wait_while_for(
            &mut state,
            |state| is_full(state) && state.failure.is_none(),
            patience,
        );
        state.failure.clone().map_or(Ok(!is_full(&state)), Err)
    }
}

impl Drop for Dispatch {
    fn drop(&mut self) {
        self.0.state.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn serve(&self, mut courier: Courier) {
        while let Some((batches, put_times)) = self.next_transaction(&courier) {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                courier.deliver(&batches, &put_times)
            }));
            let bug = || Err(Setback::Fail("A bug in mqferry ended the task; see the log".into()).into());
            let mut state = self.state.lock();
            match outcome.unwrap_or_else(|_| bug()) {
                Ok(()) => {
                    state.unsent.drain(..batches.len());
                    state.reached = batches.last().map_or(state.reached, |staged| staged.last);
                }
                Err(failure) => state.failure = Some(failure),
            }
            state.sending_since = None;
            self.changed.notify_all();
        }
    }

    /// All that is waiting, so that a slow commit makes the next one larger.
    fn next_transaction(&self, courier: &Courier) -> Option<Transaction> {
        let mut state = self.state.lock();
        let is_idle =
            |state: &mut State| state.waiting.is_empty() && !state.is_closed && state.failure.is_none();
        self.changed.wait_while(&mut state, is_idle);
        if state.waiting.is_empty() || state.failure.is_some() {
            return None;
        }
        let count =
            if courier.is_careful() || state.reached < state.backlog_until { 1 } else { state.waiting.len() };
        state.sending_since = Some(Instant::now());
        Some(state.waiting.drain(..count).collect())
    }
}

fn size_of_data(record: &Record) -> usize {
    let data =
        [&record.key, &record.value].into_iter().chain(record.headers.iter().map(|header| &header.value));
    data.flatten().map(|bytes| bytes.len()).sum()
}
