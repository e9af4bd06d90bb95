//! A provider that runs a program. Only the worker's settings say which, and a reference passes nothing to it.
#![allow(unsafe_code)]

use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mqferry_client::decode_text;

use crate::Config;
use crate::config::Findings;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT_MS: u64 = 600_000;
const MAX_OUTPUT_BYTES: usize = 1024 * 1024;
/// How often to look whether a program that prints nothing has ended.
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
pub(super) struct Program {
    path: String,
    arguments: Vec<String>,
    timeout: Duration,
}

impl Program {
    /// `prefix` is `config.providers.ALIAS`.
    pub fn read(worker: &Config, prefix: &str, findings: &mut Findings) -> Option<Self> {
        let text = |key: &str| worker.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
        let (command_key, timeout_key) =
            (format!("{prefix}.param.command"), format!("{prefix}.param.timeout.ms"));
        let timeout = text(&timeout_key).map_or(Some(DEFAULT_TIMEOUT), |millis| {
            let timeout = millis.parse().ok().filter(|millis| (1..=LONGEST_TIMEOUT_MS).contains(millis));
            if timeout.is_none() {
                findings.invalid(
                    &timeout_key,
                    millis,
                    format!("expected 1 to {LONGEST_TIMEOUT_MS} milliseconds"),
                );
            }
            timeout.map(Duration::from_millis)
        });
        let mut words = text(&command_key).unwrap_or_default().split_whitespace().map(String::from);
        match words.next() {
            None => findings.missing(&command_key),
            Some(path) if !path.starts_with('/') => {
                findings.invalid(&command_key, &path, "expected a program's absolute path")
            }
            Some(path) => return Some(Self { path, arguments: words.collect(), timeout: timeout? }),
        }
        None
    }

    /// What it prints. No error quotes that, or what it prints on standard error: either can hold a secret.
    pub fn run(&self) -> Result<String, String> {
        let cannot_start = |error| format!("the provider's program cannot be started: {error}");
        // Unlike a pipe, a socket can be read with a time limit.
        let (mut output, their_end) = UnixStream::pair().map_err(cannot_start)?;
        output.set_read_timeout(Some(POLL)).map_err(cannot_start)?;
        let mut child = Command::new(&self.path)
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(OwnedFd::from(their_end))
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(cannot_start)?;
        let printed = self.collect(&mut child, &mut output);
        if matches!(child.try_wait(), Ok(None)) {
            // SAFETY: the call takes only numbers. The child is not reaped yet, so the group is still its own.
            unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
            // In case it has left the group.
            child.kill().and_then(|()| child.wait()).ok();
        }
        printed.map(|bytes| decode_text(&bytes))
    }

    fn collect(&self, child: &mut Child, output: &mut UnixStream) -> Result<Vec<u8>, String> {
        let unreadable = |error| format!("the provider's program cannot be heard: {error}");
        let (started, mut printed, mut buffer) = (Instant::now(), Vec::new(), [0; 8192]);
        while started.elapsed() < self.timeout {
            // Before reading, so that all it printed is in. Something that it started may keep the output open.
            let status = child.try_wait().map_err(unreadable)?;
            let count = match output.read(&mut buffer) {
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
                Err(error) => return Err(unreadable(error)),
            };
            printed.extend(&buffer[..count]);
            match status {
                _ if printed.len() > MAX_OUTPUT_BYTES => {
                    return Err(format!("the provider's program printed more than {MAX_OUTPUT_BYTES} bytes"));
                }
                _ if count > 0 => {}
                Some(status) if status.success() => return Ok(printed),
                Some(status) => return Err(format!("the provider's program failed ({status})")),
                None => std::thread::sleep(POLL),
            }
        }
        Err(format!("the provider's program did not end within {} ms", self.timeout.as_millis()))
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use crate::Config;
    use crate::config::{Findings, Problem};
    use crate::providers::Providers;

    struct Script {
        folder: TempDir,
        providers: Providers,
    }

    fn providers(settings: &str) -> Result<Providers, Vec<String>> {
        let settings =
            format!("config.providers=vault\nconfig.providers.vault.class=CommandConfigProvider\n{settings}");
        let mut findings = Findings::default();
        let providers = Providers::read(&mqferry_client::parse_properties(&settings).unwrap(), &mut findings);
        if findings.problems.is_empty() { Ok(providers) } else { Err(Problem::messages(&findings.problems)) }
    }

    impl Script {
        fn new(text: &str, timeout_ms: u32) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("script");
            std::fs::write(&path, format!("cd {}\n{text}", folder.path().display())).unwrap();
            let settings = format!(
                "config.providers.vault.param.command=/bin/sh {}\nconfig.providers.vault.param.timeout.ms={timeout_ms}",
                path.display()
            );
            Self { folder, providers: providers(&settings).unwrap() }
        }

        fn resolve(&self, value: &str) -> Result<String, String> {
            let resolved = self.providers.resolve(&Config::from([("key".into(), value.into())]));
            resolved
                .map(|resolved| resolved.config["key"].clone())
                .map_err(|problems| problems[0].message.clone())
        }
    }

    #[test]
    fn a_configs_references_come_from_one_run_and_pass_nothing_to_it() {
        let script =
            Script::new("echo run >> runs; echo user=app$#; echo password=$(grep -c run runs)", 60_000);
        for expected in ["app0 1", "app0 2"] {
            assert_eq!(script.resolve("${vault:user} ${vault:password}").unwrap(), expected);
        }
        assert!(script.resolve("${vault:/bin/true:user}").unwrap_err().contains("takes no path"));
        assert_eq!(std::fs::read_to_string(script.folder.path().join("runs")).unwrap().lines().count(), 2);
        assert!(script.resolve("${vault:token}").unwrap_err().contains("no such key"));
    }

    #[test]
    fn a_reference_without_a_key_is_all_that_was_printed() {
        assert_eq!(Script::new("echo 'a.b=='", 60_000).resolve("${vault:}").unwrap(), "a.b==");
    }

    #[test]
    fn a_program_that_fails_hangs_or_floods_is_an_error_that_quotes_nothing() {
        for (text, timeout_ms, expected) in [
            ("echo user=s3cret; echo s3cret >&2; exit 3", 60_000, "exit status: 3"),
            ("echo user=s3cret; sleep 600", 100, "within 100 ms"),
            ("exec >&-; sleep 600", 100, "within 100 ms"),
            ("yes user=s3cret", 60_000, "more than 1048576 bytes"),
        ] {
            let error = Script::new(text, timeout_ms).resolve("${vault:user}").unwrap_err();
            assert!(error.contains(expected) && !error.contains("s3cret"), "{text}: {error}");
        }
    }

    #[test]
    fn its_settings_are_checked_when_the_worker_starts() {
        for (settings, expected) in [
            ("", "Missing required"),
            ("config.providers.vault.param.command=vault read", "absolute path"),
            (
                "config.providers.vault.param.command=/a\nconfig.providers.vault.param.timeout.ms=0",
                "milliseconds",
            ),
        ] {
            assert!(providers(settings).unwrap_err()[0].contains(expected), "{settings}");
        }
    }
}
