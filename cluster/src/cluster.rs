//! A running member of the Raft group.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use mqferry_proto::command::Change;
use mqferry_proto::{CreateConnector, Import, WorkerDraining};
use openraft::async_runtime::WatchReceiver;
use openraft::errors::Fatal;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use crate::charter::CharterAccess;
use crate::member::{Member, Setup};
use crate::peers::Peers;
use crate::storage::Store;
use crate::{Applied, Backup, ClusterError, ClusterSettings, MemberId, Outcome, Overview, State, Timeouts};

#[derive(Clone)]
pub struct Cluster {
    pub(crate) member: Arc<Member>,
    /// Dropping the last clone ends them.
    duties: Arc<Mutex<JoinSet<()>>>,
}

impl Cluster {
    /// Opens `data.dir`. With seeds, it returns at once and joins in the background. Without, the state
    /// holds every change acknowledged before, and no task status from an earlier process.
    pub async fn start(
        ClusterSettings { data_dir, worker_id, peers }: ClusterSettings,
    ) -> Result<Self, ClusterError> {
        let in_data_dir = |problem| ClusterError::DataDir { path: data_dir.clone(), problem };
        let store = Store::open(&data_dir).await.map_err(in_data_dir)?;
        let id = store.identity().await.map_err(|error| in_data_dir(error.into()))?.member;
        let mut setup = Setup { worker_id, seeds: Vec::new(), charter: None, timeouts: Timeouts::default() };
        let (peers, listener) = match peers {
            None => (Peers::none(id), None),
            Some(settings) => {
                let charter = Some(CharterAccess {
                    topic: settings.charter,
                    key: settings.listener.secret.charter_key(),
                })
                .filter(|_| !settings.seeds.is_empty());
                setup = Setup { seeds: settings.seeds, charter, timeouts: settings.timeouts, ..setup };
                (
                    Peers::new(id, settings.advertise, settings.group, settings.listener.dialer()),
                    Some(settings.listener),
                )
            }
        };
        let cluster = Self::run(store, peers, setup).await.map_err(|error| in_data_dir(error.into()))?;
        if let Some(listener) = listener {
            cluster.duties.lock().spawn(listener.serve(Arc::downgrade(&cluster.member)));
        }
        if let Err(error) = cluster.join_if_alone().await {
            cluster.shutdown().await;
            return Err(error);
        }
        Ok(cluster)
    }

    pub(crate) async fn run(store: Store, peers: Peers, setup: Setup) -> io::Result<Self> {
        let member = Member::start(store, Arc::new(peers), setup).await?;
        if member.setup.seeds.is_empty() && !member.seat().has_history().await? {
            member.found_afresh().await.map_err(io::Error::other)?;
        }
        let mut duties = JoinSet::new();
        duties.spawn(watch_raft(member.clone()));
        duties.spawn(member.clone().attend());
        duties.spawn(member.clone().steward());
        if member.setup.charter.is_some() {
            duties.spawn(member.clone().watch_charter());
            duties.spawn(member.clone().call_on_seeds());
        }
        Ok(Self { member, duties: Arc::new(Mutex::new(duties)) })
    }

    async fn join_if_alone(&self) -> Result<(), ClusterError> {
        let member = &self.member;
        let is_only_voter = member.seat().voters().await.map_err(ClusterError::unavailable)? == [member.id];
        if member.setup.seeds.is_empty() && is_only_voter {
            tokio::select! {
                () = self.joined() => {}
                failure = self.failed() => return Err(failure),
            }
        } else if !member.peers.are_possible() {
            let advice = "data.dir belongs to a cluster of several workers: set cluster.seeds to reach them";
            return Err(ClusterError::Refused(advice.into()));
        }
        Ok(())
    }

    pub fn member(&self) -> MemberId {
        self.member.id
    }

    /// Whether `state`'s assignments to this member are meant for this process.
    pub fn is_admitted(&self, state: &State) -> bool {
        self.member.is_admitted(state)
    }

    /// Until then, the state may be older than what this worker has acknowledged before.
    pub fn has_joined(&self) -> bool {
        self.member.standing.borrow().joined
    }

    pub async fn joined(&self) {
        self.member.standing.subscribe().wait_for(|standing| standing.joined).await.ok();
    }

    /// Returns once the change is on a majority's disks and visible to [`Self::read`].
    pub async fn commit(&self, change: Change) -> Result<Outcome, ClusterError> {
        self.member.commit(change).await
    }

    /// Returns once [`Self::read`] sees every change that any worker had acknowledged before the call.
    pub async fn catch_up(&self) -> Result<(), ClusterError> {
        self.member.catch_up().await
    }

    /// Nothing is applied while `read` runs, so keep it short, and never read again inside it.
    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        self.member.replica.read(read)
    }

    pub fn applied(&self) -> Applied {
        self.member.replica.follow()
    }

    /// Waits for connectors whose tasks may have to start or stop. Each change is handed out once,
    /// so there can be only one caller. Cancelling the wait loses nothing.
    pub async fn changed_connectors(&self) -> BTreeSet<String> {
        self.member.replica.changed_connectors().await
    }

    pub fn overview(&self) -> Overview {
        self.member.overview()
    }

    /// Works without a quorum too, from what this member has stored.
    pub async fn backup(&self) -> Result<Backup, ClusterError> {
        let seat = self.member.seat();
        if !seat.has_history().await.map_err(ClusterError::unavailable)? {
            return Err(ClusterError::unavailable(
                "this worker has never joined it, and has nothing to back up",
            ));
        }
        Backup::of(&seat.store).await.map_err(ClusterError::unavailable)
    }

    /// Fills a cluster that is empty. Without a quorum, it first founds a new one in the old one's place,
    /// unless that one shows that it is still working. `force` does not ask.
    pub async fn restore(&self, connectors: Vec<CreateConnector>, force: bool) -> Result<(), ClusterError> {
        if self.catch_up().await.is_err() {
            if !force {
                self.member.challenge().await?;
            }
            // On its own task, because a client that hangs up must not leave the member between two seats.
            let member = self.member.clone();
            let founded = tokio::spawn(async move { member.found_afresh().await }).await;
            founded.map_err(ClusterError::unavailable)?.map_err(ClusterError::Unavailable)?;
        }
        match self.commit(Change::Import(Import { connectors })).await? {
            Outcome::Done => Ok(()),
            _ => Err(ClusterError::Refused(
                "This cluster is working and has connectors. A restore is for one that is empty, or has lost its majority".into(),
            )),
        }
    }

    /// Gives this worker's tasks to the others. Each starts there once it is released here.
    pub async fn drain(&self) -> Result<(), ClusterError> {
        if self.has_joined() {
            self.commit(Change::WorkerDraining(WorkerDraining { member: self.member() })).await?;
        }
        Ok(())
    }

    /// Gives up this worker's vote, unless it is the last. Without a quorum it returns after a few seconds.
    pub async fn leave(&self) {
        self.member.leave().await;
    }

    /// Resolves if the member cannot go on, as when the disk fails. Never after a clean shutdown.
    pub async fn failed(&self) -> ClusterError {
        let mut standing = self.member.standing.subscribe();
        let failure =
            standing.wait_for(|standing| standing.failure.is_some()).await.map(|found| found.failure.clone());
        ClusterError::Refused(failure.ok().flatten().unwrap_or_default())
    }

    /// Stops Raft and releases `data.dir`.
    pub async fn shutdown(&self) {
        self.stop().await.close().await;
    }

    /// Stops at once, as a crash would.
    pub(crate) async fn stop(&self) -> Store {
        let mut duties = std::mem::take(&mut *self.duties.lock());
        duties.shutdown().await;
        let seat = self.member.seat();
        seat.vacate().await;
        seat.store.clone()
    }
}

/// Raft stops by itself when it cannot store something.
async fn watch_raft(member: Arc<Member>) {
    let mut seats = member.seat.subscribe();
    loop {
        let mut metrics = seats.borrow_and_update().raft.metrics();
        while metrics.borrow_watched().running_state.is_ok() && metrics.changed().await.is_ok() {}
        let running = metrics.borrow_watched().running_state.clone();
        match running {
            Err(Fatal::Stopped) => drop(seats.changed().await),
            Err(fatal) => return member.fail(format!("data.dir can no longer be used: {fatal}")),
            Ok(()) => return member.fail("Raft ended unexpectedly"),
        }
    }
}
