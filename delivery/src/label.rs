//! The CorrelId by which each message on a state queue is found.

use std::fmt;

use bytes::{Buf, BufMut};

const PREFIX: &[u8] = b"mqf";

/// Chosen at random when a directory is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u64);

impl StateId {
    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for StateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A place in a directory's list: a source's task, or a sink's partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub state: StateId,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Directory,
    Token(Slot),
    /// With its sequence number.
    Part(Slot, u64),
    Marker(Slot),
}

impl Label {
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Directory => None,
            Self::Token(slot) | Self::Part(slot, _) | Self::Marker(slot) => Some(slot),
        }
    }

    pub fn to_bytes(self) -> [u8; 24] {
        let (kind, sequence) = match self {
            Self::Directory => (b'D', 0),
            Self::Token(_) => (b'T', 0),
            Self::Part(_, sequence) => (b'P', sequence),
            Self::Marker(_) => (b'M', 0),
        };
        let Slot { state, number } = self.slot().unwrap_or(Slot { state: StateId(0), number: 0 });
        let mut bytes = [0; 24];
        let mut rest = &mut bytes[..];
        rest.put_slice(PREFIX);
        rest.put_u8(kind);
        rest.put_u64(state.0);
        rest.put_u32(number);
        rest.put_u64(sequence);
        bytes
    }

    /// `None` for another program's.
    pub fn parse(bytes: [u8; 24]) -> Option<Self> {
        let mut rest = bytes.strip_prefix(PREFIX)?;
        let (kind, state, number, sequence) = (rest.get_u8(), rest.get_u64(), rest.get_u32(), rest.get_u64());
        let slot = Slot { state: StateId(state), number };
        let label = match kind {
            b'T' => Self::Token(slot),
            b'P' => Self::Part(slot, sequence),
            b'M' => Self::Marker(slot),
            _ => Self::Directory,
        };
        (label.to_bytes() == bytes).then_some(label)
    }
}
