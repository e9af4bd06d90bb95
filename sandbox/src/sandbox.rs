//! The handle through which a program starts, alters, breaks and inspects a sandbox.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::manager::QueueManager;
use crate::server::{Listener, Shared};
use crate::{Fault, HeldCall, Hold, MqscError, MqscReport, QueueStatus, Snapshot, TestMessage, mqsc, names};

#[derive(Clone, Debug)]
pub struct Options {
    pub listen: SocketAddr,
    pub queue_manager: String,
}

impl Default for Options {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), queue_manager: "QM1".to_owned() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("'{0}' is not a queue manager name: use 1 to 48 letters, digits or . / _ %")]
    QueueManagerName(String),
    #[error("the sandbox cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
}

/// A running queue manager. Dropping it stops it, and its messages are gone.
pub struct Sandbox {
    shared: Arc<Shared>,
    listener: Listener,
}

impl Sandbox {
    pub fn start(options: Options) -> Result<Self, StartError> {
        let Options { listen: address, queue_manager } = options;
        if !names::is_object_name(&queue_manager, 48) {
            return Err(StartError::QueueManagerName(queue_manager));
        }
        let shared = Arc::new(Shared::new(QueueManager::developer_defaults(queue_manager)));
        let listener = Listener::start(address, shared.clone())
            .map_err(|cause| StartError::Listen { address, cause })?;
        Ok(Self { shared, listener })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    pub fn port(&self) -> u16 {
        self.address().port()
    }

    /// Runs a script up to its first error. The commands before that one stay applied.
    pub fn mqsc(&self, script: &str) -> Result<MqscReport, MqscError> {
        mqsc::run(&mut self.shared.manager.lock(), script)
    }

    /// From now on, `user` must give this password.
    pub fn set_password(&self, user: &str, password: &str) {
        self.shared.logins.lock().set_password(user, password);
    }

    /// How many logins have been tried with credentials, right or wrong.
    pub fn login_attempts(&self) -> u64 {
        self.shared.logins.lock().attempts()
    }

    /// Sets how many bytes all messages may take. A put beyond that fails with 2056.
    pub fn set_memory_limit(&self, bytes: usize) {
        self.shared.manager.lock().memory_limit = bytes;
    }

    /// While quiescing, new connections and calls that ask to fail if quiescing get 2161.
    pub fn set_quiescing(&self, quiescing: bool) {
        self.shared.manager.lock().set_quiescing(quiescing);
    }

    /// Closes every socket, and returns once their units of work are backed out.
    pub fn drop_connections(&self) {
        self.listener.drop_connections();
    }

    /// An unreachable sandbox drops its connections and hangs up on new ones. It keeps its port.
    pub fn set_reachable(&self, reachable: bool) {
        self.listener.set_reachable(reachable);
    }

    /// Makes all that the sandbox sends this late, like a longer round trip. What is under way when a socket ends is lost.
    pub fn set_reply_delay(&self, delay: Duration) {
        self.shared.reply_delay.set(delay);
    }

    /// A polling sandbox answers a busy client sooner, and takes CPU time that nothing else wants.
    pub fn set_polling(&self, is_polling: bool) {
        self.shared.is_polling.store(is_polling, Ordering::Relaxed);
    }

    pub fn fail_call(&self, fault: Fault) {
        self.shared.faults.lock().add(fault);
    }

    /// How many faults have yet to strike.
    pub fn pending_faults(&self) -> usize {
        self.shared.faults.lock().pending()
    }

    /// Stops one call, and its socket, until the result is released or dropped. Other sockets go on.
    pub fn hold_call(&self, hold: Hold) -> HeldCall {
        self.shared.holds.lock().add(hold)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.shared.manager.lock().snapshot()
    }

    /// Drops every connection, and gives each queue the messages that it had. Definitions and the identifier stay.
    pub fn restore(&self, snapshot: &Snapshot) {
        self.listener.while_closed(|| self.shared.manager.lock().restore(snapshot));
    }

    /// What MQINQ gives for MQCA_Q_MGR_IDENTIFIER.
    pub fn identifier(&self) -> String {
        self.shared.manager.lock().identifier.clone()
    }

    /// A queue's committed messages in delivery order, with those that an uncommitted get has locked. None is taken.
    pub fn messages(&self, queue: &str) -> Option<Vec<TestMessage>> {
        let messages = self.shared.manager.lock().committed_messages(queue, Instant::now())?;
        Some(messages.iter().map(|(descriptor, data)| TestMessage::from_parts(descriptor, data)).collect())
    }

    pub fn queue_status(&self, name: &str) -> Option<QueueStatus> {
        self.shared.manager.lock().queue_status(name)
    }

    /// How many MQ connections are open. Several may share a socket.
    pub fn connection_count(&self) -> usize {
        self.shared.manager.lock().connection_count()
    }

    /// Puts and commits a message. The queue's limits apply, but headers in the data are not
    /// checked, so that a test can plant a malformed one. The error is an MQ reason code.
    pub fn put(&self, queue: &str, message: TestMessage) -> Result<(), i32> {
        let (descriptor, data) = (message.descriptor(), message.data.into());
        self.shared.manager.lock().plant(queue, descriptor, data, Instant::now())
    }

    /// As `put`, to every subscription that matches a topic string.
    pub fn publish(&self, topic: &str, message: TestMessage) -> Result<(), i32> {
        let (descriptor, data) = (message.descriptor(), message.data.into());
        self.shared.manager.lock().plant_publication(topic, descriptor, data, Instant::now())
    }

    /// Each subscription's name, which may be empty, and the name of its queue. The oldest comes first.
    pub fn subscriptions(&self) -> Vec<(String, String)> {
        self.shared.manager.lock().subscription_queues()
    }

    /// Removes the next committed message, even while gets are inhibited.
    pub fn take(&self, queue: &str) -> Option<TestMessage> {
        let (descriptor, data) = self.shared.manager.lock().take(queue, Instant::now())?;
        Some(TestMessage::from_parts(&descriptor, &data))
    }
}
