//! The client end of the channel, behind the same `Mqi` trait as IBM's library.

mod calls;
mod link;
#[allow(unsafe_code)]
mod native;
#[allow(unsafe_code)]
mod strings;
mod table;
mod target;
#[allow(unsafe_code)]
mod verbs;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use libmqm_sys::{self as mqi, MQHCONN};
use parking_lot::Mutex;

use crate::ids::Id;
use crate::{Outcome, Reason, at_most_one, require};
use calls::Session;
use target::Target;

const SHARING: i32 =
    mqi::MQCNO_HANDLE_SHARE_NONE | mqi::MQCNO_HANDLE_SHARE_BLOCK | mqi::MQCNO_HANDLE_SHARE_NO_BLOCK;
const RECONNECT: i32 = mqi::MQCNO_RECONNECT | mqi::MQCNO_RECONNECT_DISABLED | mqi::MQCNO_RECONNECT_Q_MGR;
const BINDING: i32 = mqi::MQCNO_LOCAL_BINDING | mqi::MQCNO_CLIENT_BINDING;

/// An MQ client that connects to a sandbox, and to nothing else.
///
/// Dropping it breaks its connections, which backs out their units of work.
#[derive(Default)]
pub struct SandboxMqi {
    connections: Mutex<Connections>,
}

#[derive(Default)]
struct Connections {
    open: HashMap<MQHCONN, Arc<Connection>>,
    last_handle: MQHCONN,
}

struct Connection {
    id: Id,
    sharing: Sharing,
    session: Mutex<Session>,
}

/// Which threads may use a connection handle.
#[derive(PartialEq)]
enum Sharing {
    /// MQ's default: only the thread that connected, which gets the same handle if it connects again.
    None {
        owner: ThreadId,
        queue_manager: String,
        connection_names: String,
    },
    Block,
    NoBlock,
}

impl SandboxMqi {
    pub fn new() -> Self {
        Self::default()
    }

    /// If all fail, the reason is that of the last one that answered. A refused login ends the search.
    fn connect_to_any(&self, targets: &[Target], options: i32) -> Result<(MQHCONN, Id, Reason), Reason> {
        let mut refusal = None;
        for target in targets {
            match self.connect(target, options) {
                Err(mqi::MQRC_HOST_NOT_AVAILABLE) if refusal.is_some() => {}
                Err(reason) if reason != mqi::MQRC_NOT_AUTHORIZED => refusal = Some(reason),
                outcome => return outcome,
            }
        }
        Err(refusal.unwrap_or(mqi::MQRC_Q_MGR_NAME_ERROR))
    }

    /// Returns the handle, the connection's id, and a warning or `MQRC_NONE`.
    fn connect(&self, target: &Target, options: i32) -> Result<(MQHCONN, Id, Reason), Reason> {
        let valid = [SHARING, RECONNECT, BINDING].iter().all(|&group| at_most_one(options, group));
        require(valid, mqi::MQRC_OPTIONS_ERROR)?;
        let sharing = match options & SHARING {
            mqi::MQCNO_HANDLE_SHARE_BLOCK => Sharing::Block,
            mqi::MQCNO_HANDLE_SHARE_NO_BLOCK => Sharing::NoBlock,
            _ => Sharing::None {
                owner: thread::current().id(),
                queue_manager: target.queue_manager.clone(),
                connection_names: target.connection_names.clone(),
            },
        };
        if matches!(sharing, Sharing::None { .. }) {
            let connections = self.connections.lock();
            let mut same = connections.open.iter().filter(|(_, connection)| connection.sharing == sharing);
            let is_alive =
                |connection: &Connection| connection.session.try_lock().is_some_and(|s| !s.is_broken());
            if let Some((&handle, connection)) = same.find(|(_, connection)| is_alive(connection)) {
                return Ok((handle, connection.id, mqi::MQRC_ALREADY_CONNECTED));
            }
        }

        let (session, id) = Session::connect(target)?;
        let mut connections = self.connections.lock();
        let handle = connections.last_handle.checked_add(1).ok_or(mqi::MQRC_MAX_CONNS_LIMIT_REACHED)?;
        connections.last_handle = handle;
        connections.open.insert(handle, Arc::new(Connection { id, sharing, session: Mutex::new(session) }));
        Ok((handle, id, mqi::MQRC_NONE))
    }

    /// The handle is spent afterwards, even if the connection had broken.
    fn disconnect(&self, handle: &mut MQHCONN) -> Outcome {
        self.with_session(*handle, |session| {
            self.connections.lock().open.remove(handle);
            *handle = mqi::MQHC_UNUSABLE_HCONN;
            session.disconnect()
        })
    }

    fn with_session(&self, handle: MQHCONN, call: impl FnOnce(&mut Session) -> Outcome) -> Outcome {
        let connection = self.connections.lock().open.get(&handle).cloned().ok_or(mqi::MQRC_HCONN_ERROR)?;
        let mut session = match connection.sharing {
            Sharing::None { owner, .. } if owner != thread::current().id() => {
                return Err(mqi::MQRC_HCONN_ERROR);
            }
            Sharing::NoBlock => connection.session.try_lock().ok_or(mqi::MQRC_CALL_IN_PROGRESS)?,
            _ => connection.session.lock(),
        };
        call(&mut session)
    }
}
