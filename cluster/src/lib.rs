//! Raft, its storage, membership and placement. `docs/cluster.md` describes the behaviour.
//!
//! [`Cluster`] commits changes and gives access to the replicated [`State`]. Behind it:
//!
//! - `charter` settles which cluster a `group.id` means, and who founds it.
//! - `attendance` keeps this worker admitted, and `steward` is the leader's side of that.
//! - `peers` carries calls to other workers, and `calls` answers theirs.
//!
//! No openraft type leaves this crate, or reaches the disk or the network.

mod activity;
mod attendance;
mod backup;
mod calls;
mod charter;
mod cluster;
mod codec;
mod error;
mod member;
mod overview;
mod peers;
mod placement;
mod raft_types;
mod replica;
mod requests;
mod seat;
mod settings;
#[cfg(test)]
mod simulation;
mod state;
mod steward;
mod storage;
#[cfg(test)]
mod test_support;
#[cfg(test)]
mod tests;
mod vitals;

pub use activity::ActivitySource;
pub use backup::{Backup, SavedConnector};
pub use charter::CharterTopic;
pub use cluster::Cluster;
pub use error::{ClusterError, DataDirProblem};
pub use overview::{MemberOverview, Overview, Presence};
pub use peers::{MutualTls, PeerListener};
pub use placement::NOBODY;
pub use replica::Applied;
pub use settings::{ClusterSettings, PeerSettings, Timeouts};
pub use state::{Outcome, State};
pub use vitals::{Lead, Vitals};

/// Names a worker for as long as its `data.dir` exists. Random, and never 0.
pub type MemberId = u64;

/// Never 0. Not from a seeded generator, because two workers must not come to the same one.
fn random_id() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    RandomState::new().hash_one(std::time::SystemTime::now()).max(1)
}
