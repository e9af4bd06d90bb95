//! A connection, its unit of work, and the record of its asynchronous puts.

use std::collections::HashMap;

use libmqm_sys::{self as mqi, MQCHAR, MQHOBJ, MQSTS};

use super::authority::{Authority, ObjectType};
use super::open::Handle;
use super::queue::{Locked, Position};
use super::{QueueId, QueueManager};
use crate::ids::Id;
use crate::{Outcome, Reason, completion, names, require};

/// Must end in `QueueManager::disconnect`, or its messages stay locked.
pub struct Connection {
    pub id: Id,
    /// The whole name, of which a message has room for the start.
    pub(super) principal: String,
    pub(super) user: [MQCHAR; 12],
    pub(super) application: [MQCHAR; 28],
    pub(super) application_type: i32,
    pub(super) handles: HashMap<MQHOBJ, Handle>,
    pub(super) work: UnitOfWork,
    async_puts: AsyncPuts,
}

impl Connection {
    pub fn has_handle(&self, handle: MQHOBJ) -> bool {
        self.handles.contains_key(&handle)
    }

    pub fn opened_name(&mut self, handle: MQHOBJ) -> Result<String, Reason> {
        Ok(self.handle(handle)?.route.name.clone())
    }

    /// Like MQ, hands out the lowest even number that is free.
    pub(super) fn add_handle(&mut self, handle: Handle) -> MQHOBJ {
        let mut number = 2;
        while self.handles.contains_key(&number) {
            number += 2;
        }
        self.handles.insert(number, handle);
        number
    }

    pub(super) fn handle(&mut self, handle: MQHOBJ) -> Result<&mut Handle, Reason> {
        self.handles.get_mut(&handle).ok_or(mqi::MQRC_HOBJ_ERROR)
    }
}

#[derive(Default)]
pub(super) struct UnitOfWork {
    pub gets: Vec<(QueueId, Position)>,
    /// The queues that hold its uncommitted puts.
    pub put_queues: Vec<QueueId>,
    /// Gets and puts so far, for MAXUMSGS.
    pub size: i32,
    /// An asynchronous put failed, so this can only be backed out.
    doomed: bool,
}

/// What the next MQSTAT will report.
#[derive(Default)]
struct AsyncPuts {
    successes: i32,
    warnings: i32,
    failures: i32,
    /// The first failure, or else the first warning, and what it concerned.
    first_problem: Option<(Outcome, Subject)>,
}

/// What a put was meant for.
#[derive(Default)]
pub(super) struct Subject {
    pub is_topic: bool,
    pub name: String,
    pub resolved_queue: String,
    pub resolved_manager: String,
}

impl QueueManager {
    pub fn connect(
        &mut self,
        queue_manager: &str,
        user: &str,
        application: &str,
        application_type: i32,
    ) -> Result<Connection, Reason> {
        // A leading asterisk names a group, and any queue manager that answers will do.
        let any = queue_manager.is_empty() || queue_manager.starts_with('*');
        require(any || queue_manager == self.name, mqi::MQRC_Q_MGR_NAME_ERROR)?;
        require(!self.quiescing, mqi::MQRC_Q_MGR_QUIESCING)?;
        self.authorities.check(user, ObjectType::QueueManager, "", Authority::CONNECT)?;
        self.connections += 1;
        Ok(Connection {
            id: self.reserve_ids().into_connection_id(),
            principal: user.to_owned(),
            user: names::field(user),
            application: names::field(application),
            application_type,
            handles: HashMap::new(),
            work: UnitOfWork::default(),
            async_puts: AsyncPuts::default(),
        })
    }

    /// Backs out and closes whatever the connection still has. MQDISC commits before it comes here.
    pub fn disconnect(&mut self, mut connection: Connection) {
        self.back_out(&mut connection);
        for (number, handle) in connection.handles {
            self.release_handle(connection.id, number, &handle, mqi::MQCO_NONE);
        }
        self.connections -= 1;
    }

    pub fn commit(&mut self, connection: &mut Connection) -> Result<(), Reason> {
        if connection.work.doomed {
            self.back_out(connection);
            return Err(mqi::MQRC_BACKED_OUT);
        }
        let work = std::mem::take(&mut connection.work);
        for (queue, position) in work.gets {
            let Some(got) = self.queues[queue].locked.remove(&position) else { continue };
            self.memory_used -= got.message.footprint();
            self.delete_if_abandoned(queue);
        }
        for id in work.put_queues {
            let queue = &mut self.queues[id];
            let puts = queue.uncommitted_puts.remove(&connection.id).unwrap_or_default();
            for (position, message) in puts.into_ordered() {
                queue.release(position, message);
            }
            self.delete_if_abandoned(id);
        }
        Ok(())
    }

    pub fn back_out(&mut self, connection: &mut Connection) {
        let work = std::mem::take(&mut connection.work);
        for (queue, position) in work.gets {
            let Some(Locked { mut message, own_put }) = self.queues[queue].locked.remove(&position) else {
                continue;
            };
            if own_put {
                self.memory_used -= message.footprint();
            } else {
                message.descriptor.BackoutCount = message.descriptor.BackoutCount.saturating_add(1);
                self.queues[queue].release(position, message);
            }
            self.delete_if_abandoned(queue);
        }
        for id in work.put_queues {
            let puts = self.queues[id].uncommitted_puts.remove(&connection.id).unwrap_or_default();
            self.memory_used -= puts.values().map(|message| message.footprint()).sum::<usize>();
            self.delete_if_abandoned(id);
        }
    }

    /// The queue and the CorrelId of each message that the unit of work has got or put.
    pub fn uncommitted_messages(&self, connection: &Connection) -> Vec<(String, Id)> {
        let work = &connection.work;
        let gets = work
            .gets
            .iter()
            .filter_map(|(id, position)| Some((*id, &self.queues[*id].locked.get(position)?.message)));
        let puts = work.put_queues.iter().flat_map(|&id| {
            let puts = self.queues[id].uncommitted_puts.get(&connection.id);
            puts.into_iter().flat_map(|puts| puts.values()).map(move |message| (id, message))
        });
        gets.chain(puts)
            .map(|(id, message)| (self.queues[id].name.clone(), message.descriptor.CorrelId))
            .collect()
    }

    pub(super) fn check_room_in(&self, work: &UnitOfWork) -> Result<(), Reason> {
        require(work.size < self.attributes.max_uncommitted, mqi::MQRC_SYNCPOINT_LIMIT_REACHED)
    }

    /// Keeps the outcome of an asynchronous put, which has no reply to carry it.
    pub fn record_async_put(
        &self,
        connection: &mut Connection,
        destination: &super::Destination,
        put_options: i32,
        outcome: Outcome,
    ) {
        let puts = &mut connection.async_puts;
        let (count, is_first) = match outcome {
            Ok(mqi::MQRC_NONE) => (&mut puts.successes, false),
            Ok(_) => (&mut puts.warnings, puts.first_problem.is_none()),
            Err(_) => (&mut puts.failures, !matches!(puts.first_problem, Some((Err(_), _)))),
        };
        *count = count.saturating_add(1);
        if is_first {
            connection.async_puts.first_problem = Some((outcome, self.subject_of(connection, destination)));
        }
        connection.work.doomed |= outcome.is_err() && put_options & mqi::MQPMO_SYNCPOINT != 0;
    }

    /// MQSTAT. Reading the record of asynchronous puts resets it.
    pub fn status(&self, connection: &mut Connection, kind: i32, status: &mut MQSTS) -> Result<(), Reason> {
        let puts = match kind {
            mqi::MQSTAT_TYPE_ASYNC_ERROR => std::mem::take(&mut connection.async_puts),
            mqi::MQSTAT_TYPE_RECONNECTION | mqi::MQSTAT_TYPE_RECONNECTION_ERROR => {
                return Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED);
            }
            _ => return Err(mqi::MQRC_STAT_TYPE_ERROR),
        };
        let (outcome, subject) = puts.first_problem.unwrap_or((Ok(mqi::MQRC_NONE), Subject::default()));
        *status = MQSTS {
            Version: status.Version,
            PutSuccessCount: puts.successes,
            PutWarningCount: puts.warnings,
            PutFailureCount: puts.failures,
            ..libmqm_default::MQSTS_DEFAULT
        };
        if outcome != Ok(mqi::MQRC_NONE) {
            (status.CompCode, status.Reason) = completion(outcome);
            status.ObjectType = if subject.is_topic { mqi::MQOT_TOPIC } else { mqi::MQOT_Q };
            status.ObjectName = names::field(&subject.name);
            status.ResolvedObjectName = names::field(&subject.resolved_queue);
            status.ResolvedQMgrName = names::field(&subject.resolved_manager);
        }
        Ok(())
    }
}
