//! The numbered messages. A seed and a number give all of one.

use mqferry_sandbox::TestMessage;

use super::rig::Connector;

/// In tenths of a second, as are all expiries.
const AN_HOUR: i32 = 36_000;
const NEVER: i32 = -1;

pub struct Message {
    number: usize,
    pub source: Connector,
    pub priority: u8,
    expiry: i32,
    /// One of a few that many messages share. Otherwise MQ chooses.
    id: Option<u8>,
    length: usize,
}

impl Message {
    pub fn numbered(seed: u64, number: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.rotate_left(32) ^ number as u64);
        // A run of these makes a batch too large for one message on the state queue.
        let is_large = (2000..2008).contains(&(number % 20_000));
        Self {
            number,
            source: if random.u8(..4) == 0 { Connector::OrderedSource } else { Connector::Source },
            priority: if random.bool() { 4 } else { random.u8(..10) },
            expiry: match random.u8(..100) {
                0..2 => random.i32(1..=5),
                2..20 => AN_HOUR,
                _ => NEVER,
            },
            id: random.bool().then(|| random.u8(1..=20)),
            length: if is_large { 500_000 } else { random.usize(..400) },
        }
    }

    /// The number of the message that has just this body.
    pub fn recognize(seed: u64, body: &[u8]) -> Option<usize> {
        let digits = body.split(|byte| *byte == b'.').next()?;
        let number = std::str::from_utf8(digits).ok()?.parse().ok()?;
        (Self::numbered(seed, number).body().as_bytes() == body).then_some(number)
    }

    /// Whether MQ may discard it during a run.
    pub fn may_expire(&self) -> bool {
        ![NEVER, AN_HOUR].contains(&self.expiry)
    }

    pub fn for_mq(&self) -> TestMessage {
        TestMessage {
            priority: self.priority.into(),
            expiry: self.expiry,
            msg_id: [self.id.unwrap_or(0); 24],
            ..TestMessage::text(&self.body())
        }
    }

    fn body(&self) -> String {
        let word = format!("{}.", self.number);
        word.repeat(1 + self.length / word.len())
    }
}
