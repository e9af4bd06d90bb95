//! Spaces out refused logins across all the tasks that share them, so that no account gets locked.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use mqferry_mq::{Endpoint, MqError, Remedy};
use parking_lot::{Mutex, MutexGuard};

use crate::task::{Backoff, Pace, Peer, Setback};

/// After a login has worked, others need not take turns for this long.
const TRUSTED_FOR: Duration = Duration::from_secs(2);
/// A task started after a refusal was probably restarted by someone who has fixed the cause.
const RESTART_PAUSE: Duration = Duration::from_secs(3);
/// How often a waiting task looks whether another has got in.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Logins(Mutex<HashMap<Endpoint, Weak<Mutex<History>>>>);

impl Logins {
    pub fn gate(&self, endpoint: &Endpoint) -> LoginGate {
        let mut histories = self.0.lock();
        histories.retain(|_, history| history.strong_count() > 0);
        let history = histories.get(endpoint).and_then(Weak::upgrade).unwrap_or_else(|| {
            let history = Arc::new(Mutex::new(History { last: Last::Unknown, backoff: Backoff::LOGIN }));
            histories.insert(endpoint.clone(), Arc::downgrade(&history));
            history
        });
        LoginGate { history, task_started: Instant::now() }
    }
}

struct History {
    last: Last,
    backoff: Backoff,
}

enum Last {
    Unknown,
    Accepted {
        at: Instant,
    },
    Refused {
        at: Instant,
        pause: Duration,
        error: MqError,
    },
    /// Trying again at once could only make each task sit out the same timeout in turn.
    Unreachable {
        at: Instant,
        error: MqError,
    },
}

/// One task's way to a shared login.
pub(crate) struct LoginGate {
    history: Arc<Mutex<History>>,
    task_started: Instant,
}

impl LoginGate {
    /// For a task whose login has changed, which is no restart.
    pub fn in_place_of(self, earlier: &Self) -> Self {
        Self { task_started: earlier.task_started, ..self }
    }

    pub fn is_refusing(&self) -> bool {
        matches!(self.history.lock().last, Last::Refused { .. })
    }

    /// Calls `connect` unless it is too soon. Tasks take turns until the login is known to work.
    pub fn pass<T>(&self, connect: impl FnOnce() -> Result<T, MqError>) -> Result<T, Setback> {
        let asked_at = Instant::now();
        let mut history = self.history.lock();
        let result = match &history.last {
            Last::Refused { at, pause, error } => {
                let pause = if *at < self.task_started { RESTART_PAUSE } else { *pause };
                if at.elapsed() < pause {
                    return Err(refused(error));
                }
                connect()
            }
            Last::Unreachable { at, error } if *at > asked_at => return Err(error.clone().into()),
            Last::Accepted { at } if at.elapsed() < TRUSTED_FOR => {
                MutexGuard::unlocked(&mut history, connect)
            }
            _ => connect(),
        };
        let at = Instant::now();
        match result {
            Ok(connection) => {
                *history = History { last: Last::Accepted { at }, backoff: Backoff::LOGIN };
                Ok(connection)
            }
            Err(error) if error.remedy() == Remedy::RetryLoginSlowly => {
                history.last = Last::Refused { at, pause: history.backoff.next(), error: error.clone() };
                Err(refused(&error))
            }
            Err(error) => {
                history.last = Last::Unreachable { at, error: error.clone() };
                Err(error.into())
            }
        }
    }
}

fn refused(error: &MqError) -> Setback {
    let cause = format!(
        "{error}. The login is tried again only after minutes, so that the account is not locked. A changed \
         password or token is tried at once; otherwise restart the task to try now"
    );
    Setback::wait(Peer::Mq, Pace::Exactly(LOOK_AGAIN), cause)
}
