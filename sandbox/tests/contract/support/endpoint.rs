//! MQCONNX, with whatever options a test gives it.

use std::sync::LazyLock;

use libmqm_default as default;
use libmqm_sys::{self as mqi, MQCD, MQCNO, MQCSP, Mqi};
use mqferry_contract::{Completion, Connection, OK, complete, field};
use mqferry_sandbox::SandboxMqi;

static CLIENT: LazyLock<SandboxMqi> = LazyLock::new(SandboxMqi::new);

/// Where to connect, and through which library.
#[derive(Clone)]
pub struct Endpoint {
    pub mqi: &'static (dyn Mqi + Sync),
    pub queue_manager: String,
    pub channel: String,
    pub connection_name: String,
    pub login: Option<(String, String)>,
    pub max_message_length: i32,
    pub options: i32,
    /// The URL of a channel table, to use instead of the channel and the connection name.
    pub table: Option<String>,
}

impl Endpoint {
    /// The sandbox's client, aimed at a port on loopback.
    pub fn local(port: u16) -> Self {
        Self::new(&*CLIENT, "QM1", "DEV.APP.SVRCONN", &format!("127.0.0.1({port})"))
    }

    pub fn new(mqi: &'static (dyn Mqi + Sync), queue_manager: &str, channel: &str, address: &str) -> Self {
        Self {
            mqi,
            queue_manager: queue_manager.to_owned(),
            channel: channel.to_owned(),
            connection_name: address.to_owned(),
            login: None,
            table: None,
            max_message_length: 4 << 20,
            // Without sharing, a thread can have only one connection.
            options: mqi::MQCNO_HANDLE_SHARE_BLOCK,
        }
    }

    pub fn as_user(&self, user: &str, password: &str) -> Self {
        Self { login: Some((user.to_owned(), password.to_owned())), ..self.clone() }
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        self.try_connect().expect("MQCONNX succeeds")
    }

    /// Why MQCONNX did not simply succeed.
    pub fn refusal(&self) -> Option<Completion> {
        self.try_connect().err()
    }

    pub fn try_connect(&self) -> Result<Connection, Completion> {
        let mut definition = MQCD {
            ChannelName: field(&self.channel),
            ConnectionName: field(&self.connection_name),
            MaxMsgLength: self.max_message_length,
            // The longer interval wins, so this leaves it to the channel.
            HeartbeatInterval: 1,
            ..default::MQCD_CLIENT_CONN_DEFAULT
        };
        let mut security = self.login.as_ref().map(|(user, password)| MQCSP {
            AuthenticationType: mqi::MQCSP_AUTH_USER_ID_AND_PWD,
            CSPUserIdPtr: user.as_ptr().cast_mut().cast(),
            CSPUserIdLength: user.len() as i32,
            CSPPasswordPtr: password.as_ptr().cast_mut().cast(),
            CSPPasswordLength: password.len() as i32,
            ..default::MQCSP_DEFAULT
        });
        let mut options = MQCNO {
            Version: mqi::MQCNO_VERSION_5,
            Options: self.options | mqi::MQCNO_CLIENT_BINDING,
            ClientConnPtr: (&raw mut definition).cast(),
            SecurityParmsPtr: security.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut),
            ..default::MQCNO_DEFAULT
        };
        if let Some(url) = &self.table {
            (options.Version, options.ClientConnPtr) = (mqi::MQCNO_VERSION_6, std::ptr::null_mut());
            (options.CCDTUrlPtr, options.CCDTUrlLength) = (url.as_ptr().cast_mut().cast(), url.len() as i32);
        }
        let (name, mut handle) = (field(&self.queue_manager), mqi::MQHC_UNUSABLE_HCONN);
        // SAFETY: all that the options point to outlives the call, which only reads the strings.
        match complete(|c, r| unsafe { self.mqi.MQCONNX(&name, &mut options, &mut handle, c, r) }) {
            OK => Ok(Connection::new(self.mqi, handle)),
            other => Err(other),
        }
    }
}
