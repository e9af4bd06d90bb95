//! Addresses and names, checked against the fields that MQ has for them.

use std::fmt;
use std::str::FromStr;

use libmqm_sys as sys;

const DEFAULT_PORT: u16 = 1414;

/// A checked list of addresses, spelled as MQ wants it: `host(port),host(port)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionNames(String);

impl ConnectionNames {
    /// Takes `host(port)`, `host:port`, and a bare host, which gets `default_port`.
    pub fn parse(list: &str, default_port: u16) -> Result<Self, String> {
        let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let names = entries.map(|entry| connection_name(entry, default_port));
        let names = names.collect::<Result<Vec<_>, _>>()?.join(",");
        match names.len() {
            0 => Err("expected host(port)".into()),
            length if length > sys::MQ_CONN_NAME_LENGTH => {
                Err(format!("MQ takes at most {} characters", sys::MQ_CONN_NAME_LENGTH))
            }
            _ => Ok(Self(names)),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ConnectionNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for ConnectionNames {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        Self::parse(list, DEFAULT_PORT)
    }
}

fn connection_name(entry: &str, default_port: u16) -> Result<String, String> {
    let malformed = || format!("expected host(port), with a port from 1 to 65535, but found {entry:?}");
    let (host, port) = match entry.split_once('(') {
        Some((host, rest)) => (host, Some(rest.strip_suffix(')').ok_or_else(malformed)?)),
        None => match entry.rsplit_once(':') {
            // More colons mean an IPv6 address, which needs brackets to take a port this way.
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port)),
            _ => (entry, None),
        },
    };
    let host = host.trim().trim_start_matches('[').trim_end_matches(']');
    let port = port.map_or(Ok(default_port), |port| port.trim().parse()).map_err(|_| malformed())?;
    let is_host = |c: char| c.is_ascii_alphanumeric() || "._-:%".contains(c);
    if host.is_empty() || port == 0 || !host.chars().all(is_host) {
        return Err(malformed());
    }
    Ok(format!("{host}({port})"))
}

/// Checks the name of a queue or queue manager against MQ's naming rules.
pub fn check_object_name(name: &str) -> Result<(), String> {
    check_name(name, sys::MQ_OBJECT_NAME_LENGTH)
}

/// Also takes `*` for any queue manager, and `*GROUP` for any of a group.
pub fn check_queue_manager_name(name: &str) -> Result<(), String> {
    match name.strip_prefix('*') {
        Some("") => Ok(()),
        Some(group) => check_name(group, sys::MQ_Q_MGR_NAME_LENGTH - 1),
        None => check_name(name, sys::MQ_Q_MGR_NAME_LENGTH),
    }
}

pub fn check_application_name(name: &str) -> Result<(), String> {
    check_text(name, sys::MQ_APPL_NAME_LENGTH)
}

/// For a field of free text, which MQ reads in the client's character set.
pub(crate) fn check_text(text: &str, longest: usize) -> Result<(), String> {
    if text.len() > longest || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(format!("MQ takes at most {longest} printable ASCII characters here"));
    }
    Ok(())
}

pub fn check_channel_name(name: &str) -> Result<(), String> {
    check_name(name, sys::MQ_CHANNEL_NAME_LENGTH)
}

fn check_name(name: &str, longest: usize) -> Result<(), String> {
    if let Some(c) = name.chars().find(|c| !c.is_ascii_alphanumeric() && !"._/%".contains(*c)) {
        return Err(format!("MQ names hold only letters, digits and . _ / %, not {c:?}"));
    }
    if name.is_empty() || name.len() > longest {
        return Err(format!("MQ takes a name of 1 to {longest} characters here"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_respelled_for_mq() {
        for (typed, expected) in [
            ("localhost(1414)", "localhost(1414)"),
            (" a (1) , b( 2 ),", "a(1),b(2)"),
            ("mq.example:1415", "mq.example(1415)"),
            ("mq", "mq(1414)"),
            ("::1", "::1(1414)"),
            ("::1(5)", "::1(5)"),
            ("[::1]:5", "::1(5)"),
        ] {
            assert_eq!(typed.parse::<ConnectionNames>().unwrap().as_str(), expected);
        }
    }

    #[test]
    fn malformed_addresses_are_refused() {
        let too_long = "h".repeat(265);
        for typed in ["", ",", "a(", "a(0)", "a(70000)", "a(x)", "(1)", "a b(1)", "a(1)b(2)", &too_long] {
            assert!(typed.parse::<ConnectionNames>().is_err(), "{typed}");
        }
    }

    fn rounds() -> u64 {
        std::env::var("MQFERRY_CASES").map_or(5000, |rounds| rounds.parse().unwrap())
    }

    #[test]
    fn every_spelling_of_a_list_gives_the_same_hosts_and_ports_in_order() {
        for seed in 0..rounds() {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut typed, mut expected) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(1..6) {
                let host =
                    random.choice(["mq", "a-b.example", "10.0.0.1", "::1", "fe80::1%eth0", "A_1"]).unwrap();
                let bracketed = if host.contains(':') { format!("[{host}]") } else { host.into() };
                let (port, blank) = (random.u16(1..), random.choice(["", " ", "\t", "\r\n"]).unwrap());
                let (entry, port) = match random.u8(..4) {
                    0 => (format!("{host}{blank}({blank}{port}{blank})"), port),
                    1 => (format!("{bracketed}:{port}"), port),
                    2 => (bracketed, 1414),
                    _ => (host.into(), 1414),
                };
                typed.push(format!("{blank}{entry}{blank}"));
                expected.push(format!("{host}({port})"));
            }
            assert_eq!(typed.join(",").parse(), Ok(ConnectionNames(expected.join(","))), "seed {seed}");
        }
    }

    #[test]
    fn any_text_is_refused_or_becomes_a_list_that_fits_mq_and_reads_back() {
        let pieces = [
            "a",
            "1414",
            "0",
            "65536",
            "+1",
            "(",
            ")",
            ":",
            "::",
            "[",
            "]",
            ",",
            " ",
            "é",
            "\0",
            "%",
            &"h".repeat(90),
        ];
        let mut accepted = 0;
        for seed in 0..rounds() {
            let mut random = fastrand::Rng::with_seed(seed);
            let typed: String =
                (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let Ok(names) = typed.parse::<ConnectionNames>() else { continue };
            accepted += 1;
            assert!(names.0.len() <= 264 && names.0.bytes().all(|byte| byte.is_ascii_graphic()), "{typed:?}");
            for entry in names.0.split(',') {
                let (host, port) = entry.strip_suffix(')').unwrap().split_once('(').unwrap();
                assert!(!host.is_empty() && port.parse::<u16>().unwrap() > 0, "{typed:?}");
            }
            assert_eq!(names.0.parse(), Ok(names.clone()), "{typed:?}");
        }
        assert!(accepted > rounds() / 50);
    }

    #[test]
    fn a_name_too_long_for_its_field_is_refused() {
        assert!(check_object_name(&"Q".repeat(48)).is_ok());
        assert!(check_object_name(&"Q".repeat(49)).is_err());
        assert!(check_channel_name(&"C".repeat(21)).is_err());
        assert!(check_object_name("A B").is_err());
    }
}
