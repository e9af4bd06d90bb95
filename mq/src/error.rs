//! Errors, sorted by what the caller does next.

use std::fmt;

use libmqm_constants::lookup::ConstLookup;
use libmqm_constants::mapping::MQRC_MAPSTR;
use libmqm_sys as sys;

use crate::Login;
use crate::connection::NOTHING_TO_COMMIT;
use crate::cure::{BAD_DESCRIPTOR, BAD_HEADER, LOOK_IT_UP, cure};

/// The MQI call that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Connect,
    Open,
    Close,
    Get,
    Put,
    Commit,
    Backout,
    Inquire,
    Stat,
    Subscribe,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Connect => "MQCONNX",
            Self::Open => "MQOPEN",
            Self::Close => "MQCLOSE",
            Self::Get => "MQGET",
            Self::Put => "MQPUT",
            Self::Commit => "MQCMIT",
            Self::Backout => "MQBACK",
            Self::Inquire => "MQINQ",
            Self::Stat => "MQSTAT",
            Self::Subscribe => "MQSUB",
        })
    }
}

/// What to do about an [`MqError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Drop the connection and make another. A commit that ends so has an unknown outcome.
    Reconnect,
    /// The login was refused. Quick retries could lock the account.
    RetryLoginSlowly,
    /// The queue takes or gives nothing for now. The connection and its unit of work are intact.
    WaitForQueue,
    /// The unit of work is as large as the queue manager allows, and is intact.
    CommitFirst,
    /// This message is refused, and others may pass. After a put, the unit of work is intact.
    RejectMessage,
    /// Retrying cannot help until someone changes the configuration.
    Fail,
}

/// A failed MQI call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct MqError {
    pub call: Call,
    pub reason: i32,
    /// The queue or queue manager that the call was about.
    pub object: String,
    pub login: Login,
}

/// What a call is about, and who makes it.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub object: String,
    pub login: Login,
}

impl Subject {
    /// Another object of the same user's.
    pub fn about(&self, object: String) -> Self {
        Self { object, login: self.login.clone() }
    }

    pub fn error(&self, call: Call, reason: i32) -> MqError {
        MqError { call, reason, object: self.object.clone(), login: self.login.clone() }
    }
}

impl MqError {
    /// The reason's name in IBM's manual, such as `MQRC_Q_FULL`.
    pub fn reason_name(&self) -> &'static str {
        MQRC_MAPSTR.by_value(self.reason).next().unwrap_or("MQRC_UNKNOWN")
    }

    pub fn remedy(&self) -> Remedy {
        match self.reason {
            sys::MQRC_NOT_AUTHORIZED | sys::MQRC_SECURITY_ERROR | sys::MQRC_TOKEN_TIMESTAMP_NOT_VALID
                if self.call == Call::Connect =>
            {
                Remedy::RetryLoginSlowly
            }
            // Whatever the reason, nothing is known about the unit of work after these.
            _ if matches!(self.call, Call::Commit | Call::Backout | Call::Stat) => Remedy::Reconnect,
            sys::MQRC_Q_FULL
            | sys::MQRC_PUT_INHIBITED
            | sys::MQRC_CLUSTER_PUT_INHIBITED
            | sys::MQRC_PUBLICATION_FAILURE
            | sys::MQRC_GET_INHIBITED
            | sys::MQRC_Q_SPACE_NOT_AVAILABLE
            | sys::MQRC_STORAGE_MEDIUM_FULL
                if matches!(self.call, Call::Get | Call::Put) =>
            {
                Remedy::WaitForQueue
            }
            sys::MQRC_SYNCPOINT_LIMIT_REACHED => Remedy::CommitFirst,
            sys::MQRC_MSG_TOO_BIG_FOR_Q
            | sys::MQRC_MSG_TOO_BIG_FOR_Q_MGR
            | sys::MQRC_MSG_TOO_BIG_FOR_CHANNEL
            | sys::MQRC_DATA_LENGTH_ERROR => Remedy::RejectMessage,
            sys::MQRC_INCONSISTENT_CCSIDS | sys::MQRC_INCONSISTENT_ENCODINGS if self.call == Call::Get => {
                Remedy::RejectMessage
            }
            reason
                if self.call == Call::Put
                    && (BAD_DESCRIPTOR.contains(&reason) || BAD_HEADER.contains(&reason)) =>
            {
                Remedy::RejectMessage
            }
            reason if PASSING.contains(&reason) || RENEWABLE.contains(&reason) => Remedy::Reconnect,
            _ => Remedy::Fail,
        }
    }

    /// Whether an open or an inquiry was refused for its object's sake, with the connection still good.
    pub fn is_about_the_object(&self) -> bool {
        let passing = [
            sys::MQRC_CLUSTER_PUT_INHIBITED,
            sys::MQRC_CLUSTER_RESOLUTION_ERROR,
            sys::MQRC_HANDLE_NOT_AVAILABLE,
        ];
        self.remedy() == Remedy::Fail || self.is_not_authorized() || passing.contains(&self.reason)
    }

    /// Whether a call that takes no part in the unit of work has found it gone. MQ may say so only once.
    pub fn may_have_lost_work(&self) -> bool {
        NOTHING_TO_COMMIT.contains(&self.reason) || self.reason == sys::MQRC_CALL_INTERRUPTED
    }

    pub fn is_not_authorized(&self) -> bool {
        self.reason == sys::MQRC_NOT_AUTHORIZED
    }

    pub fn is_in_use(&self) -> bool {
        self.reason == sys::MQRC_OBJECT_IN_USE
    }

    /// Whether the connection and its unit of work can go on after this.
    pub fn leaves_work_intact(&self) -> bool {
        matches!(self.remedy(), Remedy::WaitForQueue | Remedy::CommitFirst | Remedy::RejectMessage)
    }

    /// Whether a connection attempt found nothing there that the client library can talk to.
    pub fn found_no_server(&self) -> bool {
        self.call == Call::Connect
            && matches!(self.reason, sys::MQRC_HOST_NOT_AVAILABLE | sys::MQRC_ENVIRONMENT_ERROR)
    }
}

/// Reasons that an outage, a failover, a restart or a shortage gives, and that go away with it.
const PASSING: &[i32] = &[
    sys::MQRC_ALREADY_CONNECTED,
    sys::MQRC_BACKED_OUT,
    sys::MQRC_CALL_INTERRUPTED,
    sys::MQRC_CCDT_URL_ERROR,
    sys::MQRC_CF_NOT_AVAILABLE,
    sys::MQRC_CF_STRUC_FAILED,
    sys::MQRC_CF_STRUC_IN_USE,
    sys::MQRC_CHANNEL_NOT_AVAILABLE,
    sys::MQRC_CLUSTER_PUT_INHIBITED,
    sys::MQRC_CLUSTER_RESOLUTION_ERROR,
    sys::MQRC_CONNECTION_BROKEN,
    sys::MQRC_CONNECTION_ERROR,
    sys::MQRC_CONNECTION_NOT_AUTHORIZED,
    sys::MQRC_CONNECTION_NOT_AVAILABLE,
    sys::MQRC_CONNECTION_QUIESCING,
    sys::MQRC_CONNECTION_STOPPED,
    sys::MQRC_CONNECTION_STOPPING,
    sys::MQRC_DB2_NOT_AVAILABLE,
    sys::MQRC_HANDLE_NOT_AVAILABLE,
    sys::MQRC_HCONN_ERROR,
    sys::MQRC_HOBJ_ERROR,
    sys::MQRC_HOST_NOT_AVAILABLE,
    sys::MQRC_MAX_CONNS_LIMIT_REACHED,
    sys::MQRC_NOT_AUTHORIZED,
    sys::MQRC_OBJECT_CHANGED,
    sys::MQRC_OBJECT_IN_USE,
    sys::MQRC_PUBSUB_INHIBITED,
    sys::MQRC_Q_DELETED,
    sys::MQRC_Q_MGR_NOT_ACTIVE,
    sys::MQRC_Q_MGR_NOT_AVAILABLE,
    sys::MQRC_Q_MGR_QUIESCING,
    sys::MQRC_Q_MGR_STOPPING,
    sys::MQRC_RECONNECT_FAILED,
    sys::MQRC_RECONNECT_QMID_MISMATCH,
    sys::MQRC_RECONNECT_Q_MGR_REQD,
    sys::MQRC_RECONNECT_TIMED_OUT,
    sys::MQRC_RESOURCE_PROBLEM,
    sys::MQRC_STANDBY_Q_MGR,
    sys::MQRC_STORAGE_NOT_AVAILABLE,
    sys::MQRC_SUBSCRIPTION_IN_USE,
    sys::MQRC_SUB_INHIBITED,
    sys::MQRC_UNEXPECTED_ERROR,
];

/// Reasons that a new certificate, on either side, can cure. Stores are read again for each attempt.
const RENEWABLE: &[i32] = &[
    sys::MQRC_KEY_REPOSITORY_ERROR,
    sys::MQRC_SSL_ALREADY_INITIALIZED,
    sys::MQRC_SSL_CERTIFICATE_REVOKED,
    sys::MQRC_SSL_CERT_STORE_ERROR,
    sys::MQRC_SSL_INITIALIZATION_ERROR,
    sys::MQRC_SSL_PEER_NAME_MISMATCH,
];

impl fmt::Display for MqError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, reason, object, login } = self;
        write!(
            f,
            "{call} on {object} failed with reason {reason} {} for {}",
            self.reason_name(),
            login.who()
        )?;
        if *reason == sys::MQRC_NOT_AUTHORIZED {
            write!(f, ", {}", login.mode())?;
        }
        write!(f, " ({})", cure(*call, *reason).unwrap_or(LOOK_IT_UP))
    }
}

/// A message that cannot be read or written. No variant quotes the payload or a property's value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MessageError {
    #[error("its RFH2 header is damaged: {0}")]
    Rfh2(&'static str),
    #[error("its descriptor (MQMD) is damaged: {0}")]
    Descriptor(&'static str),
    #[error("its text is in CCSID {0}, which is not supported")]
    UnsupportedCharset(i32),
    #[error("its text is not valid in CCSID {ccsid}, at byte {offset}")]
    MalformedText { ccsid: i32, offset: usize },
    #[error("CCSID {ccsid} lacks the character at byte {offset} of its text")]
    UnmappableText { ccsid: i32, offset: usize },
    #[error("its JMS {kind} body is not valid: {why}")]
    MalformedBody { kind: &'static str, why: &'static str },
    /// A property, or a header field such as `JMSCorrelationID`.
    #[error("its property {name:?} is not valid: {why}")]
    Property { name: String, why: &'static str },
    #[error("it is a JMS {0} message, which is not supported here")]
    UnsupportedBody(&'static str),
}

impl MessageError {
    pub(crate) fn property(name: &str, why: &'static str) -> Self {
        Self::Property { name: name.chars().take(100).collect(), why }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(call: Call, reason: i32) -> MqError {
        MqError {
            call,
            reason,
            object: "queue Q".into(),
            login: Login::User { name: "app".into(), asks_compatibility: false },
        }
    }

    #[test]
    fn reasons_of_an_outage_never_fail_a_task() {
        for reason in [2003, 2009, 2059, 2161, 2162, 2195, 2202, 2537, 2538, 2543, 2548, 2556] {
            for call in [Call::Connect, Call::Open, Call::Get, Call::Put, Call::Commit] {
                assert_eq!(error(call, reason).remedy(), Remedy::Reconnect, "{call} {reason}");
            }
        }
    }

    #[test]
    fn a_refusal_is_a_login_only_when_connecting() {
        assert_eq!(error(Call::Connect, 2035).remedy(), Remedy::RetryLoginSlowly);
        assert_eq!(error(Call::Open, 2035).remedy(), Remedy::Reconnect);
    }

    #[test]
    fn a_failed_commit_is_never_taken_for_an_intact_unit_of_work() {
        assert_eq!(error(Call::Put, 2192).remedy(), Remedy::WaitForQueue);
        assert_eq!(error(Call::Commit, 2192).remedy(), Remedy::Reconnect);
    }

    #[test]
    fn the_text_names_call_object_reason_user_and_cure() {
        assert_eq!(
            error(Call::Get, 2016).to_string(),
            "MQGET on queue Q failed with reason 2016 MQRC_GET_INHIBITED for user app (the queue or its alias has \
             gets disabled; set GET(ENABLED))"
        );
        assert!(error(Call::Get, 9999).to_string().contains("IBM's manual"));
        for (login, expected) in [
            (Login::None, "for this process's operating-system user, since no login is configured ("),
            (Login::Token, "for the token's user, sent in an MQCSP ("),
        ] {
            assert!(MqError { login, ..error(Call::Open, 2035) }.to_string().contains(expected));
        }
    }

    #[test]
    fn each_plausible_reason_has_its_cure_and_its_remedy() {
        let groups: [(Call, Remedy, &[i32]); 14] = [
            (Call::Connect, Remedy::RetryLoginSlowly, &[2035, 2063, 2064]),
            (
                Call::Connect,
                Remedy::Reconnect,
                &[2009, 2025, 2059, 2381, 2391, 2393, 2398, 2401, 2537, 2538, 2543, 2600],
            ),
            (
                Call::Connect,
                Remedy::Fail,
                &[2012, 2058, 2139, 2298, 2380, 2396, 2399, 2400, 2406, 2539, 2540, 2594, 2595],
            ),
            (Call::Open, Remedy::Reconnect, &[2017, 2035, 2042, 2189, 2268]),
            (
                Call::Open,
                Remedy::Fail,
                &[2001, 2045, 2063, 2082, 2085, 2086, 2087, 2092, 2101, 2184, 2196, 2459, 2547],
            ),
            (Call::Subscribe, Remedy::Reconnect, &[2035, 2429, 2503, 2531]),
            (Call::Subscribe, Remedy::Fail, &[2425, 2434, 2436, 2459, 2510, 2524]),
            (Call::Get, Remedy::Reconnect, &[2003, 2041, 2052, 2546, 2548, 2549, 2556]),
            (Call::Put, Remedy::Reconnect, &[2003, 2549]),
            (Call::Put, Remedy::WaitForQueue, &[2268, 2502]),
            (Call::Put, Remedy::RejectMessage, &[2048, 2239]),
            (Call::Get, Remedy::RejectMessage, &[2243, 2244]),
            (Call::Put, Remedy::WaitForQueue, &[2051, 2053, 2056, 2192]),
            (
                Call::Put,
                Remedy::RejectMessage,
                &[2010, 2013, 2027, 2029, 2030, 2031, 2050, 2142, 2218, 2334, 2421, 2478],
            ),
        ];
        for (call, remedy, reasons) in groups {
            for error in reasons.iter().map(|reason| error(call, *reason)) {
                assert_eq!((error.remedy(), cure(call, error.reason).is_some()), (remedy, true), "{error}");
            }
        }
        // AMS has taken the message, so nothing may be committed after this.
        assert!(!error(Call::Get, 2063).leaves_work_intact());
    }
}
