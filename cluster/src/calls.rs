//! Answers other workers' calls.

use mqferry_proto::appended::Result as Appending;
use mqferry_proto::peer_reply::Answer;
use mqferry_proto::peer_request::Call;
use mqferry_proto::{
    Append, Appended, Ballot, Candidacy, CheckedIn, Committed, Greeting, Nothing, PeerReply, PeerRequest,
    Speaker,
};
use openraft::ReadPolicy;
use openraft::raft::{
    AppendEntriesRequest, AppendEntriesResponse, TransferLeaderRequest, VoteRequest, VoteResponse,
};

use crate::NOBODY;
use crate::codec::{load_entry, load_log_id, load_snapshot, load_vote, store_log_id, store_vote};
use crate::member::Member;
use crate::raft_types::{Proposal, Types};
use crate::seat::Seat;

impl Member {
    /// The caller has proved that it knows the secret.
    pub(crate) async fn handle(&self, PeerRequest { from, to, call }: PeerRequest) -> PeerReply {
        let (seat, from) = (self.seat(), from.unwrap_or_default());
        let me = self.peers.speaker(&seat.identity.cluster_id);
        let is_hello = matches!(call, Some(Call::Hello(_)));
        let either_is_blank = from.cluster_id.is_empty() || me.cluster_id.is_empty();
        let answer = match call {
            _ if from.group != me.group => Err(format!("its group.id is {}, not {}", me.group, from.group)),
            _ if from.cluster_id != me.cluster_id && !(is_hello && either_is_blank) => {
                Err(format!("it belongs to another cluster, {}", me.cluster_id))
            }
            _ if to != self.id && !(is_hello && to == NOBODY) => {
                Err("another member has that address now".into())
            }
            _ if from.member == self.id && !is_hello => Err(SAME_ID.into()),
            None => Err("it runs an older mqferry, which does not know this call".into()),
            Some(call) => {
                self.peers.learn(from.member, &from.address);
                self.answer(&seat, &from, call).await
            }
        };
        PeerReply { from: Some(me), answer: Some(answer.unwrap_or_else(Answer::Refusal)) }
    }

    pub(crate) async fn answer(&self, seat: &Seat, from: &Speaker, call: Call) -> Result<Answer, String> {
        let raft = &seat.raft;
        Ok(match call {
            Call::Hello(_) => {
                self.peers.greeted_by(&from.address);
                let leader = self.leader_in_touch(seat).unwrap_or(NOBODY);
                Answer::Greeting(Greeting { leader, leader_address: self.peers.address_of(leader, "") })
            }
            Call::CheckIn(check_in) => {
                let hindrance = self.receive_check_in(seat, from, check_in).await.err().unwrap_or_default();
                Answer::CheckedIn(CheckedIn { hindrance })
            }
            Call::Propose(command) => {
                if command.change.is_none() {
                    // In the log, it would stop every worker that cannot apply it.
                    return Err("it runs an older mqferry, which does not know this change".into());
                }
                let id = command.id;
                let written = raft.client_write(Proposal(command)).await.map_err(not_leading)?;
                Answer::Committed(Committed {
                    index: written.log_id.index,
                    receipt: Some(written.data.receipt(id)),
                })
            }
            Call::ReadIndex(_) => Answer::ReadIndex(
                raft.ensure_linearizable(ReadPolicy::ReadIndex).await.map_err(not_leading)?.index(),
            ),
            Call::Append(append) => {
                Answer::Appended(Appended { result: Some(self.append(seat, from, append).await?) })
            }
            Call::Vote(candidacy) => ballot(raft.vote(vote_request(candidacy)).await.map_err(text)?),
            Call::PreVote(candidacy) => ballot(raft.pre_vote(vote_request(candidacy)).await.map_err(text)?),
            Call::InstallSnapshot(install) => {
                let snapshot = load_snapshot(install.snapshot.unwrap_or_default()).map_err(text)?;
                let installed =
                    raft.install_full_snapshot(load_vote(install.vote.unwrap_or_default()), snapshot);
                Answer::Installed(store_vote(&installed.await.map_err(text)?.vote))
            }
            Call::Activity(_) => Answer::Activity(self.own_activity().await?),
            Call::TransferLeader(transfer) => {
                let (vote, last_log) =
                    (load_vote(transfer.vote.unwrap_or_default()), transfer.last_log.map(load_log_id));
                let request = TransferLeaderRequest::new(vote, transfer.heir, last_log);
                raft.handle_transfer_leader(request).await.map_err(text)?.map_err(text)?;
                Answer::Transferred(Nothing {})
            }
        })
    }

    async fn append(&self, seat: &Seat, from: &Speaker, append: Append) -> Result<Appending, String> {
        let request = AppendEntriesRequest {
            vote: load_vote(append.vote.unwrap_or_default()),
            prev_log_id: append.previous.map(load_log_id),
            entries: append.entries.into_iter().map(load_entry).collect::<Result<_, _>>().map_err(text)?,
            leader_commit: append.committed.map(load_log_id),
        };
        let result = match seat.raft.append_entries(request).await.map_err(text)? {
            AppendEntriesResponse::HigherVote(vote) => return Ok(Appending::HigherVote(store_vote(&vote))),
            AppendEntriesResponse::Success => Appending::All(Nothing {}),
            AppendEntriesResponse::Conflict => Appending::Conflict(Nothing {}),
            // Only a network that splits requests gives this.
            AppendEntriesResponse::PartialSuccess(_) => return Err("it stored only a part".into()),
        };
        self.peers.heard_leader(from.member);
        Ok(result)
    }
}

pub(crate) const SAME_ID: &str =
    "another running worker has this member id: was data.dir copied? Move the copy away";

fn vote_request(Candidacy { vote, last_log, transfer }: Candidacy) -> VoteRequest<Types> {
    VoteRequest {
        vote: load_vote(vote.unwrap_or_default()),
        last_log_id: last_log.map(load_log_id),
        leadership_transfer: transfer,
    }
}

fn ballot(response: VoteResponse<Types>) -> Answer {
    let (vote, last_log) = (Some(store_vote(&response.vote)), response.last_log_id.map(store_log_id));
    Answer::Ballot(Ballot { vote, granted: response.vote_granted, last_log })
}

pub(crate) fn not_leading<E: std::error::Error>(error: openraft::errors::RaftError<Types, E>) -> String {
    tracing::debug!("Raft refused a request: {error}");
    error.fatal().map_or_else(|| "no majority of the voters follows the leader".into(), text)
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
