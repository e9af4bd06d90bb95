//! mqclient.ini, which is the only way to some of the library's TLS settings.

use std::io;
use std::path::PathBuf;

use tempfile::TempDir;

use super::environment::private_folder;

const FILE_NAME: &str = "mqclient.ini";

/// A private copy of the operator's mqclient.ini with some attributes set. Dropping it removes the copy.
pub struct ClientIni(TempDir);

impl ClientIni {
    /// The environment variable that leads the library to the file.
    pub const VARIABLE: &str = "MQCLNTCF";

    /// `attributes` go into the SSL stanza.
    pub fn write(attributes: &[(&str, &str)]) -> io::Result<Self> {
        let existing =
            search_path().into_iter().find_map(|path| std::fs::read(path).ok()).unwrap_or_default();
        let copy = Self(private_folder()?);
        std::fs::write(copy.path(), with_attributes(&String::from_utf8_lossy(&existing), attributes))?;
        Ok(copy)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join(FILE_NAME)
    }
}

/// Where the library would look. A redistributable client has its data folder in the user's home.
fn search_path() -> Vec<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let named = variable(ClientIni::VARIABLE).map(|url| url.strip_prefix("file:").unwrap_or(&url).into());
    let home = variable("HOME");
    let folders = [
        Some(".".into()),
        variable("MQ_OVERRIDE_DATA_PATH"),
        Some("/var/mqm".into()),
        home.as_ref().map(|home| format!("{home}/IBM/MQ/data")),
        home,
    ];
    named
        .into_iter()
        .chain(folders.into_iter().flatten().map(|folder| PathBuf::from(folder).join(FILE_NAME)))
        .collect()
}

/// A stanza may be given only once, so all of the SSL stanza moves to the end.
fn with_attributes(existing: &str, attributes: &[(&str, &str)]) -> String {
    let (mut others, mut ssl, mut is_ssl) = (String::new(), String::from("SSL:\n"), false);
    for line in existing.lines() {
        let content = line.split(['#', ';']).next().unwrap_or_default().trim();
        let name = content.split_once('=').map(|(name, _)| name.trim());
        if name.is_none() && content.ends_with(':') {
            is_ssl = content.eq_ignore_ascii_case("SSL:");
            if is_ssl {
                continue;
            }
        }
        let is_replaced =
            name.is_some_and(|name| attributes.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)));
        match (is_ssl, is_replaced) {
            (false, _) => others.extend([line, "\n"]),
            (true, false) => ssl.extend([line, "\n"]),
            (true, true) => {}
        }
    }
    ssl.extend(attributes.iter().map(|(name, value)| format!("   {name}={value}\n")));
    others + &ssl
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operators_other_settings_are_kept() {
        let existing =
            "# mine\r\nssl: # TLS\r\n  outboundsni = CHANNEL\r\n  AllowTLSV13=Y\r\nTCP:\r\n  KeepAlive=YES";
        assert_eq!(
            with_attributes(existing, &[("OutboundSNI", "HOSTNAME")]),
            "# mine\nTCP:\n  KeepAlive=YES\nSSL:\n  AllowTLSV13=Y\n   OutboundSNI=HOSTNAME\n"
        );
    }
}
