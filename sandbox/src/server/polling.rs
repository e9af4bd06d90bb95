//! Looks for a socket's next call for a moment, before sleeping.
//!
//! Waking a thread on an idle virtual core can take as long as all the rest of a round trip on loopback.

use std::io::{self, Read};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Several times what a busy client takes between two calls.
const PATIENCE: Duration = Duration::from_micros(100);

pub struct Input<'a> {
    pub stream: &'a TcpStream,
    pub is_polled: &'a AtomicBool,
}

impl Input<'_> {
    /// An error is left for the read to report.
    fn would_block(&self) -> bool {
        poll(&mut [PollFd::new(self.stream, PollFlags::IN)], Some(&Timespec::default())) == Ok(0)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_polled.load(Ordering::Relaxed) {
            let began_at = Instant::now();
            while self.would_block() && began_at.elapsed() < PATIENCE {
                // The client and Kafka share the cores, and must not wait for one.
                thread::yield_now();
            }
        }
        self.stream.read(buffer)
    }
}
