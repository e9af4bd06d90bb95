//! Where the log goes, and how much of it.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{IsTerminal, Write};
use std::panic::PanicHookInfo;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use mqferry_control::{LogLevel, LogLevels};
use parking_lot::RwLock;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{LevelFilter, Targets, filter_fn};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

use crate::json_log::JsonLog;

const LOG_VARIABLE: &str = "MQFERRY_LOG";
const FORMAT_VARIABLE: &str = "MQFERRY_LOG_FORMAT";
/// The target of panics and of the error that ends the process, which no level may silence.
const FATAL_LOG: &str = "fatal";
/// It logs each failed call to a peer as an error, so it follows only a level that is set for it by name.
const RAFT_LIBRARY: &str = "openraft";
/// What `/admin/loggers` lists from the start. Any module below them can be named too.
const LOGGERS: &[&str] = &[
    "mqferry",
    "mqferry.api",
    "mqferry.cluster",
    "mqferry.control",
    "mqferry.worker",
    "mqferry.worker.kafka",
];

static LEVELS: RwLock<Option<LogLevels>> = RwLock::new(None);
static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn log_to<W: IsTerminal + Write + 'static>(stream: fn() -> W) -> Result<()>
where
    fn() -> W: for<'a> MakeWriter<'a>,
{
    apply(&starting_levels()?);
    let colour = stream().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let format =
        tracing_subscriber::fmt::layer().with_target(false).with_ansi(colour).log_internal_errors(false);
    let is_json = wants_json()?;
    let output = if is_json { JsonLog(stream).boxed() } else { format.with_writer(stream).boxed() };
    tracing_subscriber::registry().with(output).with(filter_fn(is_wanted)).init();
    IS_JSON.store(is_json, Ordering::Relaxed);
    std::panic::set_hook(Box::new(log_panic));
    Ok(())
}

fn wants_json() -> Result<bool> {
    let chosen = std::env::var_os(FORMAT_VARIABLE).unwrap_or_default();
    match &*chosen.to_string_lossy().to_ascii_lowercase() {
        "" | "text" => Ok(false),
        "json" => Ok(true),
        _ => bail!("{FORMAT_VARIABLE} is {chosen:?}, and must be text or json"),
    }
}

/// Through the log, so that it has the log's format and names its task.
fn log_panic(panic: &PanicHookInfo) {
    let trace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
    let trace = trace.map(|trace| format!("\n{trace}")).unwrap_or_default();
    tracing::error!(target: FATAL_LOG, "A thread {panic}{trace}");
}

/// Says why the process ends.
pub fn last_words(error: &anyhow::Error) {
    if IS_JSON.load(Ordering::Relaxed) {
        tracing::error!(target: FATAL_LOG, "{error:#}");
    } else {
        eprintln!("error: {error:#}");
    }
}

pub fn starting_levels() -> Result<LogLevels> {
    let chosen = std::env::var(LOG_VARIABLE).unwrap_or_default();
    let chosen: Targets = if chosen.is_empty() { "info" } else { &chosen }.parse().context(LOG_VARIABLE)?;
    let level = |filter: LevelFilter| filter.into_level().map_or(LogLevel::Off, log_level);
    let mut levels = LogLevels::new(chosen.default_level().map_or(LogLevel::Info, level), &[RAFT_LIBRARY]);
    levels.start_at(RAFT_LIBRARY, LogLevel::Off);
    chosen.iter().for_each(|(module, filter)| levels.start_at(module, level(filter)));
    LOGGERS.iter().for_each(|name| levels.start_at(name, levels.level_of(name)));
    Ok(levels)
}

pub fn apply(levels: &LogLevels) {
    *LEVELS.write() = Some(levels.clone());
    // Each log statement remembers whether it is wanted, so that one that is not costs nothing.
    tracing::callsite::rebuild_interest_cache();
}

fn is_wanted(statement: &Metadata) -> bool {
    // A task's span is made once, and must be there when its level is raised later.
    let is_context = statement.is_span() && *statement.level() == Level::ERROR;
    let is_on = |levels: &LogLevels| log_level(*statement.level()) <= levels.level_of(statement.target());
    is_context
        || [mqferry_api::AUDIT_LOG, FATAL_LOG].contains(&statement.target())
        || LEVELS.read().as_ref().is_some_and(is_on)
}

fn log_level(level: Level) -> LogLevel {
    match level {
        Level::ERROR => LogLevel::Error,
        Level::WARN => LogLevel::Warn,
        Level::INFO => LogLevel::Info,
        Level::DEBUG => LogLevel::Debug,
        Level::TRACE => LogLevel::Trace,
    }
}
