//! The queue manager that the contract runs against.

use libmqm_sys as mqi;
use mqferry_mq::{Endpoint, LARGEST_MESSAGE, MqError, Mqi, Reconnect, Transport};

use crate::{Completion, Connection, Scratch, failed};

#[derive(Clone)]
pub struct Subject {
    library: &'static Mqi,
    pub endpoint: Endpoint,
    pub scratch: Scratch,
    pub largest_message: i32,
    /// The QMID of the only queue manager that may be touched.
    pub manager_id: Option<String>,
}

impl Subject {
    /// The library is never unloaded.
    pub fn new(library: Mqi, endpoint: Endpoint, scratch: Scratch) -> Self {
        let endpoint = Endpoint { reconnect: Reconnect::Disabled, ..endpoint };
        Self {
            library: Box::leak(Box::new(library)),
            endpoint,
            scratch,
            largest_message: LARGEST_MESSAGE,
            manager_id: None,
        }
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        let connection = self.try_connect().unwrap_or_else(|error| panic!("{error}"));
        if let Some(expected) = &self.manager_id {
            let found = connection.manager_name(mqi::MQCA_Q_MGR_IDENTIFIER);
            assert!(found == *expected, "the connection has led to another queue manager, {found}");
        }
        connection
    }

    pub fn refusal(&self) -> Option<Completion> {
        self.try_connect().err().map(|error| failed(error.reason))
    }

    fn try_connect(&self) -> Result<Connection, MqError> {
        let library = self.library.clone();
        let (handle, tls) =
            mqferry_mq::Connection::connect_raw(library, &self.endpoint, self.largest_message)?;
        Ok(Connection { mqi: &**self.library, handle, _tls: Some(tls) })
    }

    /// Whether the channel is defined here, and not by a table. Bindings mode has none.
    pub fn defines_channel(&self) -> bool {
        matches!(self.endpoint.transport, Transport::Client { .. })
    }

    pub fn manager_name(&self) -> String {
        self.connect().manager_name(mqi::MQCA_Q_MGR_NAME)
    }

    /// Leaked, as a topic is, since MQ's structures point to them and have no lifetimes. A run needs a few hundred.
    pub fn name(&self, suffix: &str) -> &'static str {
        self.scratch.name(suffix).leak()
    }

    pub fn topic(&self, suffix: &str) -> &'static str {
        format!("{}/{suffix}", self.scratch.topic()).leak()
    }
}
