//! Who may send which request. `docs/security.md` is the manual.

mod browser;
mod guard;
mod jwks;
mod jwt;
mod logins;
mod masking;
mod passwords;
mod response_headers;
mod roles;
pub(crate) mod session;
mod settings;

use browser::Browsers;
pub use guard::{AUDIT_LOG, Scope};
pub(crate) use guard::{Caller, guarded};
use logins::Logins;
use mqferry_client::Config;
use mqferry_tls::ClientAuth;
use response_headers::ResponseHeaders;
use settings::Keys;

const PUBLIC_METRICS: &str = "rest.auth.metrics.public";

/// The rules that all of a worker's listeners share.
pub struct Security {
    logins: Logins,
    browsers: Browsers,
    response_headers: ResponseHeaders,
    public_metrics: bool,
}

impl Security {
    /// `certificates` is the most that any listener asks of its clients.
    /// Reads the files that `config` names. With a JWKS, it needs a runtime to keep that fresh.
    pub fn start(config: &Config, certificates: ClientAuth) -> Result<Self, String> {
        let keys = Keys(config);
        Self::check_names(config)?;
        Ok(Self {
            logins: Logins::start(keys, certificates)?,
            browsers: Browsers::read(keys),
            response_headers: ResponseHeaders::read(keys)?,
            public_metrics: keys.parsed(PUBLIC_METRICS, "expected true or false")?.unwrap_or(false),
        })
    }

    /// Refuses what would otherwise leave the API open unnoticed. It reads no file.
    pub fn check_names(config: &Config) -> Result<(), String> {
        let unknown = config.keys().find(|key| key.starts_with("rest.auth") && !Self::covers(key));
        match unknown {
            Some(key) => Err(format!(
                "The setting {key:?} is unknown. docs/security.md lists those for authentication"
            )),
            None => passwords::names_extension(Keys(config)).map(drop),
        }
    }

    pub fn key_names() -> impl Iterator<Item = &'static str> {
        let own = &[PUBLIC_METRICS, response_headers::KEY];
        [own, passwords::KEYS, roles::KEYS, jwt::KEYS, jwks::KEYS, browser::KEYS]
            .into_iter()
            .flatten()
            .copied()
    }

    pub fn covers(key: &str) -> bool {
        Self::key_names().any(|known| known == key)
            || key
                .strip_prefix(jwks::TLS_PREFIX)
                .is_some_and(|key| mqferry_tls::TlsSettings::KEYS.contains(&key))
    }

    pub fn requires_login(&self) -> bool {
        self.logins.are_required()
    }

    /// Whether clients send a password or a token.
    pub fn takes_secrets(&self) -> bool {
        self.logins.challenges().next().is_some()
    }

    pub fn allows_every_origin(&self) -> bool {
        self.browsers.allows_every_origin()
    }
}
