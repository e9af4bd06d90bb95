//! The applications around the connectors: one feeds the sources' queues, one competes for them, and one
//! reads the target queue.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::message::Message;
use super::rig::Connector;
use crate::route::Route;

const TICK: Duration = Duration::from_millis(20);
/// Feeding slows to a tenth while a message is this far behind, or a slow machine would starve low priorities.
const BACKLOG_SECONDS: usize = 5;
/// The other reader tries a get after one put in so many.
const PUTS_PER_TAKE: usize = 50;

/// What the applications have done and seen.
#[derive(Default)]
pub struct Ledger {
    /// The numbers below this have been put, in order.
    pub sent: usize,
    /// By the other reader.
    pub taken: Vec<usize>,
    /// On the target queue. `None` is a body that is no numbered message's.
    pub arrived: Vec<Option<usize>>,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    /// By number: whether it has yet to arrive, and must.
    awaited: Vec<bool>,
    first_awaited: usize,
    has_stopped_feeding: bool,
    is_target_unread: bool,
    is_finished: bool,
}

pub struct Traffic {
    state: Arc<Mutex<State>>,
    thread: Option<JoinHandle<()>>,
}

impl Traffic {
    /// `rate` is in messages a second.
    pub fn start(route: Arc<Route>, seed: u64, rate: usize) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let thread = std::thread::spawn(move || {
            let mut last = Instant::now();
            loop {
                // Sets the rate, and waits for nothing.
                std::thread::sleep(TICK);
                let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed().min(TICK * 20);
                let mut state = shared.lock().expect("no panic");
                state.read_target(&route, seed);
                if state.is_finished {
                    return;
                }
                if !state.has_stopped_feeding {
                    let is_behind = state.ledger.sent > state.first_awaited + rate * BACKLOG_SECONDS;
                    let rate = if is_behind { rate / 10 } else { rate };
                    let count = (elapsed.as_secs_f64() * rate as f64).ceil() as usize;
                    (0..count).for_each(|_| state.feed(&route, seed));
                }
            }
        });
        Self { state, thread: Some(thread) }
    }

    pub fn sent(&self) -> usize {
        self.state().ledger.sent
    }

    pub fn arrivals(&self) -> usize {
        self.state().ledger.arrived.len()
    }

    /// Every lower number has arrived, or was taken, or may have expired.
    pub fn first_awaited(&self) -> usize {
        self.state().first_awaited
    }

    pub fn set_reading_target(&self, is_read: bool) {
        self.state().is_target_unread = !is_read;
    }

    pub fn stop_feeding(&self) {
        self.state().has_stopped_feeding = true;
    }

    /// Reads the target queue for the last time.
    pub fn finish(mut self) -> Ledger {
        self.set_reading_target(true);
        self.state().is_finished = true;
        self.thread.take().expect("it runs").join().expect("no panic");
        std::mem::take(&mut self.state().ledger)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic")
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.is_finished = true;
        }
    }
}

impl State {
    fn feed(&mut self, route: &Route, seed: u64) {
        let message = Message::numbered(seed, self.ledger.sent);
        let queue = message.source.queue();
        route.sandbox.put(queue, message.for_mq()).expect("the put succeeds");
        self.awaited.push(!message.may_expire());
        self.ledger.sent += 1;
        if self.ledger.sent.is_multiple_of(PUTS_PER_TAKE)
            && let Some(taken) = route.sandbox.take(queue)
        {
            let number = Message::recognize(seed, &taken.data).expect("only the feeder puts to this queue");
            self.ledger.taken.push(number);
            self.awaited[number] = false;
        }
    }

    fn read_target(&mut self, route: &Route, seed: u64) {
        while !self.is_target_unread
            && let Some(message) = route.sandbox.take(Connector::Sink.queue())
        {
            let number = Message::recognize(seed, &message.data);
            self.ledger.arrived.push(number);
            if let Some(awaited) = number.and_then(|number| self.awaited.get_mut(number)) {
                *awaited = false;
            }
        }
        self.first_awaited +=
            self.awaited[self.first_awaited..].iter().take_while(|awaited| !**awaited).count();
    }
}
