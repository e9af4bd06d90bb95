//! Name resolution: from the name that is opened, through aliases and remote queues, to where messages are.

use std::sync::Arc;

use libmqm_sys::{self as mqi, MQOD};

use super::attributes::{AliasAttributes, PutAttributes, RemoteAttributes};
use super::{QueueId, QueueManager};
use crate::described::Described;
use crate::{Reason, names, require};

/// A queue's name that stands for another.
#[derive(Clone)]
pub enum Indirection {
    Alias(AliasAttributes),
    Remote(RemoteAttributes),
}

impl Indirection {
    pub(super) fn put(&self) -> PutAttributes {
        match self {
            Self::Alias(alias) => alias.put,
            Self::Remote(remote) => remote.put,
        }
    }
}

pub(super) enum Target {
    QueueManager,
    Queue(QueueId),
    Remote { transmission: QueueId, queue: String, manager: String },
    Topic(Arc<str>),
    Subscription(u64),
}

pub(super) struct Route {
    /// ObjectName, as it was opened.
    pub name: String,
    /// ObjectQMgrName, if that is another queue manager's.
    pub other_manager: Option<String>,
    /// The aliases and remote queues that were passed, in order.
    pub via: Vec<String>,
    pub target: Target,
}

impl Route {
    pub fn direct(name: &str, target: Target) -> Self {
        Self { name: name.to_owned(), other_manager: None, via: Vec::new(), target }
    }

    /// The local queue that is held open.
    pub fn queue(&self) -> Option<QueueId> {
        match self.target {
            Target::Queue(id) | Target::Remote { transmission: id, .. } => Some(id),
            _ => None,
        }
    }
}

impl QueueManager {
    pub(super) fn resolve(&self, object: &Described<MQOD>) -> Result<Route, Reason> {
        let descriptor = &object.fields;
        require(descriptor.RecsPresent == 0, mqi::MQRC_FUNCTION_NOT_SUPPORTED)?;
        let (name, manager) = (names::text(&descriptor.ObjectName), names::text(&descriptor.ObjectQMgrName));
        let target = match descriptor.ObjectType {
            mqi::MQOT_Q => return self.resolve_queue(&name, &manager),
            mqi::MQOT_Q_MGR | mqi::MQOT_TOPIC if !self.is_here(&manager) => {
                return Err(mqi::MQRC_UNKNOWN_OBJECT_Q_MGR);
            }
            mqi::MQOT_Q_MGR if self.is_here(&name) => Target::QueueManager,
            mqi::MQOT_TOPIC => Target::Topic(self.topic_string(&name, &object.strings.topic)?.into()),
            mqi::MQOT_Q_MGR | mqi::MQOT_NAMELIST | mqi::MQOT_PROCESS => {
                return Err(mqi::MQRC_UNKNOWN_OBJECT_NAME);
            }
            _ => return Err(mqi::MQRC_OBJECT_TYPE_ERROR),
        };
        Ok(Route::direct(&name, target))
    }

    pub(super) fn resolve_queue(&self, name: &str, manager: &str) -> Result<Route, Reason> {
        let mut via = Vec::new();
        let mut other_manager = (!self.is_here(manager)).then(|| manager.to_owned());
        let target = match self.indirections.get(manager) {
            _ if other_manager.is_none() => self.resolve_here(name, &mut via)?,
            Some(Indirection::Remote(alias)) if alias.remote_queue.is_empty() => {
                via.push(manager.to_owned());
                if self.is_here(&alias.remote_manager) {
                    other_manager = None;
                    self.resolve_here(name, &mut via)?
                } else {
                    self.resolve_remote(name, &alias.remote_manager, &alias.transmission_queue)?
                }
            }
            _ => self.resolve_remote(name, manager, "")?,
        };
        Ok(Route { name: name.to_owned(), other_manager, via, target })
    }

    fn is_here(&self, manager: &str) -> bool {
        manager.is_empty() || manager == self.name
    }

    fn resolve_here(&self, name: &str, via: &mut Vec<String>) -> Result<Target, Reason> {
        let (base, if_unknown) = match self.indirections.get(name) {
            Some(Indirection::Alias(alias)) => {
                via.push(name.to_owned());
                if alias.is_for_topic {
                    let topic = self.topic_string(&alias.target, "");
                    return topic
                        .map(|topic| Target::Topic(topic.into()))
                        .or(Err(mqi::MQRC_UNKNOWN_ALIAS_BASE_Q));
                }
                (alias.target.as_str(), mqi::MQRC_UNKNOWN_ALIAS_BASE_Q)
            }
            _ => (name, mqi::MQRC_UNKNOWN_OBJECT_NAME),
        };
        match self.indirections.get(base) {
            None => self.queue_id(base).map(Target::Queue).or(Err(if_unknown)),
            Some(Indirection::Alias(_)) => Err(mqi::MQRC_ALIAS_BASE_Q_TYPE_ERROR),
            Some(Indirection::Remote(remote)) => {
                via.push(base.to_owned());
                let RemoteAttributes { remote_queue, remote_manager, transmission_queue, .. } = remote;
                require(!remote_queue.is_empty(), mqi::MQRC_REMOTE_Q_NAME_ERROR)?;
                let leaves = !self.is_here(remote_manager) || !transmission_queue.is_empty();
                require(leaves, mqi::MQRC_UNKNOWN_REMOTE_Q_MGR)?;
                self.resolve_remote(remote_queue, remote_manager, transmission_queue)
            }
        }
    }

    /// The transmission queue is the one named, or else the remote queue manager's namesake, or else the default.
    fn resolve_remote(&self, queue: &str, manager: &str, named: &str) -> Result<Target, Reason> {
        let default = &self.attributes.default_transmission_queue;
        let (name, [unknown, not_local, wrong_usage]) = if !named.is_empty() || self.has_queue(manager) {
            let name = if named.is_empty() { manager } else { named };
            (name, [mqi::MQRC_UNKNOWN_XMIT_Q, mqi::MQRC_XMIT_Q_TYPE_ERROR, mqi::MQRC_XMIT_Q_USAGE_ERROR])
        } else {
            require(!default.is_empty(), mqi::MQRC_UNKNOWN_REMOTE_Q_MGR)?;
            let unknown = mqi::MQRC_UNKNOWN_DEF_XMIT_Q;
            (default.as_str(), [unknown, mqi::MQRC_DEF_XMIT_Q_TYPE_ERROR, mqi::MQRC_DEF_XMIT_Q_USAGE_ERROR])
        };
        require(!self.indirections.contains_key(name), not_local)?;
        let transmission = self.queue_id(name).or(Err(unknown))?;
        require(self.queues[transmission].attributes.is_for_transmission, wrong_usage)?;
        Ok(Target::Remote { transmission, queue: queue.to_owned(), manager: manager.to_owned() })
    }

    /// Whether there is a queue of this name, of any type.
    pub fn has_queue(&self, name: &str) -> bool {
        self.queue_ids.contains_key(name) || self.indirections.contains_key(name)
    }

    pub(super) fn definitions<'a>(&'a self, route: &'a Route) -> impl Iterator<Item = &'a Indirection> {
        route.via.iter().filter_map(|name| self.indirections.get(name))
    }

    /// ResolvedQName and ResolvedQMgrName. `locally` asks for a remote queue's transmission queue.
    pub(super) fn resolved_names<'a>(&'a self, route: &'a Route, locally: bool) -> (&'a str, &'a str) {
        match (&route.target, route.queue()) {
            (Target::Remote { queue, manager, .. }, _) if !locally => (queue, manager),
            (_, Some(id)) => (&self.queues[id].name, &self.name),
            _ => ("", ""),
        }
    }

    /// Fills in the output fields of an MQOD.
    pub(super) fn describe(&self, route: &Route, locally: bool, object: &mut Described<MQOD>) {
        let (queue, manager) = self.resolved_names(route, locally);
        let descriptor = &mut object.fields;
        (descriptor.ResolvedQName, descriptor.ResolvedQMgrName) =
            (names::field(queue), names::field(manager));
        let is_remote = matches!(route.target, Target::Remote { .. });
        (descriptor.KnownDestCount, descriptor.UnknownDestCount) = ((!is_remote).into(), is_remote.into());
        if let Target::Topic(topic) = &route.target {
            (descriptor.ResolvedType, object.strings.resolved_topic) = (mqi::MQOT_TOPIC, topic.to_string());
        } else if route.queue().is_some() {
            descriptor.ResolvedType = mqi::MQOT_Q;
        }
    }
}
