//! MQGET, both to remove a message and to browse.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

use libmqm_sys::{self as mqi, MQGMO, MQHOBJ, MQMD};

use super::messages::Messages;
use super::open::INPUT;
use super::queue::{Locked, Message, Position};
use super::route::Indirection;
use super::{CCSID, Connection, QueueId, QueueManager, properties, rfh2, segments};
use crate::ids::{Id, NO_ID};
use crate::{Reason, at_most_one, names, require};

const SYNCPOINT: i32 = mqi::MQGMO_SYNCPOINT | mqi::MQGMO_SYNCPOINT_IF_PERSISTENT;
const BROWSE: i32 = mqi::MQGMO_BROWSE_FIRST | mqi::MQGMO_BROWSE_NEXT | mqi::MQGMO_BROWSE_MSG_UNDER_CURSOR;
const UNDER_CURSOR: i32 = mqi::MQGMO_MSG_UNDER_CURSOR | mqi::MQGMO_BROWSE_MSG_UNDER_CURSOR;
const PROPERTIES: i32 = mqi::MQGMO_PROPERTIES_FORCE_MQRFH2
    | mqi::MQGMO_PROPERTIES_COMPATIBILITY
    | mqi::MQGMO_PROPERTIES_IN_HANDLE
    | mqi::MQGMO_NO_PROPERTIES;
const NOT_IMPLEMENTED: i32 = mqi::MQGMO_SET_SIGNAL
    | mqi::MQGMO_MARK_SKIP_BACKOUT
    | mqi::MQGMO_LOCK
    | mqi::MQGMO_UNLOCK
    | mqi::MQGMO_LOGICAL_ORDER
    | mqi::MQGMO_ALL_MSGS_AVAILABLE
    | mqi::MQGMO_ALL_SEGMENTS_AVAILABLE
    | mqi::MQGMO_MARK_BROWSE_HANDLE
    | mqi::MQGMO_MARK_BROWSE_CO_OP
    | mqi::MQGMO_UNMARK_BROWSE_CO_OP
    | mqi::MQGMO_UNMARK_BROWSE_HANDLE
    | mqi::MQGMO_UNMARKED_BROWSE_MSG
    | mqi::MQGMO_PROPERTIES_IN_HANDLE
    | mqi::MQGMO_NO_PROPERTIES;
const KNOWN: i32 = SYNCPOINT
    | BROWSE
    | UNDER_CURSOR
    | PROPERTIES
    | NOT_IMPLEMENTED
    | mqi::MQGMO_WAIT
    | mqi::MQGMO_COMPLETE_MSG
    | mqi::MQGMO_NO_SYNCPOINT
    | mqi::MQGMO_ACCEPT_TRUNCATED_MSG
    | mqi::MQGMO_FAIL_IF_QUIESCING
    | mqi::MQGMO_CONVERT;
const KNOWN_MATCHES: i32 = mqi::MQMO_MATCH_MSG_ID
    | mqi::MQMO_MATCH_CORREL_ID
    | mqi::MQMO_MATCH_GROUP_ID
    | mqi::MQMO_MATCH_MSG_SEQ_NUMBER
    | mqi::MQMO_MATCH_OFFSET
    | mqi::MQMO_MATCH_MSG_TOKEN;

#[derive(Clone, Copy)]
pub(super) enum Cursor {
    Start,
    On(Position),
}

#[derive(Clone, Copy)]
pub struct GetRequest {
    pub handle: MQHOBJ,
    /// Holds the ids to match, and the character set to convert to.
    pub descriptor: MQMD,
    pub options: MQGMO,
    pub buffer_length: usize,
}

impl GetRequest {
    fn has(&self, option: i32) -> bool {
        self.options.Options & option != 0
    }

    pub fn is_browse(&self) -> bool {
        self.has(BROWSE)
    }

    /// The CorrelId to match, or zeros for any.
    pub fn correl_id(&self) -> Id {
        let matches = self.options.MatchOptions & mqi::MQMO_MATCH_CORREL_ID != 0 && !self.has(UNDER_CURSOR);
        if matches { self.descriptor.CorrelId } else { NO_ID }
    }

    fn check(&self) -> Result<(), Reason> {
        let options = self.options.Options;
        let groups = [SYNCPOINT | mqi::MQGMO_NO_SYNCPOINT, BROWSE | UNDER_CURSOR, PROPERTIES];
        let valid = options & !KNOWN == 0
            && groups.iter().all(|&group| at_most_one(options, group))
            && !(self.has(BROWSE) && self.has(SYNCPOINT));
        require(valid, mqi::MQRC_OPTIONS_ERROR)?;
        require(!self.has(NOT_IMPLEMENTED), mqi::MQRC_FUNCTION_NOT_SUPPORTED)?;
        require(self.options.MatchOptions & !KNOWN_MATCHES == 0, mqi::MQRC_MATCH_OPTIONS_ERROR)?;
        let interval_is_valid = self.options.WaitInterval >= mqi::MQWI_UNLIMITED;
        require(interval_is_valid || !self.has(mqi::MQGMO_WAIT), mqi::MQRC_WAIT_INTERVAL_ERROR)
    }

    /// The CorrelId is left to the index.
    fn wants(&self, position: Position, message: &MQMD) -> bool {
        let ignores = |option: i32| self.options.MatchOptions & option == 0;
        let id_fits =
            |option, wanted: &Id, actual: &Id| ignores(option) || *wanted == NO_ID || wanted == actual;
        let wanted = &self.descriptor;
        self.has(UNDER_CURSOR)
            || (id_fits(mqi::MQMO_MATCH_MSG_ID, &wanted.MsgId, &message.MsgId)
                && id_fits(mqi::MQMO_MATCH_GROUP_ID, &wanted.GroupId, &message.GroupId)
                && (ignores(mqi::MQMO_MATCH_MSG_SEQ_NUMBER) || wanted.MsgSeqNumber == message.MsgSeqNumber)
                && (ignores(mqi::MQMO_MATCH_OFFSET) || wanted.Offset == message.Offset)
                && (ignores(mqi::MQMO_MATCH_MSG_TOKEN) || self.options.MsgToken == position.token()))
    }

    fn is_under_syncpoint(&self, message: &MQMD) -> bool {
        self.has(mqi::MQGMO_SYNCPOINT)
            || (self.has(mqi::MQGMO_SYNCPOINT_IF_PERSISTENT) && message.Persistence == mqi::MQPER_PERSISTENT)
    }

    fn warning_for(&self, message: &MQMD, length: usize) -> Reason {
        let ccsid = match self.descriptor.CodedCharSetId {
            mqi::MQCCSI_Q_MGR => CCSID,
            other => other,
        };
        let as_wanted = message.CodedCharSetId == ccsid && message.Encoding == self.descriptor.Encoding;
        match (length > self.buffer_length, self.has(mqi::MQGMO_ACCEPT_TRUNCATED_MSG)) {
            (true, true) => mqi::MQRC_TRUNCATED_MSG_ACCEPTED,
            (true, false) => mqi::MQRC_TRUNCATED_MSG_FAILED,
            _ if as_wanted || !self.has(mqi::MQGMO_CONVERT) => mqi::MQRC_NONE,
            _ if names::is_blank(&message.Format) => mqi::MQRC_FORMAT_ERROR,
            _ => mqi::MQRC_NOT_CONVERTED,
        }
    }
}

pub struct Delivery {
    pub descriptor: MQMD,
    /// All of it, even when the buffer is shorter.
    pub data: Arc<[u8]>,
    pub token: [u8; 16],
    pub queue_name: [u8; 48],
    pub warning: Reason,
}

impl QueueManager {
    /// Never blocks. If there is no message, `waker` is woken when it is worth asking again.
    pub fn get(
        &mut self,
        connection: &mut Connection,
        request: &GetRequest,
        waker: Option<&Waker>,
        now: Instant,
    ) -> Result<Delivery, Reason> {
        let id = self.input_queue(connection, request)?;
        let Some((position, own_put)) = self.select(connection, id, request, now)? else {
            require(!request.has(UNDER_CURSOR), mqi::MQRC_NO_MSG_UNDER_CURSOR)?;
            if let Some(waker) = waker {
                self.queues[id].waiters.insert((connection.id, request.handle), waker.clone());
            }
            return Err(mqi::MQRC_NO_MSG_AVAILABLE);
        };

        let has_room = self.check_room_in(&connection.work);
        let queue = &mut self.queues[id];
        let messages = match queue.uncommitted_puts.get_mut(&connection.id) {
            Some(own_puts) if own_put => own_puts,
            _ => &mut queue.committed,
        };
        let message = messages.get(&position).ok_or(mqi::MQRC_UNEXPECTED_ERROR)?;
        let (mut descriptor, mut data) = (message.descriptor_at(now), message.data.clone());
        let (mut later_segments, mut inconsistency) = (Vec::new(), mqi::MQRC_NONE);
        if request.has(mqi::MQGMO_COMPLETE_MSG) {
            later_segments =
                segments::following(messages, message, now).ok_or(mqi::MQRC_INVALID_MSG_UNDER_CURSOR)?;
        }
        if !later_segments.is_empty() {
            (data, inconsistency) = segments::join(messages, &mut descriptor, &data, &mut later_segments);
        }
        if let Some(topic) = &message.topic {
            data = rfh2::with_topic(
                &mut descriptor,
                &data,
                topic,
                request.has(mqi::MQGMO_PROPERTIES_FORCE_MQRFH2),
            );
        }
        let warning = match request.warning_for(&descriptor, data.len()) {
            mqi::MQRC_NONE => inconsistency,
            warning => warning,
        };
        let queue_name = names::padded(&queue.name);
        let delivery = Delivery { descriptor, data, token: position.token(), queue_name, warning };
        if delivery.warning == mqi::MQRC_TRUNCATED_MSG_FAILED {
            return Ok(delivery);
        }
        if request.has(BROWSE) {
            let handle = connection.handle(request.handle)?;
            (handle.cursor, handle.saved_context) = (Cursor::On(position), None);
            return Ok(delivery);
        }

        let syncpoint = request.is_under_syncpoint(&delivery.descriptor);
        if syncpoint {
            has_room?;
        } else if !later_segments.is_empty() && descriptor.Persistence == mqi::MQPER_PERSISTENT {
            // MQ joins persistent segments in a unit of work of its own, and a connection can have only one.
            require(connection.work.size == 0, mqi::MQRC_UOW_NOT_AVAILABLE)?;
        }
        for position in std::iter::once(position).chain(later_segments) {
            let message = messages.remove(&position).ok_or(mqi::MQRC_UNEXPECTED_ERROR)?;
            if syncpoint {
                connection.work.gets.push((id, position));
                connection.work.size += 1;
                queue.locked.insert(position, Locked { message, own_put });
            } else {
                self.memory_used -= message.footprint();
            }
        }
        let handle = connection.handle(request.handle)?;
        if handle.options & mqi::MQOO_SAVE_ALL_CONTEXT != 0 {
            handle.saved_context = Some(Box::new(delivery.descriptor));
        }
        Ok(delivery)
    }

    /// Removes the next committed message for a test, which has no connection.
    pub fn take(&mut self, queue: &str, now: Instant) -> Option<(MQMD, Arc<[u8]>)> {
        let id = self.queue_id(queue).ok()?;
        let messages = &mut self.queues[id].committed;
        let position =
            messages.find((Unbounded, Unbounded), NO_ID, |_, _, _| true, now, &mut self.memory_used)?;
        let message = messages.remove(&position)?;
        self.memory_used -= message.footprint();
        Some(message.into_parts(now))
    }

    fn input_queue(&self, connection: &mut Connection, request: &GetRequest) -> Result<QueueId, Reason> {
        let handle = connection.handle(request.handle)?;
        request.check()?;
        let for_browse = handle.queue_for(mqi::MQOO_BROWSE, mqi::MQRC_NOT_OPEN_FOR_BROWSE);
        let for_input = handle.queue_for(INPUT, mqi::MQRC_NOT_OPEN_FOR_INPUT);
        let id = match (request.has(BROWSE), request.has(UNDER_CURSOR)) {
            (true, _) => for_browse?,
            (false, true) => for_browse.and(for_input)?,
            (false, false) => for_input?,
        };
        self.check_quiescing(request.options.Options & mqi::MQGMO_FAIL_IF_QUIESCING)?;
        let inhibits =
            |definition: &Indirection| matches!(definition, Indirection::Alias(alias) if alias.get_inhibited);
        let inhibited =
            self.queues[id].attributes.get_inhibited || self.definitions(&handle.route).any(inhibits);
        require(!inhibited, mqi::MQRC_GET_INHIBITED)?;
        Ok(id)
    }

    /// The message to deliver, and whether it is an uncommitted put of the same connection.
    fn select(
        &mut self,
        connection: &mut Connection,
        id: QueueId,
        request: &GetRequest,
        now: Instant,
    ) -> Result<Option<(Position, bool)>, Reason> {
        let putter = connection.id;
        let handle = connection.handle(request.handle)?;
        if request.has(mqi::MQGMO_BROWSE_FIRST) {
            handle.cursor = Cursor::Start;
        }
        let range = match handle.cursor {
            Cursor::Start if request.has(UNDER_CURSOR) => return Ok(None),
            Cursor::On(position) if request.has(UNDER_CURSOR) => (Included(position), Included(position)),
            Cursor::On(position) if request.has(mqi::MQGMO_BROWSE_NEXT) => (Excluded(position), Unbounded),
            _ => (Unbounded, Unbounded),
        };
        let (queue, memory_used) = (&mut self.queues[id], &mut self.memory_used);
        let is_selected = |Message { descriptor, data, topic, .. }: &Message| {
            let selector = handle.selector.as_ref();
            selector.is_none_or(|selector| properties::selects(selector, descriptor, data, topic.as_deref()))
        };
        let must_be_whole = request.has(mqi::MQGMO_COMPLETE_MSG) && !request.has(UNDER_CURSOR);
        let wanted = |messages: &Messages, position, message: &Message| {
            request.wants(position, &message.descriptor)
                && is_selected(message)
                && (!must_be_whole || segments::following(messages, message, now).is_some())
        };
        let correl_id = request.correl_id();
        let committed = queue.committed.find(range, correl_id, wanted, now, memory_used);
        // Only a get inside the unit of work sees what that has put.
        let own_puts = queue.uncommitted_puts.get_mut(&putter).filter(|_| request.has(SYNCPOINT));
        let wanted = |messages: &Messages, position, message: &Message| {
            wanted(messages, position, message) && request.is_under_syncpoint(&message.descriptor)
        };
        let own = own_puts.and_then(|puts| puts.find(range, correl_id, wanted, now, memory_used));
        Ok([(committed, false), (own, true)].into_iter().filter_map(|(found, own)| Some((found?, own))).min())
    }
}
