//! Validates a config that is meant for another machine, whose files and secrets need not be here.

use super::{Config, Invalid, Validated, WorkerDefaults, with_providers};
use crate::providers::Resolved;

/// With a number after it, this takes an unresolved reference's place. It is a valid name of anything.
pub(crate) const STAND_IN: &str = "UNRESOLVED";

/// As [`super::validate`], but what only this machine lacks is a warning. The result cannot be run.
pub fn validate_elsewhere(config: &Config, defaults: &WorkerDefaults) -> Result<Validated, Invalid> {
    let defaults = defaults.clone().elsewhere();
    let (mut resolved, unresolved) =
        defaults.providers().resolve_or_stand_in(config, STAND_IN).map_err(Invalid::Keys)?;
    let mut outcome = with_providers::validate_resolved(config, &resolved, &defaults);
    // No word can stand in for a number or a choice, but the key's default can.
    if let Err(Invalid::Keys(problems)) = &outcome {
        let Resolved { config: values, .. } = &mut resolved;
        for problem in problems.iter().filter(|problem| unresolved.iter().any(|(key, _)| *key == problem.key))
        {
            values.remove(&problem.key);
        }
        outcome = with_providers::validate_resolved(config, &resolved, &defaults);
    }
    let mut validated = outcome?;
    validated.warnings.extend(unresolved.into_iter().map(|(_, warning)| warning));
    Ok(validated)
}
