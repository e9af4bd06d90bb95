//! Connects to each address, and opens there what the connector opens.

use mqferry_mq::{Access, Backout, Connection, Destination, Input, MqError, Mqi, Remedy, describe};

use super::Probe;
use super::Verdict::{self, Failed, Passed, Warning};
use super::grants::Grants;
use crate::Validated;
use crate::coverage::cluster_of;
use crate::needs::MqNeed;
use crate::spec::Spec;

pub(super) fn probe(connector: &Validated, mqi: &Mqi, report: &mut dyn FnMut(Probe)) {
    let places = connector.endpoint().places();
    let needs_all = check_coverage(connector, report);

    let (mut silent, mut any_answered) = (Vec::new(), false);
    for place in &places {
        match Connection::connect(mqi.clone(), place) {
            Ok(connection) => {
                any_answered = true;
                report(Probe::new(Passed, format!("connect to {place}")));
                let mut visit = Visit { connection, grants: Grants(place), report: &mut *report };
                connector.mq_needs().iter().for_each(|need| visit.try_need(need));
            }
            Err(error) if error.remedy() == Remedy::Reconnect => silent.push(error),
            Err(error) => {
                let mqsc = if error.is_not_authorized() {
                    Grants(place).on_queue_manager("CONNECT")
                } else {
                    Vec::new()
                };
                report(Probe { verdict: Failed, text: error.to_string(), mqsc });
                // Each further refusal could count towards locking the account.
                if error.remedy() == Remedy::RetryLoginSlowly {
                    break;
                }
            }
        }
    }
    // A standby instance does not answer, and need not.
    let verdict = if any_answered && !needs_all { Warning } else { Failed };
    silent.iter().for_each(|error| report(Probe::new(verdict, error.to_string())));
}

/// Whether the connector reads a uniform cluster, whose every queue manager must answer.
fn check_coverage(connector: &Validated, report: &mut dyn FnMut(Probe)) -> bool {
    let Spec::Source(source) = &connector.spec else { return false };
    if source.input.destination.topic_string().is_some() || source.exactly_once.is_some() {
        return false;
    }
    let count = match cluster_of(&source.endpoint) {
        Ok(members) => members.len(),
        Err(warning) => {
            report(Probe::new(Warning, warning));
            return false;
        }
    };
    if (connector.tasks as usize).saturating_mul(source.receivers) < count {
        let text = format!("the tasks cannot read all {count} queue managers. Raise tasks.max to {count}");
        report(Probe::new(Warning, text));
    }
    count > 0
}

struct Visit<'a> {
    connection: Connection,
    grants: Grants<'a>,
    report: &'a mut dyn FnMut(Probe),
}

impl Visit<'_> {
    fn try_need(&mut self, need: &MqNeed) {
        match need {
            MqNeed::Read(input) => self.try_reading(input),
            MqNeed::Put(destination, access) => {
                let may_put = self.try_putting("", destination);
                self.try_context(destination, *access, may_put, Failed);
            }
            MqNeed::DeadLetters(destination) => self.try_forwarding("dead-letter ", destination),
            MqNeed::Browse(destination) => self.try_access("browse", destination, Access::Browse, "BROWSE"),
            MqNeed::State(destination) => {
                if self.try_putting("state ", destination).is_some() {
                    self.try_access("browse state", destination, Access::Browse, "BROWSE");
                    self.try_access("get from state", destination, Access::GetShared, "GET");
                }
                let manager = self.connection.manager();
                self.note("identify the queue manager", manager, Failed, self.grants.on_queue_manager("INQ"));
            }
        }
    }

    /// A queue that a running connector has to itself is no fault.
    fn try_access(&mut self, what: &str, destination: &Destination, access: Access, authority: &str) {
        let outcome = self.may_open(destination, access);
        let if_not = if outcome.as_ref().is_err_and(MqError::is_in_use) { Warning } else { Failed };
        self.note(
            &format!("{what} {}", describe(destination)),
            outcome,
            if_not,
            self.grants.on(destination, authority),
        );
    }

    /// `grant` is shown if the outcome is a lack of authority.
    fn note<T>(
        &mut self,
        what: &str,
        outcome: Result<T, MqError>,
        if_not: Verdict,
        grant: Vec<String>,
    ) -> Option<T> {
        (self.report)(match &outcome {
            Ok(_) => Probe::new(Passed, what),
            Err(error) => Probe {
                verdict: if_not,
                text: format!("{what}: {error}"),
                mqsc: if error.is_not_authorized() { grant } else { Vec::new() },
            },
        });
        outcome.ok()
    }

    fn may_open(&mut self, destination: &Destination, access: Access) -> Result<(), MqError> {
        self.connection.open(destination, access).and_then(|queue| self.connection.close(queue))
    }

    fn try_reading(&mut self, input: &Input) {
        let (destination, name) = (&input.destination, describe(&input.destination));
        let is_topic = destination.topic_string().is_some();
        let (what, authority) = if is_topic { ("subscribe to", "SUB") } else { ("get from", "GET") };
        // A durable subscription would outlast the check, and fill up.
        let opened = self.connection.open_input(&Input { subscription: None, ..input.clone() });
        let may_exist = opened.as_ref().err().is_none_or(MqError::is_not_authorized);
        let mut opened =
            self.note(&format!("{what} {name}"), opened, Failed, self.grants.on(destination, authority));
        if !is_topic && may_exist {
            // An exclusive handle would keep a running reader out meanwhile.
            _ = opened.map(|queue| self.connection.close(queue));
            let inquiry = self.connection.open(destination, Access::Inquire);
            opened =
                self.note(&format!("inquire on {name}"), inquiry, Failed, self.grants.on(destination, "INQ"));
        }
        let Some(queue) = opened else { return };
        match self.connection.backout(input, &queue) {
            Ok(Backout::Never) => {}
            Ok(Backout::To(backout_queue)) => self.try_forwarding("backout ", &backout_queue),
            Ok(Backout::Unnamed) => {
                let text = format!(
                    "{name} has a BOTHRESH but no BOQNAME, so a poison message will hold its task up"
                );
                (self.report)(Probe::new(Warning, text));
            }
            Err(error) => {
                // What is refused here is an alias's base queue, which only the error names.
                let base = error.object.strip_prefix("queue ").and_then(|rest| rest.split([' ', ',']).next());
                let grant = base.map(|base| self.grants.on_profile("QUEUE", base, "INQ")).unwrap_or_default();
                self.note::<()>(&format!("find the backout queue of {name}"), Err(error), Failed, grant);
            }
        }
    }

    /// `None` if the destination is unusable for a cause other than authority.
    fn try_putting(&mut self, role: &str, destination: &Destination) -> Option<bool> {
        let outcome = self.may_open(destination, Access::Put);
        let is_usable = outcome.as_ref().err().is_none_or(MqError::is_not_authorized);
        let what = format!("put to {role}{}", describe(destination));
        let allowed = self.note(&what, outcome, Failed, self.grants.on(destination, "PUT")).is_some();
        is_usable.then_some(allowed)
    }

    /// Without `setall` a forwarded message still arrives, with a new put time and user.
    fn try_forwarding(&mut self, role: &str, destination: &Destination) {
        let may_put = self.try_putting(role, destination);
        self.try_context(destination, Access::PutWithAllContext, may_put, Warning);
    }

    fn try_context(
        &mut self,
        destination: &Destination,
        access: Access,
        may_put: Option<bool>,
        if_not: Verdict,
    ) {
        let (fields, authority) = match access {
            Access::PutWithIdentity => ("identity context", "SETID"),
            Access::PutWithAllContext => ("all context", "SETALL"),
            _ => return,
        };
        let what = format!("set {fields} on {}", describe(destination));
        let grant =
            [self.grants.on(destination, authority), self.grants.on_queue_manager(authority)].concat();
        match may_put {
            Some(true) => {
                let outcome = self.may_open(destination, access);
                self.note(&what, outcome, if_not, grant);
            }
            Some(false) => {
                let text = format!("{what}: this cannot be tried without the authority to put");
                (self.report)(Probe { verdict: Warning, text, mqsc: grant });
            }
            None => {}
        }
    }
}
