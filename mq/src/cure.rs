//! What to do about each reason that a user can plausibly meet.

use libmqm_sys::*;

use crate::Call;

/// For a reason that has no cure of its own.
pub(crate) const LOOK_IT_UP: &str =
    "see that reason in IBM's manual, and AMQERR01.LOG on the queue manager and beside the client library";

pub(crate) fn cure(call: Call, reason: MQLONG) -> Option<&'static str> {
    let own = if call == Call::Connect { connecting(reason) } else { None };
    own.or_else(|| tls(reason))
        .or_else(|| outage(reason))
        .or_else(|| object(reason))
        .or_else(|| message(reason))
}

fn connecting(reason: MQLONG) -> Option<&'static str> {
    Some(match reason {
        MQRC_HOST_NOT_AVAILABLE => {
            "nothing answers at that host and port; check them, the listener and any firewall"
        }
        MQRC_ENVIRONMENT_ERROR => {
            "the client library cannot make this connection. From the sandbox's client, it means that the server is \
             not an mqferry sandbox: check the port, or use IBM's library for a real queue manager"
        }
        MQRC_NOT_AUTHORIZED => {
            "check the user and the password or token, the channel's CHLAUTH rules, and the user's CONNECT authority"
        }
        MQRC_SECURITY_ERROR => {
            "the queue manager could not check the login, or AMS could not read its keystore; its error log says which"
        }
        MQRC_TOKEN_TIMESTAMP_NOT_VALID => {
            "the token has expired or is not valid yet; get a new one, and check the clocks"
        }
        MQRC_PASSWORD_PROTECTION_ERROR => "one side will not have the password sent unprotected; use TLS",
        MQRC_CSP_ERROR => {
            "the user, password or token is too long or malformed; a token needs MQ 9.3.4 on both sides"
        }
        MQRC_FUNCTION_NOT_SUPPORTED => {
            "the library or the queue manager lacks something that was asked for, such as tokens or an exit"
        }
        MQRC_Q_MGR_NAME_ERROR => {
            "the queue manager there has another name, or the channel table lists none by this one; names are \
             case-sensitive, and bindings mode needs the server's own library"
        }
        MQRC_UNKNOWN_CHANNEL_NAME => {
            "the queue manager has no such SVRCONN channel; names are case-sensitive"
        }
        MQRC_CHANNEL_NOT_AVAILABLE => {
            "the channel is stopped, at its MAXINST or MAXINSTC, or closed by an exit; see DISPLAY CHSTATUS"
        }
        MQRC_CHANNEL_CONFIG_ERROR => {
            "the two sides cannot agree on the channel; check that it is an SVRCONN, and its TLS"
        }
        MQRC_CLIENT_CHANNEL_CONFLICT => {
            "this client has the channel open already with other settings; use another channel"
        }
        MQRC_CLIENT_EXIT_LOAD_ERROR => {
            "the exit cannot be loaded; it must be a 64-bit C library with that function"
        }
        MQRC_CLIENT_EXIT_ERROR => "the channel's exit failed; see its own log, and its data",
        MQRC_CCDT_URL_ERROR => {
            "the channel table cannot be read; check mq.ccdt.url, and that its server answers"
        }
        MQRC_CNO_ERROR | MQRC_BNO_ERROR => {
            "the client library is too old: a channel table's URL needs 9.0, an application name 9.1.2, and that \
             name with automatic reconnection 9.2.4"
        }
        MQRC_CD_ERROR | MQRC_CLIENT_CONN_ERROR => {
            "the library refuses the channel's definition; check it, or the table's"
        }
        MQRC_OPTIONS_ERROR => {
            "the library lacks this connection mode; bindings mode needs a server installation"
        }
        MQRC_MAX_CONNS_LIMIT_REACHED => {
            "the queue manager takes no more connections; raise MaxChannels, or lower tasks.max"
        }
        MQRC_CONNECTION_BROKEN => {
            "the server closed the connection; check that the port is MQ's, and whether the channel needs TLS"
        }
        MQRC_ALREADY_CONNECTED | MQRC_ANOTHER_Q_MGR_CONNECTED => {
            "this thread has a connection already; restart the task"
        }
        _ => return None,
    })
}

fn tls(reason: MQLONG) -> Option<&'static str> {
    Some(match reason {
        MQRC_SSL_ALREADY_INITIALIZED => {
            "IBM's library holds one TLS set-up per process, and another keystore or truststore is in use. Tasks \
             with replaced stores give way by themselves. For connectors with different stores, set \
             mq.ssl.environment.scope=CONNECTION in the worker's settings, or use separate workers. If neither \
             applies, restart the worker"
        }
        MQRC_SSL_INITIALIZATION_ERROR => {
            "the TLS handshake failed. Check that the cipher suite fits the channel's SSLCIPH, that each side trusts \
             the other's issuer, and that no certificate has expired; an OpenShift route needs mq.ssl.outbound.sni"
        }
        MQRC_KEY_REPOSITORY_ERROR => {
            "the key repository cannot be opened; check that the temporary folder is writable, or for \
             mq.ssl.key.repository that its stash file is beside it"
        }
        MQRC_SCO_ERROR | MQRC_SSL_CONFIG_ERROR => {
            "Java's and PEM stores need a client library of 9.3 or later; with an older one, use mq.ssl.key.repository"
        }
        MQRC_SSL_NOT_ALLOWED => "this client library or connection mode has no TLS; the sandbox's has none",
        MQRC_UNSUPPORTED_CIPHER_SUITE => {
            "the library has no such CipherSpec, or has disabled it; choose a newer one"
        }
        MQRC_SSL_PEER_NAME_MISMATCH => {
            "the subject of the queue manager's certificate does not match mq.ssl.peer.name"
        }
        MQRC_SSL_PEER_NAME_ERROR => "mq.ssl.peer.name must be a distinguished name, such as CN=QM1,O=Example",
        MQRC_SSL_CERTIFICATE_REVOKED => "a certificate has been revoked; replace it",
        MQRC_SSL_CERT_STORE_ERROR => {
            "the revocation servers cannot be reached; see the SSL stanza of mqclient.ini"
        }
        _ => return None,
    })
}

fn outage(reason: MQLONG) -> Option<&'static str> {
    Some(match reason {
        MQRC_Q_MGR_NOT_AVAILABLE | MQRC_Q_MGR_NOT_ACTIVE => "start the queue manager and its listener",
        MQRC_STANDBY_Q_MGR => "that instance is a standby; list the active one's address too",
        MQRC_Q_MGR_QUIESCING | MQRC_Q_MGR_STOPPING => "the queue manager is shutting down; start it again",
        MQRC_CONNECTION_QUIESCING | MQRC_CONNECTION_STOPPING | MQRC_CONNECTION_STOPPED => {
            "an operator is stopping the channel or the connection; START CHANNEL undoes that"
        }
        MQRC_CONNECTION_BROKEN | MQRC_HCONN_ERROR | MQRC_HOBJ_ERROR => {
            "the connection is lost; if that recurs, look for a firewall that cuts idle connections"
        }
        MQRC_BACKED_OUT => {
            "MQ backed the unit of work out, after a reconnect or for lack of log space; if that recurs, use smaller \
             batches or a larger log"
        }
        MQRC_CALL_INTERRUPTED => {
            "the connection broke during the call, whose outcome is unknown; a batch may be repeated"
        }
        MQRC_RECONNECT_FAILED | MQRC_RECONNECT_TIMED_OUT => {
            "the library gave up reconnecting; check the queue manager"
        }
        MQRC_RECONNECT_QMID_MISMATCH | MQRC_RECONNECT_Q_MGR_REQD => {
            "the library reached another queue manager than it must; see mq.client.reconnect.options"
        }
        MQRC_RECONNECT_INCOMPATIBLE => {
            "this cannot be done on a connection that reconnects by itself; set mq.client.reconnect.options=DISABLED, \
             or give a cluster queue DEFBIND(NOTFIXED)"
        }
        MQRC_RESOURCE_PROBLEM | MQRC_STORAGE_NOT_AVAILABLE => {
            "the queue manager lacks memory, disk or log space"
        }
        MQRC_HANDLE_NOT_AVAILABLE => "too many objects are open; raise the queue manager's MAXHANDS",
        MQRC_CF_NOT_AVAILABLE | MQRC_CF_STRUC_FAILED | MQRC_CF_STRUC_IN_USE | MQRC_DB2_NOT_AVAILABLE => {
            "the shared queue's coupling facility or Db2 is away; see the z/OS console"
        }
        _ => return None,
    })
}

fn object(reason: MQLONG) -> Option<&'static str> {
    Some(match reason {
        MQRC_NOT_AUTHORIZED => {
            "the user lacks authority on this object; `mqferry check --connect` prints the grant"
        }
        MQRC_SECURITY_ERROR => {
            "if the queue has an AMS policy, the worker needs its own keystore.conf (MQS_KEYSTORE_CONF), with a \
             certificate that the policy names"
        }
        MQRC_UNKNOWN_OBJECT_NAME => "no such queue is defined; names are case-sensitive",
        MQRC_UNKNOWN_ALIAS_BASE_Q => "the alias queue's TARGET does not exist; define it",
        MQRC_ALIAS_BASE_Q_TYPE_ERROR => "an alias queue's TARGET must be a local or remote queue, or a topic",
        MQRC_UNKNOWN_OBJECT_Q_MGR | MQRC_UNKNOWN_REMOTE_Q_MGR => {
            "there is no way to that queue manager; check its name, or define a transmission queue of that name"
        }
        MQRC_UNKNOWN_XMIT_Q | MQRC_UNKNOWN_DEF_XMIT_Q => {
            "the transmission queue in XMITQ or DEFXMITQ does not exist"
        }
        MQRC_XMIT_Q_TYPE_ERROR
        | MQRC_XMIT_Q_USAGE_ERROR
        | MQRC_DEF_XMIT_Q_TYPE_ERROR
        | MQRC_DEF_XMIT_Q_USAGE_ERROR => "the transmission queue must be a local queue with USAGE(XMITQ)",
        MQRC_REMOTE_Q_NAME_ERROR => "the remote queue's definition lacks its RNAME",
        MQRC_OPTION_NOT_VALID_FOR_TYPE => {
            "a remote or cluster queue cannot be read; connect to the queue manager that holds it"
        }
        MQRC_Q_TYPE_ERROR | MQRC_DYNAMIC_Q_NAME_ERROR => {
            "this kind of queue cannot be used here; name a local, alias or remote one"
        }
        MQRC_CLUSTER_RESOLUTION_ERROR => {
            "the cluster's full repositories do not answer; check the cluster channels"
        }
        MQRC_CLUSTER_PUT_INHIBITED => "every instance of the cluster queue has PUT(DISABLED); enable one",
        MQRC_OBJECT_IN_USE => {
            "another reader has the queue open exclusively; if that is a frozen or cut-off worker, MQ releases its \
             locks when the channel's heartbeat times out"
        }
        MQRC_OBJECT_CHANGED | MQRC_Q_DELETED => {
            "the queue was changed or deleted while it was open; check its definition"
        }
        MQRC_OBJECT_DAMAGED => "the queue is damaged; recover it with rcrmqobj, or define it again",
        MQRC_SELECTOR_SYNTAX_ERROR => "correct the selector, which is SQL 92 with texts in single quotes",
        MQRC_SELECTOR_ALWAYS_FALSE => "no message can match the selector; correct it",
        MQRC_SELECTION_NOT_AVAILABLE | MQRC_SELECTION_STRING_ERROR => {
            "the queue manager cannot evaluate the selector; it must be SQL 92 on properties, of at most 10240 bytes"
        }
        MQRC_SELECTOR_NOT_ALTERABLE | MQRC_TOPIC_NOT_ALTERABLE | MQRC_DURABILITY_NOT_ALTERABLE => {
            "the subscription exists with another topic or selector; drain and DELETE SUB it, or use another name"
        }
        MQRC_SUBSCRIPTION_IN_USE => {
            "a durable subscription has one reader at a time; stop the other, or set tasks.max=1"
        }
        MQRC_IDENTITY_MISMATCH => {
            "the subscription belongs to another user; log in as that one, or use another name"
        }
        MQRC_SUB_ALREADY_EXISTS | MQRC_SUB_NAME_ERROR => "choose another name for the subscription",
        MQRC_NO_SUBSCRIPTION => "the subscription has been deleted; restart the task to make it again",
        MQRC_DURABILITY_NOT_ALLOWED => "the topic has DURSUB(NO); allow durable subscriptions, or use none",
        MQRC_SUB_INHIBITED => "the topic has SUB(DISABLED); enable it",
        MQRC_PUBSUB_INHIBITED => "publish and subscribe is off; ALTER QMGR PSMODE(ENABLED)",
        MQRC_TOPIC_STRING_ERROR | MQRC_OBJECT_STRING_ERROR => "correct the topic string",
        MQRC_PUBLICATION_FAILURE => {
            "a subscriber's queue is full or inhibited; drain it, or see the topic's PMSGDLV"
        }
        _ => return None,
    })
}

fn message(reason: MQLONG) -> Option<&'static str> {
    Some(match reason {
        MQRC_Q_FULL => "the queue is full, at its MAXDEPTH; drain it, or raise that",
        MQRC_Q_SPACE_NOT_AVAILABLE | MQRC_STORAGE_MEDIUM_FULL => {
            "the queue's disk or page set is full; drain it, or add space"
        }
        MQRC_PUT_INHIBITED => {
            "the queue, its alias or its topic has puts disabled; set PUT(ENABLED) or PUB(ENABLED)"
        }
        MQRC_GET_INHIBITED => "the queue or its alias has gets disabled; set GET(ENABLED)",
        MQRC_SYNCPOINT_LIMIT_REACHED => {
            "the unit of work is at the queue manager's MAXUMSGS; raise it, or use smaller batches"
        }
        MQRC_MSG_TOO_BIG_FOR_Q => "the message is larger than the queue's MAXMSGL",
        MQRC_MSG_TOO_BIG_FOR_Q_MGR => "the message is larger than the queue manager's MAXMSGL",
        MQRC_MSG_TOO_BIG_FOR_CHANNEL | MQRC_DATA_LENGTH_ERROR => {
            "the message is larger than the channel's MAXMSGL"
        }
        MQRC_PROPERTIES_TOO_BIG => "the properties are larger than the queue manager's MAXPROPL",
        MQRC_PERSISTENT_NOT_ALLOWED => {
            "this queue takes no persistent message; use another, or send non-persistent ones"
        }
        MQRC_MISSING_REPLY_TO_Q => "a request, or a message that asks for reports, needs a reply queue",
        MQRC_ALREADY_CONNECTED => "its last connection is still being backed out",
        MQRC_INCOMPLETE_GROUP
        | MQRC_INCONSISTENT_CCSIDS
        | MQRC_INCONSISTENT_ENCODINGS
        | MQRC_INCOMPLETE_MSG
        | MQRC_INCONSISTENT_UOW
        | MQRC_INCONSISTENT_PERSISTENCE => {
            "a group's or a segmented message's parts do not fit together; check the program that put them"
        }
        reason if BAD_DESCRIPTOR.contains(&reason) => {
            "MQ refuses that field of the descriptor; correct the header that sets it"
        }
        reason if BAD_HEADER.contains(&reason) => {
            "MQ refuses the message's RFH2 or another of its headers; check the properties, and the format that it claims"
        }
        _ => return None,
    })
}

/// Reasons for which a put is refused because of a value in the MQMD.
pub(crate) const BAD_DESCRIPTOR: &[MQLONG] = &[
    MQRC_EXPIRY_ERROR,
    MQRC_FEEDBACK_ERROR,
    MQRC_GROUP_ID_ERROR,
    MQRC_MISSING_REPLY_TO_Q,
    MQRC_MSG_FLAGS_ERROR,
    MQRC_MSG_SEQ_NUMBER_ERROR,
    MQRC_MSG_TYPE_ERROR,
    MQRC_OFFSET_ERROR,
    MQRC_ORIGINAL_LENGTH_ERROR,
    MQRC_PERSISTENCE_ERROR,
    MQRC_PERSISTENT_NOT_ALLOWED,
    MQRC_PRIORITY_ERROR,
    MQRC_REPORT_OPTIONS_ERROR,
    MQRC_SEGMENT_LENGTH_ZERO,
];

/// Likewise, because of a header in the message's data.
pub(crate) const BAD_HEADER: &[MQLONG] = &[
    MQRC_CFBF_ERROR,
    MQRC_CFBS_ERROR,
    MQRC_CFGR_ERROR,
    MQRC_CFH_ERROR,
    MQRC_CFIF_ERROR,
    MQRC_CFIL_ERROR,
    MQRC_CFIN_ERROR,
    MQRC_CFSF_ERROR,
    MQRC_CFSL_ERROR,
    MQRC_CFST_ERROR,
    MQRC_DLH_ERROR,
    MQRC_EPH_ERROR,
    MQRC_IIH_ERROR,
    MQRC_PCF_ERROR,
    MQRC_RMH_ERROR,
    MQRC_TM_ERROR,
    MQRC_TMC_ERROR,
    MQRC_WIH_ERROR,
    MQRC_HEADER_ERROR,
    MQRC_MDE_ERROR,
    MQRC_PROPERTIES_TOO_BIG,
    MQRC_PROPERTY_NAME_ERROR,
    MQRC_RFH_ERROR,
    MQRC_RFH_FORMAT_ERROR,
    MQRC_RFH_STRING_ERROR,
    MQRC_XQH_ERROR,
];
