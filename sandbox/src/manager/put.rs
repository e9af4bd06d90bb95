//! MQPUT and MQPUT1.

use std::iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use libmqm_sys::{self as mqi, MQHOBJ, MQMD, MQOD, MQPMO};

use super::open::{Object, PUT_CONTEXT};
use super::queue::{HIGHEST_PRIORITY, Message, Position};
use super::stream::Admitted;
use super::{CCSID, Connection, QueueId, QueueManager, context, rfh2};
use crate::ids::NO_ID;
use crate::{Outcome, Reason, at_most_one, names, require};

const SYNCPOINT: i32 = mqi::MQPMO_SYNCPOINT | mqi::MQPMO_NO_SYNCPOINT;
const RESPONSE: i32 = mqi::MQPMO_ASYNC_RESPONSE | mqi::MQPMO_SYNC_RESPONSE;
const FOR_TOPICS: i32 = mqi::MQPMO_WARN_IF_NO_SUBS_MATCHED
    | mqi::MQPMO_RETAIN
    | mqi::MQPMO_SCOPE_QMGR
    | mqi::MQPMO_SUPPRESS_REPLYTO
    | mqi::MQPMO_NOT_OWN_SUBS;
const NOT_IMPLEMENTED: i32 = mqi::MQPMO_LOGICAL_ORDER | mqi::MQPMO_MD_FOR_OUTPUT_ONLY | FOR_TOPICS;
const KNOWN: i32 = SYNCPOINT
    | RESPONSE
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

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// MQPUT.
    Handle(MQHOBJ),
    /// MQPUT1.
    Named(&'a MQOD),
}

impl QueueManager {
    /// Puts a message, and fills in the output fields of `descriptor` and `options`.
    pub fn put(
        &mut self,
        connection: &mut Connection,
        destination: Destination,
        descriptor: &mut MQMD,
        options: &mut MQPMO,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Outcome {
        let (id, open_options) = self.output_queue(connection, destination)?;
        check_options(options)?;
        self.check_quiescing(options.Options & mqi::MQPMO_FAIL_IF_QUIESCING)?;
        let warning = check_descriptor(descriptor)?;
        rfh2::check(descriptor, &data)?;
        let syncpoint = options.Options & mqi::MQPMO_SYNCPOINT != 0;
        if syncpoint {
            self.check_room_in(&connection.work)?;
        }
        context::apply(connection, open_options, options, descriptor)?;
        self.message_ids.assign(descriptor, options.Options);
        let original = self.admit(id, MQMD { BackoutCount: 0, ..*descriptor }, data, now)?;
        let copy = self.admit_copy(&original, now)?;

        for Admitted { queue: id, position, message } in iter::once(original).chain(copy) {
            let queue = &mut self.queues[id];
            if syncpoint {
                queue.uncommitted_puts.entry(connection.id).or_default().insert(position, message);
                if !connection.work.put_queues.contains(&id) {
                    connection.work.put_queues.push(id);
                }
            } else {
                queue.release(position, message);
            }
        }
        // A streamed copy does not count towards MAXUMSGS.
        connection.work.size += i32::from(syncpoint);
        options.ResolvedQName = names::field(&self.queues[id].name);
        options.ResolvedQMgrName = names::field(&self.name);
        options.KnownDestCount = 1;
        Ok(warning)
    }

    /// Puts and commits a message for a test, which has no connection.
    pub fn plant(
        &mut self,
        queue: &str,
        mut descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<(), Reason> {
        let id = self.queue_id(queue)?;
        check_descriptor(&descriptor)?;
        context::apply_own(&mut descriptor);
        self.message_ids.assign(&mut descriptor, mqi::MQPMO_NONE);
        let original = self.admit(id, descriptor, data, now)?;
        let copy = self.admit_copy(&original, now)?;
        for Admitted { queue, position, message } in iter::once(original).chain(copy) {
            self.queues[queue].release(position, message);
        }
        Ok(())
    }

    /// The name of the queue that a put was meant for, or nothing if its handle is bad.
    pub(super) fn name_of(&self, connection: &Connection, destination: Destination) -> String {
        match destination {
            Destination::Named(descriptor) => names::text(&descriptor.ObjectName),
            Destination::Handle(number) => {
                match connection.handles.get(&number).map(|handle| handle.object) {
                    Some(Object::Queue(id)) => self.queues[id].name.clone(),
                    _ => String::new(),
                }
            }
        }
    }

    /// The queue, and the options that it counts as open with.
    fn output_queue(
        &self,
        connection: &mut Connection,
        destination: Destination,
    ) -> Result<(QueueId, i32), Reason> {
        match destination {
            Destination::Handle(number) => {
                let handle = connection.handle(number)?;
                Ok((handle.queue_for(mqi::MQOO_OUTPUT, mqi::MQRC_NOT_OPEN_FOR_OUTPUT)?, handle.options))
            }
            Destination::Named(descriptor) => match self.resolve(descriptor)? {
                Object::Queue(id) => Ok((id, PUT_CONTEXT)),
                Object::QueueManager => Err(mqi::MQRC_OBJECT_TYPE_ERROR),
            },
        }
    }

    /// Applies the queue's limits and defaults, and charges the message to the memory limit.
    pub(super) fn admit(
        &mut self,
        id: QueueId,
        mut descriptor: MQMD,
        data: Arc<[u8]>,
        now: Instant,
    ) -> Result<Admitted, Reason> {
        let queue = &self.queues[id];
        let attributes = &queue.attributes;
        require(!attributes.put_inhibited, mqi::MQRC_PUT_INHIBITED)?;
        require(data.len() <= attributes.max_message_length as usize, mqi::MQRC_MSG_TOO_BIG_FOR_Q)?;
        require(data.len() <= self.attributes.max_message_length as usize, mqi::MQRC_MSG_TOO_BIG_FOR_Q_MGR)?;
        require(queue.depth() < attributes.max_depth as usize, mqi::MQRC_Q_FULL)?;

        if descriptor.Priority == mqi::MQPRI_PRIORITY_AS_Q_DEF {
            descriptor.Priority = attributes.default_priority;
        }
        if descriptor.Persistence == mqi::MQPER_PERSISTENCE_AS_Q_DEF {
            descriptor.Persistence = attributes.default_persistent.into();
        }
        let priority =
            if attributes.first_in_first_out { attributes.default_priority } else { descriptor.Priority };
        self.complete(&mut descriptor);
        let lifetime = u64::try_from(descriptor.Expiry).map(|tenths| Duration::from_millis(tenths * 100));
        let message = Box::new(Message { descriptor, data, expires: lifetime.ok().map(|left| now + left) });

        let memory_used = self.memory_used + message.footprint();
        require(memory_used <= self.memory_limit, mqi::MQRC_Q_SPACE_NOT_AVAILABLE)?;
        self.memory_used = memory_used;
        self.last_sequence += 1;
        Ok(Admitted { queue: id, position: Position::new(priority, self.last_sequence), message })
    }

    /// Fills in what the putter left to the queue manager.
    fn complete(&mut self, descriptor: &mut MQMD) {
        if matches!(descriptor.CodedCharSetId, mqi::MQCCSI_Q_MGR | mqi::MQCCSI_INHERIT) {
            descriptor.CodedCharSetId = CCSID;
        }
        if names::is_blank(&descriptor.Format) {
            descriptor.Format = names::field("");
        }
        descriptor.ReplyToQ = names::field(&names::text(&descriptor.ReplyToQ));
        let reply_to_manager = names::text(&descriptor.ReplyToQMgr);
        descriptor.ReplyToQMgr =
            names::field(if reply_to_manager.is_empty() { &self.name } else { &reply_to_manager });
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
        }
    }
}

fn check_options(options: &MQPMO) -> Result<(), Reason> {
    let valid = options.Options & !KNOWN == 0
        && [SYNCPOINT, RESPONSE, context::OPTIONS].iter().all(|&group| at_most_one(options.Options, group));
    require(valid, mqi::MQRC_OPTIONS_ERROR)?;
    require(options.Options & NOT_IMPLEMENTED == 0, mqi::MQRC_FUNCTION_NOT_SUPPORTED)
}

fn check_descriptor(descriptor: &MQMD) -> Outcome {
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
    Ok(if Priority > HIGHEST_PRIORITY { mqi::MQRC_PRIORITY_EXCEEDS_MAXIMUM } else { mqi::MQRC_NONE })
}
