//! Raft's health, as numbers.

use crate::Cluster;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vitals {
    pub term: u64,
    pub last_index: u64,
    pub applied_index: u64,
    /// `None` unless this member leads.
    pub lead: Option<Lead>,
}

/// What only a leader knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lead {
    /// Those that answer its heartbeats, and itself.
    pub voters_in_touch: u64,
    /// How many entries the slowest member lacks.
    pub replication_lag: u64,
}

impl Cluster {
    pub fn vitals(&self) -> Vitals {
        let (member, seat) = (&self.member, self.member.seat());
        let is_leader = member.leader_in_touch(&seat) == Some(member.id);
        seat.metrics(|metrics| {
            let last_index = metrics.last_log_index.unwrap_or(0);
            let answers = |voter: &u64| *voter == member.id || member.peers.is_in_touch(*voter);
            let lead = metrics.replication.as_ref().filter(|_| is_leader).map(|progress| {
                let stored = progress.values().map(|log| log.as_ref().map_or(0, |log| log.index));
                Lead {
                    voters_in_touch: metrics.membership_config.voter_ids().filter(answers).count() as u64,
                    replication_lag: last_index.saturating_sub(stored.min().unwrap_or(last_index)),
                }
            });
            let applied_index = metrics.last_applied.as_ref().map_or(0, |log| log.index);
            Vitals { term: metrics.current_term, last_index, applied_index, lead }
        })
    }
}
