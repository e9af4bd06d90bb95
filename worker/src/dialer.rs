//! Connects a task to its queue manager, at first and after each outage, with the secrets as they are then.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use mqferry_mq::{Connection, Endpoint, MqError, Mqi};

use crate::login::{LoginGate, Logins};
use crate::task::{Backoff, Pace, Peer, Setback};

/// How often a task whose login is refused looks for a new one. It slows down if the new ones are refused too,
/// because a provider may make one up each time.
const LOOK_FOR_LOGIN: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(1800));
/// How often a task whose TLS set-up is in another's way looks whether its own stores have changed.
const LOOK_FOR_STORES: Duration = Duration::from_secs(10);

/// Reads the connector's references and stores again.
pub(crate) type Reread<'a> = Box<dyn Fn() -> Result<Endpoint, String> + 'a>;

pub(crate) struct Dialer<'a> {
    pub mqi: Mqi,
    /// Whether only one queue manager will do, because it has the connector's state.
    pub is_bound: bool,
    logins: &'a Logins,
    reread: Reread<'a>,
    state: RefCell<State>,
}

struct State {
    endpoint: Endpoint,
    gate: LoginGate,
    /// `None` until the endpoint that the task started with has been tried.
    read_at: Option<Instant>,
    /// How long after that to leave it alone.
    rest: Duration,
    refusals: Backoff,
    compared_at: Option<Instant>,
    /// Which of the endpoint's places to try alone, since it has led to the wrong queue manager.
    detour: Option<usize>,
}

impl<'a> Dialer<'a> {
    pub fn new(mqi: Mqi, endpoint: &Endpoint, logins: &'a Logins, reread: Reread<'a>) -> Self {
        let state = State {
            endpoint: endpoint.clone(),
            gate: logins.gate(endpoint),
            read_at: None,
            rest: Duration::ZERO,
            refusals: LOOK_FOR_LOGIN,
            compared_at: None,
            detour: None,
        };
        Self { mqi, is_bound: false, logins, reread, state: RefCell::new(state) }
    }

    pub fn latest_endpoint(&self) -> Endpoint {
        self.state.borrow().endpoint.clone()
    }

    /// Left to itself, the library would lead to the same wrong queue manager for as long as that is up.
    pub fn try_elsewhere(&self) {
        let detour = &mut self.state.borrow_mut().detour;
        *detour = Some(detour.map_or(0, |detour| detour.wrapping_add(1)));
    }

    pub fn connect(&self, note_error: impl FnOnce(&MqError)) -> Result<Connection, Setback> {
        let state = &mut *self.state.borrow_mut();
        let is_new = self.refresh(state)?;
        let places = state.detour.map(|_| state.endpoint.places()).unwrap_or_default();
        let place = state.detour.and_then(|detour| places.get(detour.checked_rem(places.len())?));
        let mut outcome = state.gate.pass(|| {
            Connection::connect(self.mqi.clone(), place.unwrap_or(&state.endpoint)).inspect_err(note_error)
        });
        if outcome.is_err() && self.is_bound && state.endpoint.places().len() > 1 {
            state.detour = Some(state.detour.map_or(0, |detour| detour.wrapping_add(1)));
            // It may be another queue manager that lacks the name or the channel.
            if let Err(Setback::Fail(cause)) = outcome {
                outcome = Err(Setback::wait(Peer::Mq, Pace::Outage, cause));
            }
        }
        if outcome.is_ok() || !state.gate.is_refusing() {
            (state.rest, state.refusals) = (Duration::ZERO, LOOK_FOR_LOGIN);
        } else if is_new || state.rest.is_zero() {
            state.rest = state.refusals.next();
        }
        outcome
    }

    /// One more, beside the thread's connection. It is never the one to try new settings or a refused login.
    pub fn connect_another(&self) -> Result<Connection, String> {
        let state = self.state.borrow();
        if state.gate.is_refusing() || (self.reread)()? != state.endpoint {
            return Err("the connection's settings have changed, or its login is refused".into());
        }
        let outcome = state.gate.pass(|| Connection::connect_another(self.mqi.clone(), &state.endpoint));
        outcome.map_err(Setback::into_cause)
    }

    /// Whether `connection` should be closed, between units of work, because it keeps the library on stores that
    /// have been replaced, while another task waits to connect.
    pub fn is_outdated(&self, connection: &Connection) -> bool {
        let state = &mut *self.state.borrow_mut();
        if !connection.holds_up_other_tls()
            || state.compared_at.is_some_and(|at| at.elapsed() < LOOK_FOR_STORES)
        {
            return false;
        }
        state.compared_at = Some(Instant::now());
        let setup = |endpoint: &Endpoint| endpoint.tls.as_ref().map(|tls| tls.setup.clone());
        (self.reread)().is_ok_and(|now| setup(&now) != setup(&state.endpoint))
    }

    /// Whether the endpoint is one that has not been tried.
    fn refresh(&self, state: &mut State) -> Result<bool, Setback> {
        let Some(read_at) = state.read_at else {
            state.read_at = Some(Instant::now());
            return Ok(true);
        };
        if read_at.elapsed() < state.rest {
            return Ok(false);
        }
        // Going on with the old values would hide a rotation that has gone wrong.
        let endpoint = (self.reread)().map_err(|why| {
            Setback::wait(
                Peer::Mq,
                Pace::Outage,
                format!("the connection's settings cannot be read again. {why}"),
            )
        })?;
        state.read_at = Some(Instant::now());
        if endpoint == state.endpoint {
            return Ok(false);
        }
        state.gate = self.logins.gate(&endpoint).in_place_of(&state.gate);
        (state.endpoint, state.compared_at) = (endpoint, None);
        Ok(true)
    }
}
