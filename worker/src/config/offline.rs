//! Reads a config for a trial, in which nothing is connected to and no reference is resolved.

use super::{Config, Invalid, Problem, Validated, WorkerDefaults, dialect, validate_literal};
use crate::providers::has_reference;

const CLIENT_FAMILIES: &[&str] = &["producer.override.", "consumer.override.", "admin.override."];

/// The keys that say where to connect may be missing or wrong.
pub(crate) fn validate_offline(config: &Config, defaults: &WorkerDefaults) -> Result<Validated, Invalid> {
    let dialect = dialect(config)?;
    let mut config = config.clone();
    config.retain(|name, _| {
        !dialect.connection_keys.iter().any(|key| key.name == name)
            && !CLIENT_FAMILIES.iter().any(|prefix| name.starts_with(prefix))
    });
    for (name, stand_in) in dialect.stand_ins.iter().chain(&[("name", "trial")]) {
        if config.get(*name).is_none_or(|value| value.trim().is_empty() || has_reference(value)) {
            config.insert((*name).into(), (*stand_in).into());
        }
    }
    let inherited = defaults.secrets().of_converters();
    let mut validated = validate_literal(&config, defaults).map_err(|invalid| match invalid {
        Invalid::Keys(problems) => {
            let hide = |problem: Problem| Problem { message: inherited.hide(&problem.message), ..problem };
            Invalid::Keys(problems.into_iter().map(hide).collect())
        }
        other => other,
    })?;
    let unresolved = config.iter().filter(|(_, value)| has_reference(value));
    validated
        .warnings
        .extend(unresolved.map(|(key, _)| format!("The reference in {key} is left unresolved.")));
    Ok(validated)
}
