//! A connection to a queue manager, and the unit of work that is open on it.
#![allow(unsafe_code)]

mod connect;
mod get;
mod inquire;
mod open;

use std::cell::RefCell;
use std::marker::PhantomData;

pub use connect::{LARGEST_MESSAGE, TlsHold};
pub use get::{Pick, Reading, Request};
pub use inquire::{Backout, Depth, Manager};
use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};
pub use open::{Access, Input, Queue, describe};

use crate::error::Subject;
use crate::get_buffer::GetBuffer;
use crate::{Call, Destination, Message, MqError, Mqi};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Put {
    /// Waits for the queue manager's answer.
    Synchronous,
    /// Does not wait. [`Connection::commit`] reports a failure instead of committing.
    Asynchronous,
    /// Outside the unit of work: once it is answered, the message is on its queue for good.
    Standalone,
}

/// Every get and put is under syncpoint, but for [`Put::Standalone`]. Dropping the connection backs out what was not committed.
pub struct Connection {
    mqi: Mqi,
    handle: sys::MQHCONN,
    description: Subject,
    buffer: GetBuffer,
    /// The queue of the asynchronous puts that MQSTAT has not been asked about yet.
    unchecked_puts: Option<Subject>,
    /// Given up only after MQDISC, because fields are dropped last.
    tls: Option<crate::tls::Lease>,
    /// Its thread may have others.
    is_one_of_several: bool,
    /// An MQ handle belongs to the thread that connected.
    _not_send: PhantomData<*const ()>,
}

/// Makes one MQI call, and gives its reason if it did not complete cleanly.
fn outcome(call: impl FnOnce(&mut MQLONG, &mut MQLONG)) -> Outcome {
    let (mut completion, mut reason) = (sys::MQCC_UNKNOWN, sys::MQRC_NONE);
    call(&mut completion, &mut reason);
    Outcome { completion, reason }
}

struct Outcome {
    completion: MQLONG,
    reason: MQLONG,
}

impl Outcome {
    fn error(&self, call: Call, object: &Subject) -> MqError {
        object.error(call, self.reason)
    }

    fn ok(&self, call: Call, object: &Subject) -> Result<(), MqError> {
        if self.completion == sys::MQCC_OK { Ok(()) } else { Err(self.error(call, object)) }
    }

    fn ok_or_warning(&self, call: Call, object: &Subject) -> Result<(), MqError> {
        if self.completion == sys::MQCC_WARNING { Ok(()) } else { self.ok(call, object) }
    }
}

impl Connection {
    fn new(mqi: Mqi, handle: sys::MQHCONN, description: Subject) -> Self {
        Self {
            mqi,
            handle,
            description,
            buffer: GetBuffer::new(),
            unchecked_puts: None,
            tls: None,
            is_one_of_several: false,
            _not_send: PhantomData,
        }
    }

    /// MQ gives the message an id if it has none.
    pub fn put(&mut self, queue: &Queue, message: &Message, mode: Put) -> Result<(), MqError> {
        let manner = match mode {
            Put::Standalone => sys::MQPMO_NO_SYNCPOINT | sys::MQPMO_SYNC_RESPONSE,
            Put::Synchronous => sys::MQPMO_SYNCPOINT | sys::MQPMO_SYNC_RESPONSE,
            Put::Asynchronous => {
                self.unchecked_puts.get_or_insert_with(|| queue.description.clone());
                sys::MQPMO_SYNCPOINT | sys::MQPMO_ASYNC_RESPONSE
            }
        };
        let mut options = sys::MQPMO {
            Options: sys::MQPMO_FAIL_IF_QUIESCING | queue.context | manner,
            ..default::MQPMO_DEFAULT
        };
        let mut descriptor = message.descriptor.0;
        let md = (&raw mut descriptor).cast();
        let (size, data) = (length(message.data.len()), message.data.as_ptr().cast_mut().cast());
        // SAFETY: `md` is a whole version 2 MQMD, and MQ only reads the `size` bytes at `data`.
        outcome(|cc, rc| unsafe {
            self.mqi.MQPUT(self.handle, queue.handle, md, &mut options, size, data, cc, rc)
        })
        .ok_or_warning(Call::Put, &queue.description)
    }

    /// Commits, unless an asynchronous put failed: then the error is that put's, and the caller backs out.
    pub fn commit(&mut self) -> Result<(), MqError> {
        if let Some(failure) = self.failed_put()? {
            return Err(failure);
        }
        // SAFETY: the call takes only the handle. A warning counts as failure: it can mean "backed out".
        outcome(|cc, rc| unsafe { self.mqi.MQCMIT(self.handle, cc, rc) }).ok(Call::Commit, &self.description)
    }

    pub fn back_out(&mut self) -> Result<(), MqError> {
        // SAFETY: the call takes only the handle.
        outcome(|cc, rc| unsafe { self.mqi.MQBACK(self.handle, cc, rc) })
            .ok(Call::Backout, &self.description)?;
        // Asking clears the record, so an old failure is not charged to the next unit of work.
        self.failed_put().map(drop)
    }

    /// Fails if the connection is broken or the queue manager is shutting down, which an idle
    /// connection would otherwise hold up. It needs no authority beyond what `access` needed before.
    pub fn check_alive(&mut self, destination: &Destination, access: Access) -> Result<(), MqError> {
        self.open(destination, access).and_then(|queue| self.close(queue))
    }

    fn failed_put(&mut self) -> Result<Option<MqError>, MqError> {
        let Some(queue) = &self.unchecked_puts else { return Ok(None) };
        let mut status = default::MQSTS_DEFAULT;
        // SAFETY: a version 1 MQSTS holds no pointer that MQ follows.
        outcome(|cc, rc| unsafe {
            self.mqi.MQSTAT(self.handle, sys::MQSTAT_TYPE_ASYNC_ERROR, &mut status, cc, rc)
        })
        .ok(Call::Stat, &self.description)?;
        let failed = status.PutFailureCount > 0 || status.CompCode == sys::MQCC_FAILED;
        let failure = failed.then(|| queue.error(Call::Put, status.Reason));
        self.unchecked_puts = None;
        Ok(failure)
    }
}

impl Drop for Connection {
    /// MQDISC commits, so it follows only a backout that worked or a connection that is gone.
    fn drop(&mut self) {
        for _ in 0..BACKOUT_ATTEMPTS {
            // SAFETY: the call takes only the handle.
            let backout = outcome(|cc, rc| unsafe { self.mqi.MQBACK(self.handle, cc, rc) });
            if backout.completion == sys::MQCC_OK || NOTHING_TO_COMMIT.contains(&backout.reason) {
                // SAFETY: the handle is not used again. MQDISC closes its queues.
                outcome(|cc, rc| unsafe { self.mqi.MQDISC(&mut self.handle, cc, rc) });
                return;
            }
        }
        std::mem::forget(self.tls.take());
        if self.is_one_of_several {
            STRANDED
                .with_borrow_mut(|all| all.push((self.mqi.clone(), self.handle, self.description.clone())));
        }
        tracing::error!(
            "MQBACK keeps failing. The connection is left open, because closing it would commit; \
             MQ backs it out when this process ends"
        );
    }
}

const BACKOUT_ATTEMPTS: usize = 3;

thread_local! {
    /// Further connections that could not be backed out. For a thread's first, MQ itself refuses a successor.
    static STRANDED: RefCell<Vec<(Mqi, sys::MQHCONN, Subject)>> = const { RefCell::new(Vec::new()) };
}

/// Tries their backouts again. Until those work, a new connection would get messages out of order.
fn release_stranded() -> Result<(), MqError> {
    for (mqi, handle, description) in STRANDED.take() {
        let mut connection = Connection::new(mqi, handle, description);
        connection.is_one_of_several = true;
        drop(connection);
    }
    STRANDED.with_borrow(|all| {
        all.first()
            .map_or(Ok(()), |(.., subject)| Err(subject.error(Call::Connect, sys::MQRC_ALREADY_CONNECTED)))
    })
}

/// Reasons for which MQBACK fails because the unit of work is lost already.
pub(crate) const NOTHING_TO_COMMIT: &[MQLONG] = &[
    sys::MQRC_BACKED_OUT,
    sys::MQRC_CONNECTION_BROKEN,
    sys::MQRC_CONNECTION_STOPPING,
    sys::MQRC_HCONN_ERROR,
    sys::MQRC_Q_MGR_NOT_AVAILABLE,
    sys::MQRC_Q_MGR_STOPPING,
    sys::MQRC_RECONNECT_FAILED,
    sys::MQRC_RECONNECT_QMID_MISMATCH,
    sys::MQRC_RECONNECT_TIMED_OUT,
];

/// A length past the MQI's range becomes one that MQ refuses as too big.
fn length(bytes: usize) -> MQLONG {
    bytes.try_into().unwrap_or(MQLONG::MAX)
}
