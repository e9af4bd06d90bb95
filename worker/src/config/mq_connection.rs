//! The connection keys that are the same in every dialect, and how an [`Endpoint`] is made of them.

use mqferry_config::{Key, Reader};
use mqferry_mq::{
    CcdtUrl, ConnectionNames, Credentials, Endpoint, Reconnect, SecurityExit, TableSurvey, Transport,
    check_application_name, check_channel_name, check_queue_manager_name,
};

use super::elsewhere::STAND_IN;
use super::mq_tls::{self, Ciphers, StoreKeys};
use super::{WorkerDefaults, machine};

/// MQ's limits on the texts in an MQCSP.
const LONGEST_USER: usize = 1024;
const LONGEST_PASSWORD: usize = 256;
const LONGEST_TOKEN: usize = 8192;

pub(super) const QUEUE_MANAGER: Key = Key::text("mq.queue.manager")
    .required()
    .doc("The queue manager's name, `*` for any, or `*GROUP` for any of a channel table's group.");
pub(super) const PASSWORD: Key = Key::password("mq.password").doc("The user's password. Empty means none.");
pub(super) const TOKEN: Key =
    Key::password("mq.token").doc("A JSON Web Token to log in with, in place of a user and a password.");
// The URL can hold a login.
pub(super) const CCDT: Key = Key::password("mq.ccdt.url").doc(
    "A channel table, JSON or binary, in place of the address and the channel: `file:///PATH`, or a URL.",
);
pub(super) const RECONNECT: Key =
    Key::choice("mq.client.reconnect.options", &["ASDEF", "ANY", "QMGR", "DISABLED"])
        .doc("Whether IBM's library reconnects by itself. When it does not, or gives up, the task does.");
pub(super) const APPLICATION: Key = Key::text("mq.application.name")
    .doc("The name that MQ shows, and by which a uniform cluster spreads tasks.");
pub(super) const EXIT: Key = Key::text("mq.security.exit")
    .doc("A C security exit, `/path/library(Function)`, in a folder that the worker allows.");
pub(super) const EXIT_DATA: Key =
    Key::password("mq.security.exit.data").doc("What that exit is given: up to 32 characters.");

/// As `keys!`, with this module's keys around a dialect's own.
macro_rules! connection_keys {
    ($($own:tt)*) => {
        mqferry_config::keys! {
            _ = mq_connection::QUEUE_MANAGER;
            $($own)*
            _ = mq_connection::PASSWORD;
            _ = mq_connection::TOKEN;
            _ = mq_connection::CCDT;
            _ = mq_connection::RECONNECT;
            _ = mq_connection::APPLICATION;
            _ = mq_connection::EXIT;
            _ = mq_connection::EXIT_DATA;
            _ = mq_tls::CIPHER_SUITE;
            _ = mq_tls::PEER_NAME;
            _ = mq_tls::FIPS;
            _ = mq_tls::KEYSTORE_CONTENT;
            _ = mq_tls::TRUSTSTORE_CONTENT;
            _ = mq_tls::KEY_PASSWORD;
            _ = mq_tls::LABEL;
            _ = mq_tls::REPOSITORY;
            _ = mq_tls::SNI;
        }
    };
}
pub(super) use connection_keys;

/// What each vendor says in its own way.
pub(super) struct Spelling {
    /// Its value `bindings` chooses that mode.
    pub mode: Key,
    pub channel: Key,
    pub user: Key,
    /// The key and the value that ask for the Java client's compatibility mode.
    pub compatibility: (Key, &'static str),
    pub address: fn(&mut Reader) -> Option<ConnectionNames>,
    pub stores: StoreKeys,
}

pub(super) fn endpoint(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    spelling: &Spelling,
) -> Option<Endpoint> {
    let queue_manager = reader.parse(&QUEUE_MANAGER, checked(check_queue_manager_name));
    let transport = transport(reader, defaults, spelling);
    let credentials = credentials(reader, spelling);
    let application = reader.parse(&APPLICATION, checked(check_application_name));
    let reconnect = reconnect(reader);
    let (ciphers, security_exit) = match &transport {
        Some(Transport::Bindings) => (None, None),
        Some(Transport::Table(url)) => {
            (Some(Ciphers::FromTable { may_have_any: check_table(reader, defaults, url) }), None)
        }
        None if reader.is_set(&CCDT) => (None, None),
        _ => (Some(Ciphers::FromKey), security_exit(reader, defaults)),
    };
    let tls = ciphers.and_then(|ciphers| mq_tls::tls(reader, defaults, &spelling.stores, ciphers));
    Some(Endpoint {
        credentials,
        application,
        reconnect,
        tls,
        security_exit,
        ..Endpoint::new(queue_manager?, transport?)
    })
}

pub(super) fn checked(check: impl Fn(&str) -> Result<(), String>) -> impl Fn(&str) -> Result<String, String> {
    move |text| check(text).map(|()| text.to_owned())
}

fn transport(reader: &mut Reader, defaults: &WorkerDefaults, spelling: &Spelling) -> Option<Transport> {
    if reader.is(&spelling.mode, "bindings") {
        if reader.is_set(&TOKEN) {
            reader.reject(&TOKEN, "MQ takes a token only in client mode");
        }
        if reader.text(&QUEUE_MANAGER).is_some_and(|name| name.starts_with('*')) {
            reader.reject(&QUEUE_MANAGER, "bindings mode needs one queue manager's name");
        }
        return Some(Transport::Bindings);
    }
    if reader.is_set(&CCDT) {
        let url = reader.parse(&CCDT, |url| match defaults.is_elsewhere() && url.starts_with(STAND_IN) {
            true => format!("/{url}").parse(),
            false => url.parse(),
        });
        return url.map(Transport::Table);
    }
    let connection_names = (spelling.address)(reader);
    reader.require(&spelling.channel);
    let channel = reader.parse(&spelling.channel, checked(check_channel_name));
    Some(Transport::Client { connection_names: connection_names?, channel: channel? })
}

/// Whether any of its channels may use TLS.
fn check_table(reader: &mut Reader, defaults: &WorkerDefaults, url: &CcdtUrl) -> bool {
    if reader.is_set(&EXIT) {
        reader.reject(&EXIT, format!("with {}, each channel's exit is named in the table", CCDT.name));
    }
    let Some(path) = url.file() else {
        if let Err(why) = defaults.mq_client().check_table(url) {
            machine::lacks(reader, defaults, &CCDT, &why);
        }
        return true;
    };
    let Some(table) = machine::file(reader, defaults, &CCDT, &path) else { return true };
    let Ok(survey) = TableSurvey::of(&table).map_err(|why| reader.reject(&CCDT, why)) else { return true };
    if let Some(why) = survey.exits.iter().find_map(|exit| defaults.mq_client().check_exit(exit).err()) {
        machine::lacks(reader, defaults, &CCDT, &format!("a channel in the table has an exit, and {why}"));
    }
    survey.may_use_tls
}

fn security_exit(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<SecurityExit> {
    if reader.is_set(&EXIT_DATA) && !reader.is_set(&EXIT) {
        reader
            .findings
            .warnings
            .push(format!("{} is ignored, because {} is not set.", EXIT_DATA.name, EXIT.name));
    }
    let exit = reader.parse(&EXIT, SecurityExit::new)?;
    if let Err(why) = defaults.mq_client().check_exit(exit.library()) {
        machine::lacks(reader, defaults, &EXIT, &why);
    }
    reader.parse(&EXIT_DATA, |data| exit.clone().with_data(data)).or(Some(exit))
}

fn credentials(reader: &mut Reader, spelling: &Spelling) -> Option<Credentials> {
    let at_most = |longest: usize| {
        checked(move |text| {
            (text.len() <= longest).then_some(()).ok_or(format!("MQ takes at most {longest} bytes here"))
        })
    };
    let user = reader.parse(&spelling.user, at_most(LONGEST_USER));
    let password = reader.parse(&PASSWORD, at_most(LONGEST_PASSWORD));
    if let Some(token) = reader.parse(&TOKEN, at_most(LONGEST_TOKEN)) {
        if user.is_some() || password.is_some() {
            let (user, password) = (spelling.user.name, PASSWORD.name);
            reader
                .reject(&TOKEN, format!("MQ takes a token or a user, so leave {user} and {password} empty"));
        }
        return Some(Credentials::Token(token));
    }
    if !reader.is_set(&spelling.user) && password.is_some() {
        let warning = format!("{} is ignored, because {} is not set.", PASSWORD.name, spelling.user.name);
        reader.findings.warnings.push(warning);
    }
    let (user, (key, value)) = (user?, &spelling.compatibility);
    let asks_compatibility = reader.is(key, value);
    if asks_compatibility {
        reader.findings.warnings.push(format!("{}={value} is for Java clients; MQCSP is used.", key.name));
    }
    Some(Credentials::Password { user, password: password.unwrap_or_default(), asks_compatibility })
}

fn reconnect(reader: &mut Reader) -> Reconnect {
    let choices = [
        ("ANY", Reconnect::AnyQueueManager),
        ("QMGR", Reconnect::SameQueueManager),
        ("DISABLED", Reconnect::Disabled),
    ];
    let chosen = choices.into_iter().find(|(word, _)| reader.is(&RECONNECT, word));
    let reconnect = chosen.map_or(Reconnect::AsDefined, |(_, reconnect)| reconnect);
    if reader.is_set(&TOKEN) && matches!(reconnect, Reconnect::AnyQueueManager | Reconnect::SameQueueManager)
    {
        reader.findings.warnings.push(format!(
            "{} is ignored, because IBM's library cannot reconnect with a token. The task reconnects.",
            RECONNECT.name
        ));
    }
    reconnect
}
