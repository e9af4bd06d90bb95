//! Failures that a test arranges in advance.

/// A kind of MQI call. `Put` covers MQPUT1 too, and `Open` covers MQSUB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Connect,
    Open,
    Close,
    Get,
    Put,
    Commit,
    Backout,
    Inquire,
    Stat,
    Disconnect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// The call has no effect.
    Before,
    /// The call takes effect, and then fails. Calls that fail anyway, such as a get that finds
    /// no message, neither count towards `skip` nor set the fault off.
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The call fails with this reason, and what the reason says is made true: 2003 backs the
    /// unit of work out, and 2009, 2059, 2162 and 2203 end the connection. As in MQ,
    /// MQCMIT and MQDISC report 2003 as a warning.
    Reason(i32),
    /// The socket closes without a reply.
    DropConnection,
}

/// Fails one call, on whichever connection makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub call: Call,
    /// How many such calls to let through first.
    pub skip: u32,
    pub when: When,
    pub failure: Failure,
}

#[derive(Default)]
pub(crate) struct Faults(Vec<Fault>);

impl Faults {
    pub fn add(&mut self, fault: Fault) {
        self.0.push(fault);
    }

    pub fn pending(&self) -> usize {
        self.0.len()
    }

    /// Counts a call against every fault that waits for it, and takes the oldest that is due.
    pub fn strike(&mut self, call: Call, when: When) -> Option<Failure> {
        let watches = |fault: &Fault| fault.call == call && fault.when == when;
        let due = self.0.iter().position(|fault| watches(fault) && fault.skip == 0);
        for fault in self.0.iter_mut().filter(|fault| watches(fault)) {
            fault.skip = fault.skip.saturating_sub(1);
        }
        due.map(|index| self.0.remove(index).failure)
    }
}
