//! The queue manager: its objects, and what each MQI call does to them.

mod attributes;
mod connection;
mod context;
mod get;
mod inquire;
mod open;
mod put;
mod queue;
mod rfh2;
mod stream;

use std::collections::{HashMap, HashSet};

use libmqm_sys as mqi;

pub use attributes::{ChannelAttributes, ManagerAttributes, QueueAttributes};
pub use connection::Connection;
pub use get::{Delivery, GetRequest};
pub use put::Destination;
use queue::Queue;
pub use queue::QueueStatus;

use crate::ids::IdBlock;
use crate::{Reason, require};

/// The queue manager's character set, as in IBM's developer image.
pub const CCSID: i32 = 819;

pub const DEFAULT_QUEUE: &str = "SYSTEM.DEFAULT.LOCAL.QUEUE";
pub const DEFAULT_CHANNEL: &str = "SYSTEM.DEF.SVRCONN";

/// Starts the queue manager's id. No real one can: a name has no hyphen.
pub const SANDBOX_MARK: &str = "mqferry-sandbox";

/// Holds a million messages of 1 KiB.
const DEFAULT_MEMORY_LIMIT: usize = 2 << 30;

/// An index into `QueueManager::queues`.
type QueueId = usize;

/// Queues of all types share one set of names, and channels another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Queue,
    Channel,
}

pub struct QueueManager {
    pub name: String,
    pub attributes: ManagerAttributes,
    pub channels: HashMap<String, ChannelAttributes>,
    /// The developer objects that no script has touched. A new queue manager lacks them, so they yield to a DEFINE.
    pub placeholders: HashSet<(Kind, String)>,
    /// The objects whose DEFINE was skipped.
    pub skipped: HashSet<(Kind, String)>,
    pub memory_limit: usize,
    memory_used: usize,
    /// A deleted queue loses its name but keeps its slot, so a `QueueId` is always valid.
    queues: Vec<Queue>,
    queue_ids: HashMap<String, QueueId>,
    quiescing: bool,
    connections: usize,
    last_block: u32,
    message_ids: IdBlock,
    last_sequence: u64,
}

impl QueueManager {
    /// A queue manager with the objects of IBM's developer image.
    pub fn developer_defaults(name: String) -> Self {
        // Starting from the clock keeps a restarted sandbox from repeating message ids.
        let first_block = jiff::Timestamp::now().as_millisecond() as u32;
        let channels = ["DEV.APP.SVRCONN", "DEV.ADMIN.SVRCONN", "SYSTEM.AUTO.SVRCONN", DEFAULT_CHANNEL];
        let mut manager = Self {
            attributes: ManagerAttributes::default(),
            channels: channels.map(|name| (name.to_owned(), ChannelAttributes::default())).into(),
            placeholders: HashSet::new(),
            skipped: HashSet::new(),
            memory_limit: DEFAULT_MEMORY_LIMIT,
            memory_used: 0,
            queues: Vec::new(),
            queue_ids: HashMap::new(),
            quiescing: false,
            connections: 0,
            last_block: first_block,
            message_ids: IdBlock::new(&name, first_block),
            last_sequence: 0,
            name,
        };
        for queue in [
            "DEV.QUEUE.1",
            "DEV.QUEUE.2",
            "DEV.QUEUE.3",
            "DEV.DEAD.LETTER.QUEUE",
            "SYSTEM.DEAD.LETTER.QUEUE",
            DEFAULT_QUEUE,
            // IBM's JMS client browses this before it uses any other queue.
            "SYSTEM.PROTECTION.POLICY.QUEUE",
        ] {
            manager.set_queue(queue, QueueAttributes::default());
        }
        let queues = manager.queue_ids.keys().map(|name| (Kind::Queue, name.clone()));
        let objects = queues.chain(channels.map(|name| (Kind::Channel, name.to_owned())));
        manager.placeholders = objects.filter(|(_, name)| name.starts_with("DEV.")).collect();
        manager
    }

    pub fn identifier(&self) -> String {
        format!("{SANDBOX_MARK}_{}", self.name)
    }

    pub fn reserve_ids(&mut self) -> IdBlock {
        self.last_block = self.last_block.wrapping_add(1);
        IdBlock::new(&self.name, self.last_block)
    }

    pub fn connection_count(&self) -> usize {
        self.connections
    }

    pub fn set_quiescing(&mut self, quiescing: bool) {
        self.quiescing = quiescing;
        self.queues.iter_mut().for_each(Queue::wake_waiters);
    }

    pub fn queue_status(&self, name: &str) -> Option<QueueStatus> {
        self.queue(name).map(Queue::status)
    }

    pub fn queue_attributes(&self, name: &str) -> Option<&QueueAttributes> {
        self.queue(name).map(|queue| &queue.attributes)
    }

    /// Creates a queue, or changes one and keeps its messages.
    pub fn set_queue(&mut self, name: &str, attributes: QueueAttributes) {
        if let Some(&id) = self.queue_ids.get(name) {
            self.queues[id].attributes = attributes;
            // A get that is waiting must notice GET(DISABLED).
            self.queues[id].wake_waiters();
        } else {
            self.queue_ids.insert(name.to_owned(), self.queues.len());
            self.queues.push(Queue::new(name, attributes));
        }
    }

    pub fn clear_queue(&mut self, name: &str) -> Result<(), Reason> {
        let id = self.unused_queue(name)?;
        self.memory_used -= self.queues[id].clear();
        Ok(())
    }

    pub fn delete_queue(&mut self, name: &str, purge: bool) -> Result<(), Reason> {
        let id = self.unused_queue(name)?;
        require(purge || self.queues[id].depth() == 0, mqi::MQRC_Q_NOT_EMPTY)?;
        self.memory_used -= self.queues[id].clear();
        self.queue_ids.remove(name);
        Ok(())
    }

    fn queue(&self, name: &str) -> Option<&Queue> {
        self.queue_ids.get(name).map(|&id| &self.queues[id])
    }

    fn queue_id(&self, name: &str) -> Result<QueueId, Reason> {
        self.queue_ids.get(name).copied().ok_or(mqi::MQRC_UNKNOWN_OBJECT_NAME)
    }

    fn unused_queue(&self, name: &str) -> Result<QueueId, Reason> {
        let id = self.queue_id(name)?;
        require(!self.queues[id].is_in_use(), mqi::MQRC_OBJECT_IN_USE)?;
        Ok(id)
    }

    /// `fail_if_quiescing` is the call's own option bit, or zero.
    fn check_quiescing(&self, fail_if_quiescing: i32) -> Result<(), Reason> {
        require(!self.quiescing || fail_if_quiescing == 0, mqi::MQRC_Q_MGR_QUIESCING)
    }
}
