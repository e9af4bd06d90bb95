//! Spreads a source's connections over a uniform cluster, and warns of each queue manager that none reads.
//!
//! Every queue manager falls to connections that are fixed by their numbers, so each of those knows alone
//! what is covered, whichever worker the others run on.

use std::cell::RefCell;

use mqferry_mq::{Endpoint, Member};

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
    /// A queue manager that keeps the connections from being spread at all.
    obstacle: Option<String>,
}

/// A uniform cluster's queue managers, or none if `endpoint` is not for one.
pub(crate) fn cluster_of(endpoint: &Endpoint) -> Vec<Member> {
    let members = if endpoint.application.is_some() { endpoint.members() } else { Vec::new() };
    if members.len() > 1 { members } else { Vec::new() }
}

pub(crate) fn cannot_spread(label: &str) -> String {
    format!(
        "tasks are not spread over the group, and a queue manager may go unread, because the channel table \
         lacks an entry under the own name of the queue manager {label}"
    )
}

impl<'a> Coverage<'a> {
    pub fn new(seat: Option<Seat>, monitor: &'a Monitor) -> Self {
        Self { seat, monitor, state: RefCell::default() }
    }

    /// Narrows the connector's endpoint to the queue manager that this connection is to try now.
    pub fn choose(&self, endpoint: Endpoint) -> Endpoint {
        let Some(seat) = self.seat else { return endpoint };
        let (members, state) = (cluster_of(&endpoint), &mut *self.state.borrow_mut());
        state.obstacle =
            members.iter().find(|member| member.endpoint.is_none()).map(|member| member.label.clone());
        let share =
            seat.share(members.len()).filter(|_| state.obstacle.is_none()).map(|index| &members[index]);
        let share = Vec::from_iter(share);
        state.share = share.iter().map(|member| member.label.clone()).collect();
        state.chosen = state.next.checked_rem(share.len()).unwrap_or(0);
        share.get(state.chosen).and_then(|member| member.endpoint.clone()).unwrap_or(endpoint)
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
        self.monitor.warn(seat.number, state.obstacle.as_deref().map(cannot_spread).or(warning));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
