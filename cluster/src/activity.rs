//! Asks every worker for its tasks' figures, which are not replicated.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use mqferry_proto::peer_reply::Answer;
use mqferry_proto::peer_request::Call;
use mqferry_proto::{Activity, Nothing};

use crate::member::Member;
use crate::{Cluster, MemberId};

/// It may block for a moment.
pub type ActivitySource = Arc<dyn Fn() -> Activity + Send + Sync>;

impl Cluster {
    /// Only the first source counts.
    pub fn share_activity(&self, source: ActivitySource) {
        self.member.activity.get_or_init(|| source);
    }

    /// Each admitted worker's figures, or why it gave none within `patience`. It needs no quorum.
    pub async fn gather_activity(&self, patience: Duration) -> Vec<(MemberId, Result<Activity, String>)> {
        let workers: Vec<MemberId> = self.read(|state| state.workers().keys().copied().collect());
        let ask = |worker| async move {
            let answer = tokio::time::timeout(patience, self.member.activity_of(worker)).await;
            (worker, answer.unwrap_or_else(|_| Err(format!("no answer within {patience:?}"))))
        };
        join_all(workers.into_iter().map(ask)).await
    }
}

impl Member {
    pub(crate) async fn own_activity(&self) -> Result<Activity, String> {
        let source = self.activity.get().cloned().ok_or("it is still starting")?;
        tokio::task::spawn_blocking(move || source()).await.map_err(|error| error.to_string())
    }

    async fn activity_of(&self, worker: MemberId) -> Result<Activity, String> {
        if worker == self.id {
            return self.own_activity().await;
        }
        let seat = self.seat();
        let (address, call) = (seat.stored_address(worker), Call::Activity(Nothing {}));
        match self.peers.call(worker, &address, &seat.identity.cluster_id, call).await? {
            Answer::Activity(activity) => Ok(activity),
            _ => Err("it gave an answer of another kind".into()),
        }
    }
}
