//! MQOPEN and MQCLOSE.

use std::sync::Arc;

use libmqm_sys::{self as mqi, MQHOBJ, MQMD, MQOD};

use super::get::Cursor;
use super::route::{Route, Target};
use super::{Connection, QueueId, QueueManager};
use crate::described::Described;
use crate::ids::Id;
use crate::selector::Selector;
use crate::{Reason, at_most_one, require};

pub const INPUT: i32 = mqi::MQOO_INPUT_AS_Q_DEF | mqi::MQOO_INPUT_SHARED | mqi::MQOO_INPUT_EXCLUSIVE;
const ACCESS: i32 = INPUT | mqi::MQOO_BROWSE | mqi::MQOO_OUTPUT | mqi::MQOO_INQUIRE | mqi::MQOO_SET;
pub const PUT_CONTEXT: i32 = mqi::MQOO_PASS_IDENTITY_CONTEXT
    | mqi::MQOO_PASS_ALL_CONTEXT
    | mqi::MQOO_SET_IDENTITY_CONTEXT
    | mqi::MQOO_SET_ALL_CONTEXT;
const BINDING: i32 = mqi::MQOO_BIND_ON_OPEN | mqi::MQOO_BIND_NOT_FIXED | mqi::MQOO_BIND_ON_GROUP;
const READ_AHEAD: i32 = mqi::MQOO_READ_AHEAD | mqi::MQOO_NO_READ_AHEAD;
const ANY_OBJECT: i32 = mqi::MQOO_INQUIRE | mqi::MQOO_ALTERNATE_USER_AUTHORITY | mqi::MQOO_FAIL_IF_QUIESCING;
const KNOWN: i32 = ACCESS
    | PUT_CONTEXT
    | BINDING
    | READ_AHEAD
    | ANY_OBJECT
    | mqi::MQOO_SAVE_ALL_CONTEXT
    | mqi::MQOO_CO_OP
    | mqi::MQOO_RESOLVE_NAMES
    | mqi::MQOO_RESOLVE_LOCAL_Q
    | mqi::MQOO_NO_MULTICAST;

pub(super) struct Handle {
    pub route: Arc<Route>,
    pub options: i32,
    pub selector: Option<Selector>,
    pub cursor: Cursor,
    /// The last message got, if the handle was opened to save context.
    pub saved_context: Option<Box<MQMD>>,
}

impl Handle {
    pub fn new(route: Arc<Route>, options: i32, selector: Option<Selector>) -> Self {
        Self { route, options, selector, cursor: Cursor::Start, saved_context: None }
    }

    /// The local queue, if the handle was opened with any of the options in `access`.
    pub fn queue_for(&self, access: i32, otherwise: Reason) -> Result<QueueId, Reason> {
        self.route.queue().filter(|_| self.options & access != 0).ok_or(otherwise)
    }
}

impl QueueManager {
    pub fn open(
        &mut self,
        connection: &mut Connection,
        object: &mut Described<MQOD>,
        options: i32,
    ) -> Result<MQHOBJ, Reason> {
        check_options(options)?;
        self.check_quiescing(options & mqi::MQOO_FAIL_IF_QUIESCING)?;
        let route = self.resolve(object)?;
        self.check_room_for_handles(connection, 1)?;
        let reading = INPUT | mqi::MQOO_BROWSE;
        let not_for_type = match route.target {
            Target::Queue(_) => 0,
            Target::QueueManager => !ANY_OBJECT,
            // Only a definition on this queue manager has attributes.
            _ if route.via.is_empty() || route.other_manager.is_some() => {
                reading | mqi::MQOO_INQUIRE | mqi::MQOO_SET
            }
            _ => reading,
        };
        require(options & not_for_type == 0, mqi::MQRC_OPTION_NOT_VALID_FOR_TYPE)?;
        let selector = Selector::parse(&object.strings.selector)?;
        require(selector.is_none() || options & reading != 0, mqi::MQRC_SELECTOR_INVALID_FOR_TYPE)?;
        self.authorize_open(connection, &route, options)?;
        if let Some(id) = route.queue() {
            self.open_queue(id, options)?;
        }
        self.describe(&route, options & mqi::MQOO_RESOLVE_LOCAL_Q != 0, object);
        Ok(connection.add_handle(Handle::new(Arc::new(route), options, selector)))
    }

    pub(super) fn check_room_for_handles(&self, connection: &Connection, count: usize) -> Result<(), Reason> {
        let has_room = connection.handles.len() + count <= self.attributes.max_handles as usize;
        require(has_room, mqi::MQRC_HANDLE_NOT_AVAILABLE)
    }

    pub fn close(&mut self, connection: &mut Connection, number: MQHOBJ, options: i32) -> Result<(), Reason> {
        let id = connection.id;
        let handle = connection.handle(number)?;
        match (options, &handle.route.target) {
            (mqi::MQCO_NONE | mqi::MQCO_QUIESCE, _) | (mqi::MQCO_REMOVE_SUB, Target::Subscription(_)) => {}
            (mqi::MQCO_KEEP_SUB, &Target::Subscription(id)) if self.is_durable(id) => {}
            (mqi::MQCO_DELETE | mqi::MQCO_DELETE_PURGE | mqi::MQCO_KEEP_SUB | mqi::MQCO_REMOVE_SUB, _) => {
                return Err(mqi::MQRC_OPTION_NOT_VALID_FOR_TYPE);
            }
            _ => return Err(mqi::MQRC_OPTIONS_ERROR),
        }
        self.release_handle(id, number, handle, options);
        connection.handles.remove(&number);
        Ok(())
    }

    /// DEFPSIST, of the first definition on the way from an open handle.
    pub fn is_persistent_by_default(&self, connection: &mut Connection, handle: MQHOBJ) -> bool {
        connection.handle(handle).is_ok_and(|handle| self.put_attributes(&handle.route).default_persistent)
    }

    fn open_queue(&mut self, id: QueueId, options: i32) -> Result<(), Reason> {
        let queue = &mut self.queues[id];
        if options & INPUT != 0 {
            let exclusive = options & mqi::MQOO_INPUT_EXCLUSIVE != 0
                || (options & mqi::MQOO_INPUT_AS_Q_DEF != 0 && queue.attributes.default_exclusive)
                || !queue.attributes.shareable;
            let conflicts = queue.open_exclusively || (exclusive && queue.open_input > 0);
            require(!conflicts, mqi::MQRC_OBJECT_IN_USE)?;
            queue.open_exclusively = exclusive;
            queue.open_input += 1;
        }
        queue.open_output += usize::from(options & mqi::MQOO_OUTPUT != 0);
        queue.open_handles += 1;
        Ok(())
    }

    pub(super) fn release_handle(
        &mut self,
        connection: Id,
        number: MQHOBJ,
        handle: &Handle,
        close_options: i32,
    ) {
        if let Target::Subscription(id) = handle.route.target {
            self.release_subscription(id, close_options == mqi::MQCO_REMOVE_SUB);
        }
        let Some(id) = handle.route.queue() else { return };
        let queue = &mut self.queues[id];
        if handle.options & INPUT != 0 {
            queue.open_exclusively = false;
            queue.open_input -= 1;
        }
        queue.open_output -= usize::from(handle.options & mqi::MQOO_OUTPUT != 0);
        queue.open_handles -= 1;
        queue.waiters.remove(&(connection, number));
        self.delete_if_abandoned(id);
    }
}

fn check_options(options: i32) -> Result<(), Reason> {
    let has = |option: i32| options & option != 0;
    let valid = options & !KNOWN == 0
        && has(ACCESS)
        && [INPUT, BINDING, READ_AHEAD].iter().all(|&group| at_most_one(options, group))
        && (has(INPUT) || !has(mqi::MQOO_SAVE_ALL_CONTEXT))
        && (has(mqi::MQOO_OUTPUT) || !has(PUT_CONTEXT))
        && (has(mqi::MQOO_BROWSE) || !has(mqi::MQOO_CO_OP));
    require(valid, mqi::MQRC_OPTIONS_ERROR)
}
