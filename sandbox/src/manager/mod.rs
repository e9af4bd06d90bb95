//! The queue manager: its objects, and what each MQI call does to them.

mod attributes;
mod authority;
mod connection;
mod context;
mod get;
mod inquire;
mod messages;
mod open;
mod properties;
mod put;
mod queue;
mod rfh2;
mod route;
mod segments;
mod snapshot;
mod stream;
mod subscribe;
mod topics;
mod transmission;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};

use libmqm_sys as mqi;

pub use attributes::{
    AliasAttributes, ChannelAttributes, ManagerAttributes, PutAttributes, QueueAttributes, RemoteAttributes,
    SubscriptionAttributes, TopicAttributes,
};
pub use authority::{Authority, ObjectType};
pub use connection::Connection;
pub use get::{Delivery, GetRequest};
pub use put::Destination;
pub use queue::QueueStatus;
use queue::{Life, Queue};
pub use route::Indirection;
pub use snapshot::Snapshot;
pub use topics::BASE_TOPIC;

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

/// Queues of all types share one set of names. Channels and topics each have their own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Queue,
    Channel,
    Topic,
}

pub struct QueueManager {
    pub name: String,
    /// QMID.
    pub identifier: String,
    pub attributes: ManagerAttributes,
    pub channels: HashMap<String, ChannelAttributes>,
    pub indirections: HashMap<String, Indirection>,
    pub topics: HashMap<String, TopicAttributes>,
    pub authorities: authority::Records,
    /// Oldest first.
    subscriptions: BTreeMap<u64, subscribe::Subscription>,
    /// The developer objects that no script has touched. A new queue manager lacks them, so they yield to a DEFINE.
    pub placeholders: HashSet<(Kind, String)>,
    /// The objects whose DEFINE was skipped.
    pub skipped: HashSet<(Kind, String)>,
    pub memory_limit: usize,
    memory_used: usize,
    /// A deleted queue loses its name but leaves its slot for the next, so a `QueueId` is always valid.
    queues: Vec<Queue>,
    queue_ids: HashMap<String, QueueId>,
    quiescing: bool,
    connections: usize,
    last_block: u32,
    message_ids: IdBlock,
    last_sequence: u64,
}

/// As in MQ, it tells apart two queue managers of one name. It fills its 48 characters.
fn new_identifier() -> String {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    let (now, number) =
        (jiff::Timestamp::now().as_nanosecond() as u64, STARTED.fetch_add(1, Ordering::Relaxed));
    format!("{SANDBOX_MARK}_{now:016x}{:08x}{number:08x}", std::process::id())
}

impl QueueManager {
    /// A queue manager with the objects of IBM's developer image.
    pub fn developer_defaults(name: String) -> Self {
        // Starting from the clock keeps a restarted sandbox from repeating message ids.
        let first_block = jiff::Timestamp::now().as_millisecond() as u32;
        let channels = ["DEV.APP.SVRCONN", "DEV.ADMIN.SVRCONN", "SYSTEM.AUTO.SVRCONN", DEFAULT_CHANNEL];
        let topics = [(BASE_TOPIC, ""), ("DEV.BASE.TOPIC", "dev/")];
        let topic =
            |string: &str| TopicAttributes { string: string.to_owned(), ..TopicAttributes::default() };
        let mut manager = Self {
            indirections: HashMap::new(),
            topics: topics.map(|(name, string)| (name.to_owned(), topic(string))).into(),
            authorities: authority::Records::default(),
            subscriptions: BTreeMap::new(),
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
            identifier: new_identifier(),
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
        let objects = objects.chain(topics.map(|(name, _)| (Kind::Topic, name.to_owned())));
        manager.placeholders = objects.filter(|(_, name)| name.starts_with("DEV.")).collect();
        manager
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
        self.wake_all();
    }

    pub fn queue_status(&self, name: &str) -> Option<QueueStatus> {
        self.queue(name).map(Queue::status)
    }

    pub fn queue_attributes(&self, name: &str) -> Option<&QueueAttributes> {
        self.queue(name).map(|queue| &queue.attributes)
    }

    /// Creates a queue, or changes one and keeps its messages.
    pub fn set_queue(&mut self, name: &str, attributes: QueueAttributes) -> QueueId {
        if let Some(&id) = self.queue_ids.get(name) {
            self.queues[id].attributes = attributes;
            return id;
        }
        let queue = Queue::new(name, attributes);
        let id = self.queues.iter().position(|old| old.life == Life::Deleted).unwrap_or(self.queues.len());
        match self.queues.get_mut(id) {
            Some(slot) => *slot = queue,
            None => self.queues.push(queue),
        }
        self.queue_ids.insert(name.to_owned(), id);
        id
    }

    /// Has every waiting get look again, because a definition that it depends on may have changed.
    pub fn wake_all(&mut self) {
        self.queues.iter_mut().for_each(Queue::wake_waiters);
    }

    pub fn clear_queue(&mut self, name: &str) -> Result<(), Reason> {
        let id = self.unused_queue(name)?;
        self.memory_used -= self.queues[id].clear();
        Ok(())
    }

    pub fn delete_queue(&mut self, name: &str, purge: bool) -> Result<(), Reason> {
        let id = self.unused_queue(name)?;
        require(purge || self.queues[id].depth() == 0, mqi::MQRC_Q_NOT_EMPTY)?;
        require(self.queues[id].life != Life::Managed, mqi::MQRC_OBJECT_IN_USE)?;
        self.queues[id].life = Life::Abandoned;
        self.delete_if_abandoned(id);
        Ok(())
    }

    fn delete_if_abandoned(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        if queue.life == Life::Abandoned && !queue.is_in_use() {
            queue.life = Life::Deleted;
            self.memory_used -= queue.clear();
            self.queue_ids.remove(&queue.name);
        }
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
