//! What the parts of one running member share.

use std::io;
use std::sync::{Arc, OnceLock};

use mqferry_proto::{Identity, Peer};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::Instant;
use tracing::{info, warn};

use crate::charter::CharterAccess;
use crate::peers::Peers;
use crate::replica::Replica;
use crate::seat::Seat;
use crate::settings::IN_TOUCH;
use crate::steward::Steward;
use crate::storage::{SUPERSEDED, Store};
use crate::{ActivitySource, Backup, MemberId, State, Timeouts, random_id};

/// The settings that are left once the store and the network are open.
pub(crate) struct Setup {
    pub worker_id: String,
    pub seeds: Vec<String>,
    /// `None` without seeds.
    pub charter: Option<CharterAccess>,
    pub timeouts: Timeouts,
}

#[derive(Clone, Default)]
pub(crate) struct Standing {
    /// This process has been admitted to its present cluster, at some time.
    pub joined: bool,
    pub leaving: bool,
    /// Why the member cannot go on.
    pub failure: Option<String>,
}

pub(crate) struct Member {
    pub id: MemberId,
    /// Tells this process from earlier ones on the same `data.dir`.
    pub boot: u64,
    pub setup: Setup,
    pub replica: Arc<Replica>,
    pub peers: Arc<Peers>,
    /// Replaced when the member enters another cluster.
    pub seat: watch::Sender<Arc<Seat>>,
    pub standing: watch::Sender<Standing>,
    /// The leader makes one change of membership at a time.
    pub steward: tokio::sync::Mutex<Steward>,
    /// Held while the seat may change.
    pub moving: tokio::sync::Mutex<()>,
    /// The clusters that the charter last showed as replaced. Their members may not know it yet.
    pub replaced: Mutex<Vec<String>>,
    pub activity: OnceLock<ActivitySource>,
    /// When a leader was last in touch, or else when the seat was taken.
    led_at: Mutex<Instant>,
    /// What keeps this worker from joining.
    hindrance: Mutex<Option<String>>,
}

impl Member {
    pub async fn start(store: Store, peers: Arc<Peers>, setup: Setup) -> io::Result<Arc<Self>> {
        let replica = Arc::new(Replica::default());
        let me = Peer { address: peers.address().into(), worker_id: setup.worker_id.clone() };
        let seat = Seat::take(store, &replica, &peers, me).await?;
        Ok(Arc::new(Self {
            id: seat.identity.member,
            boot: random_id(),
            setup,
            replica,
            peers,
            seat: watch::Sender::new(Arc::new(seat)),
            standing: watch::Sender::default(),
            steward: tokio::sync::Mutex::default(),
            moving: tokio::sync::Mutex::default(),
            replaced: Mutex::default(),
            activity: OnceLock::new(),
            led_at: Mutex::new(Instant::now()),
            hindrance: Mutex::default(),
        }))
    }

    pub fn seat(&self) -> Arc<Seat> {
        self.seat.borrow().clone()
    }

    pub fn is_admitted(&self, state: &State) -> bool {
        state.workers().get(&self.id).is_some_and(|worker| worker.boot == self.boot)
    }

    /// The leader, if this is it and a majority answers, or if it has been heard just now.
    pub fn leader_in_touch(&self, seat: &Seat) -> Option<MemberId> {
        let in_touch = |leader: &MemberId| match *leader == self.id {
            true => seat.metrics(|metrics| {
                let answers = |voter: &&MemberId| **voter == self.id || self.peers.is_in_touch(**voter);
                let sets = metrics.membership_config.membership().get_joint_config();
                sets.iter().all(|voters| voters.iter().filter(answers).count() * 2 > voters.len())
            }),
            false => self
                .peers
                .last_leader()
                .is_some_and(|(heard, at)| heard == *leader && at.elapsed() < IN_TOUCH),
        };
        let leader = seat.leader().filter(in_touch)?;
        *self.led_at.lock() = Instant::now();
        Some(leader)
    }

    pub fn led_at(&self) -> Instant {
        self.leader_in_touch(&self.seat());
        *self.led_at.lock()
    }

    pub fn hindrance(&self) -> Option<String> {
        self.hindrance.lock().clone()
    }

    pub fn set_hindrance(&self, hindrance: Option<String>) {
        *self.hindrance.lock() = hindrance;
    }

    /// The first cause is kept.
    pub fn fail(&self, cause: impl ToString) {
        self.standing
            .send_modify(|standing| standing.failure = standing.failure.take().or(Some(cause.to_string())));
    }

    /// Starts afresh in another cluster. What the old one held is kept in a file. Hold `moving`.
    pub async fn enter(&self, cluster_id: &str, founder: bool) -> io::Result<()> {
        let old = self.seat();
        self.standing.send_modify(|standing| standing.joined = false);
        let entered = async {
            old.vacate().await;
            let store = old.store.hand_on().await?;
            let backup = Backup::of(&store).await?;
            if !backup.connectors.is_empty() {
                let name = format!("{SUPERSEDED}{}.json", old.identity.cluster_id);
                let path = store.keep_file(name, backup.to_json()).await?;
                warn!(
                    "A restore has replaced this worker's cluster. The {} connectors that it knew are kept in {}",
                    backup.connectors.len(),
                    path.display()
                );
            }
            store.reset(Identity { member: self.id, cluster_id: cluster_id.into(), founder }).await?;
            let me = Peer { address: self.peers.address().into(), worker_id: self.setup.worker_id.clone() };
            Seat::take(store, &self.replica, &self.peers, me).await
        };
        let seat = entered.await.inspect_err(|error| self.fail(error))?;
        *self.led_at.lock() = Instant::now();
        self.seat.send_replace(Arc::new(seat));
        if founder && self.peers.are_possible() {
            info!("Founded cluster {cluster_id}");
        }
        Ok(())
    }
}
