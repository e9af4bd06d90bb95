//! Subscriptions: MQSUB, their managed queues, and their end.

use std::sync::Arc;

use libmqm_sys::{self as mqi, MQHOBJ, MQSD};

use super::attributes::SubscriptionAttributes;
use super::authority::Authority;
use super::open::Handle;
use super::queue::Life;
use super::route::{Route, Target};
use super::topics::Filter;
use super::{Connection, QueueAttributes, QueueId, QueueManager};
use crate::described::Described;
use crate::selector::Selector;
use crate::{Reason, at_most_one, names, require};

const ACCESS: i32 = mqi::MQSO_CREATE | mqi::MQSO_RESUME | mqi::MQSO_ALTER;
const USERS: i32 = mqi::MQSO_FIXED_USERID | mqi::MQSO_ANY_USERID;
const WILDCARDS: i32 = mqi::MQSO_WILDCARD_CHAR | mqi::MQSO_WILDCARD_TOPIC;
const READ_AHEAD: i32 = mqi::MQSO_READ_AHEAD | mqi::MQSO_NO_READ_AHEAD;
const NOT_IMPLEMENTED: i32 = mqi::MQSO_GROUP_SUB
    | mqi::MQSO_SET_IDENTITY_CONTEXT
    | mqi::MQSO_PUBLICATIONS_ON_REQUEST
    | mqi::MQSO_ALTERNATE_USER_AUTHORITY;
const KNOWN: i32 = ACCESS
    | USERS
    | WILDCARDS
    | READ_AHEAD
    | NOT_IMPLEMENTED
    | mqi::MQSO_DURABLE
    | mqi::MQSO_MANAGED
    | mqi::MQSO_NO_MULTICAST
    | mqi::MQSO_NEW_PUBLICATIONS_ONLY
    | mqi::MQSO_FAIL_IF_QUIESCING
    | mqi::MQSO_SET_CORREL_ID
    | mqi::MQSO_SCOPE_QMGR;

/// What the handle of a managed queue allows.
const MANAGED_ACCESS: i32 =
    mqi::MQOO_INPUT_SHARED | mqi::MQOO_BROWSE | mqi::MQOO_INQUIRE | mqi::MQOO_SAVE_ALL_CONTEXT;

pub(super) struct Subscription {
    name: String,
    pub definition: SubscriptionAttributes,
    /// With the topic object's part.
    topic: String,
    pub filter: Filter,
    pub selector: Option<Selector>,
    managed_queue: Option<QueueId>,
    in_use: bool,
}

impl QueueManager {
    /// MQSUB. Returns the handles of the subscription and of its queue, which is `queue` unless it is managed.
    pub fn subscribe(
        &mut self,
        connection: &mut Connection,
        request: &mut Described<MQSD>,
        queue: MQHOBJ,
    ) -> Result<(MQHOBJ, MQHOBJ), Reason> {
        let options = request.fields.Options;
        let has = |option: i32| options & option != 0;
        check(&request.fields)?;
        self.check_quiescing(options & mqi::MQSO_FAIL_IF_QUIESCING)?;
        let name = request.strings.subscription.clone();
        let needs_name = has(mqi::MQSO_DURABLE) || !has(mqi::MQSO_CREATE);
        require(!name.is_empty() || !needs_name, mqi::MQRC_SUB_NAME_ERROR)?;
        self.check_room_for_handles(connection, 2)?;

        let id = match self.subscription_id(&name) {
            None if has(mqi::MQSO_CREATE) => {
                let wanted = self.requested(connection, request, queue)?;
                let topic = self.topic_string(&wanted.topic_object, &wanted.topic_string)?;
                self.authorize_topic(connection, &topic, Authority::SUBSCRIBE)?;
                require(
                    !self.inherited(&topic, |object| object.subscribing_inhibited),
                    mqi::MQRC_SUB_INHIBITED,
                )?;
                let refused = wanted.durable && self.inherited(&topic, |object| object.durability_inhibited);
                require(!refused, mqi::MQRC_DURABILITY_NOT_ALLOWED)?;
                self.create_subscription(&name, wanted)?
            }
            None => return Err(mqi::MQRC_NO_SUBSCRIPTION),
            Some(_) if !has(mqi::MQSO_RESUME | mqi::MQSO_ALTER) => return Err(mqi::MQRC_SUB_ALREADY_EXISTS),
            Some(id) => self.resume(connection, id, request, queue).map(|()| id)?,
        };

        let subscription = self.subscriptions.get_mut(&id).ok_or(mqi::MQRC_UNEXPECTED_ERROR)?;
        subscription.in_use = true;
        request.fields.SubCorrelId = subscription.definition.correl_id;
        request.strings.resolved_topic = subscription.topic.clone();
        request.strings.selector = subscription.definition.selector.clone();
        request.strings.user_data = subscription.definition.user_data.clone();
        let queue = match subscription.managed_queue {
            Some(id) => {
                self.queues[id].open_input += 1;
                self.queues[id].open_handles += 1;
                let route = Route::direct(&self.queues[id].name, Target::Queue(id));
                connection.add_handle(Handle::new(Arc::new(route), MANAGED_ACCESS, None))
            }
            None => queue,
        };
        let route = Route::direct("", Target::Subscription(id));
        Ok((connection.add_handle(Handle::new(Arc::new(route), 0, None)), queue))
    }

    fn requested(
        &mut self,
        connection: &mut Connection,
        Described { fields, strings }: &Described<MQSD>,
        queue: MQHOBJ,
    ) -> Result<SubscriptionAttributes, Reason> {
        let has = |option: i32| fields.Options & option != 0;
        let mut wanted = SubscriptionAttributes {
            topic_object: names::text(&fields.ObjectName),
            topic_string: strings.topic.clone(),
            selector: strings.selector.clone(),
            user_data: strings.user_data.clone(),
            managed: has(mqi::MQSO_MANAGED),
            durable: has(mqi::MQSO_DURABLE),
            character_wildcards: has(mqi::MQSO_WILDCARD_CHAR),
            any_user: has(mqi::MQSO_ANY_USERID),
            user: connection.principal.clone(),
            correl_id: if has(mqi::MQSO_SET_CORREL_ID) { fields.SubCorrelId } else { self.new_correl_id() },
            ..SubscriptionAttributes::default()
        };
        if !wanted.managed {
            let route = connection.handle(queue)?.route.clone();
            require(route.queue().is_some(), mqi::MQRC_HOBJ_ERROR)?;
            self.authorize_open(connection, &route, mqi::MQOO_OUTPUT)?;
            wanted.destination = route.name.clone();
            wanted.destination_manager = route.other_manager.clone().unwrap_or_default();
        }
        Ok(wanted)
    }

    /// MQSO_RESUME takes the subscription as it is, whatever else the MQSD says.
    fn resume(
        &mut self,
        connection: &mut Connection,
        id: u64,
        request: &Described<MQSD>,
        queue: MQHOBJ,
    ) -> Result<(), Reason> {
        let alters = request.fields.Options & mqi::MQSO_ALTER != 0;
        let Subscription { definition, topic, in_use, .. } = &self.subscriptions[&id];
        self.authorize_topic(
            connection,
            topic,
            if alters { Authority::SUBSCRIBE } else { Authority::RESUME },
        )?;
        require(definition.any_user || definition.user == connection.principal, mqi::MQRC_IDENTITY_MISMATCH)?;
        require(!in_use, mqi::MQRC_SUBSCRIPTION_IN_USE)?;
        if !alters {
            return Ok(());
        }
        let (old, topic) = (definition.clone(), topic.clone());
        let mut new = self.requested(connection, request, queue)?;
        require(new.durable == old.durable, mqi::MQRC_DURABILITY_NOT_ALTERABLE)?;
        let names_topic = !new.topic_object.is_empty() || !new.topic_string.is_empty();
        let same_topic = !names_topic || self.topic_string(&new.topic_object, &new.topic_string)? == topic;
        require(
            same_topic && new.character_wildcards == old.character_wildcards,
            mqi::MQRC_TOPIC_NOT_ALTERABLE,
        )?;
        require(new.selector == old.selector, mqi::MQRC_SELECTOR_NOT_ALTERABLE)?;
        require(new.managed == old.managed, mqi::MQRC_OPTIONS_ERROR)?;
        if request.fields.Options & mqi::MQSO_SET_CORREL_ID == 0 {
            new.correl_id = old.correl_id;
        }
        if old.managed {
            new.destination = old.destination;
        }
        (new.topic_object, new.topic_string) = (old.topic_object, old.topic_string);
        self.subscriptions.entry(id).and_modify(|subscription| subscription.definition = new);
        Ok(())
    }

    pub fn new_correl_id(&mut self) -> [u8; 24] {
        let mut id = self.message_ids.next();
        id[3] = b'X';
        id
    }

    /// Takes the place of any subscription of the same name, unless that is in use.
    pub fn create_subscription(
        &mut self,
        name: &str,
        mut definition: SubscriptionAttributes,
    ) -> Result<u64, Reason> {
        let topic = self.topic_string(&definition.topic_object, &definition.topic_string)?;
        let filter = Filter::new(&topic, definition.character_wildcards)?;
        let selector = Selector::parse(&definition.selector)?;
        let mut kept_queue = None;
        if let Some(old) = self.subscription_id(name).and_then(|id| self.subscriptions.get_mut(&id)) {
            require(!old.in_use, mqi::MQRC_SUBSCRIPTION_IN_USE)?;
            kept_queue = old.managed_queue.take_if(|_| definition.managed);
            self.delete_subscription(name)?;
        }
        self.last_sequence += 1;
        let id = self.last_sequence;
        let managed_queue = definition.managed.then(|| {
            let kind = if definition.durable { "DURABLE" } else { "NDURABLE" };
            let attributes = QueueAttributes { max_depth: 999_999_999, ..QueueAttributes::default() };
            kept_queue
                .unwrap_or_else(|| self.set_queue(&format!("SYSTEM.MANAGED.{kind}.{id:016X}"), attributes))
        });
        if let Some(queue) = managed_queue {
            self.queues[queue].life = Life::Managed;
            (definition.destination, definition.destination_manager) =
                (self.queues[queue].name.clone(), String::new());
        }
        let name = name.to_owned();
        let subscription =
            Subscription { name, definition, topic, filter, selector, managed_queue, in_use: false };
        self.subscriptions.insert(id, subscription);
        Ok(id)
    }

    fn subscription_id(&self, name: &str) -> Option<u64> {
        let mut named = self.subscriptions.iter().filter(|(_, subscription)| subscription.name == name);
        named.next().filter(|_| !name.is_empty()).map(|(&id, _)| id)
    }

    pub fn subscription(&self, name: &str) -> Option<&SubscriptionAttributes> {
        self.subscription_id(name).map(|id| &self.subscriptions[&id].definition)
    }

    /// Each subscription's name, which may be empty, and its queue's.
    pub fn subscription_queues(&self) -> Vec<(String, String)> {
        let names = |found: &Subscription| (found.name.clone(), found.definition.destination.clone());
        self.subscriptions.values().map(names).collect()
    }

    pub fn delete_subscription(&mut self, name: &str) -> Result<(), Reason> {
        let id = self.subscription_id(name).ok_or(mqi::MQRC_NO_SUBSCRIPTION)?;
        require(!self.subscriptions[&id].in_use, mqi::MQRC_SUBSCRIPTION_IN_USE)?;
        self.release_subscription(id, true);
        Ok(())
    }

    pub(super) fn is_durable(&self, id: u64) -> bool {
        self.subscriptions.get(&id).is_some_and(|subscription| subscription.definition.durable)
    }

    /// A subscription that is not durable goes, whatever `remove` says.
    pub(super) fn release_subscription(&mut self, id: u64, remove: bool) {
        if self.is_durable(id) && !remove {
            self.subscriptions.entry(id).and_modify(|subscription| subscription.in_use = false);
        } else if let Some(queue) = self.subscriptions.remove(&id).and_then(|removed| removed.managed_queue) {
            self.queues[queue].life = Life::Abandoned;
            self.delete_if_abandoned(queue);
        }
    }
}

fn check(descriptor: &MQSD) -> Result<(), Reason> {
    let options = descriptor.Options;
    let valid = options & !KNOWN == 0
        && options & ACCESS != 0
        && [USERS, WILDCARDS, READ_AHEAD].iter().all(|&group| at_most_one(options, group))
        && at_most_one(options, mqi::MQSO_MANAGED | mqi::MQSO_SET_CORREL_ID);
    require(valid, mqi::MQRC_OPTIONS_ERROR)?;
    let is_plain = options & NOT_IMPLEMENTED == 0
        && descriptor.SubExpiry == mqi::MQEI_UNLIMITED
        && descriptor.PubPriority == mqi::MQPRI_PRIORITY_AS_PUBLISHED
        && descriptor.SubLevel == 1;
    require(is_plain, mqi::MQRC_FUNCTION_NOT_SUPPORTED)
}
