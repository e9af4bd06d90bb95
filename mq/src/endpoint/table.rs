//! What must be known of a channel table before the client library gets it.

use std::path::PathBuf;

use libmqm_sys as sys;
use serde_json::Value;

use crate::tls::names_any_cipher_spec;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct TableSurvey {
    pub may_use_tls: bool,
    /// The libraries that its channels load.
    pub exits: Vec<PathBuf>,
}

impl TableSurvey {
    pub fn of(table: &[u8]) -> Result<Self, String> {
        let table = table.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(table);
        match table.trim_ascii_start().first() {
            None => Err("the channel table is empty".into()),
            Some(b'{') => Self::of_json(table),
            Some(_) => Ok(Self::of_binary(&String::from_utf8_lossy(table))),
        }
    }

    fn of_json(table: &[u8]) -> Result<Self, String> {
        let table: Value = serde_json::from_slice(table)
            .map_err(|why| format!("the channel table is not valid JSON: {why}"))?;
        let channels = table["channel"].as_array().ok_or("the channel table has no \"channel\" array")?;
        let mut survey = Self::default();
        for channel in channels {
            let cipher_spec = channel["transmissionSecurity"]["cipherSpecification"].as_str();
            survey.may_use_tls |= cipher_spec.is_some_and(|name| !name.trim().is_empty());
            for exits in channel["exits"].as_object().into_iter().flat_map(|kinds| kinds.values()) {
                let exits = exits.as_array().map_or(std::slice::from_ref(exits), Vec::as_slice);
                let names = exits.iter().filter_map(|exit| exit["name"].as_str()).map(str::trim);
                let libraries =
                    names.filter(|name| !name.is_empty()).filter_map(|name| name.split('(').next());
                survey.exits.extend(libraries.map(PathBuf::from));
            }
        }
        Ok(survey)
    }

    /// IBM does not publish the layout, but a table's records hold an MQCD's blank-padded fields.
    fn of_binary(table: &str) -> Self {
        let mut exits = Vec::new();
        for text in table.split(|c: char| !matches!(c, ' '..='~')) {
            let pieces: Vec<_> = text.split(')').collect();
            for (before, after) in pieces.iter().zip(&pieces[1..]) {
                let name = before.rsplit(' ').next().unwrap_or_default();
                let padding = after.len() - after.trim_start().len();
                // An address has a number in the brackets, and a description has a narrower field.
                if let Some((library, function)) = name.split_once('(')
                    && function.starts_with(|c: char| !c.is_ascii_digit())
                    && (name.len() + 1 + padding >= sys::MQ_EXIT_NAME_LENGTH || library.contains('/'))
                {
                    exits.push(library.into());
                }
            }
        }
        Self { may_use_tls: names_any_cipher_spec(table), exits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_json_tables_tls_and_exits_are_found() {
        let plain = r#"{"channel": [{"name": "C", "transmissionSecurity": {"cipherSpecification": ""},
            "exits": {"security": {"name": ""}}, "general": {"description": "ANY a(b)"}}]}"#;
        assert_eq!(TableSurvey::of(plain.as_bytes()), Ok(TableSurvey::default()));
        let full = r#"{"channel": [{}, {"transmissionSecurity": {"cipherSpecification": "ANY_TLS12"},
            "exits": {"security": {"name": "/x/login(Go)"}, "send": [{"name": "zip(Go)"}]}}]}"#;
        let exits = vec!["/x/login".into(), "zip".into()];
        assert_eq!(TableSurvey::of(full.as_bytes()), Ok(TableSurvey { may_use_tls: true, exits }));
        for damaged in ["", " \n", "{", "{}"] {
            assert!(TableSurvey::of(damaged.as_bytes()).is_err(), "{damaged}");
        }
    }

    #[test]
    fn a_binary_tables_fields_are_found_by_their_padding() {
        let record = |exit: &str, cipher: &str| {
            format!("AMQR\0\0{:64}QM1\0\0{exit:128}\0\0{:264}\0\0{cipher:32}", "Ours(prod)", "host(1414)")
        };
        assert_eq!(TableSurvey::of(record("", "").as_bytes()), Ok(TableSurvey::default()));
        let found = TableSurvey::of(record("mqccred(ChlExit)", "ANY_TLS12").as_bytes());
        assert_eq!(found, Ok(TableSurvey { may_use_tls: true, exits: vec!["mqccred".into()] }));
    }
}
