//! Finds the third-party software that `scripts/install-peers` downloads.

use std::env::var_os;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A JVM that starts quickly, with Kafka, Kafka Connect and IBM's JMS client on its class path.
pub fn java() -> Command {
    let mut command = tuned_java();
    command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1G"]);
    command
}

/// The same with the JVM's own compiler and collector settings, for benchmarks.
pub fn tuned_java() -> Command {
    let mut command = Command::new("java");
    command.arg("-cp").arg(jars());
    command
}

/// As an entry of a class path.
pub fn jars() -> PathBuf {
    installed("jars").join("*")
}

pub fn python() -> PathBuf {
    installed("venv/bin/python")
}

/// One of our own programs that drive a peer.
pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(name)
}

pub fn plugin_folder() -> Option<PathBuf> {
    path_in("MQFERRY_PEER_PLUGINS")
}

/// The jars of IBM's connectors, which no script installs.
pub fn ibm_connectors() -> Result<Vec<PathBuf>, String> {
    let advice = "set MQFERRY_PEER_PLUGINS to a folder with the jars of IBM's MQ source and sink connectors";
    let folder = plugin_folder().ok_or(advice)?;
    // Kafka Connect runs in another folder.
    let entries = std::path::absolute(&folder).and_then(std::fs::read_dir);
    let entries = entries.map_err(|error| format!("cannot read {}: {error}; {advice}", folder.display()))?;
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jar");
    let jars: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_jar).collect();
    if jars.is_empty() { Err(format!("{} holds no jar; {advice}", folder.display())) } else { Ok(jars) }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A file or folder among them.
pub fn installed(name: &str) -> PathBuf {
    let cache =
        || path_in("XDG_CACHE_HOME").unwrap_or_else(|| path_in("HOME").expect("HOME is set").join(".cache"));
    let path = path_in("MQFERRY_PEERS").unwrap_or_else(|| cache().join("mqferry/peers")).join(name);
    assert!(path.exists(), "{} is missing: run scripts/install-peers", path.display());
    path
}
