//! A task's connection to its queue.

use mqferry_mq::{Access, Connection, Destination, MqError, Queue};

use crate::dialer::Dialer;
use crate::task::{Context, Setback};

pub(crate) struct Link<'a> {
    pub dialer: Dialer<'a>,
    pub queue: &'a Destination,
    pub access: Access,
    pub context: &'a Context,
}

impl<'a> Link<'a> {
    /// Whether `session` should be closed once it holds no work, so that new certificates take effect.
    pub fn is_outdated(&self, session: &Session) -> bool {
        self.dialer.is_outdated(&session.connection)
    }

    pub fn open(&self) -> Result<Session<'a>, Setback> {
        let (connection, queue) = self.context.monitor.calling_mq(|| {
            let mut connection = self.dialer.connect()?;
            let queue = connection.open(self.queue, self.access)?;
            Ok::<_, Setback>((connection, queue))
        })?;
        self.context.monitor.connected(&format!("queue {} on {}", self.queue, self.dialer.endpoint));
        Ok(Session { connection, queue, context: self.context, in_doubt: false })
    }
}

/// An open queue and its unit of work. Dropping it backs that out.
pub(crate) struct Session<'a> {
    connection: Connection,
    queue: Queue,
    context: &'a Context,
    in_doubt: bool,
}

impl Session<'_> {
    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&mut Connection, &Queue) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let result = self.context.monitor.calling_mq(|| call(&mut self.connection, &self.queue));
        self.in_doubt |= result.as_ref().is_err_and(|error| !error.leaves_work_intact());
        result
    }

    /// Whether a call has failed in a way that says nothing about the unit of work.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }
}
