//! Authority records, and the checks that MQ makes against them.
//!
//! A user whom no record names may do anything. The first record for a user ends that.

use std::collections::HashMap;

use libmqm_sys as mqi;

use super::open::INPUT;
use super::route::{Route, Target};
use super::{Connection, QueueManager};
use crate::wildcard::{self, Part};
use crate::{Reason, require};

/// A set of authorities.
#[derive(Clone, Copy, Default)]
pub struct Authority(u32);

const NAMES: [&str; 21] = [
    "CONNECT", "BROWSE", "GET", "PUT", "INQ", "SET", "PASSID", "PASSALL", "SETID", "SETALL", "ALTUSR", "PUB",
    "SUB", "RESUME", "CHG", "CLR", "DLT", "DSP", "CTRL", "CTRLX", "CRT",
];

impl Authority {
    pub(super) const CONNECT: Self = Self(1);
    const BROWSE: Self = Self(1 << 1);
    const GET: Self = Self(1 << 2);
    const PUT: Self = Self(1 << 3);
    const INQUIRE: Self = Self(1 << 4);
    const SET: Self = Self(1 << 5);
    const PASS_IDENTITY: Self = Self(1 << 6);
    const PASS_ALL: Self = Self(1 << 7);
    const SET_IDENTITY: Self = Self(1 << 8);
    const SET_ALL: Self = Self(1 << 9);
    const ALTERNATE_USER: Self = Self(1 << 10);
    const PUBLISH: Self = Self(1 << 11);
    pub(super) const SUBSCRIBE: Self = Self(1 << 12);
    pub(super) const RESUME: Self = Self(1 << 13);
    const ALL_MQI: Self = Self((1 << 14) - 1);
    const ALL: Self = Self((1 << 20) - 1);

    /// By its keyword in SET AUTHREC.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "NONE" | "SYSTEM" => Some(Self(0)),
            "ALL" => Some(Self::ALL),
            "ALLMQI" => Some(Self::ALL_MQI),
            "ALLADM" => Some(Self::ALL.without(Self::ALL_MQI)),
            _ => NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit)),
        }
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// For each open option, the authorities of which any one will do.
const NEEDS: [(i32, Authority); 9] = {
    let sets_identity = Authority::SET_IDENTITY.with(Authority::SET_ALL);
    let passes_all = Authority::PASS_ALL.with(Authority::SET_ALL);
    [
        (INPUT, Authority::GET),
        (mqi::MQOO_BROWSE, Authority::BROWSE),
        (mqi::MQOO_OUTPUT, Authority::PUT),
        (mqi::MQOO_INQUIRE, Authority::INQUIRE),
        (mqi::MQOO_SET, Authority::SET),
        (mqi::MQOO_PASS_IDENTITY_CONTEXT, Authority::PASS_IDENTITY.with(passes_all).with(sets_identity)),
        (mqi::MQOO_PASS_ALL_CONTEXT, passes_all),
        (mqi::MQOO_SET_IDENTITY_CONTEXT, sets_identity),
        (mqi::MQOO_SET_ALL_CONTEXT, Authority::SET_ALL),
    ]
};

/// These need their authority on the queue manager, as well as on the object.
const SETS_CONTEXT: i32 = mqi::MQOO_SET_IDENTITY_CONTEXT | mqi::MQOO_SET_ALL_CONTEXT;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ObjectType {
    QueueManager,
    Queue,
    Topic,
    RemoteQueueManager,
}

/// By user, and then by type and profile. The queue manager's profile is empty.
#[derive(Default)]
pub struct Records(HashMap<String, HashMap<(ObjectType, String), Authority>>);

impl Records {
    pub fn entry(&mut self, user: &str, kind: ObjectType, profile: &str) -> &mut Authority {
        self.0.entry(user.to_owned()).or_default().entry((kind, profile.to_owned())).or_default()
    }

    /// Whether there was such a record. The user stays subject to checks.
    pub fn remove(&mut self, user: &str, kind: ObjectType, profile: &str) -> bool {
        self.0.get_mut(user).and_then(|records| records.remove(&(kind, profile.to_owned()))).is_some()
    }

    /// Only the most specific of the user's profiles that match the name counts.
    fn allows(&self, user: &str, kind: ObjectType, name: &str, any_of: Authority) -> bool {
        let Some(records) = self.0.get(user) else { return true };
        let matching = records.iter().filter(|((of, profile), _)| *of == kind && covers(profile, name));
        let best = matching.max_by_key(|((_, profile), _)| (profile == name, specificity(profile)));
        best.is_some_and(|(_, granted)| granted.0 & any_of.0 != 0)
    }

    pub(super) fn check(
        &self,
        user: &str,
        kind: ObjectType,
        name: &str,
        any_of: Authority,
    ) -> Result<(), Reason> {
        require(self.allows(user, kind, name, any_of), mqi::MQRC_NOT_AUTHORIZED)
    }
}

/// `?` and `*` stay within a qualifier, and `**` is any number of qualifiers.
fn covers(profile: &str, name: &str) -> bool {
    let part = |qualifier| match qualifier {
        "**" => Part::Many,
        _ => Part::Exactly(wildcard::characters(qualifier, '*', '?', None).unwrap_or_default()),
    };
    let parts = Vec::from_iter(profile.split('.').map(part));
    wildcard::matches(&parts, &Vec::from_iter(name.split('.')), |part, text| {
        wildcard::matches_text(part, text)
    })
}

/// Profiles are compared from the left: a plain character beats `?`, which beats `*`, which beats `**`.
fn specificity(profile: &str) -> Vec<u8> {
    let rank = |byte| match byte {
        0 => 0,
        b'*' => 1,
        b'?' => 2,
        _ => byte,
    };
    profile.replace("**", "\0").bytes().map(rank).collect()
}

impl QueueManager {
    /// The name that is opened is the one that is checked, and not what it resolves to, unless that is a topic.
    pub(super) fn authorize_open(
        &self,
        connection: &Connection,
        route: &Route,
        options: i32,
    ) -> Result<(), Reason> {
        let (records, user) = (&self.authorities, connection.principal.as_str());
        if options & mqi::MQOO_ALTERNATE_USER_AUTHORITY != 0 {
            records.check(user, ObjectType::QueueManager, "", Authority::ALTERNATE_USER)?;
        }
        for (option, any_of) in NEEDS.into_iter().filter(|(option, _)| options & option != 0) {
            if option & SETS_CONTEXT != 0 {
                records.check(user, ObjectType::QueueManager, "", any_of)?;
            }
            if let (Target::Topic(topic), mqi::MQOO_OUTPUT) = (&route.target, option) {
                self.authorize_topic(connection, topic, Authority::PUBLISH)?;
            }
            match (&route.target, &route.other_manager, route.queue()) {
                (Target::QueueManager, ..) => records.check(user, ObjectType::QueueManager, "", any_of)?,
                (Target::Topic(topic), ..) if route.via.is_empty() => {
                    if option != mqi::MQOO_OUTPUT {
                        self.authorize_topic(connection, topic, any_of)?;
                    }
                }
                (_, Some(manager), Some(transmission)) => {
                    let first = route.via.first().unwrap_or(&self.queues[transmission].name);
                    records
                        .check(user, ObjectType::RemoteQueueManager, manager, any_of)
                        .or_else(|_| records.check(user, ObjectType::Queue, first, any_of))?;
                }
                _ => records.check(user, ObjectType::Queue, &route.name, any_of)?,
            }
        }
        Ok(())
    }

    /// Authority on any topic object at or above the topic will do.
    pub(super) fn authorize_topic(
        &self,
        connection: &Connection,
        topic: &str,
        any_of: Authority,
    ) -> Result<(), Reason> {
        let allows =
            |name: &str| self.authorities.allows(&connection.principal, ObjectType::Topic, name, any_of);
        require(self.topics_above(topic).iter().any(|(name, _)| allows(name)), mqi::MQRC_NOT_AUTHORIZED)
    }
}
