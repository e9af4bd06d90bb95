//! A task's connection to its queue manager.

use mqferry_mq::{Access, Connection, Destination, MqError, Queue};

use crate::coverage::Coverage;
use crate::dialer::Dialer;
use crate::task::{Context, Setback};

pub(crate) struct Link<'a> {
    pub dialer: Dialer<'a>,
    pub coverage: &'a Coverage<'a>,
    pub destination: &'a Destination,
    pub context: &'a Context,
}

impl<'a> Link<'a> {
    /// Whether `session` should be closed once it holds no work, so that new certificates take effect.
    pub fn is_outdated(&self, session: &Session) -> bool {
        self.dialer.is_outdated(&session.connection)
    }

    /// Connects, and lets `open` open what the task uses.
    pub fn open<T>(
        &self,
        open: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<(Session<'a>, T), Setback> {
        let attempt = self.context.monitor.calling_mq(|| {
            let mut connection = self.dialer.connect()?;
            let opened = open(&mut connection)?;
            Ok::<_, Setback>((connection, opened))
        });
        self.coverage.attempted(attempt.as_ref().err());
        let (connection, opened) = attempt?;
        self.context.monitor.connected(&format!(
            "{} on {}",
            mqferry_mq::describe(self.destination),
            self.dialer.latest_endpoint()
        ));
        Ok((Session { connection, context: self.context, in_doubt: false }, opened))
    }
}

/// A connection and its unit of work. Dropping it backs that out.
pub(crate) struct Session<'a> {
    connection: Connection,
    context: &'a Context,
    in_doubt: bool,
}

impl Session<'_> {
    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let result = self.context.monitor.calling_mq(|| call(&mut self.connection));
        self.in_doubt |= result.as_ref().is_err_and(|error| !error.leaves_work_intact());
        result
    }

    /// For an open or an inquiry, whose refusal leaves the unit of work alone.
    pub fn call_aside<T>(
        &mut self,
        call: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let result = self.context.monitor.calling_mq(|| call(&mut self.connection));
        self.in_doubt |= result.as_ref().is_err_and(|error| !error.is_about_the_object());
        result
    }

    /// `None` if another handle is in the way.
    pub fn open_unless_in_use(
        &mut self,
        destination: &Destination,
        access: Access,
    ) -> Result<Option<Queue>, MqError> {
        self.call(|mq| match mq.open(destination, access) {
            Err(error) if error.is_in_use() => Ok(None),
            opened => opened.map(Some),
        })
    }

    /// Whether a call has failed in a way that says nothing about the unit of work.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }
}
