//! Stops a call that a test has chosen to hold.

use std::io;
use std::time::Duration;

use libmqm_sys::MQHOBJ;

use super::conversation::{Channel, Conversation};
use crate::hold::Scope;
use crate::ids::Id;
use crate::wire::{Framing, flag, kind};
use crate::{Call, When};

/// How soon a held call notices that its client has gone.
const PROBE_INTERVAL: Duration = Duration::from_millis(20);

/// What a call touches, before any name is looked up.
pub enum Touches {
    Nothing,
    Handle(MQHOBJ, Id),
    Named(String, Id),
    UnitOfWork,
}

impl Conversation<'_> {
    /// Looks names up only while a hold needs them.
    pub fn scope(&mut self, channel: &Channel, call: Call, touches: Touches) -> Scope {
        if !channel.shared.holds.lock().watch(call) {
            return Scope::default();
        }
        let messages = self.with_manager(|manager, connection| match touches {
            Touches::Nothing => Ok(Vec::new()),
            Touches::Handle(handle, correl_id) => Ok(vec![(connection.opened_name(handle)?, correl_id)]),
            Touches::Named(name, correl_id) => Ok(vec![(name, correl_id)]),
            Touches::UnitOfWork => Ok(manager.uncommitted_messages(connection)),
        });
        Scope { browsing: false, messages: messages.unwrap_or_default() }
    }
}

impl Channel<'_> {
    /// Returns once the call may go on, and fails if the socket ends first.
    pub fn hold(&mut self, call: Call, when: When, scope: &Scope) -> io::Result<()> {
        let Some(gate) = self.shared.holds.lock().take_due(call, when, scope) else { return Ok(()) };
        while !gate.pass(PROBE_INTERVAL) {
            // Unread calls would hide the end of the stream, but a write fails. It also keeps the client waiting.
            self.sender.segment(Framing::Control, kind::HEARTBEAT, flag::NONE, &[])?;
            self.sender.flush()?;
        }
        Ok(())
    }
}
