//! Spreads a source's connections over a uniform cluster, and warns of each queue manager that none reads.
//!
//! Every queue manager falls to connections that are fixed by their numbers, so each of those knows alone
//! what is covered, whichever worker the others run on.

use std::cell::RefCell;

use mqferry_mq::{Endpoint, Transport};

use crate::task::{Monitor, Pace, Setback};

/// Which of a connector's connections this is.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub number: usize,
    pub of: usize,
}

impl Seat {
    /// The indexes of its queue managers. It reads one of them at a time.
    fn share(self, members: usize) -> impl Iterator<Item = usize> {
        (self.number % members.max(1)..members).step_by(self.of.max(1))
    }
}

pub(crate) struct Coverage<'a> {
    /// `None` for a connection that goes wherever its endpoint leads.
    seat: Option<Seat>,
    monitor: &'a Monitor,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The labels of the seat's queue managers, as the table last had them.
    share: Vec<String>,
    /// The indexes in `share` of the one that was chosen last, and of the one to choose next.
    chosen: usize,
    next: usize,
    /// Why the connections cannot be spread at all.
    obstacle: Option<String>,
}

/// The label and the endpoint of each queue manager of a uniform cluster, or none if `endpoint` is not for one.
/// The error is a warning that connections cannot be spread.
pub(crate) fn cluster_of(endpoint: &Endpoint) -> Result<Vec<(String, Endpoint)>, String> {
    let is_group = endpoint.group().is_some() && matches!(endpoint.transport, Transport::Table(_));
    if !is_group || endpoint.application.is_none() {
        return Ok(Vec::new());
    }
    let members = endpoint.members();
    let cluster = match members.len() {
        0 => Err("the group is not in a JSON channel table on this machine".into()),
        1 => Ok(Vec::new()),
        _ => members
            .into_iter()
            .map(|member| match member.endpoint {
                Some(endpoint) => Ok((member.label, endpoint)),
                None => {
                    Err(format!("the queue manager {} has no entry of its own in the table", member.label))
                }
            })
            .collect(),
    };
    cluster.map_err(|why| format!("tasks are not spread, and a queue manager may go unread, because {why}"))
}

impl<'a> Coverage<'a> {
    pub fn new(seat: Option<Seat>, monitor: &'a Monitor) -> Self {
        Self { seat, monitor, state: RefCell::default() }
    }

    /// Narrows the connector's endpoint to the queue manager that this connection is to try now.
    pub fn choose(&self, endpoint: Endpoint) -> Endpoint {
        let Some(seat) = self.seat else { return endpoint };
        let (cluster, state) = (cluster_of(&endpoint), &mut *self.state.borrow_mut());
        state.obstacle = cluster.as_ref().err().cloned();
        let members = cluster.unwrap_or_default();
        let share = Vec::from_iter(seat.share(members.len()).map(|index| &members[index]));
        state.share = share.iter().map(|(label, _)| label.clone()).collect();
        state.chosen = state.next.checked_rem(share.len()).unwrap_or(0);
        share.get(state.chosen).map_or(endpoint, |(_, member)| member.clone())
    }

    /// Hears how the attempt at the chosen queue manager went.
    pub fn attempted(&self, setback: Option<&Setback>) {
        let Some(seat) = self.seat else { return };
        let state = &mut *self.state.borrow_mut();
        // Not after a refused login, which would only be refused again, and count towards a lock-out.
        if let Some(Setback::Wait { pace: Pace::Outage, .. }) = setback {
            state.next = state.chosen + 1;
        }
        let is_read = |index| setback.is_none() && index == state.chosen;
        let unread = state.share.iter().enumerate().filter(|(index, _)| !is_read(*index));
        let unread = Vec::from_iter(unread.map(|(_, label)| label.as_str())).join(" or ");
        let cure =
            if state.share.len() > 1 { ". Raise tasks.max to the number of queue managers" } else { "" };
        let warning =
            (!unread.is_empty()).then(|| format!("no task reads from queue manager {unread}{cure}"));
        self.monitor.warn(seat.number, state.obstacle.clone().or(warning));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_that_cannot_be_listed_is_a_warning_only_with_an_application_name() {
        let group = Endpoint::new("*ALL", Transport::Table("file:///absent/table".parse().unwrap()));
        assert_eq!(cluster_of(&group), Ok(Vec::new()));
        let warning = cluster_of(&Endpoint { application: Some("payments".into()), ..group }).unwrap_err();
        assert!(warning.contains("may go unread"), "{warning}");
    }

    #[test]
    fn every_queue_manager_falls_to_a_seat_and_none_is_shared_while_seats_are_short() {
        for (members, of) in (2..8).flat_map(|members| (1..10).map(move |of| (members, of))) {
            let mut shares = Vec::from_iter((0..of).flat_map(|number| Seat { number, of }.share(members)));
            assert_eq!(shares.len(), members.max(of));
            shares.sort_unstable();
            shares.dedup();
            assert_eq!(shares, Vec::from_iter(0..members));
        }
    }
}
