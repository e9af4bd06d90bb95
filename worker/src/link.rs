//! A task's connection to its queue manager.

use std::rc::Rc;

use mqferry_mq::{Access, Connection, Destination, MqError, Queue};

use crate::coverage::Coverage;
use crate::depth::DepthGauge;
use crate::dialer::Dialer;
use crate::metrics::OpenConnection;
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
        let metrics = self.context.monitor.metrics();
        let attempt = self.context.monitor.calling_mq(|| {
            let mut connection = self.dialer.connect(|error| metrics.count_error(error))?;
            let opened = open(&mut connection).inspect_err(|error| metrics.count_error(error))?;
            Ok::<_, Setback>((connection, opened))
        });
        self.coverage.attempted(attempt.as_ref().err());
        let (connection, opened) = attempt?;
        self.context.monitor.connected(&format!(
            "{} on {}",
            mqferry_mq::describe(self.destination),
            self.dialer.latest_endpoint()
        ));
        let session = Session {
            connection,
            context: self.context,
            in_doubt: false,
            destination: self.destination,
            gauge: DepthGauge::default(),
            standing: Ok(Rc::new(metrics.mq_connected())),
        };
        Ok((session, opened))
    }

    /// A connection that the task can do without. The status is left alone, and the metrics count the two as one.
    pub fn open_beside<T>(
        &self,
        first: &Session<'a>,
        open: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<(Session<'a>, T), String> {
        self.context.monitor.calling_mq(|| {
            let mut connection = self.dialer.connect_another()?;
            let opened = open(&mut connection).map_err(|error| error.to_string())?;
            let (gauge, standing) = (first.gauge.for_another_connection(), first.standing.clone());
            Ok((Session { connection, gauge, standing, ..*first }, opened))
        })
    }
}

/// A connection and its unit of work. Dropping it backs that out.
pub(crate) struct Session<'a> {
    connection: Connection,
    context: &'a Context,
    in_doubt: bool,
    destination: &'a Destination,
    gauge: DepthGauge,
    /// The error is a loss that measuring the depth has come upon. Every later call fails with it.
    standing: Result<Rc<OpenConnection>, MqError>,
}

impl Session<'_> {
    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let result = self.attempt(call);
        self.in_doubt |= result.as_ref().is_err_and(|error| !error.leaves_work_intact());
        result
    }

    /// For an open or an inquiry, whose refusal leaves the unit of work alone.
    pub fn call_aside<T>(
        &mut self,
        call: impl FnOnce(&mut Connection) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let result = self.attempt(call);
        self.in_doubt |= result.as_ref().is_err_and(|error| !error.is_about_the_object());
        result
    }

    fn attempt<T>(&mut self, call: impl FnOnce(&mut Connection) -> Result<T, MqError>) -> Result<T, MqError> {
        self.standing()?;
        let monitor = &self.context.monitor;
        monitor
            .calling_mq(|| call(&mut self.connection))
            .inspect_err(|error| monitor.metrics().count_error(error))
    }

    /// Measures the queue for the metrics, if that is due. No failure affects the unit of work, but MQ's word that
    /// it is gone is passed on: the task's next call would have heard it otherwise.
    pub fn sample_depth(&mut self) {
        let Context { monitor, stop, .. } = self.context;
        if self.in_doubt || stop.is_requested() || !self.gauge.is_due(|| monitor.metrics().is_waiting()) {
            return;
        }
        let outcome = monitor.calling_mq(|| self.gauge.measure(&mut self.connection, self.destination));
        monitor.metrics().set_depth(outcome.as_ref().ok().copied().flatten());
        match outcome {
            Err(error) if error.may_have_lost_work() => {
                monitor.metrics().count_error(&error);
                (self.standing, self.in_doubt) = (Err(error), true);
            }
            Err(error) if error.is_about_the_object() => monitor.note_unknown_depth(&error),
            _ => {}
        }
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

    /// Fails if measuring the depth has found the unit of work gone.
    pub fn standing(&self) -> Result<(), MqError> {
        self.standing.as_ref().map(drop).map_err(MqError::clone)
    }

    /// Whether a call has failed in a way that says nothing about the unit of work.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }
}
