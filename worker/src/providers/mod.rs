//! Config providers, which replace references such as `${file:/run/mq.properties:password}`.

mod command;
mod kubernetes;
mod provider;
mod reference;
mod resolved;
mod secrets;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use provider::{Fetched, Provider};
pub(crate) use reference::has_reference;
use reference::{Reference, split};
pub use resolved::Resolved;
pub use secrets::Secrets;
pub(crate) use secrets::hide_all;

use crate::Config;
use crate::config::{Findings, Problem};

const DECLARATION: &str = "config.providers";
/// A short request could otherwise read a large file into memory over and over.
const MAX_REFERENCES: usize = 256;
const MAX_RESOLVED_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Providers(BTreeMap<String, Provider>);

impl Providers {
    pub fn read(worker: &Config, findings: &mut Findings) -> Self {
        let aliases = worker.get(DECLARATION).into_iter().flat_map(|list| list.split(',')).map(str::trim);
        let declared = aliases.filter(|alias| !alias.is_empty()).filter_map(|alias| {
            Some((alias.to_owned(), Provider::read(worker, &format!("{DECLARATION}.{alias}"), findings)?))
        });
        Self(declared.collect())
    }

    /// Reads files and variables, and runs programs, afresh. Each error names a key and its reference.
    pub fn resolve(&self, config: &Config) -> Result<Resolved, Vec<Problem>> {
        self.resolve_or(config, |_, _, _| None)
    }

    /// `stand_in` is told the key, the reference and why it cannot be resolved, and may give a value after all.
    pub fn resolve_or(
        &self,
        config: &Config,
        mut stand_in: impl FnMut(&str, &str, &str) -> Option<String>,
    ) -> Result<Resolved, Vec<Problem>> {
        let (mut resolved, mut findings) = (Resolved::unchanged(config), Findings::default());
        let (mut references, mut bytes, mut fetched) = (0, 0, BTreeMap::new());
        for (key, mut rest) in config.iter().map(|(key, value)| (key, value.as_str())) {
            if !takes_references(key) || split(rest).is_none() {
                continue;
            }
            let (mut value, mut parts) = (String::new(), Vec::new());
            while let Some((before, reference, after)) = split(rest) {
                rest = after;
                references += 1;
                let found =
                    self.look_up(&reference, fetched.entry((reference.alias, reference.path)).or_default());
                match found.or_else(|why| stand_in(key, reference.text, &why).ok_or(why)) {
                    Ok(found) => {
                        bytes += found.len();
                        value.extend([before, &found]);
                        parts.push((reference.text, found));
                    }
                    Err(why) => {
                        findings.invalid(key, reference.text, format!("it cannot be resolved: {why}"))
                    }
                }
                if references > MAX_REFERENCES || bytes > MAX_RESOLVED_BYTES {
                    let why = format!(
                        "a config may hold {MAX_REFERENCES} references, for {MAX_RESOLVED_BYTES} bytes in all"
                    );
                    findings.invalid(key, reference.text, why);
                    return Err(findings.problems);
                }
            }
            resolved.replace(key, value + rest, &parts);
        }
        if findings.problems.is_empty() { Ok(resolved) } else { Err(findings.problems) }
    }

    fn look_up(&self, reference: &Reference, fetched: &mut Fetched) -> Result<String, String> {
        let provider = self.0.get(reference.alias);
        provider
            .ok_or(format!("the worker's {DECLARATION} does not list that provider"))?
            .look_up(reference, fetched)
    }
}

/// A connector's name is its address, and Log4j has look-ups of its own in the same syntax.
fn takes_references(key: &str) -> bool {
    key != "name" && !key.starts_with(DECLARATION) && !key.starts_with("log4j.")
}
