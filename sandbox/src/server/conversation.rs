//! One conversation, which carries one MQ connection, and the faults that strike its calls.

use std::io;
use std::task::Waker;

use libmqm_sys as mqi;

use super::Shared;
use super::delay::Output;
use super::deliveries::Deliveries;
use super::gets::Wait;
use super::holds::Touches;
use crate::hold::Scope;
use crate::manager::{Connection, QueueManager};
use crate::wire::{ConnectCall, Credentials, Header, Reader, Sender, flag, kind, malformed};
use crate::{Call, FATAL_REASONS, Failure, Outcome, Reason, When};

/// The outer error ends the socket. The inner one is the call's, to be sent to the client.
pub type Attempt<T> = io::Result<Result<T, Reason>>;

/// What a socket's conversations share.
pub struct Channel<'a> {
    pub shared: &'a Shared,
    pub sender: Sender<Output<'a>>,
    /// Has the socket's waiting gets looked at again.
    pub waker: Waker,
    pub max_message_length: usize,
    pub is_own_client: bool,
    /// The socket closes once what has been written is sent.
    pub ending: bool,
}

impl Channel<'_> {
    pub fn reply(
        &mut self,
        call: Header,
        outcome: Outcome,
        handle: i32,
        structures: &[u8],
    ) -> io::Result<()> {
        self.sender.call(call.framing, call.kind + kind::REPLY, outcome, handle, structures, &[])
    }
}

pub struct Conversation<'a> {
    pub id: u32,
    shared: &'a Shared,
    /// Who the next CONN is from, unless their password was wrong.
    user: Option<String>,
    connection: Option<Connection>,
    pub waits: Vec<Wait>,
    pub deliveries: Deliveries,
}

impl Drop for Conversation<'_> {
    fn drop(&mut self) {
        self.end_connection();
    }
}

impl<'a> Conversation<'a> {
    pub fn new(id: u32, shared: &'a Shared) -> Self {
        // A client without credentials runs as `app`, as on the developer image's channel.
        let user = Some("app".to_owned());
        Self { id, shared, user, connection: None, waits: Vec::new(), deliveries: Deliveries::default() }
    }

    pub fn handle(&mut self, channel: &mut Channel, header: Header, body: &[u8]) -> io::Result<()> {
        match header.kind {
            kind::USER_ID => Ok(()),
            kind::CREDENTIALS => {
                let credentials = Credentials::read(body)?;
                let admitted = self.shared.logins.lock().admit(&credentials, channel.is_own_client);
                self.user = admitted.then(|| String::from_utf8_lossy(&credentials.user).into_owned());
                channel.sender.segment(header.framing, kind::STATUS, flag::ACCEPTED, &[])
            }
            kind::REQUEST_MESSAGES => self.request_messages(channel, header, body),
            call if kind::CALLS.contains(&call) => {
                let mut reader = Reader::new(body);
                let (_, handle) = reader.api_header()?;
                self.call(channel, header, handle, reader)
            }
            other => Err(malformed(&format!("a segment of unknown type {other:#04x}"))),
        }
    }

    pub fn connect(&mut self, channel: &mut Channel, header: Header, body: &[u8]) -> io::Result<()> {
        if self.connection.is_some() {
            return Err(malformed("a second CONN in one conversation"));
        }
        let call = ConnectCall::read(body)?;
        let mut reply = self.fault(channel, Call::Connect, When::Before, &Scope::default())?.and_then(|()| {
            let user = self.user.as_deref().ok_or(mqi::MQRC_NOT_AUTHORIZED)?;
            let mut manager = self.shared.manager.lock();
            let connection =
                manager.connect(&call.queue_manager, user, &call.application, call.application_type)?;
            Ok(ConnectCall::reply(body, &manager.name, &self.connection.insert(connection).id))
        });
        reply = self.after(channel, Call::Connect, &Scope::default(), reply)?;
        match reply {
            Ok(reply) => channel.reply(header, Ok(mqi::MQRC_NONE), 0, &reply),
            Err(reason) => {
                self.end_connection();
                channel.reply(header, Err(reason), 0, body)
            }
        }
    }

    pub fn end_connection(&mut self) {
        self.waits.clear();
        self.deliveries = Deliveries::default();
        if let Some(connection) = self.connection.take() {
            self.shared.manager.lock().disconnect(connection);
        }
    }

    pub fn with_manager<T>(
        &mut self,
        action: impl FnOnce(&mut QueueManager, &mut Connection) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let connection = self.connection.as_mut().ok_or(mqi::MQRC_HCONN_ERROR)?;
        action(&mut self.shared.manager.lock(), connection)
    }

    /// Makes a call, unless a fault strikes before or after it.
    pub fn attempt<T>(
        &mut self,
        channel: &mut Channel,
        call: Call,
        touches: Touches,
        action: impl FnOnce(&mut QueueManager, &mut Connection) -> Result<T, Reason>,
    ) -> Attempt<T> {
        let scope = self.scope(channel, call, touches);
        let result =
            self.fault(channel, call, When::Before, &scope)?.and_then(|()| self.with_manager(action));
        self.after(channel, call, &scope, result)
    }

    /// Lets a fault strike a call that has taken effect.
    pub fn after<T>(
        &mut self,
        channel: &mut Channel,
        call: Call,
        scope: &Scope,
        result: Result<T, Reason>,
    ) -> Attempt<T> {
        match result {
            Ok(value) => Ok(self.fault(channel, call, When::After, scope)?.map(|()| value)),
            failed => Ok(failed),
        }
    }

    /// A hold comes first, so a test can arrange a fault for a call while that is held.
    pub fn fault(&mut self, channel: &mut Channel, call: Call, when: When, scope: &Scope) -> Attempt<()> {
        channel.hold(call, when, scope)?;
        let failure = self.shared.faults.lock().strike(call, when);
        let reason = match failure {
            None => return Ok(Ok(())),
            Some(Failure::DropConnection) => return Err(io::Error::other("dropped by a fault")),
            Some(Failure::Reason(reason)) => reason,
        };
        if FATAL_REASONS.contains(&reason) {
            channel.ending = true;
            self.end_connection();
        } else if let (mqi::MQRC_BACKED_OUT, Some(connection)) = (reason, &mut self.connection) {
            self.shared.manager.lock().back_out(connection);
        }
        Ok(Err(reason))
    }
}
