//! MQCONNX, and the structures that it takes.

use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};

use super::{Connection, length, outcome};
use crate::{Call, Endpoint, MqError, Mqi, Transport, field};

/// MQ's largest message. The channel's MAXMSGL is the smaller of the two sides'.
const LARGEST_MESSAGE: MQLONG = 100 * 1024 * 1024;
/// The larger side wins, so the channel's HBINT alone decides how long a dead worker keeps its locks.
const HEARTBEAT_SECONDS: MQLONG = 1;

impl Connection {
    pub fn connect(mqi: Mqi, endpoint: &Endpoint) -> Result<Self, MqError> {
        // Each structure's version is only as high as the fields in use, for older clients.
        let mut options = default::MQCNO_DEFAULT;
        let mut channel = default::MQCD_CLIENT_CONN_DEFAULT;
        let mut security = default::MQCSP_DEFAULT;
        match &endpoint.transport {
            Transport::Client { connection_names, channel: name } => {
                channel.Version = sys::MQCD_VERSION_9;
                channel.StrucLength = sys::MQCD_LENGTH_9 as MQLONG;
                channel.ChannelName = field::padded(name);
                channel.ConnectionName = field::padded(connection_names.as_str());
                channel.MaxMsgLength = LARGEST_MESSAGE;
                channel.HeartbeatInterval = HEARTBEAT_SECONDS;
                channel.SharingConversations = 1;
                options.Version = sys::MQCNO_VERSION_2;
                options.ClientConnPtr = (&raw mut channel).cast();
                // Automatic reconnection, which mqclient.ini can turn on, backs out work unseen.
                options.Options = sys::MQCNO_CLIENT_BINDING | sys::MQCNO_RECONNECT_DISABLED;
            }
            Transport::Bindings => options.Options = sys::MQCNO_LOCAL_BINDING,
        }
        if let Some(credentials) = &endpoint.credentials {
            security.AuthenticationType = sys::MQCSP_AUTH_USER_ID_AND_PWD;
            security.CSPUserIdPtr = credentials.user.as_ptr().cast_mut().cast();
            security.CSPUserIdLength = length(credentials.user.len());
            security.CSPPasswordPtr = credentials.password.as_ptr().cast_mut().cast();
            security.CSPPasswordLength = length(credentials.password.len());
            options.Version = sys::MQCNO_VERSION_5;
            options.SecurityParmsPtr = &raw mut security;
        }
        let (name, description) = (field::padded(&endpoint.queue_manager), endpoint.to_string());
        let mut handle = sys::MQHC_UNUSABLE_HCONN;
        // SAFETY: all that `options` points to outlives the call, and MQ only reads the credentials.
        outcome(|cc, rc| unsafe { mqi.MQCONNX(&name, &mut options, &mut handle, cc, rc) })
            .ok_or_warning(Call::Connect, &description)?;
        Ok(Self::new(mqi, handle, description))
    }
}
