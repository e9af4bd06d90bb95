//! Which of the worker's and the connector's keys apply to a client.
//!
//! Connect's order holds: the worker's `ROLE.*`, then the connector's `ROLE.override.*`. Two additions cover
//! settings with which a client of Connect's could not do its work.

use std::sync::Arc;

use super::keys::{ADMIN, Role};
use super::translation::{Translation, addresses};
use crate::config::{Config, Findings, WorkerDefaults};
use crate::kafka::client::Blueprint;
use crate::kafka::security::{Layers, PROTOCOL, Security};

type Outcome = Result<Arc<Security>, String>;

/// From the worker's security settings without a prefix.
#[derive(Clone, Debug)]
pub(crate) struct WorkerLogin(pub(super) Outcome);

impl WorkerLogin {
    pub fn read(worker: &Config, findings: &mut Findings) -> Self {
        let mut layers = Layers::default();
        layers.add(worker, "", false);
        // Not warned of, because the REST API may use the same `ssl.*` keys.
        Self(secure(&layers, worker, true, findings))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Client {
    pub role: &'static str,
    pub translation: Translation,
    pub security: Outcome,
}

impl Client {
    pub fn read(role: &Role, defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Self {
        let translation = translate(role, defaults, connector, findings);
        let layers = layers(role.name, defaults, connector);
        Self {
            role: role.name,
            translation,
            security: secure_connector(role.name, layers, defaults, connector, findings),
        }
    }

    /// The client that manages this one's topics or offsets. Left without brokers or a protocol that could
    /// reach those, it connects as this one does.
    pub fn admin(&self, defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Blueprint {
        let mut config =
            translate(&ADMIN, defaults, connector, findings).for_client("connector-adminclient".into());
        let (mut own, brokers) =
            (layers(ADMIN.name, defaults, connector), self.translation.bootstrap_servers());
        let mut followed = layers(self.role, defaults, connector);
        followed.add(connector, &format!("{}.override.", self.role), true);
        let lacks_protocol = own.text(PROTOCOL).is_none() && followed.text(PROTOCOL).is_some();
        if nearest(ADMIN.name, "bootstrap.servers", defaults, connector).is_none()
            && (lacks_protocol || brokers != addresses(defaults.bootstrap_servers()))
        {
            config.set("bootstrap.servers", brokers);
            own = followed;
        }
        Blueprint { config, security: secure_connector(ADMIN.name, own, defaults, connector, findings) }
    }
}

pub(super) fn check_worker(role: &Role, defaults: &WorkerDefaults, findings: &mut Findings) {
    let (worker, prefix) = (defaults.config(), format!("{}.", role.name));
    Translation::new(role, defaults.bootstrap_servers()).apply(role, worker, &prefix, |_| true, findings);
    let layers = layers(role.name, defaults, &Config::new());
    // A connector may supply what is missing, the protocol included.
    if layers.latest().next().is_some() {
        drop(secure(&layers, worker, false, findings));
    }
}

fn translate(
    role: &Role,
    defaults: &WorkerDefaults,
    connector: &Config,
    findings: &mut Findings,
) -> Translation {
    let mut translation = Translation::new(role, defaults.bootstrap_servers());
    // The worker's own findings were reported when it started.
    translation.apply(
        role,
        defaults.config(),
        &format!("{}.", role.name),
        |_| true,
        &mut Findings::default(),
    );
    let prefix = format!("{}.override.", role.name);
    translation.apply(role, connector, &prefix, |key| defaults.allows_override(key), findings);
    translation
}

fn nearest<'a>(
    role: &str,
    key: &str,
    defaults: &'a WorkerDefaults,
    connector: &'a Config,
) -> Option<&'a str> {
    let values =
        [connector.get(&format!("{role}.override.{key}")), defaults.config().get(&format!("{role}.{key}"))];
    values.into_iter().flatten().map(|value| value.trim()).find(|value| !value.is_empty())
}

/// The worker's layers. Those without a prefix reach a producer or a consumer that would otherwise try the
/// worker's own brokers with no protocol.
fn layers(role: &str, defaults: &WorkerDefaults, connector: &Config) -> Layers {
    let own = |key| nearest(role, key, defaults, connector);
    let is_workers = |brokers| addresses(brokers) == addresses(defaults.bootstrap_servers());
    let mut layers = Layers::default();
    if role == ADMIN.name || (own(PROTOCOL).is_none() && own("bootstrap.servers").is_none_or(is_workers)) {
        layers.add(defaults.config(), "", false);
    }
    layers.add(defaults.config(), &format!("{role}."), false);
    layers
}

/// Reports only on a client that the connector has keys for. It may never need the others.
fn secure_connector(
    role: &str,
    mut layers: Layers,
    defaults: &WorkerDefaults,
    connector: &Config,
    findings: &mut Findings,
) -> Outcome {
    let prefix = format!("{role}.override.");
    layers.add(connector, &prefix, true);
    if layers.latest().next().is_none() {
        return Security::read(&layers, defaults.config()).map(Arc::new).map_err(|flaw| flaw.problem.message);
    }
    let security = secure(&layers, defaults.config(), true, findings)?;
    for key in layers.latest().filter(|key| !security.uses(key) && layers.text(key).is_some()) {
        findings.warnings.push(format!("{prefix}{key} has no effect under the {role}'s {PROTOCOL}."));
    }
    Ok(security)
}

fn secure(layers: &Layers, worker: &Config, must_be_whole: bool, findings: &mut Findings) -> Outcome {
    let security = Security::read(layers, worker).map_err(|flaw| {
        if (must_be_whole || !flaw.is_omission) && !findings.problems.contains(&flaw.problem) {
            findings.problems.push(flaw.problem.clone());
        }
        flaw.problem.message
    })?;
    if let Some(tls) = security.tls.as_ref().filter(|_| layers.latest().any(|key| !key.starts_with("sasl.")))
    {
        tls.check(findings);
    }
    Ok(Arc::new(security))
}
