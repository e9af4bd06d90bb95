//! Where to connect, and as whom.

use libmqm_sys::{self as mqi, MQCD};

use crate::wire::Credentials;
use crate::{LARGEST_MESSAGE, Reason, names, require};

const DEFAULT_PORT: u16 = 1414;

pub struct Target {
    pub queue_manager: String,
    pub channel: String,
    /// `host(port)`, or several with commas between.
    pub connection_names: String,
    pub max_message_length: i32,
    pub heartbeat_seconds: i32,
    pub application: Option<String>,
    pub credentials: Option<Credentials>,
}

impl Target {
    pub fn from_definition(queue_manager: String, definition: &MQCD) -> Result<Self, Reason> {
        let valid = definition.ChannelType == mqi::MQCHT_CLNTCONN
            && definition.TransportType == mqi::MQXPT_TCP
            && (0..=LARGEST_MESSAGE).contains(&definition.MaxMsgLength)
            && (0..=999_999).contains(&definition.HeartbeatInterval);
        require(valid, mqi::MQRC_CD_ERROR)?;
        if !names::is_blank(&definition.SSLCipherSpec) {
            tracing::warn!("A TLS cipher was asked for, but the sandbox's client has no TLS. Not connecting");
            return Err(mqi::MQRC_SSL_NOT_ALLOWED);
        }
        let exits = [&definition.SecurityExit, &definition.SendExit, &definition.ReceiveExit];
        if !exits.iter().all(|exit| names::is_blank(*exit))
            || definition.SendExitsDefined != 0
            || definition.ReceiveExitsDefined != 0
        {
            tracing::warn!(
                "A channel exit was asked for, but the sandbox's client runs none. Not connecting"
            );
            return Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED);
        }
        Ok(Self {
            queue_manager,
            channel: names::text(&definition.ChannelName),
            connection_names: match definition.Version {
                mqi::MQCD_VERSION_1 => names::text(&definition.ShortConnectionName),
                _ => names::text(&definition.ConnectionName),
            },
            max_message_length: definition.MaxMsgLength,
            heartbeat_seconds: definition.HeartbeatInterval,
            application: None,
            credentials: None,
        })
    }

    /// From `MQSERVER`, which reads `CHANNEL/TCP/host(port)`.
    pub fn from_environment(queue_manager: String) -> Result<Self, Reason> {
        // With no channel from anywhere, IBM's client also blames the queue manager's name.
        let setting = std::env::var("MQSERVER").map_err(|_| mqi::MQRC_Q_MGR_NAME_ERROR)?;
        let mut parts = setting.rsplitn(3, '/');
        match (parts.next(), parts.next(), parts.next()) {
            (Some(connection_names), Some(transport), Some(channel))
                if transport.eq_ignore_ascii_case("TCP") =>
            {
                Ok(Self {
                    queue_manager,
                    channel: channel.to_owned(),
                    connection_names: connection_names.to_owned(),
                    max_message_length: LARGEST_MESSAGE,
                    // The least there is, so that the server's interval wins.
                    heartbeat_seconds: 1,
                    application: None,
                    credentials: None,
                })
            }
            _ => Err(mqi::MQRC_Q_MGR_NAME_ERROR),
        }
    }

    /// Each host and port, in the order to try them. One that cannot be read is left out.
    pub fn endpoints(&self) -> impl Iterator<Item = (&str, u16)> {
        self.connection_names.split(',').map(str::trim).filter_map(|name| match name.split_once('(') {
            Some((host, port)) => Some((host.trim(), port.strip_suffix(')')?.trim().parse().ok()?)),
            None => (!name.is_empty()).then_some((name, DEFAULT_PORT)),
        })
    }
}
