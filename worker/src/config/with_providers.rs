//! Validates a config as its references resolve, and keeps their values out of the findings.

use super::common::CONNECTOR_CLASS;
use super::{Config, Invalid, Problem, Validated, WorkerDefaults, dialect, validate_literal};
use crate::providers::Resolved;

/// Needs no MQ and no Kafka.
pub fn validate(config: &Config, defaults: &WorkerDefaults) -> Result<Validated, Invalid> {
    let resolved = defaults.providers().resolve(config).map_err(Invalid::Keys)?;
    validate_resolved(config, &resolved, defaults)
}

pub(super) fn validate_resolved(
    config: &Config,
    resolved: &Resolved,
    defaults: &WorkerDefaults,
) -> Result<Validated, Invalid> {
    let harmless = || {
        // Without its class, no other key would be looked at.
        let mut written = config.clone();
        written.extend(
            dialect(&resolved.config).ok().map(|known| (CONNECTOR_CLASS.name.into(), known.class.into())),
        );
        match validate_literal(&written, defaults) {
            Ok(validated) => validated.warnings,
            Err(Invalid::Keys(problems)) => Problem::messages(&problems),
            Err(Invalid::UnknownClass(_)) => Vec::new(),
        }
    };
    match validate_literal(&resolved.config, defaults) {
        Ok(validated) => {
            let warnings = resolved.censor(validated.warnings, harmless);
            let mut secrets = resolved.secrets.clone();
            secrets.extend(defaults.secrets());
            Ok(Validated { warnings, secrets, ..validated })
        }
        Err(Invalid::Keys(problems)) => {
            // The only worker settings that a connector's problems quote.
            let inherited = defaults.secrets().of_converters();
            let messages = resolved.censor(Problem::messages(&problems), harmless);
            let censored =
                problems.into_iter().zip(messages).map(|(Problem { key, message }, text)| Problem {
                    // A key can be made of a resolved value, as `transforms.ALIAS.type` is.
                    key: if text == message || config.contains_key(&key) {
                        key
                    } else {
                        resolved.secrets.hide(&key)
                    },
                    message: inherited.hide(&text),
                });
            Err(Invalid::Keys(censored.collect()))
        }
        // A reference names no class either, so this is the same error with the class as written.
        Err(Invalid::UnknownClass(_)) => validate_literal(config, defaults),
    }
}
