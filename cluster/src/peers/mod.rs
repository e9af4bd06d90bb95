//! Calls to other workers: where each one is, and when it last answered.

mod grpc;
mod raft;
mod secret;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
pub use grpc::{MutualTls, PeerListener};
use mqferry_proto::peer_reply::Answer;
use mqferry_proto::peer_request::Call;
use mqferry_proto::{PeerReply, PeerRequest, Speaker};
use parking_lot::Mutex;
use prost::Message;
pub(crate) use raft::RaftPeers;
pub(crate) use secret::Secret;
use tokio::time::{Instant, sleep, timeout};

use crate::settings::{IN_TOUCH, ROUND};
use crate::{MemberId, NOBODY};

/// Above the time that a leader gives a change of membership. A second is added for each megabyte.
const CALL_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error("{0}")]
    NoAnswer(String),
    /// A worker is there, and will not deal with this one.
    #[error("{0}")]
    Refused(String),
}

/// gRPC, or a simulated network. Errors are for people.
pub(crate) trait Transport: Send + Sync + 'static {
    /// The addresses that a `host:port` stands for.
    fn resolve(&self, place: String) -> BoxFuture<'_, Result<Vec<String>, String>>;

    fn call(&self, address: String, request: PeerRequest) -> BoxFuture<'_, Result<PeerReply, CallError>>;
}

struct Contact {
    address: String,
    /// When it was first expected to answer, or last did. Only an answer proves that calls get through both ways.
    known_at: Instant,
    answered_at: Option<Instant>,
    steady_since: Instant,
}

#[derive(Default)]
struct Book {
    contacts: HashMap<MemberId, Contact>,
    last_leader: Option<(MemberId, Instant)>,
    /// The addresses of those that have said hello lately, and when.
    greeters: HashMap<String, Instant>,
    /// When this process last came out of a pause, in which it could hear no one.
    woke_at: Option<Instant>,
    running_at: Option<Instant>,
}

pub(crate) struct Peers {
    me: Speaker,
    transport: Option<Arc<dyn Transport>>,
    book: Mutex<Book>,
}

impl Peers {
    pub fn new(member: MemberId, address: String, group: String, transport: Arc<dyn Transport>) -> Self {
        let me = Speaker { member, address, group, cluster_id: String::new() };
        Self { me, transport: Some(transport), book: Mutex::default() }
    }

    pub fn none(member: MemberId) -> Self {
        Self { me: Speaker { member, ..Speaker::default() }, transport: None, book: Mutex::default() }
    }

    pub fn are_possible(&self) -> bool {
        self.transport.is_some()
    }

    pub fn address(&self) -> &str {
        &self.me.address
    }

    pub fn speaker(&self, cluster_id: &str) -> Speaker {
        Speaker { cluster_id: cluster_id.into(), ..self.me.clone() }
    }

    /// The latest that is known, or else the one stored with the membership.
    pub fn address_of(&self, member: MemberId, stored: &str) -> String {
        self.book.lock().contacts.get(&member).map_or(stored, |contact| &contact.address).into()
    }

    /// An address that still answers is kept, so a copy of a `data.dir` cannot draw the calls to itself.
    pub fn learn(&self, member: MemberId, address: &str) {
        if member != self.me.member && !address.is_empty() && !self.is_in_touch(member) {
            let now = Instant::now();
            let mut book = self.book.lock();
            let blank =
                || Contact { address: String::new(), known_at: now, answered_at: None, steady_since: now };
            book.contacts.entry(member).or_insert_with(blank).address = address.into();
        }
    }

    pub fn greeted_by(&self, address: &str) {
        let mut book = self.book.lock();
        book.greeters.retain(|_, at| at.elapsed() < CALL_PATIENCE);
        book.greeters.insert(address.into(), Instant::now());
    }

    pub fn greeters(&self) -> Vec<String> {
        let book = self.book.lock();
        book.greeters
            .iter()
            .filter(|(_, at)| at.elapsed() < CALL_PATIENCE)
            .map(|(address, _)| address.clone())
            .collect()
    }

    /// Starts the count of its silence over, because calls to it begin only now.
    pub fn expect(&self, member: MemberId) {
        self.book.lock().contacts.entry(member).and_modify(|contact| contact.known_at = Instant::now());
    }

    fn answered(&self, member: MemberId) {
        let now = Instant::now();
        if let Some(contact) = self.book.lock().contacts.get_mut(&member) {
            if contact.answered_at.replace(now).is_none_or(|before| now - before > IN_TOUCH) {
                contact.steady_since = now;
            }
            contact.known_at = now;
        }
    }

    pub fn is_in_touch(&self, member: MemberId) -> bool {
        let answered_at = self.book.lock().contacts.get(&member).and_then(|contact| contact.answered_at);
        answered_at.is_some_and(|at| at.elapsed() < IN_TOUCH)
    }

    pub fn steady_for(&self, member: MemberId) -> Duration {
        self.book
            .lock()
            .contacts
            .get(&member)
            .map_or(Duration::ZERO, |contact| contact.steady_since.elapsed())
    }

    /// For how long `member` has not answered, counting from `listening_since` at the earliest.
    pub fn silence(&self, member: MemberId, listening_since: Instant) -> Duration {
        let known_at = self.book.lock().contacts.get(&member).map(|contact| contact.known_at);
        self.awake_since(known_at.into_iter().fold(listening_since, Instant::max))
    }

    /// The time since `start`, or since the last pause of this process or its machine if that is later.
    pub fn awake_since(&self, start: Instant) -> Duration {
        let (mut book, now) = (self.book.lock(), Instant::now());
        if book.running_at.replace(now).is_some_and(|before| now - before > IN_TOUCH) {
            book.woke_at = Some(now);
        }
        now - book.woke_at.map_or(start, |woke_at| woke_at.max(start))
    }

    pub fn heard_leader(&self, leader: MemberId) {
        self.book.lock().last_leader = Some((leader, Instant::now()));
    }

    /// The last other member that was heard leading, and when.
    pub fn last_leader(&self) -> Option<(MemberId, Instant)> {
        self.book.lock().last_leader
    }

    /// Looks at the clock often, so that a gap means a pause.
    pub async fn watch_for_stalls(&self) {
        loop {
            self.awake_since(Instant::now());
            sleep(ROUND * 2).await;
        }
    }

    fn transport(&self) -> Result<&dyn Transport, String> {
        self.transport.as_deref().ok_or_else(|| "this worker has no cluster.seeds".into())
    }

    pub async fn resolve(&self, place: &str) -> Result<Vec<String>, String> {
        // Such a member has not called since this worker started, so its host is not known.
        if place.is_empty() || place.starts_with(':') {
            return Ok(Vec::new());
        }
        self.transport()?.resolve(place.into()).await.map_err(|cause| format!("{place}: {cause}"))
    }

    pub async fn call(
        &self,
        member: MemberId,
        stored: &str,
        cluster_id: &str,
        call: Call,
    ) -> Result<Answer, String> {
        let address = self.address_of(member, stored);
        if address.is_empty() || address.starts_with(':') {
            return Err("the member's address is not known yet".into());
        }
        Ok(self.call_at(address, cluster_id, member, call).await.map_err(|error| error.to_string())?.1)
    }

    pub async fn call_at(
        &self,
        address: String,
        cluster_id: &str,
        to: MemberId,
        call: Call,
    ) -> Result<(Speaker, Answer), CallError> {
        let request = PeerRequest { from: Some(self.speaker(cluster_id)), to, call: Some(call) };
        let patience = CALL_PATIENCE + Duration::from_micros(request.encoded_len() as u64);
        let calling = self.transport().map_err(CallError::NoAnswer)?.call(address.clone(), request);
        let reply = match timeout(patience, calling).await {
            Ok(Ok(reply)) => reply,
            Ok(Err(CallError::Refused(why))) => return Err(CallError::Refused(format!("{address}: {why}"))),
            Ok(Err(cause)) => return Err(CallError::NoAnswer(format!("{address}: {cause}"))),
            Err(_) => return Err(CallError::NoAnswer(format!("{address}: no answer"))),
        };
        match (reply.from, reply.answer) {
            (_, Some(Answer::Refusal(why))) => Err(CallError::Refused(format!("{address} refuses: {why}"))),
            (Some(from), Some(answer)) => {
                let advertised = to == NOBODY && !from.address.starts_with(':');
                self.learn(from.member, if advertised { &from.address } else { &address });
                // A hello may have gone to another address than the one that is kept. Figures do not show
                // that Raft works there, so an open console must not keep a stuck worker alive.
                if to != NOBODY && !matches!(answer, Answer::Activity(_)) {
                    self.answered(to);
                }
                Ok((from, answer))
            }
            _ => Err(CallError::Refused(format!(
                "{address} runs a newer mqferry, whose answer is not understood"
            ))),
        }
    }
}
