//! Translates a `Krb5LoginModule` login. librdkafka keeps the ticket fresh by running `kinit`.

use super::{Flaw, JAAS, Layers, Login, MECHANISM, Native};

const SERVICE: &str = "sasl.kerberos.service.name";
const RELOGIN: &str = "sasl.kerberos.min.time.before.relogin";
pub(super) const KEYS: &[&str] = &[SERVICE, RELOGIN];
/// librdkafka's limit.
const LONGEST_RELOGIN_MS: u32 = 86_400_000;

pub(super) fn check_built(layers: &Layers) -> Result<(), Flaw> {
    let why = "this build of mqferry does not support Kerberos. Build it with `--features kerberos`";
    if cfg!(feature = "kerberos") { Ok(()) } else { Err(layers.invalid(MECHANISM, why)) }
}

pub(super) fn translate(layers: &Layers, login: &Login) -> Result<Native, Flaw> {
    let invalid = |why: String| layers.invalid(JAAS, why);
    let service = login.option("serviceName").or(layers.text(SERVICE));
    let service =
        service.ok_or_else(|| layers.missing(SERVICE, "Kerberos needs the brokers' service name"))?;
    let mut native = vec![(SERVICE, service.to_owned())];
    if login.is_true("useKeyTab") {
        for (key, option) in [("sasl.kerberos.keytab", "keyTab"), ("sasl.kerberos.principal", "principal")] {
            let value = login.require(option).map_err(invalid)?;
            // Both become part of a shell command.
            if value.starts_with('-')
                || !value.chars().all(|c| c.is_ascii_alphanumeric() || "._-/@:".contains(c))
            {
                return Err(invalid(format!("{option} may hold only letters, digits and . _ - / @ :")));
            }
            native.push((key, value.into()));
        }
        if let Some(millis) = layers.text(RELOGIN) {
            let millis: u32 =
                millis.parse().map_err(|_| layers.invalid(RELOGIN, "expected a whole number"))?;
            native.push((RELOGIN, millis.clamp(1, LONGEST_RELOGIN_MS).to_string()));
        }
    } else if login.is_true("useTicketCache") {
        // Whoever filled the cache renews it.
        native.push((RELOGIN, "0".into()));
    } else {
        return Err(invalid("expected useKeyTab=true or useTicketCache=true".into()));
    }
    Ok(native)
}
