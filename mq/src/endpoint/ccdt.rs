//! The address of a client channel definition table. The client library reads the table, JSON or binary.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

const FILE: &str = "file://";
const LONGEST: usize = 4096;

/// A URL as IBM's C library takes it. It may hold a login, which is never printed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CcdtUrl(String);

impl CcdtUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is `allowed`, or is below it if that ends in a slash. Logins do not count.
    pub fn is_within(&self, allowed: &Self) -> bool {
        let (own, allowed) = (self.without_login(), allowed.without_login());
        match own.strip_prefix(&allowed) {
            Some("") => true,
            Some(rest) => allowed.ends_with('/') && !rest.contains("..") && !rest.contains(['%', '\\']),
            None => false,
        }
    }

    fn without_login(&self) -> String {
        let (scheme, rest) = self.0.split_once("://").unwrap_or_default();
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
        // Parsers differ on which @ ends the login, so a second one stays, and matches nothing.
        format!("{scheme}://{}{path}", authority.split_once('@').map_or(authority, |(_, host)| host))
    }

    /// `None` if the table is on a server.
    pub fn file(&self) -> Option<PathBuf> {
        let mut rest = self.0.strip_prefix(FILE)?.as_bytes();
        let mut path = Vec::new();
        while let Some((&first, after)) = rest.split_first() {
            let digit = |at: usize| char::from(*after.get(at)?).to_digit(16);
            match (first, digit(0), digit(1)) {
                (b'%', Some(high), Some(low)) => {
                    path.push((high * 16 + low) as u8);
                    rest = &after[2..];
                }
                _ => {
                    path.push(first);
                    rest = after;
                }
            }
        }
        Some(String::from_utf8_lossy(&path).into_owned().into())
    }
}

impl FromStr for CcdtUrl {
    type Err = String;

    /// Also takes Java's `file:/path`, and a bare absolute path.
    fn from_str(url: &str) -> Result<Self, String> {
        let malformed = || "expected file:///PATH, or an http, https or ftp URL".to_owned();
        if url.len() > LONGEST || url.contains(char::is_control) {
            return Err(malformed());
        }
        let (scheme, rest) =
            if url.starts_with('/') { ("file", url) } else { url.split_once(':').ok_or_else(malformed)? };
        let scheme = scheme.to_ascii_lowercase();
        match (scheme.as_str(), rest.strip_prefix("//")) {
            ("file", after_slashes) => {
                let path = after_slashes.map_or(rest, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
                // In a URL these would end the path, and the library would read another file than we check.
                let path = path.replace(' ', "%20").replace('?', "%3F").replace('#', "%23");
                path.starts_with('/').then(|| Self(format!("{FILE}{path}"))).ok_or_else(malformed)
            }
            ("http" | "https" | "ftp", Some(rest)) if !rest.is_empty() && !rest.starts_with('/') => {
                Ok(Self(format!("{scheme}://{rest}")))
            }
            _ => Err(malformed()),
        }
    }
}

impl fmt::Display for CcdtUrl {
    /// Without the login and the query.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, rest) = self.0.split_once("://").unwrap_or_default();
        // The last one, because people leave a password's own @ and / unescaped.
        let rest = if scheme == "file" { rest } else { rest.rsplit('@').next().unwrap_or_default() };
        write!(f, "{scheme}://{}", rest.split('?').next().unwrap_or_default())
    }
}

impl fmt::Debug for CcdtUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_file_becomes_the_one_in_ibms_manual() {
        for typed in ["file:///m q/t", "file:/m%20q/t", "FILE://localhost/m q/t", "/m q/t"] {
            let url: CcdtUrl = typed.parse().unwrap();
            assert_eq!((url.as_str(), url.file()), ("file:///m%20q/t", Some("/m q/t".into())), "{typed}");
        }
    }

    #[test]
    fn a_login_is_passed_on_and_not_shown() {
        let url: CcdtUrl = "ftp://me:p@ss@host/t.tab".parse().unwrap();
        assert_eq!((url.as_str(), url.file()), ("ftp://me:p@ss@host/t.tab", None));
        assert_eq!(url.to_string(), "ftp://host/t.tab");
    }

    #[test]
    fn only_what_is_below_an_allowed_url_is_within_it() {
        for (url, allowed, expected) in [
            ("http://me:pw@good/mq/t.json", "http://good/mq/", true),
            ("http://good/t.json", "http://good/t.json", true),
            ("http://good/t.json2", "http://good/t.json", false),
            ("http://good.bad/t.json", "http://good", false),
            ("http://good/mq/../t.json", "http://good/mq/", false),
            ("http://good/mq/%2e%2e/t.json", "http://good/mq/", false),
            ("http://bad/@good/t.json", "http://good/", false),
            ("http://bad#@good/t.json", "http://good/", false),
            ("http://me@bad@good/t.json", "http://good/", false),
            ("ftp://good/t.json", "http://good/", false),
        ] {
            assert_eq!(
                url.parse::<CcdtUrl>().unwrap().is_within(&allowed.parse().unwrap()),
                expected,
                "{url}"
            );
        }
    }

    #[test]
    fn other_addresses_are_refused() {
        for typed in ["", "ccdt.json", "file:ccdt.json", "file://host/t", "ldap://h/t", "http:///t", "/a\0b"]
        {
            assert!(typed.parse::<CcdtUrl>().is_err(), "{typed}");
        }
    }
}
