//! With exactly-once, the task's markers say where each partition starts, and the keeper asks it.

use mqferry_delivery::sink::{Sighting, Stamp};
use mqferry_delivery::stored::Partition;
use rdkafka::Offset;

use super::{Duties, Keeper, Offsets, State};
use crate::kafka::identity::{Origin, TopicId, author};

impl Keeper {
    pub fn next_sighting(&self) -> Option<((usize, i32), Sighting)> {
        self.0.state.lock().sightings.first_key_value().map(|(at, sighting)| (*at, sighting.clone()))
    }

    pub fn start_at(&self, at: (usize, i32), next: i64, stamp: Stamp) {
        self.0.update(|state| {
            state.sightings.remove(&at);
            state.located.insert(at, next);
            state.stamps.insert(at, stamp);
        });
    }

    pub fn mark(&self, markers: impl Iterator<Item = ((usize, i32), i64, Stamp)>) {
        self.0.add_offsets(|state| {
            for (at, next, stamp) in markers {
                state.uncommitted.insert(at, next);
                state.stamps.insert(at, stamp);
            }
        });
    }
}

impl Duties {
    /// Waits until the task has located each of `partitions`.
    pub(super) fn ask_task(
        &self,
        topic: usize,
        id: Option<&TopicId>,
        partitions: &[i32],
    ) -> Result<Offsets, String> {
        let name = &self.topics[topic].name;
        let committed = self.committed(topic, partitions).map_err(|error| self.explain(&error))?;
        let firsts = self.look_up(topic, partitions, Offset::Beginning)?;
        let fallbacks =
            self.fresh_start(name, false).map(|start| self.look_up(topic, partitions, start)).transpose()?;
        let mut state = self.shared.state.lock();
        for ((_, number), first) in firsts {
            let group = committed
                .get(&number)
                .filter(|(_, metadata)| Origin::of(metadata, id) != Origin::EarlierTopic);
            let sighting = Sighting {
                partition: Partition { topic: name.clone(), number },
                topic_id: id.map(TopicId::to_string),
                group: group.map(|(next, metadata)| (*next, author(metadata))),
                fallback: fallbacks.as_ref().and_then(|fallbacks| fallbacks.get(&(topic, number)).copied()),
                first,
            };
            state.sightings.insert((topic, number), sighting);
        }
        self.shared
            .changed
            .wait_while(&mut state, |state: &mut State| !state.sightings.is_empty() && !state.closing);
        if state.closing {
            Err("the task is stopping".into())
        } else {
            Ok(std::mem::take(&mut state.located))
        }
    }
}
