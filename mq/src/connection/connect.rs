//! MQCONNX, and the structures that it takes. Each one's version is only as high as the fields in use, for
//! older clients.

use std::ffi::c_void;

use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};

use super::{Connection, length, outcome};
use crate::error::Subject;
use crate::tls::{Lease, Refusal};
use crate::{
    Call, ConnectionNames, Credentials, Endpoint, Login, MqError, Mqi, Reconnect, RepositoryContent,
    Transport, field,
};

/// MQ's largest message. The channel's MAXMSGL is the smaller of the two sides'.
pub const LARGEST_MESSAGE: MQLONG = 100 * 1024 * 1024;
/// The larger side wins, so the channel's HBINT alone decides how long a dead worker keeps its locks.
const HEARTBEAT_SECONDS: MQLONG = 1;

/// Keeps the library on a raw connection's TLS set-up.
pub struct TlsHold {
    _lease: Option<Lease>,
}

impl Connection {
    pub fn connect(mqi: Mqi, endpoint: &Endpoint) -> Result<Self, MqError> {
        super::release_stranded()?;
        Self::dial(mqi, endpoint, sys::MQCNO_NONE, LARGEST_MESSAGE)
    }

    /// For a thread that has a connection already. MQ lets it have more only if their handles could be shared.
    pub fn connect_another(mqi: Mqi, endpoint: &Endpoint) -> Result<Self, MqError> {
        let mut connection = Self::dial(mqi, endpoint, sys::MQCNO_HANDLE_SHARE_BLOCK, LARGEST_MESSAGE)?;
        connection.is_one_of_several = true;
        Ok(connection)
    }

    /// A handle that threads may share, for a caller that makes the MQI's calls itself, MQDISC included.
    pub fn connect_raw(
        mqi: Mqi,
        endpoint: &Endpoint,
        largest_message: MQLONG,
    ) -> Result<(sys::MQHCONN, TlsHold), MqError> {
        let mut connection = Self::dial(mqi, endpoint, sys::MQCNO_HANDLE_SHARE_BLOCK, largest_message)?;
        let handle = std::mem::replace(&mut connection.handle, sys::MQHC_UNUSABLE_HCONN);
        Ok((handle, TlsHold { _lease: connection.tls.take() }))
    }

    fn dial(
        mqi: Mqi,
        endpoint: &Endpoint,
        sharing: MQLONG,
        largest_message: MQLONG,
    ) -> Result<Self, MqError> {
        let description = Subject { object: endpoint.place(), login: Login::of(endpoint) };
        let lease = endpoint.tls.as_ref().map(Lease::take).transpose().map_err(|refusal| match refusal {
            Refusal::AnotherInUse => description.error(Call::Connect, sys::MQRC_SSL_ALREADY_INITIALIZED),
            Refusal::Unwritable(why) => {
                let object =
                    format!("{}, whose key repository cannot be written ({why}),", description.object);
                description.about(object).error(Call::Connect, sys::MQRC_KEY_REPOSITORY_ERROR)
            }
        })?;
        let mut options =
            sys::MQCNO { Options: connect_options(endpoint) | sharing, ..default::MQCNO_DEFAULT };
        let mut channel;
        match &endpoint.transport {
            Transport::Client { connection_names, channel: name } => {
                channel = channel_definition(connection_names, name, endpoint);
                channel.MaxMsgLength = largest_message;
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
        let mut tls = lease.as_ref().map(tls_configuration);
        if let Some(tls) = &mut tls {
            options.SSLConfigPtr = tls;
            options.Version = options.Version.max(sys::MQCNO_VERSION_4);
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
        let name = field::padded(&endpoint.queue_manager);
        let mut handle = sys::MQHC_UNUSABLE_HCONN;
        // SAFETY: all that `options` points to outlives the call, and MQ only reads the lent texts.
        let connected = outcome(|cc, rc| unsafe { mqi.MQCONNX(&name, &mut options, &mut handle, cc, rc) });
        connected.ok_or_warning(Call::Connect, &description)?;
        let mut connection = Self::new(mqi, handle, description);
        connection.tls = lease;
        let was_ignored = connected.reason == sys::MQRC_SSL_ALREADY_INITIALIZED;
        match &connection.tls {
            // This thread's last connection, which could not be backed out. Its work must never be committed.
            _ if connected.reason == sys::MQRC_ALREADY_CONNECTED => {
                Err(connected.error(Call::Connect, &connection.description))
            }
            Some(lease) if !lease.confirm(was_ignored) => {
                Err(connected.error(Call::Connect, &connection.description))
            }
            _ => Ok(connection),
        }
    }

    /// Whether a connection with another TLS set-up has had to wait for this one to end.
    pub fn holds_up_other_tls(&self) -> bool {
        self.tls.as_ref().is_some_and(Lease::is_contested)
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
        HeartbeatInterval: HEARTBEAT_SECONDS,
        SharingConversations: 1,
        ..default::MQCD_CLIENT_CONN_DEFAULT
    };
    if let Some(exit) = &endpoint.security_exit {
        channel.SecurityExit = field::padded(exit.name());
        channel.SecurityUserData = field::padded(exit.data());
    }
    if let Some(tls) = &endpoint.tls {
        channel.SSLCipherSpec = field::padded(tls.cipher_spec.unwrap_or_default());
        (channel.SSLPeerNamePtr, channel.SSLPeerNameLength) =
            lend(tls.peer_name.as_deref().unwrap_or_default());
        // Here as well, because the library can ignore the MQSCO.
        if let Some(label) = &tls.setup.label {
            channel.CertificateLabel = field::padded(label);
            (channel.Version, channel.StrucLength) = (sys::MQCD_VERSION_11, sys::MQCD_LENGTH_11 as MQLONG);
        }
    }
    channel
}

fn tls_configuration(lease: &Lease) -> sys::MQSCO {
    let setup = lease.setup();
    let mut tls = sys::MQSCO { KeyRepository: field::padded(lease.path()), ..default::MQSCO_DEFAULT };
    if setup.requires_fips {
        (tls.Version, tls.FipsRequired) = (sys::MQSCO_VERSION_2, sys::MQSSL_FIPS_YES);
    }
    if let Some(label) = &setup.label {
        (tls.Version, tls.CertificateLabel) = (sys::MQSCO_VERSION_5, field::padded(label));
    }
    if let RepositoryContent::Pkcs12 { password, .. } = &setup.repository.content {
        tls.Version = sys::MQSCO_VERSION_6;
        (tls.KeyRepoPasswordPtr, tls.KeyRepoPasswordLength) = lend(password);
    }
    tls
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
