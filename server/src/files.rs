//! Reads the files named on the command line.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use mqferry_client::{Config, ConnectorFile, decode_text, parse_properties};

fn bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// `-` is standard input.
pub fn bytes_or_input(path: &Path) -> Result<Vec<u8>> {
    if path != "-" {
        return bytes(path);
    }
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).context("cannot read standard input")?;
    Ok(input)
}

pub fn text(path: &Path) -> Result<String> {
    Ok(decode_text(&bytes(path)?))
}

pub fn worker_settings(path: &Path) -> Result<Config> {
    let text = text(path)?;
    let settings = parse_properties(&text).map_err(|why| anyhow!("{}: {why}", path.display()))?;
    // Any text parses as properties, so with CONNECT_* variables set a connector would be skipped unseen.
    let is_connector = ["connector.class", "apiVersion"].iter().any(|key| settings.contains_key(*key));
    if is_connector || text.trim_start().starts_with('{') {
        bail!(
            "{} looks like a connector, not a worker's properties. Name those first, or /dev/null if \
             CONNECT_* variables hold them all",
            path.display()
        );
    }
    Ok(settings)
}

pub fn connector(path: &Path) -> Result<ConnectorFile> {
    parse_connector(path, &bytes(path)?, None)
}

/// `-` is standard input.
pub fn connector_or_input(path: &Path) -> Result<ConnectorFile> {
    parse_connector(path, &bytes_or_input(path)?, None)
}

/// For a command that stores nothing, where the file's name will do for the connector's.
pub fn connector_of_any_name(path: &Path) -> Result<ConnectorFile> {
    parse_connector(path, &bytes(path)?, path.file_stem().and_then(|stem| stem.to_str()))
}

fn parse_connector(path: &Path, bytes: &[u8], fallback: Option<&str>) -> Result<ConnectorFile> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let connector = ConnectorFile::parse_or_name(bytes, &extension, fallback)
        .map_err(|why| anyhow!("{}: {why}", path.display()))?;
    connector.warnings.iter().for_each(|warning| eprintln!("warning: {}: {warning}", path.display()));
    Ok(connector)
}
