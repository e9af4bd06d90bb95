//! Tries what a connector will need of MQ and Kafka, and moves no message.

mod grants;
mod mq;

use mqferry_mq::Mqi;

use crate::Validated;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The connector can run, but not at its best.
    Warning,
    Failed,
}

/// How one connection or permission fared. Its texts may hold secrets.
#[derive(Clone, Debug)]
pub struct Probe {
    pub verdict: Verdict,
    pub text: String,
    /// Commands that would grant what is missing.
    pub mqsc: Vec<String>,
}

impl Probe {
    pub(crate) fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self { verdict, text: text.into(), mqsc: Vec::new() }
    }
}

/// Blocks while servers answer or time out. `mqi` is the client library, or why there is none.
pub fn probe(connector: &Validated, mqi: Result<Mqi, String>, report: &mut dyn FnMut(Probe)) {
    match mqi {
        Ok(mqi) => mq::probe(connector, &mqi, report),
        Err(why) => report(Probe::new(Verdict::Failed, format!("connect to MQ: {why}"))),
    }
    crate::kafka::probe(&connector.spec, report);
}
