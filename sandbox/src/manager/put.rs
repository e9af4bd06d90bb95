//! MQPUT and MQPUT1.

use std::iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use libmqm_sys::{self as mqi, MQHOBJ, MQMD, MQOD, MQPMO};

use super::connection::Subject;
use super::queue::{HIGHEST_PRIORITY, Message, Position};
use super::route::{Indirection, Route, Target};
use super::stream::Admitted;
use super::{CCSID, Connection, PutAttributes, QueueId, QueueManager, context, rfh2};
use crate::described::Described;
use crate::ids::NO_ID;
use crate::{Outcome, Reason, at_most_one, names, require};

const SYNCPOINT: i32 = mqi::MQPMO_SYNCPOINT | mqi::MQPMO_NO_SYNCPOINT;
const RESPONSE: i32 = mqi::MQPMO_ASYNC_RESPONSE | mqi::MQPMO_SYNC_RESPONSE;
const FOR_TOPICS: i32 =
    mqi::MQPMO_WARN_IF_NO_SUBS_MATCHED | mqi::MQPMO_SCOPE_QMGR | mqi::MQPMO_SUPPRESS_REPLYTO;
const NOT_IMPLEMENTED: i32 =
    mqi::MQPMO_LOGICAL_ORDER | mqi::MQPMO_MD_FOR_OUTPUT_ONLY | mqi::MQPMO_RETAIN | mqi::MQPMO_NOT_OWN_SUBS;
const KNOWN: i32 = SYNCPOINT
    | RESPONSE
    | FOR_TOPICS
    | NOT_IMPLEMENTED
    | context::OPTIONS
    | mqi::MQPMO_NEW_MSG_ID
    | mqi::MQPMO_NEW_CORREL_ID
    | mqi::MQPMO_ALTERNATE_USER_AUTHORITY
    | mqi::MQPMO_FAIL_IF_QUIESCING
    | mqi::MQPMO_RESOLVE_LOCAL_Q;

const REPORTS: i32 = mqi::MQRO_EXCEPTION
    | mqi::MQRO_EXPIRATION
    | mqi::MQRO_COA
    | mqi::MQRO_COD
    | mqi::MQRO_PAN
    | mqi::MQRO_NAN;
const IN_GROUP: i32 = mqi::MQMF_MSG_IN_GROUP | mqi::MQMF_LAST_MSG_IN_GROUP;
const SEGMENT: i32 = mqi::MQMF_SEGMENT | mqi::MQMF_LAST_SEGMENT;

/// What an MQPUT1 opens its queue with, for each put option that needs an open option.
const IMPLIED_BY_PUT1: [(i32, i32); 5] = [
    (mqi::MQPMO_PASS_IDENTITY_CONTEXT, mqi::MQOO_PASS_IDENTITY_CONTEXT),
    (mqi::MQPMO_PASS_ALL_CONTEXT, mqi::MQOO_PASS_ALL_CONTEXT),
    (mqi::MQPMO_SET_IDENTITY_CONTEXT, mqi::MQOO_SET_IDENTITY_CONTEXT),
    (mqi::MQPMO_SET_ALL_CONTEXT, mqi::MQOO_SET_ALL_CONTEXT),
    (mqi::MQPMO_ALTERNATE_USER_AUTHORITY, mqi::MQOO_ALTERNATE_USER_AUTHORITY),
];

pub enum Destination<'a> {
    /// MQPUT.
    Handle(MQHOBJ),
    /// MQPUT1.
    Named(&'a mut Described<MQOD>),
}

/// A message on its way to a queue.
pub(super) struct Outgoing {
    pub descriptor: MQMD,
    pub data: Arc<[u8]>,
    pub topic: Option<Arc<str>>,
}

impl QueueManager {
    /// Puts a message, and fills in the output fields of `descriptor` and `options`.
    pub fn put(
        &mut self,
        connection: &mut Connection,
        destination: &mut Destination,
        descriptor: &mut MQMD,
        options: &mut MQPMO,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Outcome {
        let asked = options.Options;
        let has = |option: i32| asked & option != 0;
        let (route, open_options) = self.output_route(connection, destination, asked)?;
        check_options(options)?;
        self.check_quiescing(asked & mqi::MQPMO_FAIL_IF_QUIESCING)?;
        let is_topic = matches!(route.target, Target::Topic(_));
        let no_reply = (is_topic && has(mqi::MQPMO_SUPPRESS_REPLYTO)).then(|| names::field(""));
        let reply_to = no_reply.unwrap_or(descriptor.ReplyToQ);
        let mut warning = check_descriptor(&MQMD { ReplyToQ: reply_to, ..*descriptor }, &data)?;
        // A later segment has the format of its message, but not the header.
        if descriptor.MsgFlags & SEGMENT == 0 || descriptor.Offset == 0 {
            rfh2::check(descriptor, &data)?;
        }
        let syncpoint = has(mqi::MQPMO_SYNCPOINT);
        if syncpoint {
            self.check_room_in(&connection.work)?;
        }
        context::apply(connection, open_options, options, descriptor)?;
        self.message_ids.assign(descriptor, asked);
        let admitted =
            self.send(&route, MQMD { BackoutCount: 0, ReplyToQ: reply_to, ..*descriptor }, data, now)?;
        if admitted.is_empty() && has(mqi::MQPMO_WARN_IF_NO_SUBS_MATCHED) {
            warning = mqi::MQRC_NO_SUBS_MATCHED;
        }

        for Admitted { queue: id, position, message } in admitted {
            let queue = &mut self.queues[id];
            queue.admitted -= 1;
            if syncpoint {
                queue.uncommitted_puts.entry(connection.id).or_default().insert(position, message);
                if !connection.work.put_queues.contains(&id) {
                    connection.work.put_queues.push(id);
                }
            } else {
                queue.release(position, message);
            }
        }
        // Copies, whether streamed or for subscribers, do not count towards MAXUMSGS.
        connection.work.size += i32::from(syncpoint);
        let locally = has(mqi::MQPMO_RESOLVE_LOCAL_Q);
        let (queue, manager) = self.resolved_names(&route, locally);
        (options.ResolvedQName, options.ResolvedQMgrName) = (names::field(queue), names::field(manager));
        let is_remote = matches!(route.target, Target::Remote { .. });
        (options.KnownDestCount, options.UnknownDestCount) = ((!is_remote).into(), is_remote.into());
        if let Destination::Named(object) = destination {
            self.describe(&route, locally, object);
        }
        Ok(warning)
    }

    /// Puts and commits a message for a test, which has no connection.
    pub fn plant(
        &mut self,
        queue: &str,
        descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<(), Reason> {
        self.plant_at(&self.resolve_queue(queue, "")?, descriptor, data, now)
    }

    /// As `plant`, to a topic.
    pub fn plant_publication(
        &mut self,
        topic: &str,
        descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<(), Reason> {
        let target = Target::Topic(self.topic_string("", topic)?.into());
        self.plant_at(&Route::direct("", target), descriptor, data, now)
    }

    fn plant_at(
        &mut self,
        route: &Route,
        mut descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<(), Reason> {
        check_descriptor(&descriptor, &data)?;
        context::apply_own(&mut descriptor);
        self.message_ids.assign(&mut descriptor, mqi::MQPMO_NONE);
        for Admitted { queue, position, message } in self.send(route, descriptor, data, now)? {
            self.queues[queue].admitted -= 1;
            self.queues[queue].release(position, message);
        }
        Ok(())
    }

    /// What a put was meant for, as far as that can be told.
    pub(super) fn subject_of(&self, connection: &Connection, destination: &Destination) -> Subject {
        let (name, route) = match destination {
            Destination::Named(object) => {
                (names::text(&object.fields.ObjectName), self.resolve(object).ok().map(Arc::new))
            }
            Destination::Handle(number) => match connection.handles.get(number) {
                Some(handle) => (handle.route.name.clone(), Some(handle.route.clone())),
                None => (String::new(), None),
            },
        };
        let (queue, manager) = route.as_ref().map_or(("", ""), |route| self.resolved_names(route, false));
        Subject {
            is_topic: route.as_ref().is_some_and(|route| route.via.is_empty() && route.queue().is_none()),
            name,
            resolved_queue: queue.to_owned(),
            resolved_manager: manager.to_owned(),
        }
    }

    /// The route, and the options that it counts as open with.
    fn output_route(
        &self,
        connection: &mut Connection,
        destination: &Destination,
        put_options: i32,
    ) -> Result<(Arc<Route>, i32), Reason> {
        match destination {
            Destination::Handle(number) => {
                let handle = connection.handle(*number)?;
                require(handle.options & mqi::MQOO_OUTPUT != 0, mqi::MQRC_NOT_OPEN_FOR_OUTPUT)?;
                Ok((handle.route.clone(), handle.options))
            }
            Destination::Named(object) => {
                let route = self.resolve(object)?;
                require(!matches!(route.target, Target::QueueManager), mqi::MQRC_OBJECT_TYPE_ERROR)?;
                require(object.strings.selector.is_empty(), mqi::MQRC_SELECTOR_INVALID_FOR_TYPE)?;
                let implied = IMPLIED_BY_PUT1.iter().filter(|(put, _)| put_options & put != 0);
                let options = implied.fold(mqi::MQOO_OUTPUT, |options, (_, open)| options | open);
                self.authorize_open(connection, &route, options)?;
                Ok((Arc::new(route), options))
            }
        }
    }

    /// The defaults are those of the first definition on the route.
    pub(super) fn put_attributes(&self, route: &Route) -> PutAttributes {
        match (self.definitions(route).next(), route.queue(), &route.target) {
            (Some(definition), ..) => definition.put(),
            (_, Some(id), _) => self.queues[id].attributes.put,
            (.., Target::Topic(topic)) => PutAttributes {
                inhibited: false,
                default_priority: self.inherited(topic, |object| object.default_priority),
                default_persistent: self.inherited(topic, |object| object.default_persistent),
            },
            _ => PutAttributes::default(),
        }
    }

    fn send(
        &mut self,
        route: &Route,
        mut descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<Vec<Admitted>, Reason> {
        let defaults = self.put_attributes(route);
        if descriptor.Priority == mqi::MQPRI_PRIORITY_AS_Q_DEF {
            descriptor.Priority = defaults.default_priority;
        }
        if descriptor.Persistence == mqi::MQPER_PERSISTENCE_AS_Q_DEF {
            descriptor.Persistence = defaults.default_persistent.into();
        }
        self.complete(&mut descriptor, data.len());
        self.dispatch(route, Outgoing { descriptor, data, topic: None }, now)
    }

    /// Admits a message, and each copy of it, to the queues that the route leads to.
    pub(super) fn dispatch(
        &mut self,
        route: &Route,
        mut message: Outgoing,
        now: Instant,
    ) -> Result<Vec<Admitted>, Reason> {
        require(
            self.definitions(route).all(|definition| !definition.put().inhibited),
            mqi::MQRC_PUT_INHIBITED,
        )?;
        let id = match &route.target {
            Target::Queue(id) => *id,
            Target::Remote { transmission, queue, manager } => {
                let (descriptor, data) =
                    self.wrap_for_transmission((queue, manager), message.descriptor, &message.data);
                message = Outgoing { descriptor, data, topic: None };
                *transmission
            }
            Target::Topic(topic) => return self.publish(topic, message, now),
            Target::QueueManager | Target::Subscription(_) => return Err(mqi::MQRC_NOT_OPEN_FOR_OUTPUT),
        };
        let original = self.admit(id, message, now)?;
        let copy = self.admit_copy(&original, now)?;
        Ok(iter::once(original).chain(copy).collect())
    }

    /// Applies the queue's limits, and charges the message to the memory limit.
    pub(super) fn admit(&mut self, id: QueueId, message: Outgoing, now: Instant) -> Result<Admitted, Reason> {
        let Outgoing { mut descriptor, data, topic } = message;
        let queue = &self.queues[id];
        let attributes = &queue.attributes;
        require(!attributes.put.inhibited, mqi::MQRC_PUT_INHIBITED)?;
        require(data.len() <= attributes.max_message_length as usize, mqi::MQRC_MSG_TOO_BIG_FOR_Q)?;
        require(data.len() <= self.attributes.max_message_length as usize, mqi::MQRC_MSG_TOO_BIG_FOR_Q_MGR)?;
        require(queue.depth() + queue.admitted < attributes.max_depth as usize, mqi::MQRC_Q_FULL)?;

        let priority =
            if attributes.first_in_first_out { attributes.put.default_priority } else { descriptor.Priority };
        if let Some(cap) = attributes.longest_expiry
            && !(0..=cap).contains(&descriptor.Expiry)
        {
            descriptor.Expiry = cap;
        }
        let lifetime = u64::try_from(descriptor.Expiry).map(|tenths| Duration::from_millis(tenths * 100));
        let message =
            Box::new(Message { descriptor, data, expires: lifetime.ok().map(|left| now + left), topic });

        let memory_used = self.memory_used + message.footprint();
        require(memory_used <= self.memory_limit, mqi::MQRC_Q_SPACE_NOT_AVAILABLE)?;
        self.memory_used = memory_used;
        self.queues[id].admitted += 1;
        self.last_sequence += 1;
        Ok(Admitted { queue: id, position: Position::new(priority, self.last_sequence), message })
    }

    /// Undoes `admit`.
    pub(super) fn withdraw(&mut self, admitted: &Admitted) {
        self.memory_used -= admitted.message.footprint();
        self.queues[admitted.queue].admitted -= 1;
    }

    /// Fills in what the putter left to the queue manager.
    fn complete(&mut self, descriptor: &mut MQMD, length: usize) {
        if matches!(descriptor.CodedCharSetId, mqi::MQCCSI_Q_MGR | mqi::MQCCSI_INHERIT) {
            descriptor.CodedCharSetId = CCSID;
        }
        if names::is_blank(&descriptor.Format) {
            descriptor.Format = names::field("");
        }
        let (queue, manager) = (names::text(&descriptor.ReplyToQ), names::text(&descriptor.ReplyToQMgr));
        (descriptor.ReplyToQ, descriptor.ReplyToQMgr) = match self.indirections.get(&queue) {
            _ if !manager.is_empty() => (names::field(&queue), names::field(&manager)),
            Some(Indirection::Remote(remote)) => {
                (names::field(&remote.remote_queue), names::field(&remote.remote_manager))
            }
            _ => (names::field(&queue), names::field(&self.name)),
        };
        for kind in [IN_GROUP, SEGMENT] {
            // The last of a group is in the group, and a last segment is a segment.
            if descriptor.MsgFlags & kind != 0 {
                descriptor.MsgFlags |= kind & (mqi::MQMF_MSG_IN_GROUP | mqi::MQMF_SEGMENT);
            }
        }
        if descriptor.MsgFlags & (IN_GROUP | SEGMENT | mqi::MQMF_SEGMENTATION_ALLOWED) == 0 {
            descriptor.GroupId = NO_ID;
        } else if descriptor.GroupId == NO_ID {
            descriptor.GroupId = self.message_ids.next();
        }
        if descriptor.MsgFlags & IN_GROUP == 0 {
            descriptor.MsgSeqNumber = 1;
        }
        if descriptor.MsgFlags & SEGMENT == 0 {
            descriptor.Offset = 0;
        } else if descriptor.MsgType != mqi::MQMT_REPORT {
            descriptor.OriginalLength = length as i32;
        }
    }
}

fn check_options(options: &MQPMO) -> Result<(), Reason> {
    let valid = options.Options & !KNOWN == 0
        && [SYNCPOINT, RESPONSE, context::OPTIONS].iter().all(|&group| at_most_one(options.Options, group));
    require(valid, mqi::MQRC_OPTIONS_ERROR)?;
    require(options.Options & NOT_IMPLEMENTED == 0, mqi::MQRC_FUNCTION_NOT_SUPPORTED)
}

fn check_descriptor(descriptor: &MQMD, data: &[u8]) -> Outcome {
    let MQMD { MsgType, Expiry, Feedback, Priority, Persistence, Report, .. } = *descriptor;
    require((mqi::MQMT_SYSTEM_FIRST..=mqi::MQMT_APPL_LAST).contains(&MsgType), mqi::MQRC_MSG_TYPE_ERROR)?;
    require(Expiry == mqi::MQEI_UNLIMITED || (1..=999_999_999).contains(&Expiry), mqi::MQRC_EXPIRY_ERROR)?;
    require((mqi::MQFB_NONE..=mqi::MQFB_APPL_LAST).contains(&Feedback), mqi::MQRC_FEEDBACK_ERROR)?;
    require(Priority >= mqi::MQPRI_PRIORITY_AS_Q_DEF, mqi::MQRC_PRIORITY_ERROR)?;
    let persistences = mqi::MQPER_NOT_PERSISTENT..=mqi::MQPER_PERSISTENCE_AS_Q_DEF;
    require(persistences.contains(&Persistence), mqi::MQRC_PERSISTENCE_ERROR)?;
    let needs_reply_queue = MsgType == mqi::MQMT_REQUEST || Report & REPORTS != 0;
    require(!needs_reply_queue || !names::is_blank(&descriptor.ReplyToQ), mqi::MQRC_MISSING_REPLY_TO_Q)?;
    let numbered = descriptor.MsgFlags & IN_GROUP == 0 || descriptor.MsgSeqNumber >= 1;
    require(numbered, mqi::MQRC_MSG_SEQ_NUMBER_ERROR)?;
    let placed = descriptor.MsgFlags & SEGMENT == 0 || (0..=999_999_999).contains(&descriptor.Offset);
    require(placed, mqi::MQRC_OFFSET_ERROR)?;
    require(
        descriptor.MsgFlags & SEGMENT != mqi::MQMF_SEGMENT || !data.is_empty(),
        mqi::MQRC_SEGMENT_LENGTH_ZERO,
    )?;
    Ok(if Priority > HIGHEST_PRIORITY { mqi::MQRC_PRIORITY_EXCEEDS_MAXIMUM } else { mqi::MQRC_NONE })
}
