//! The steps of both protocols, as MQ and Kafka see them.

use mqferry_sandbox::{Call, HeldCall, Hold, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::kafka_proxy::{Api, HeldRequest};
use mqferry_tests::route::QUEUE;
use mqferry_tests::wait;

use super::scene::Scene;
use crate::exactly_once::STATE;

// How the CorrelId of each kind of message on the state queue starts.
pub const DIRECTORY: &[u8] = b"mqfD";
pub const TOKEN: &[u8] = b"mqfT";
pub const PART: &[u8] = b"mqfP";
pub const MARKER: &[u8] = b"mqfM";

/// The workers' `group.id`, which starts a transactional id.
pub const GROUP: &str = "crashes";
pub const CLAIM_KEY: &str = "mqferry.claim";
pub const MARKER_KEY: &str = "mqferry.task";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    GetDirectory,
    PutDirectory,
    CommitDirectory,
    /// Or its tombstone.
    WriteClaim,
    GetToken,
    PutToken,
    CommitToken,
    Fence,
    BrowsePart,
    RemovePart,
    CommitRemoval,
    AwaitMessages,
    GetFirstMessage,
    GetThirdMessage,
    PutPart,
    /// Of a unit of work that has got messages or put them.
    CommitMessages,
    BackOut,
    AddTopic,
    WriteRecords,
    AddOffsetsTopic,
    WriteMarker,
    EndTransaction,
    PutFirstMessage,
    PutThirdMessage,
    GetMarker,
    PutMarker,
    CommitMarker,
    CommitOffset,
}

pub enum Held {
    Mq(HeldCall),
    Kafka(HeldRequest),
}

impl Scene {
    /// Holds the next such step.
    pub fn hold(&self, step: Step, when: When) -> Held {
        let mq = |hold| Held::Mq(self.exact.route.sandbox.hold_call(hold));
        let state = |call, kind| Hold::new(when, call).on(STATE).correlated(kind);
        let messages = |call| Hold::new(when, call).on(QUEUE);
        let kafka = |api, texts: &[&str]| Held::Kafka(Broker::shared_proxy().hold(when, api, texts));
        let (id, topic) = (&format!("{GROUP}-{}-0", self.name), &self.exact.route.topic.name);
        match step {
            Step::GetDirectory => mq(state(Call::Get, DIRECTORY)),
            Step::PutDirectory => mq(state(Call::Put, DIRECTORY)),
            Step::CommitDirectory => mq(state(Call::Commit, DIRECTORY)),
            Step::WriteClaim => kafka(Api::Produce, &[&self.name, CLAIM_KEY]),
            Step::GetToken => mq(state(Call::Get, TOKEN)),
            Step::PutToken => mq(state(Call::Put, TOKEN)),
            Step::CommitToken => mq(state(Call::Commit, TOKEN)),
            Step::Fence => kafka(Api::InitProducerId, &[id]),
            Step::BrowsePart => mq(state(Call::Get, PART).browsing()),
            Step::RemovePart => mq(state(Call::Get, PART)),
            Step::CommitRemoval => mq(state(Call::Commit, PART)),
            Step::AwaitMessages => mq(messages(Call::Get).browsing()),
            Step::GetFirstMessage => mq(messages(Call::Get)),
            Step::GetThirdMessage => mq(messages(Call::Get).skip(2)),
            Step::PutPart => mq(state(Call::Put, PART)),
            Step::CommitMessages => mq(messages(Call::Commit)),
            Step::BackOut => mq(Hold::new(when, Call::Backout)),
            Step::AddTopic => kafka(Api::AddPartitionsToTxn, &[id, topic]),
            Step::WriteRecords => kafka(Api::Produce, &[id, topic]),
            Step::AddOffsetsTopic => kafka(Api::AddPartitionsToTxn, &[id, &self.exact.offsets.name]),
            Step::WriteMarker => kafka(Api::Produce, &[id, MARKER_KEY]),
            Step::EndTransaction => kafka(Api::EndTxn, &[id]),
            Step::PutFirstMessage => mq(messages(Call::Put)),
            Step::PutThirdMessage => mq(messages(Call::Put).skip(2)),
            Step::GetMarker => mq(state(Call::Get, MARKER)),
            Step::PutMarker => mq(state(Call::Put, MARKER)),
            Step::CommitMarker => mq(state(Call::Commit, MARKER)),
            Step::CommitOffset => kafka(Api::OffsetCommit, &[&self.name]),
        }
    }
}

impl Held {
    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait::until_true("the step to be reached", || match self {
            Self::Mq(call) => call.is_reached(),
            Self::Kafka(request) => request.is_reached(),
        });
    }

    pub fn release(self) {
        match self {
            Self::Mq(call) => call.release(),
            Self::Kafka(request) => request.release(),
        }
    }
}
