//! A child process and its log.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::wait;

const LINES_SHOWN_ON_FAILURE: usize = 40;

/// Dropping it kills it, and shows the end of its log if the test is failing.
pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a log file");
        let stream = || log.as_file().try_clone().expect("the log file can be shared");
        let child = command.stdin(Stdio::null()).stdout(stream()).stderr(stream()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")), log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log_path(&self) -> &std::path::Path {
        self.log.path()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).expect("the log is readable")).into()
    }

    /// Waits for `text` in the log, and returns the rest of its line.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        wait::until_some(&format!("{text:?} in the log"), || {
            let ended = self.child.try_wait().expect("the process can be waited for");
            let log = self.log();
            let rest = log.split_once(text).and_then(|(_, rest)| rest.split_once('\n'));
            assert!(rest.is_some() || ended.is_none(), "the process ended without logging {text:?}");
            rest.map(|(rest_of_line, _)| rest_of_line.to_owned())
        })
    }

    /// `name` is as `kill` takes it, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let status = Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.id())]).status();
        assert!(status.expect("a shell starts").success(), "the process is gone");
    }

    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).expect("the process can be killed");
    }

    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.wait()
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait::until_some("the process to end", || self.child.try_wait().expect("it can be waited for"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            let end = &lines[lines.len().saturating_sub(LINES_SHOWN_ON_FAILURE)..];
            eprintln!("--- the log of process {} ends:\n{}", self.id(), end.join("\n"));
        }
    }
}

pub fn proc_file(process: u32, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{process}/{name}")).expect("Linux's /proc")
}

/// The number after `field` in the text of a process's or a thread's `status`.
pub fn status_figure(status: &str, field: &str) -> Option<f64> {
    status.split_whitespace().skip_while(|word| *word != field).nth(1)?.parse().ok()
}

/// User and system time. That in `/proc` is in hundredths of a second, which is too coarse for a short run.
pub fn cpu_seconds(process: u32) -> f64 {
    let clock = clock_getcpuclockid(Pid::from_raw(process.cast_signed()));
    Duration::from(clock.and_then(ClockId::now).expect("the process is there")).as_secs_f64()
}

/// A port below the range that the system hands out, so that it is still free when a server restarts on it.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(15_000..30_000)));
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed)).take(2000);
    ports.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()).expect("a free port")
}
