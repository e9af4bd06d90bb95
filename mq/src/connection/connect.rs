//! MQCONNX, and the structures that it takes. Each one's version is only as high as the fields in use, for
//! older clients.

use std::ffi::c_void;

use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};

use super::{Connection, length, outcome};
use crate::{Call, ConnectionNames, Credentials, Endpoint, MqError, Mqi, Reconnect, Transport, field};

/// MQ's largest message. The channel's MAXMSGL is the smaller of the two sides'.
const LARGEST_MESSAGE: MQLONG = 100 * 1024 * 1024;
/// The larger side wins, so the channel's HBINT alone decides how long a dead worker keeps its locks.
const HEARTBEAT_SECONDS: MQLONG = 1;

impl Connection {
    pub fn connect(mqi: Mqi, endpoint: &Endpoint) -> Result<Self, MqError> {
        let mut options = sys::MQCNO { Options: connect_options(endpoint), ..default::MQCNO_DEFAULT };
        let mut channel;
        match &endpoint.transport {
            Transport::Client { connection_names, channel: name } => {
                channel = channel_definition(connection_names, name, endpoint);
                options.ClientConnPtr = (&raw mut channel).cast();
                options.Version = sys::MQCNO_VERSION_2;
            }
            Transport::Table(url) => {
                let (start, length) = lend(url.as_str());
                (options.CCDTUrlPtr, options.CCDTUrlLength) = (start.cast(), length);
                options.Version = sys::MQCNO_VERSION_6;
            }
            Transport::Bindings => {}
        }
        let mut security = endpoint.credentials.as_ref().map(security_parameters);
        if let Some(security) = &mut security {
            options.SecurityParmsPtr = security;
            options.Version = options.Version.max(sys::MQCNO_VERSION_5);
        }
        // A uniform cluster then moves a connection only between units of work, however long one lasts.
        let mut balancing = sys::MQBNO { Timeout: sys::MQBNO_TIMEOUT_NEVER, ..default::MQBNO_DEFAULT };
        if let Some(application) = &endpoint.application {
            options.ApplName = field::padded(application);
            options.Version = sys::MQCNO_VERSION_7;
            if options.Options & sys::MQCNO_RECONNECT != 0 {
                options.BalanceParmsPtr = &raw mut balancing;
                options.Version = sys::MQCNO_VERSION_8;
            }
        }
        let (name, description) = (field::padded(&endpoint.queue_manager), endpoint.to_string());
        let mut handle = sys::MQHC_UNUSABLE_HCONN;
        // SAFETY: all that `options` points to outlives the call, and MQ only reads the lent texts.
        outcome(|cc, rc| unsafe { mqi.MQCONNX(&name, &mut options, &mut handle, cc, rc) })
            .ok_or_warning(Call::Connect, &description)?;
        Ok(Self::new(mqi, handle, description))
    }
}

fn connect_options(endpoint: &Endpoint) -> MQLONG {
    if endpoint.transport == Transport::Bindings {
        return sys::MQCNO_LOCAL_BINDING;
    }
    sys::MQCNO_CLIENT_BINDING
        | match endpoint.reconnect {
            // MQ refuses a token from a client that might reconnect by itself.
            _ if matches!(endpoint.credentials, Some(Credentials::Token(_))) => sys::MQCNO_RECONNECT_DISABLED,
            Reconnect::AsDefined => sys::MQCNO_RECONNECT_AS_DEF,
            Reconnect::AnyQueueManager => sys::MQCNO_RECONNECT,
            Reconnect::SameQueueManager => sys::MQCNO_RECONNECT_Q_MGR,
            Reconnect::Disabled => sys::MQCNO_RECONNECT_DISABLED,
        }
}

fn channel_definition(connection_names: &ConnectionNames, name: &str, endpoint: &Endpoint) -> sys::MQCD {
    let mut channel = sys::MQCD {
        Version: sys::MQCD_VERSION_9,
        StrucLength: sys::MQCD_LENGTH_9 as MQLONG,
        ChannelName: field::padded(name),
        ConnectionName: field::padded(connection_names.as_str()),
        MaxMsgLength: LARGEST_MESSAGE,
        HeartbeatInterval: HEARTBEAT_SECONDS,
        SharingConversations: 1,
        ..default::MQCD_CLIENT_CONN_DEFAULT
    };
    if let Some(exit) = &endpoint.security_exit {
        channel.SecurityExit = field::padded(exit.name());
        channel.SecurityUserData = field::padded(exit.data());
    }
    channel
}

fn security_parameters(credentials: &Credentials) -> sys::MQCSP {
    let mut security = default::MQCSP_DEFAULT;
    match credentials {
        Credentials::Password { user, password, .. } => {
            security.AuthenticationType = sys::MQCSP_AUTH_USER_ID_AND_PWD;
            (security.CSPUserIdPtr, security.CSPUserIdLength) = lend(user);
            (security.CSPPasswordPtr, security.CSPPasswordLength) = lend(password);
        }
        Credentials::Token(token) => {
            security.Version = sys::MQCSP_VERSION_3;
            security.AuthenticationType = sys::MQCSP_AUTH_ID_TOKEN;
            (security.TokenPtr, security.TokenLength) = lend(token);
        }
    }
    security
}

/// The pointer and the length with which a structure refers to `text`.
fn lend(text: &str) -> (*mut c_void, MQLONG) {
    let start = if text.is_empty() { std::ptr::null() } else { text.as_ptr() };
    (start.cast_mut().cast(), length(text.len()))
}
