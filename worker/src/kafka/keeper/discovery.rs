//! Finds a task's topics and partitions, and where to start reading each.

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::Offset;
use rdkafka::client::Client;
use rdkafka::consumer::Consumer;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Duties, Followed, Offsets, REQUEST_TIMEOUT, read};
use crate::kafka::health::{Health, Leaders, Listing, Unusable};
use crate::kafka::identity::{Origin, TopicId};
use crate::kafka::requests;
use crate::kafka::witness::{STUCK, Witness};
use crate::providers::hide_all;
use crate::task::{Pace, Peer, Setback};

impl Duties {
    /// Assigns the partitions that are new. One missing topic does not hold up the others.
    pub(super) fn discover(&mut self) -> Result<(), String> {
        let mut starts = Offsets::new();
        let outcome = self.find_starts(&mut starts);
        // All at once, because from here on each request can queue behind a fetch.
        if !starts.is_empty() {
            self.assignment.add(self.named(&starts)).map_err(|error| self.explain(&error))?;
            self.owned.extend(starts);
        }
        outcome
    }

    pub(super) fn give_up_if_stuck(&self, witness: &mut Witness) {
        let is_closing = || self.shared.state.lock().closing;
        let old = || is_closing() || self.is_answered(self.native.client());
        let new = |client: &Client<Health>| !is_closing() && self.is_answered(client);
        if witness.finds_stuck(Duration::ZERO, || self.blueprint.clone(), old, new) {
            self.spend(Setback::wait(Peer::Kafka, Pace::Exactly(Duration::ZERO), STUCK));
        }
    }

    /// By a broker that serves the task's records, with time to queue behind a fetch. A refusal is an answer.
    fn is_answered(&self, client: &Client<Health>) -> bool {
        let Some(Followed { name, informant, .. }) = self.topics.iter().find(|topic| !topic.is_gone) else {
            return client.context().reach(client).is_ok();
        };
        let listed = client.context().leaders(client, name).into_iter().flatten();
        let leader = listed.map(|(_, leader)| leader).find(|leader| *leader >= 0).or(*informant);
        let id = requests::topic_id(client, leader, name, self.question_timeout());
        !matches!(id, Err(Code::OperationTimedOut | Code::BrokerTransportFailure))
    }

    fn find_starts(&mut self, starts: &mut Offsets) -> Result<(), String> {
        let (mut outcome, mut shares) = (Ok(()), BTreeMap::new());
        for (name, leaders) in self.survey()? {
            match leaders {
                Ok(leaders) => shares.extend([self.follow(name, leaders)]),
                Err(cause) => {
                    // Any other refusal says nothing of whether the topic is older than the task.
                    if matches!(cause, Unusable::Missing(_)) {
                        self.seen.note(&name, None);
                    }
                    outcome = Err(cause.to_string());
                }
            }
        }
        // A topic may be absent from a listing only because that broker lags, so its own broker is asked.
        let is_due = |topic: &usize| {
            shares.contains_key(topic) || (self.subscription.is_pattern() && !self.topics[*topic].is_gone)
        };
        for (topic, identity) in self.identify((0..self.topics.len()).filter(is_due))? {
            match (identity, shares.remove(&topic)) {
                (Ok(id), Some(mut partitions)) => {
                    partitions.retain(|partition| !self.owned.contains_key(&(topic, *partition)));
                    self.ids.insert(topic, id.clone());
                    if !partitions.is_empty() {
                        let find = if self.has_markers { Self::ask_task } else { Self::start_offsets };
                        let offsets = find(self, topic, id.as_ref(), &partitions)?;
                        // This fixes where `latest` started, and the broker refuses it while the group has members.
                        self.commit(&offsets)?;
                        starts.extend(offsets);
                    }
                    self.seen.note(&self.topics[topic].name, id.as_ref());
                }
                (Err(cause), _) if !self.lets_go_of(topic, &cause) => outcome = Err(cause.to_string()),
                _ => {}
            }
        }
        outcome
    }

    /// The subscription's topics as they are now. The error holds up all of them.
    fn survey(&self) -> Result<Listing, String> {
        let (health, client) = (self.native.context(), self.native.client());
        let mut found = Vec::new();
        for name in self.subscription.names() {
            match health.leaders(client, name) {
                Err(Unusable::Brokers(cause)) => return Err(cause),
                leaders => found.push((name.clone(), leaders)),
            }
        }
        if self.subscription.is_pattern() {
            for (name, leaders) in health.all_topics(client).map_err(|cause| cause.to_string())? {
                let fail = |cause: &String| self.spend(Setback::Fail(cause.clone()));
                if self.subscription.covers(&name).inspect_err(fail)? {
                    found.push((name, leaders));
                }
            }
            self.seen.note_listing(found.iter().map(|(name, _)| name.as_str()));
        }
        Ok(found)
    }

    /// The topic's number, and this task's partitions of it.
    fn follow(&mut self, name: String, leaders: Leaders) -> (usize, Vec<i32>) {
        let (own, others): (Leaders, Leaders) =
            leaders.into_iter().partition(|(partition, _)| self.share.owns(&name, *partition));
        let topic = *self.shared.numbers.write().entry(name.clone()).or_insert(self.topics.len());
        if topic == self.topics.len() {
            if self.subscription.is_pattern() {
                tracing::info!("Topic {} matches topics.regex", hide_all(&name));
            }
            self.topics.push(Followed { name, informant: None, is_gone: false });
        }
        let mut leaders = own.iter().chain(&others).map(|(_, leader)| *leader);
        self.topics[topic].informant = leaders.find(|leader| *leader >= 0);
        (topic, own.into_iter().map(|(partition, _)| partition).collect())
    }

    /// A named topic that is missing is waited for. One that a pattern matched is read no more.
    pub(super) fn lets_go_of(&mut self, topic: usize, cause: &Unusable) -> bool {
        if !self.subscription.is_pattern() || !matches!(cause, Unusable::Missing(_)) {
            return false;
        }
        // One that was never identified may be so new that its broker has yet to hear of it.
        if self.ids.contains_key(&topic) && !std::mem::replace(&mut self.topics[topic].is_gone, true) {
            tracing::info!("Topic {} was deleted, and is read no more", hide_all(&self.topics[topic].name));
            // Left assigned, its partitions would only be looked for in vain.
            drop(self.assignment.remove(&self.topics[topic].name));
        }
        self.owned.retain(|(other, _), _| *other != topic);
        self.shared.update(|state| state.uncommitted.retain(|(other, _), _| *other != topic));
        true
    }

    /// Whatever appears after the task's first look is newer than the task, so none of it may be skipped.
    pub(super) fn fresh_start(&self, name: &str, is_new_topic: bool) -> Option<Offset> {
        if is_new_topic || self.seen.contains(name) { Some(Offset::Beginning) } else { self.first_start }
    }

    pub(super) fn look_up(&self, topic: usize, partitions: &[i32], place: Offset) -> Result<Offsets, String> {
        // The leaders may have to be asked for first, and each question can queue behind a fetch.
        let timeout = REQUEST_TIMEOUT.max(2 * self.question_timeout());
        let found = self
            .list(partitions.iter().map(|id| ((topic, *id), place)))
            .and_then(|list| read(&self.native.offsets_for_times(list, timeout)?))
            .map_err(|error| self.explain(&error))?;
        if found.len() < partitions.len() {
            return Err(format!(
                "the offsets at which topic {} starts are not available",
                self.topics[topic].name
            ));
        }
        Ok(found.into_iter().map(|(partition, (next, _))| ((topic, partition), next)).collect())
    }

    fn start_offsets(
        &self,
        topic: usize,
        id: Option<&TopicId>,
        partitions: &[i32],
    ) -> Result<Offsets, String> {
        let (name, group) = (&self.topics[topic].name, &self.group);
        let fail = |cause: String| {
            self.spend(Setback::Fail(cause.clone()));
            Err(cause)
        };
        let was_recreated = self.seen.had_other_id(name, id);
        let (mut offsets, mut is_new_topic) = (Offsets::new(), was_recreated);
        for (partition, (next, metadata)) in
            self.committed(topic, partitions).map_err(|error| self.explain(&error))?
        {
            match Origin::of(&metadata, id) {
                Origin::EarlierTopic => is_new_topic = true,
                // Kafka may not have deleted it yet.
                Origin::Unstated if was_recreated => {}
                Origin::Unstated | Origin::ThisTopic => _ = offsets.insert((topic, partition), next),
                Origin::NewerFormat => {
                    return fail(format!(
                        "A newer mqferry committed the offsets of group {group} for topic {name}. Run that \
                         version, or set the offsets anew"
                    ));
                }
            }
        }
        let fresh =
            Vec::from_iter(partitions.iter().copied().filter(|id| !offsets.contains_key(&(topic, *id))));
        if fresh.is_empty() {
            return Ok(offsets);
        }
        let Some(start) = self.fresh_start(name, is_new_topic) else {
            return fail(format!(
                "Group {group} has no offset for topic {name}, and auto.offset.reset is none"
            ));
        };
        offsets.extend(self.look_up(topic, &fresh, start)?);
        if let (true, Some(id)) = (is_new_topic, id) {
            let name = hide_all(name);
            tracing::warn!(
                "Topic {name} was deleted and created again, with id {id}. Its old offsets are ignored, and \
                 it is read from its start"
            );
        }
        Ok(offsets)
    }
}
