//! The kinds of provider, and the allow-lists of Kafka's three.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use mqferry_client::{decode_text, parse_properties};
use regex_lite::Regex;

use super::command::Program;
use super::kubernetes::{Kind, Objects};
use super::reference::Reference;
use crate::Config;
use crate::config::Findings;

const PACKAGE: &str = "org.apache.kafka.common.config.provider.";
const ALLOWED_PATHS: &str = "allowed.paths";
const ALLOWED_NAMES: &str = "allowlist.pattern";
/// The most that a Kubernetes Secret holds.
const MAX_FILE_BYTES: usize = 1024 * 1024;

/// What a provider's program has printed, or Kubernetes has answered.
pub(super) type Fetched = Option<Result<String, String>>;

#[derive(Clone, Debug)]
pub(super) enum Provider {
    File(AllowedPaths),
    Directory(AllowedPaths),
    /// `None` allows every variable.
    Environment(Option<Regex>),
    Command(Program),
    Kubernetes(Objects),
}

impl Provider {
    /// `prefix` is `config.providers.ALIAS`.
    pub fn read(worker: &Config, prefix: &str, findings: &mut Findings) -> Option<Self> {
        let text = |key: &str| worker.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
        let class_key = format!("{prefix}.class");
        let Some(class) = text(&class_key) else {
            findings.missing(&class_key);
            return None;
        };
        let objects = |kind| {
            let separator = worker.get(&format!("{prefix}.param.separator")).map_or("\n", String::as_str);
            Some(Self::Kubernetes(Objects { kind, separator: separator.into() }))
        };
        type Parse = fn(Option<&str>) -> Result<Provider, String>;
        let (parameter, parse): (_, Parse) = match class.strip_prefix(PACKAGE).unwrap_or(class) {
            "FileConfigProvider" => (ALLOWED_PATHS, |list| AllowedPaths::parse(list).map(Self::File)),
            "DirectoryConfigProvider" => {
                (ALLOWED_PATHS, |list| AllowedPaths::parse(list).map(Self::Directory))
            }
            "EnvVarConfigProvider" => {
                (ALLOWED_NAMES, |pattern| pattern.map(whole_match).transpose().map(Self::Environment))
            }
            "CommandConfigProvider" => return Program::read(worker, prefix, findings).map(Self::Command),
            "io.strimzi.kafka.KubernetesSecretConfigProvider" => return objects(Kind::Secret),
            "io.strimzi.kafka.KubernetesConfigMapConfigProvider" => return objects(Kind::ConfigMap),
            _ => {
                let why = "mqferry supports only Kafka's FileConfigProvider, DirectoryConfigProvider and \
                           EnvVarConfigProvider, Strimzi's KubernetesSecretConfigProvider and \
                           KubernetesConfigMapConfigProvider, and its own CommandConfigProvider";
                findings.invalid(&class_key, class, why);
                return None;
            }
        };
        let key = format!("{prefix}.param.{parameter}");
        if text(&key).is_none() {
            findings.warnings.push(format!(
                "{key} is not set, so whoever can create a connector can use whatever that provider can read."
            ));
        }
        parse(text(&key)).map_err(|why| findings.invalid(&key, text(&key).unwrap_or_default(), why)).ok()
    }

    /// An error never tells what is, or is not, outside the allow-list. A program or Kubernetes is asked only if
    /// nothing is `fetched` yet, so that a user and a password belong together.
    pub fn look_up(
        &self,
        &Reference { path, key, .. }: &Reference,
        fetched: &mut Fetched,
    ) -> Result<String, String> {
        match self {
            Self::File(_) | Self::Directory(_) if path.is_empty() => Err("it needs a path and a key".into()),
            Self::File(allowed) => {
                let mut entries = parse_properties(&allowed.read(Path::new(path))?)?;
                entries.remove(key).ok_or_else(|| "the file has no such key".into())
            }
            Self::Directory(_) if key.contains('/') => Err("a file's name cannot hold a slash".into()),
            Self::Directory(allowed) => allowed.read(&Path::new(path).join(key)),
            Self::Command(_) if !path.is_empty() => Err("a command provider takes no path".into()),
            Self::Command(program) => {
                let printed =
                    fetched.get_or_insert_with(|| program.run()).as_deref().map_err(String::clone)?;
                if key.is_empty() {
                    return Ok(printed.trim().into());
                }
                let mut entries =
                    parse_properties(printed).map_err(|_| "the program did not print properties")?;
                entries.remove(key).ok_or_else(|| "the program printed no such key".into())
            }
            Self::Kubernetes(objects) => {
                let object = fetched.get_or_insert_with(|| objects.fetch(path));
                objects.select(object.as_deref().map_err(String::clone)?, key)
            }
            Self::Environment(_) if !path.is_empty() => Err("a variable has no path".into()),
            Self::Environment(Some(allowed)) if !allowed.is_match(key) => {
                Err(format!("the variable is outside the provider's {ALLOWED_NAMES}"))
            }
            Self::Environment(_) if key.contains('=') => Err("a variable's name cannot hold =".into()),
            Self::Environment(_) => {
                std::env::var(key).map_err(|_| "the variable is not set, or is not UTF-8".into())
            }
        }
    }
}

/// Java matches a pattern against the whole name.
fn whole_match(pattern: &str) -> Result<Regex, String> {
    // Alone first, because an unbalanced pattern could close the group around it.
    Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$"))).map_err(|why| why.to_string())
}

/// `None` allows every path.
#[derive(Clone, Debug)]
pub(super) struct AllowedPaths(Option<Vec<PathBuf>>);

impl AllowedPaths {
    fn parse(list: Option<&str>) -> Result<Self, String> {
        let paths: Option<Vec<PathBuf>> = list.map(|list| {
            list.split(',').map(str::trim).filter(|path| !path.is_empty()).map(Into::into).collect()
        });
        if paths.iter().flatten().any(|path| path.is_relative()) {
            return Err("expected absolute paths, separated by commas".into());
        }
        Ok(Self(paths))
    }

    /// Where `path` really is. It must be inside both as written and once links are followed.
    fn locate(&self, path: &Path) -> Result<PathBuf, String> {
        let Some(roots) = &self.0 else { return path.canonicalize().map_err(unreadable) };
        let outside = || format!("the path is outside the provider's {ALLOWED_PATHS}");
        // Afresh each time, because Kubernetes updates a mount by moving a link.
        let real_roots: Vec<_> = roots.iter().filter_map(|root| root.canonicalize().ok()).collect();
        let written = without_dots(path);
        if !roots.iter().chain(&real_roots).any(|root| written.starts_with(without_dots(root))) {
            return Err(outside());
        }
        let real = written.canonicalize().map_err(unreadable)?;
        if real_roots.iter().any(|root| real.starts_with(root)) { Ok(real) } else { Err(outside()) }
    }

    fn read(&self, path: &Path) -> Result<String, String> {
        let path = self.locate(path)?;
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Err("it is not a regular file".into());
        }
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path).map_err(unreadable)?;
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(format!("the file is larger than {MAX_FILE_BYTES} bytes"));
        }
        Ok(decode_text(&bytes))
    }
}

fn unreadable(error: std::io::Error) -> String {
    format!("the file cannot be read: {error}")
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}
