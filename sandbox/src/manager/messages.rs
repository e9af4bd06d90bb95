//! Messages in delivery order, with an index by CorrelId.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Deref};
use std::time::Instant;

use super::queue::{Message, Position};
use crate::ids::{Id, NO_ID};

pub type Range = (Bound<Position>, Bound<Position>);

#[derive(Default)]
pub struct Messages {
    in_order: BTreeMap<Position, Box<Message>>,
    /// Leaves out the messages that have none.
    by_correl_id: BTreeSet<(Id, Position)>,
}

impl Deref for Messages {
    type Target = BTreeMap<Position, Box<Message>>;

    fn deref(&self) -> &Self::Target {
        &self.in_order
    }
}

impl Messages {
    pub fn insert(&mut self, position: Position, message: Box<Message>) {
        if message.descriptor.CorrelId != NO_ID {
            self.by_correl_id.insert((message.descriptor.CorrelId, position));
        }
        self.in_order.insert(position, message);
    }

    pub fn remove(&mut self, position: &Position) -> Option<Box<Message>> {
        let message = self.in_order.remove(position)?;
        self.by_correl_id.remove(&(message.descriptor.CorrelId, *position));
        Some(message)
    }

    pub fn into_ordered(self) -> BTreeMap<Position, Box<Message>> {
        self.in_order
    }

    /// The first wanted message in `range` that has `correl_id`, unless that is zeros. As in MQ, the search
    /// discards the expired messages that it would otherwise have returned, which lowers `memory_used`.
    pub fn find(
        &mut self,
        mut range: Range,
        correl_id: Id,
        wanted: impl Fn(&Self, Position, &Message) -> bool,
        now: Instant,
        memory_used: &mut usize,
    ) -> Option<Position> {
        loop {
            let is_wanted = |&(position, message): &(Position, &Message)| wanted(self, position, message);
            let (position, message) = if correl_id == NO_ID {
                self.range(range).map(|(&position, message)| (position, &**message)).find(is_wanted)?
            } else {
                self.correlated(range, correl_id).find(is_wanted)?
            };
            if !message.has_expired(now) {
                return Some(position);
            }
            *memory_used -= message.footprint();
            self.remove(&position);
            range.0 = Bound::Included(position);
        }
    }

    fn correlated(&self, range: Range, correl_id: Id) -> impl Iterator<Item = (Position, &Message)> {
        let bound = |bound: Bound<Position>, limit| match bound {
            Bound::Unbounded => Bound::Included((correl_id, limit)),
            bound => bound.map(|position| (correl_id, position)),
        };
        let found =
            self.by_correl_id.range((bound(range.0, Position::FIRST), bound(range.1, Position::LAST)));
        found.filter_map(|(_, position)| Some((*position, &**self.get(position)?)))
    }
}
