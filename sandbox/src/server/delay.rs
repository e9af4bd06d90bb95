//! Makes replies late, as a network would.
//!
//! A thread of its own waits out the delay. Sleeping in the socket's thread would hold up the calls
//! that follow, and make the conversations that share the socket take turns.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// Beyond this many, a client that does not read holds up its socket, as it does with no delay.
const MOST_WRITES_UNDER_WAY: usize = 256;

/// Bytes, and when they are due.
type Late = (Instant, Vec<u8>);

#[derive(Default)]
pub struct Delay {
    nanoseconds: AtomicU64,
}

impl Delay {
    pub fn set(&self, delay: Duration) {
        self.nanoseconds.store(delay.as_nanos().try_into().unwrap_or(u64::MAX), Ordering::Relaxed);
    }

    fn get(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed))
    }
}

pub struct Output<'a> {
    stream: &'a TcpStream,
    delay: &'a Delay,
    /// Once there is one it carries every write, so that none overtakes another.
    line: Option<SyncSender<Late>>,
}

impl<'a> Output<'a> {
    pub fn new(stream: &'a TcpStream, delay: &'a Delay) -> Self {
        Self { stream, delay, line: None }
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let delay = self.delay.get();
        if self.line.is_none() && !delay.is_zero() {
            let ((line, writes), stream) =
                (mpsc::sync_channel(MOST_WRITES_UNDER_WAY), self.stream.try_clone()?);
            thread::Builder::new().name("sandbox-delay".to_owned()).spawn(move || carry(writes, stream))?;
            self.line = Some(line);
        }
        let Some(line) = &self.line else { return self.stream.write(bytes) };
        line.send((Instant::now() + delay, bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn carry(writes: Receiver<Late>, mut stream: TcpStream) {
    for (due, bytes) in writes {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        if stream.write_all(&bytes).is_err() {
            let _ = stream.shutdown(Shutdown::Both);
            return;
        }
    }
}
