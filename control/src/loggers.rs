//! Log levels by dotted name, changed while the worker runs: for itself, or for the whole cluster.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use mqferry_cluster::Cluster;
use mqferry_proto::command::Change;
use parking_lot::Mutex;

use crate::ControlError;

/// Setting a level creates its logger, so these bound what requests can make a worker hold.
const MAX_LOGGERS: usize = 1000;
const MAX_NAME_BYTES: usize = 255;
const ROOT: &str = "root";

/// Log4j's levels, from the quietest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Off,
    Fatal,
    Error,
    Warn,
    Info,
    Debug,
    Trace,
    All,
}

impl LogLevel {
    /// In any letter case.
    pub fn parse(name: &str) -> Option<Self> {
        use LogLevel::*;
        [Off, Fatal, Error, Warn, Info, Debug, Trace, All]
            .into_iter()
            .find(|level| level.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "OFF",
            Self::Fatal => "FATAL",
            Self::Error => "ERROR",
            Self::Warn => "WARN",
            Self::Info => "INFO",
            Self::Debug => "DEBUG",
            Self::Trace => "TRACE",
            Self::All => "ALL",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Logger {
    pub level: LogLevel,
    /// `None` until a request changes it.
    pub modified: Option<SystemTime>,
}

/// The loggers that have been named. Any other has the level of its nearest ancestor.
#[derive(Clone, Debug)]
pub struct LogLevels {
    loggers: BTreeMap<String, Logger>,
    /// Loggers that `root` leaves alone.
    independent: &'static [&'static str],
}

impl LogLevels {
    pub fn new(root: LogLevel, independent: &'static [&'static str]) -> Self {
        Self {
            loggers: BTreeMap::from([(ROOT.to_owned(), Logger { level: root, modified: None })]),
            independent,
        }
    }

    /// Gives one logger the level that it starts with.
    pub fn start_at(&mut self, name: &str, level: LogLevel) {
        self.loggers.insert(dotted(name), Logger { level, modified: None });
    }

    /// The level that applies to a logger, or to a Rust module's path.
    pub fn level_of(&self, name: &str) -> LogLevel {
        let name = dotted(name);
        let ancestors = std::iter::successors(Some(&*name), |name| Some(name.rsplit_once('.')?.0));
        ancestors
            .chain([ROOT])
            .find_map(|name| self.loggers.get(name))
            .map_or(LogLevel::Info, |found| found.level)
    }

    fn check_room(&self, name: &str) -> Result<(), ControlError> {
        let fault = if name.len() > MAX_NAME_BYTES || name.chars().any(char::is_control) {
            format!("A logger's name has no more than {MAX_NAME_BYTES} bytes, and no control characters")
        } else if self.loggers.len() >= MAX_LOGGERS && !self.loggers.contains_key(&dotted(name)) {
            format!("A worker has no more than {MAX_LOGGERS} loggers")
        } else {
            return Ok(());
        };
        Err(ControlError::InvalidLogger(fault))
    }

    /// Sets a logger and all below it, and names those that changed.
    fn set(&mut self, name: &str, level: LogLevel) -> Vec<String> {
        let (name, inherited) = (dotted(name), self.level_of(name));
        self.loggers.entry(name.clone()).or_insert(Logger { level: inherited, modified: None });
        let is_covered = |logger: &str| match &*name {
            ROOT => !self.independent.iter().any(|apart| is_within(logger, apart)),
            name => is_within(logger, name),
        };
        let changed = Logger { level, modified: Some(SystemTime::now()) };
        let mut names = Vec::new();
        for (name, logger) in &mut self.loggers {
            if is_covered(name) && logger.level != level {
                *logger = changed;
                names.push(name.clone());
            }
        }
        names
    }
}

/// `mqferry_worker::kafka` is the logger `mqferry.worker.kafka`.
pub fn dotted(name: &str) -> String {
    if name.eq_ignore_ascii_case(ROOT) {
        return ROOT.to_owned();
    }
    let name = name.replace("::", ".");
    name.strip_prefix("mqferry_").map(|rest| format!("mqferry.{rest}")).unwrap_or(name)
}

fn is_within(logger: &str, ancestor: &str) -> bool {
    logger.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Makes the log follow new levels.
pub type LogOutput = Box<dyn Fn(&LogLevels) + Send + Sync>;

#[derive(Clone)]
pub struct Loggers(Arc<Shared>);

struct Shared {
    cluster: Cluster,
    output: LogOutput,
    /// With the log index of the last change for the whole cluster that they include.
    levels: Mutex<(LogLevels, u64)>,
}

impl Loggers {
    /// Call it inside the tokio runtime.
    pub fn start(cluster: Cluster, levels: LogLevels, output: LogOutput) -> Self {
        let mut applied = cluster.applied();
        let shared = Arc::new(Shared { cluster, output, levels: Mutex::new((levels, 0)) });
        let weak = Arc::downgrade(&shared);
        tokio::spawn(async move {
            while applied.changed().await {
                let Some(shared) = weak.upgrade() else { return };
                Self(shared).with_current(|_| ());
            }
        });
        Self(shared)
    }

    pub fn all(&self) -> BTreeMap<String, Logger> {
        self.with_current(|levels| levels.loggers.clone())
    }

    pub fn get(&self, name: &str) -> Option<Logger> {
        self.with_current(|levels| levels.loggers.get(&dotted(name)).copied())
    }

    /// Returns the names of the loggers that changed.
    pub fn set_here(&self, name: &str, level: LogLevel) -> Result<Vec<String>, ControlError> {
        self.with_current(|levels| {
            levels.check_room(name)?;
            tracing::info!("Setting logger {name} to {} on this worker", level.name());
            let changed = levels.set(name, level);
            (self.0.output)(levels);
            Ok(changed)
        })
    }

    /// As in Connect, it does not reach workers that start later.
    pub async fn set_everywhere(&self, name: &str, level: LogLevel) -> Result<(), ControlError> {
        self.with_current(|levels| levels.check_room(name))?;
        tracing::info!("Setting logger {name} to {} on every worker", level.name());
        let change =
            mqferry_proto::LogLevel { logger: name.to_owned(), level: level.name().to_owned(), index: 0 };
        self.0.cluster.commit(Change::SetLogLevel(change)).await?;
        self.with_current(|_| ());
        Ok(())
    }

    /// Takes in the cluster's changes first, so that each counts once, and in order with this worker's own.
    fn with_current<T>(&self, action: impl FnOnce(&mut LogLevels) -> T) -> T {
        let Shared { cluster, output, levels } = &*self.0;
        let (levels, seen) = &mut *levels.lock();
        // After a restore, the log starts again.
        *seen = (*seen).min(cluster.applied().index());
        let changes: Vec<_> = cluster.read(|state| {
            state.log_levels(cluster.member()).filter(|change| change.index > *seen).cloned().collect()
        });
        for change in changes {
            *seen = change.index;
            if let (Some(level), Ok(())) = (LogLevel::parse(&change.level), levels.check_room(&change.logger))
            {
                levels.set(&change.logger, level);
                output(levels);
            }
        }
        action(levels)
    }
}

#[cfg(test)]
mod tests {
    use super::LogLevel::{Debug, Error, Info, Warn};
    use super::*;

    #[test]
    fn a_module_takes_the_level_of_its_nearest_named_ancestor() {
        let mut levels = LogLevels::new(Info, &[]);
        assert_eq!(levels.set("mqferry.worker", Debug), ["mqferry.worker"]);
        assert_eq!(levels.set("mqferry_worker::kafka", Error), ["mqferry.worker.kafka"]);
        let modules = ["mqferry_worker::sink", "mqferry_worker::kafka::health", "mqferry_workers", "hyper"];
        assert_eq!(modules.map(|module| levels.level_of(module)), [Debug, Error, Info, Info]);
    }

    #[test]
    fn root_sets_all_but_the_independent_loggers() {
        let mut levels = LogLevels::new(Info, &["openraft"]);
        levels.start_at("openraft", Warn);
        levels.start_at("a.b", Error);
        assert_eq!(levels.set("ROOT", Debug), ["a.b", "root"]);
        assert_eq!(levels.level_of("openraft::core"), Warn);
        assert_eq!(levels.set("openraft", Debug), ["openraft"]);
    }

    #[test]
    fn loggers_are_bounded() {
        let mut levels = LogLevels::new(Info, &[]);
        assert!(levels.check_room(&"a".repeat(256)).is_err() && levels.check_room("a\nb").is_err());
        (1..MAX_LOGGERS).for_each(|number| levels.start_at(&number.to_string(), Info));
        assert!(levels.check_room("new").is_err() && levels.check_room("7").is_ok());
    }
}
