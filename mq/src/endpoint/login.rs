//! Who a connection's calls are made as, for its errors.

use super::{Credentials, Endpoint};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Login {
    None,
    User { name: String, asks_compatibility: bool },
    Token,
}

impl Login {
    pub(crate) fn of(endpoint: &Endpoint) -> Self {
        match &endpoint.credentials {
            None => Self::None,
            Some(Credentials::Password { user, asks_compatibility, .. }) => {
                Self::User { name: user.clone(), asks_compatibility: *asks_compatibility }
            }
            Some(Credentials::Token(_)) => Self::Token,
        }
    }

    pub(crate) fn who(&self) -> String {
        match self {
            Self::None => "this process's operating-system user".into(),
            Self::User { name, .. } => format!("user {name}"),
            Self::Token => "the token's user".into(),
        }
    }

    /// How MQ came to know that user.
    pub(crate) fn mode(&self) -> &'static str {
        match self {
            Self::None => "since no login is configured",
            Self::User { asks_compatibility: true, .. } => {
                "sent in an MQCSP, because IBM's C library has no compatibility mode"
            }
            Self::User { .. } | Self::Token => "sent in an MQCSP",
        }
    }
}
