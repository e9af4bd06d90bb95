//! Validates a config that is meant for another machine, whose files and secrets need not be here.

use super::offline::CLIENT_FAMILIES;
use super::{Config, Invalid, Validated, WorkerDefaults, with_providers};

/// With a number after it, this takes an unresolved reference's place. It is a valid name of anything.
pub(super) const STAND_IN: &str = "UNRESOLVED";
/// Where a word will not do, such as in an address's port.
const FIRST_NUMBER: usize = 60_000;

/// As [`super::validate`], but what only this machine lacks is a warning. The result cannot be run.
pub fn validate_elsewhere(config: &Config, defaults: &WorkerDefaults) -> Result<Validated, Invalid> {
    let defaults = defaults.clone().elsewhere();
    // A key that refuses a word gets a number. One that refuses that too is left at its default.
    let (mut take_no_word, mut take_neither) = (Vec::new(), Vec::new());
    let mut unchecked_clients = Vec::new();
    loop {
        let (mut keys, mut warnings) = (Vec::new(), Vec::new());
        let stand_in = |key: &str, reference: &str, why: &str| {
            keys.push(key.to_owned());
            warnings.push(format!(
                "{reference} in {key} is not checked, because it cannot be resolved here: {why}."
            ));
            Some(match take_no_word.iter().any(|known| known == key) {
                true => (FIRST_NUMBER + keys.len()).to_string(),
                false => format!("{STAND_IN}{}", keys.len()),
            })
        };
        let mut resolved = defaults.providers().resolve_or(config, stand_in).map_err(Invalid::Keys)?;
        resolved.config.retain(|key, _| {
            !take_neither.contains(key)
                && secured_client(key).is_none_or(|client| !unchecked_clients.contains(&client))
        });
        let problems = match with_providers::validate_resolved(config, &resolved, &defaults) {
            Ok(validated) => {
                return Ok(Validated { warnings: [validated.warnings, warnings].concat(), ..validated });
            }
            Err(Invalid::Keys(problems)) => problems,
            Err(other) => return Err(other),
        };
        // A Kafka client's stores and logins make sense only together.
        let at_fault =
            |client: &&str| problems.iter().any(|problem| secured_client(&problem.key) == Some(client));
        let clients = keys.iter().filter_map(|key| secured_client(key));
        if let Some(client) = clients.filter(at_fault).find(|client| !unchecked_clients.contains(client)) {
            unchecked_clients.push(client);
            continue;
        }
        keys.dedup();
        keys.retain(|key| !take_neither.contains(key) && problems.iter().any(|problem| problem.key == *key));
        if keys.is_empty() {
            return Err(Invalid::Keys(problems));
        }
        for key in keys {
            if take_no_word.contains(&key) { take_neither.push(key) } else { take_no_word.push(key) }
        }
    }
}

/// The prefix of the Kafka client whose TLS or login `key` sets.
fn secured_client(key: &str) -> Option<&'static str> {
    let is_security = |key: &str| ["security.", "ssl.", "sasl."].iter().any(|family| key.starts_with(family));
    CLIENT_FAMILIES.iter().copied().find(|client| key.strip_prefix(client).is_some_and(is_security))
}
