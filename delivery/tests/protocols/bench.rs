//! The modelled MQ and Kafka with one client, whose calls are made at once.

use std::cell::RefCell;

use mqferry_delivery::directory::Visitor;
use mqferry_delivery::notes::Claim;
use mqferry_delivery::peers::{Glimpse, Sharing, StateQueue};
use mqferry_delivery::stored::{Directory, Stored};
use mqferry_delivery::{Halt, Label, Slot, StateId};

use crate::model::calls::{Answer, Call, Interrupt, KafkaCall, MqCall, Peers};
use crate::model::kafka::Kafka;
use crate::model::mq::{Message, Mq};
use crate::model::scenario::{Role, Scenario};
use crate::model::tasks;

pub const SLOT: Slot = Slot { state: StateId(1), number: 0 };

/// Where every partition ends.
pub const END: i64 = 50;

pub type Outcome<T> = Result<T, Halt<Interrupt>>;

pub fn visitor() -> Visitor {
    tasks::visitor(SLOT.state.0, 0, false)
}

pub fn stored(label: Label, value: impl Stored) -> Message {
    (label, value.to_bytes())
}

pub fn listing(directory: Directory) -> Message {
    stored(Label::Directory, directory)
}

pub struct Bench {
    pub mq: Mq,
    pub kafka: Kafka,
    /// Whether the state queue also holds another program's message.
    pub has_foreign_message: bool,
    scenario: Scenario,
}

impl Bench {
    /// With these messages on the state queue, and a claim for the state of [`SLOT`].
    pub fn new(messages: &[Message]) -> Self {
        let scenario = Scenario::sink(&[Role::ONLY], END as u8, &[], 0);
        let (mut mq, mut kafka) = (Mq::new(&scenario), Kafka::default());
        mq.managers[0].state = messages.to_vec();
        kafka.stable.claim = Some(Claim { state: SLOT.state, home: visitor().home });
        Self { mq, kafka, has_foreign_message: false, scenario }
    }

    /// Another connection opens the state queue.
    pub fn add_reader(&mut self) {
        self.mq.connect(1, 0);
        self.mq.perform(1, &MqCall::Open(Sharing::Shared), &self.scenario);
    }

    /// With a connection and a producer of its own. What it does not commit is backed out.
    pub fn run<T>(&mut self, procedure: impl FnOnce(Peers) -> T) -> T {
        self.mq.connect(0, 0);
        self.kafka.perform(0, &KafkaCall::NewProducer(SLOT.number), &self.scenario);
        let bench = RefCell::new(&mut *self);
        let perform = |call| Ok(bench.borrow_mut().perform(call));
        let mut peers = Peers(&perform);
        peers.open(Sharing::Shared).unwrap();
        let outcome = procedure(peers);
        self.mq.end(0);
        outcome
    }

    fn perform(&mut self, call: Call) -> Answer {
        let mut answer = match call {
            Call::Mq(call) => self.mq.perform(0, &call, &self.scenario),
            Call::Kafka(call) => self.kafka.perform(0, &call, &self.scenario),
            Call::Own(_) => unreachable!(),
        };
        if let Answer::Glimpses(glimpses) = &mut answer {
            glimpses.extend(self.has_foreign_message.then(|| Glimpse { label: None, data: "{}".into() }));
        }
        answer
    }

    pub fn messages(&self) -> &[Message] {
        &self.mq.managers[0].state
    }
}
