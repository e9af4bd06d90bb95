//! The worker's settings for IBM's client library: those that it has only once per process, and the native code
//! that connectors may have it load.

use std::path::{Component, Path, PathBuf};

use mqferry_config::{Key, Reader, keys};
use mqferry_mq::CcdtUrl;

keys! {
    SNI = Key::choice("mq.ssl.outbound.sni", &["CHANNEL", "HOSTNAME"]).doc("The name that a TLS handshake asks for.");
    SCOPE = Key::choice("mq.ssl.environment.scope", &["PROCESS", "CONNECTION"])
        .doc("Whether connectors with different TLS stores may connect at the same time.");
    EXIT_PATHS = Key::list("mq.security.exit.allowed.paths").doc("The folders from which exits may be loaded.");
    TABLE_URLS = Key::password("mq.ccdt.allowed.urls").doc("The servers' channel tables that connectors may use.");
}

#[derive(Clone, Debug)]
pub(super) struct MqClient {
    /// `None` leaves it to mqclient.ini, as does the next.
    pub sni: Option<String>,
    scope: Option<String>,
    exit_paths: Vec<PathBuf>,
    table_urls: Vec<CcdtUrl>,
}

impl MqClient {
    pub fn read(worker: &mut Reader) -> Self {
        let mut reader = Reader::new(worker.config, KEYS);
        let chosen = |key| reader.text(key).filter(|_| reader.is_set(key)).map(str::to_ascii_uppercase);
        let (sni, scope) = (chosen(&SNI), chosen(&SCOPE));
        let absolute = |path: &str| {
            path.starts_with('/')
                .then(|| path.into())
                .ok_or("expected absolute paths, separated by commas".to_owned())
        };
        let exit_paths = reader.parse(&EXIT_PATHS, |list| items(list).map(absolute).collect());
        let table_urls = reader.parse(&TABLE_URLS, |list| items(list).map(str::parse).collect());
        worker.findings.problems.append(&mut reader.findings.problems);
        Self {
            sni,
            scope,
            exit_paths: exit_paths.unwrap_or_default(),
            table_urls: table_urls.unwrap_or_default(),
        }
    }

    /// What the SSL stanza of mqclient.ini must say.
    pub fn ini_attributes(&self) -> Vec<(&str, &str)> {
        let attributes = [("OutboundSNI", &self.sni), ("EnvironmentScope", &self.scope)];
        attributes.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))).collect()
    }

    pub fn has_tls_per_connection(&self) -> bool {
        self.scope.as_deref() == Some("CONNECTION")
    }

    pub fn check_table(&self, url: &CcdtUrl) -> Result<(), String> {
        if self.table_urls.iter().any(|allowed| url.is_within(allowed)) {
            return Ok(());
        }
        Err(format!(
            "a channel table can name native code to load, so one on a server must be listed in the worker's {}",
            TABLE_URLS.name
        ))
    }

    /// An error never tells what is, or is not, outside the allowed folders.
    pub fn check_exit(&self, library: &Path) -> Result<(), String> {
        let outside =
            || format!("an exit is native code, so its folder must be in the worker's {}", EXIT_PATHS.name);
        let roots: Vec<_> = self.exit_paths.iter().filter_map(|root| root.canonicalize().ok()).collect();
        let is_plain = !library.components().any(|part| part == Component::ParentDir);
        let places: Vec<PathBuf> = match library.components().count() {
            // The library looks for a bare name in its own folder for exits.
            1 if is_plain && !roots.is_empty() => roots.iter().map(|root| root.join(library)).collect(),
            _ if is_plain && self.exit_paths.iter().any(|root| library.starts_with(root)) => {
                vec![library.into()]
            }
            _ => return Err(outside()),
        };
        // A threaded program gets the file that ends in _r, if there is one.
        let files = places.iter().flat_map(|place| [place.clone(), format!("{}_r", place.display()).into()]);
        let files: Vec<_> = files.filter_map(|file| file.canonicalize().ok()).collect();
        match files.iter().all(|file| roots.iter().any(|root| file.starts_with(root))) {
            false => Err(outside()),
            true if files.is_empty() => Err("the exit's library is not on this machine".into()),
            true => Ok(()),
        }
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
