//! Topics, and giving a publication to the subscriptions that match it.

use std::sync::Arc;
use std::time::Instant;

use libmqm_sys::{self as mqi, MQMD};

use super::attributes::TopicAttributes;
use super::put::Outgoing;
use super::route::Target;
use super::stream::Admitted;
use super::{QueueManager, context, properties};
use crate::described::LONGEST_STRING;
use crate::ids::NO_ID;
use crate::wildcard::{self, Part};
use crate::{Reason, names, require};

/// The root of the topic tree.
pub const BASE_TOPIC: &str = "SYSTEM.BASE.TOPIC";

/// The topics that a subscription wants.
pub(super) enum Filter {
    Levels(Vec<Part<String>>),
    Characters(Vec<Part<char>>),
}

impl Filter {
    pub fn new(topic: &str, by_character: bool) -> Result<Self, Reason> {
        if by_character {
            let parts = wildcard::characters(topic, '*', '?', Some('%'));
            return parts.map(Self::Characters).ok_or(mqi::MQRC_TOPIC_STRING_ERROR);
        }
        let part = |level| match level {
            "#" => Part::Many,
            "+" => Part::One,
            _ => Part::Exactly(level.to_owned()),
        };
        Ok(Self::Levels(topic.split('/').map(part).collect()))
    }

    /// Whether it names all of `topic` before any wildcard.
    fn spells_out(&self, topic: &str) -> bool {
        match self {
            Self::Levels(parts) => (topic.split('/').enumerate()).all(
                |(index, level)| matches!(parts.get(index), Some(Part::Exactly(named)) if named == level),
            ),
            Self::Characters(parts) => (topic.chars().enumerate()).all(
                |(index, letter)| matches!(parts.get(index), Some(Part::Exactly(named)) if *named == letter),
            ),
        }
    }

    fn matches(&self, topic: &str) -> bool {
        match self {
            Self::Levels(parts) => {
                wildcard::matches(parts, &Vec::from_iter(topic.split('/')), |wanted, level| wanted == level)
            }
            Self::Characters(parts) => wildcard::matches_text(parts, topic),
        }
    }
}

impl QueueManager {
    /// The whole topic string: that of the topic object, if one is named, and then `rest`.
    pub(super) fn topic_string(&self, object: &str, rest: &str) -> Result<String, Reason> {
        let start = match object {
            "" => "",
            _ => &self.topics.get(object).ok_or(mqi::MQRC_UNKNOWN_OBJECT_NAME)?.string,
        };
        require(!object.is_empty() || !rest.is_empty(), mqi::MQRC_UNKNOWN_OBJECT_NAME)?;
        let separator = if start.is_empty() || rest.is_empty() { "" } else { "/" };
        let topic = [start, separator, rest].concat();
        require((1..=LONGEST_STRING).contains(&topic.len()), mqi::MQRC_TOPIC_STRING_ERROR)?;
        Ok(topic)
    }

    /// The topic objects at and above a topic, nearest first, with their names.
    pub(super) fn topics_above(&self, topic: &str) -> Vec<(&String, &TopicAttributes)> {
        let is_above = |string: &str| {
            topic.strip_prefix(string).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let mut above = Vec::from_iter(self.topics.iter().filter(|(name, object)| {
            if object.string.is_empty() { *name == BASE_TOPIC } else { is_above(&object.string) }
        }));
        above.sort_by_key(|(_, object)| std::cmp::Reverse(object.string.len()));
        above
    }

    /// An attribute of a topic, from the nearest object that does not leave it to its parent.
    pub(super) fn inherited<T: Default>(
        &self,
        topic: &str,
        attribute: fn(&TopicAttributes) -> Option<T>,
    ) -> T {
        self.topics_above(topic).into_iter().find_map(|(_, object)| attribute(object)).unwrap_or_default()
    }

    /// Admits a copy for each subscription. As with PMSGDLV(ALLDUR) and NPMSGDLV(ALLAVAIL), the only
    /// failure that counts is a durable subscription's, for a persistent message.
    pub(super) fn publish(
        &mut self,
        topic: &Arc<str>,
        Outgoing { descriptor, data, .. }: Outgoing,
        now: Instant,
    ) -> Result<Vec<Admitted>, Reason> {
        require(!self.inherited(topic, |object| object.publishing_inhibited), mqi::MQRC_PUT_INHIBITED)?;
        require(data.len() <= self.attributes.max_message_length as usize, mqi::MQRC_MSG_TOO_BIG_FOR_Q_MGR)?;
        let is_part = descriptor.MsgFlags & (mqi::MQMF_MSG_IN_GROUP | mqi::MQMF_SEGMENT) != 0;
        require(!is_part, mqi::MQRC_MSG_NOT_ALLOWED_IN_GROUP)?;

        let blocking = self.topics_above(topic).into_iter().find(|(_, object)| object.blocks_wildcards);
        let barrier = blocking.map(|(_, object)| object.string.clone()).filter(|string| !string.is_empty());
        let is_reached = |filter: &Filter| {
            filter.matches(topic) && barrier.as_ref().is_none_or(|barrier| filter.spells_out(barrier))
        };
        let mut copies = Vec::new();
        for subscription in self.subscriptions.values().filter(|candidate| is_reached(&candidate.filter)) {
            let selector = subscription.selector.as_ref();
            if selector
                .is_some_and(|selector| !properties::selects(selector, &descriptor, &data, Some(topic)))
            {
                continue;
            }
            let wanted = &subscription.definition;
            let mut descriptor = MQMD {
                MsgId: self.message_ids.next(),
                CorrelId: if wanted.correl_id == NO_ID { descriptor.CorrelId } else { wanted.correl_id },
                UserIdentifier: names::field(&wanted.user),
                AccountingToken: [0; 32],
                ApplIdentityData: names::field(""),
                ..descriptor
            };
            context::set_origin(&mut descriptor, &self.name, mqi::MQAT_BROKER);
            let topic = wanted.adds_topic.then(|| topic.clone());
            let route = self.resolve_queue(&wanted.destination, &wanted.destination_manager);
            let must_arrive = wanted.durable && descriptor.Persistence == mqi::MQPER_PERSISTENT;
            copies.push((route, Outgoing { descriptor, data: data.clone(), topic }, must_arrive));
        }

        let mut admitted = Vec::new();
        for (route, copy, must_arrive) in copies {
            let route = route.ok().filter(|route| !matches!(route.target, Target::Topic(_)));
            match route.and_then(|route| self.dispatch(&route, copy, now).ok()) {
                Some(more) => admitted.extend(more),
                None if must_arrive => {
                    admitted.iter().for_each(|copy| self.withdraw(copy));
                    return Err(mqi::MQRC_PUBLICATION_FAILURE);
                }
                None => {}
            }
        }
        Ok(admitted)
    }
}
