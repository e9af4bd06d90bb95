//! Kafka to MQ: messages are committed with their partition's marker, if that still says where they were read from.

use std::collections::BTreeMap;

use crate::directory::{self, State};
use crate::peers::{StateQueue, Topics};
use crate::stored::{Directory, Marker, Partition, Stored};
use crate::{Halt, Label, Slot, StateId, Stop, Wait};

/// What Kafka said of a partition, before its marker was looked at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sighting {
    pub partition: Partition,
    pub topic_id: Option<String>,
    /// The consumer group's offset, unless that is for an earlier topic of the name.
    pub group: Option<(i64, Author)>,
    /// Where `auto.offset.reset` would start.
    pub fallback: Option<i64>,
    pub first: i64,
}

/// Who committed a group's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Author {
    /// Kafka Connect, or an operator.
    Outsider,
    AtLeastOnce,
    ExactlyOnce(Stamp),
}

/// Goes with a group's offset, to show how far the marker had come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub state: StateId,
    pub version: u64,
}

/// A marker as this task last saw it. The task must have read every record from [`Self::next`] on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    partition: Partition,
    slot: Slot,
    marker: Marker,
}

impl Cursor {
    pub fn partition(&self) -> &Partition {
        &self.partition
    }

    /// Records below it are delivered.
    pub fn next(&self) -> i64 {
        self.marker.next.unwrap_or_default()
    }

    pub fn stamp(&self) -> Stamp {
        Stamp { state: self.slot.state, version: self.marker.version }
    }

    /// Whether it still applies, on a new connection.
    pub fn check<E>(&self, state: &State) -> Result<(), Halt<E>> {
        let marker = state.markers.get(&self.slot.number);
        if state.directory.state() != self.slot.state {
            Err(Wait::Outdated.into())
        } else if state.directory.partitions.get(self.slot.number as usize) != Some(&self.partition)
            || marker.is_some_and(|marker| marker.version < self.marker.version)
        {
            Err(Stop::Restored(self.partition.to_string()).into())
        } else {
            Ok(())
        }
    }
}

pub struct Located {
    pub cursor: Cursor,
    /// The marker was for an earlier topic of this name.
    pub is_recreated: bool,
}

/// Finds where to read a partition from, and makes its marker if it has none.
pub fn locate<Q: StateQueue>(
    queue: &mut Q,
    topics: &mut impl Topics<Error = Q::Error>,
    directory: &mut Directory,
    sighting: &Sighting,
) -> Result<Located, Halt<Q::Error>> {
    let Sighting { partition, topic_id, .. } = sighting;
    let mut is_recreated = false;
    let cursor = rewrite(queue, directory, partition, |slot, before| {
        is_recreated = before.topic_id.as_ref().zip(topic_id.as_ref()).is_some_and(|(old, new)| old != new);
        // Asked with the marker held, because it may be the sighting that is old.
        if is_recreated && !still_current(topics, [(partition, topic_id)])? {
            return Err(Wait::Outdated.into());
        }
        if before.ended_at.is_some() && !is_recreated {
            return Ok(before.clone());
        }
        let marker = decide(slot.state, before, is_recreated, sighting)?;
        let (next, end) = (marker.next.unwrap_or_default(), topics.end_of(partition).map_err(Halt::Peer)?);
        match next > end {
            true if !still_current(topics, [(partition, topic_id)])? => Err(Wait::Outdated.into()),
            is_past_end => Ok(Marker { ended_at: is_past_end.then_some(end), ..marker }),
        }
    })?;
    match cursor.marker.ended_at {
        Some(end) => Err(Stop::PastEnd { partition: partition.clone(), next: cursor.next(), end }.into()),
        None => Ok(Located { cursor, is_recreated }),
    }
}

/// For an operator. `None` leaves the choice to `auto.offset.reset`. The group's offset is to be changed next.
pub fn set<Q: StateQueue>(
    queue: &mut Q,
    directory: &mut Directory,
    partition: &Partition,
    (next, topic_id): (Option<i64>, Option<String>),
) -> Result<(), Halt<Q::Error>> {
    let change =
        |_, before: &Marker| Ok(Marker { next, topic_id, overruled: None, ended_at: None, ..*before });
    rewrite(queue, directory, partition, change).map(drop)
}

/// Commits what `change` makes of a marker. One that is new has version 0, and any position that was inherited.
fn rewrite<Q: StateQueue>(
    queue: &mut Q,
    known: &mut Directory,
    partition: &Partition,
    change: impl FnOnce(Slot, &Marker) -> Result<Marker, Halt<Q::Error>>,
) -> Result<Cursor, Halt<Q::Error>> {
    let mut directory = known.clone();
    let (slot, before) = if let Some(slot) = directory.slot_of(partition) {
        (slot, take(queue, slot, partition)?)
    } else {
        directory = directory::take(queue, known)?;
        let found = match directory.slot_of(partition) {
            Some(slot) => (slot, take(queue, slot, partition)?),
            None => enlist(&mut directory, partition),
        };
        queue.put(Label::Directory, directory.to_bytes()).map_err(Halt::Peer)?;
        found
    };
    let mut marker = change(slot, &before)?;
    if marker != before || before.version == 0 {
        marker.version = before.version.saturating_add(1);
    }
    queue.put(Label::Marker(slot), marker.to_bytes()).map_err(Halt::Peer)?;
    queue.commit().map_err(Halt::Peer)?;
    *known = directory;
    Ok(Cursor { partition: partition.clone(), slot, marker })
}

fn enlist(directory: &mut Directory, partition: &Partition) -> (Slot, Marker) {
    let inherited = directory.inherited.iter().position(|inherited| inherited.partition == *partition);
    let next = inherited.map(|index| directory.inherited.remove(index).next);
    let slot = directory.slot(directory.partitions.len() as u32);
    directory.partitions.push(partition.clone());
    (slot, Marker { next, ..Marker::default() })
}

fn decide(state: StateId, before: &Marker, is_recreated: bool, sighting: &Sighting) -> Result<Marker, Stop> {
    let partition = || sighting.partition.clone();
    let group = match sighting.group {
        Some((_, Author::ExactlyOnce(stamp))) if stamp.state == state && stamp.version > before.version => {
            return Err(Stop::Restored(partition().to_string()));
        }
        // It only follows the marker.
        Some((_, Author::ExactlyOnce(stamp))) if stamp.state == state => None,
        group => group,
    };
    let outsiders = group.filter(|(_, author)| *author == Author::Outsider).map(|(offset, _)| offset);
    // Until the first delivery, Kafka Connect may still have been running the sink.
    let contradicts = |group: i64, next: i64| {
        before.version > 0
            && before.overruled != Some(group)
            && (group < next || (group > next && before.has_delivered))
    };
    let next = match (before.next.filter(|_| !is_recreated), outsiders) {
        (Some(next), Some(group)) if contradicts(group, next) => {
            return Err(Stop::Moved { partition: partition(), next, group });
        }
        // A group that is ahead was moved on by a run that did not keep this marker.
        (next, _) => next.max(group.map(|(offset, _)| offset)),
    };
    let fallback = if is_recreated { Some(sighting.first) } else { sighting.fallback };
    let next = next.or(fallback).ok_or_else(|| Stop::NoStart(partition()))?;
    let topic_id = sighting.topic_id.clone().or_else(|| before.topic_id.clone());
    Ok(Marker {
        next: Some(next),
        topic_id,
        overruled: outsiders.filter(|group| *group != next),
        ..before.clone()
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Advance {
    Committed,
    /// Backed out, because a marker was further on. Its cursor has followed, and records below that are delivered.
    Overtaken,
}

/// Commits the messages that were put, and moves each cursor in `moves` to the offset beside it.
pub fn advance<Q: StateQueue, K: Ord>(
    queue: &mut Q,
    topics: &mut impl Topics<Error = Q::Error>,
    cursors: &mut BTreeMap<K, Cursor>,
    moves: &BTreeMap<K, i64>,
) -> Result<Advance, Halt<Q::Error>> {
    let moved = cursors.iter_mut().filter_map(|(key, cursor)| Some((cursor, *moves.get(key)?)));
    let mut moved = Vec::from_iter(moved);
    // A consumer reads on into a new topic of the same name without a word.
    if !still_current(topics, moved.iter().map(|(cursor, _)| (&cursor.partition, &cursor.marker.topic_id)))? {
        return Err(Wait::Outdated.into());
    }
    // In one order for all, so that two tasks never wait for each other.
    moved.sort_by_key(|(cursor, _)| cursor.slot);
    let mut markers = Vec::new();
    for (cursor, next) in &mut moved {
        let found = take(queue, cursor.slot, &cursor.partition)?;
        if found.version < cursor.marker.version {
            return Err(Stop::Restored(cursor.partition.to_string()).into());
        } else if found.topic_id != cursor.marker.topic_id
            || found.next < cursor.marker.next
            || found.ended_at.is_some()
        {
            return Err(Wait::Outdated.into());
        } else if found.next != cursor.marker.next {
            queue.back_out().map_err(Halt::Peer)?;
            cursor.marker = found;
            return Ok(Advance::Overtaken);
        }
        let version = found.version.saturating_add(1);
        let marker = Marker { version, next: Some(*next), overruled: None, has_delivered: true, ..found };
        queue.put(Label::Marker(cursor.slot), marker.to_bytes()).map_err(Halt::Peer)?;
        markers.push(marker);
    }
    queue.commit().map_err(Halt::Peer)?;
    moved.into_iter().zip(markers).for_each(|((cursor, _), marker)| cursor.marker = marker);
    Ok(Advance::Committed)
}

fn still_current<'a, T: Topics>(
    topics: &mut T,
    ids: impl IntoIterator<Item = (&'a Partition, &'a Option<String>)>,
) -> Result<bool, Halt<T::Error>> {
    let ids = ids.into_iter().filter_map(|(partition, id)| Some((&*partition.topic, id.as_deref()?)));
    let ids = Vec::from_iter(BTreeMap::from_iter(ids));
    if ids.is_empty() { Ok(true) } else { topics.still_have(&ids).map_err(Halt::Peer) }
}

fn take<Q: StateQueue>(queue: &mut Q, slot: Slot, partition: &Partition) -> Result<Marker, Halt<Q::Error>> {
    let data = queue.take(Label::Marker(slot)).map_err(Halt::Peer)?;
    Ok(Marker::from_bytes(&data.ok_or_else(|| Wait::Locked(format!("the marker of {partition}")))?)?)
}
