//! Where a queue manager is, and who logs in to it.

mod ccdt;
mod exit;
mod login;
mod members;
mod names;
mod table;

use std::fmt;

pub use ccdt::CcdtUrl;
pub use exit::SecurityExit;
pub use login::Login;
pub use members::Member;
pub(crate) use names::check_text;
pub use names::{
    ConnectionNames, check_application_name, check_channel_name, check_object_name, check_queue_manager_name,
};
pub use table::TableSurvey;

use crate::Tls;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    /// `*` takes whichever answers, and `*GROUP` any that a channel table lists under that name.
    pub queue_manager: String,
    pub transport: Transport,
    pub credentials: Option<Credentials>,
    /// The name by which MQ shows connections, and by which a uniform cluster spreads them.
    pub application: Option<String>,
    pub reconnect: Reconnect,
    pub tls: Option<Tls>,
    /// Only with [`Transport::Client`]. A table names its own.
    pub security_exit: Option<SecurityExit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    Client {
        connection_names: ConnectionNames,
        channel: String,
    },
    /// A client whose channels are in a client channel definition table.
    Table(CcdtUrl),
    /// Shared memory, to a queue manager on this machine.
    Bindings,
}

/// Whether the client library mends a broken connection by itself, during the call that meets the break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reconnect {
    /// As the channel's definition or mqclient.ini says, which by default is not at all.
    AsDefined,
    AnyQueueManager,
    SameQueueManager,
    Disabled,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Credentials {
    Password {
        user: String,
        /// Empty if there is none.
        password: String,
        /// The configuration asks for the Java client's compatibility mode, which the MQI lacks.
        asks_compatibility: bool,
    },
    /// A JSON Web Token.
    Token(String),
}

impl Endpoint {
    /// With no login, and nothing else that is optional.
    pub fn new(queue_manager: impl Into<String>, transport: Transport) -> Self {
        Self {
            queue_manager: queue_manager.into(),
            transport,
            credentials: None,
            application: None,
            reconnect: Reconnect::AsDefined,
            tls: None,
            security_exit: None,
        }
    }

    pub fn user(&self) -> Option<&str> {
        match &self.credentials {
            Some(Credentials::Password { user, .. }) => Some(user),
            _ => None,
        }
    }

    /// What follows `*` in the queue manager's name.
    pub fn group(&self) -> Option<&str> {
        self.queue_manager.strip_prefix('*')
    }

    /// The queue manager and the way to it, without the user.
    pub fn place(&self) -> String {
        let way = match &self.transport {
            Transport::Client { connection_names, channel } => {
                format!("at {connection_names}, channel {channel}")
            }
            Transport::Table(url) => format!("in the channel table {url}"),
            Transport::Bindings => "in bindings mode".into(),
        };
        format!("queue manager {} {way}", self.queue_manager)
    }
}

impl Credentials {
    pub fn password(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self::Password { user: user.into(), password: password.into(), asks_compatibility: false }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Password { user, .. } => {
                f.debug_struct("Password").field("user", user).finish_non_exhaustive()
            }
            Self::Token(_) => f.debug_struct("Token").finish_non_exhaustive(),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place())?;
        self.user().map_or(Ok(()), |user| write!(f, ", user {user}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_is_ever_printed() {
        let table = Transport::Table("http://me:s3cret@host/ccdt.json?key=s3cret".parse().unwrap());
        for credentials in [Credentials::password("app", "s3cret"), Credentials::Token("s3cret".into())] {
            let endpoint = Endpoint {
                credentials: Some(credentials),
                security_exit: Some(
                    SecurityExit::new("/exits/login(Start)").unwrap().with_data("s3cret").unwrap(),
                ),
                ..Endpoint::new("QM1", table.clone())
            };
            assert!(!format!("{endpoint} {endpoint:?}").contains("s3cret"));
        }
    }
}
