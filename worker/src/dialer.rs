//! Connects a task to its queue manager, at first and after each outage.

use mqferry_mq::{Connection, Endpoint, Mqi};

use crate::login::LoginGate;
use crate::task::Setback;

pub(crate) struct Dialer<'a> {
    pub mqi: Mqi,
    pub gate: LoginGate,
    pub endpoint: &'a Endpoint,
}

impl Dialer<'_> {
    pub fn connect(&self) -> Result<Connection, Setback> {
        self.gate.pass(|| Connection::connect(self.mqi.clone(), self.endpoint))
    }
}
