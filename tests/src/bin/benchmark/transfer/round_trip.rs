//! Finds the delay in the sandbox that adds a given time to a round trip.

use std::time::{Duration, Instant};

use mqferry_mq::Access;
use mqferry_sandbox::{Options, Sandbox};

use super::bare;

const GETS: usize = 301;

/// A sleeping thread wakes late, so the delay is less than `added`. Also returns what was measured, in words.
pub fn calibrate(added: Duration) -> (Duration, String) {
    let sandbox = Sandbox::start(Options::default()).expect("the sandbox starts");
    let (mut connection, queue) = bare::open(sandbox.port(), Access::Get);
    let mut round_trip = |delay| {
        sandbox.set_reply_delay(delay);
        let mut times = [(); GETS].map(|()| {
            let started = Instant::now();
            connection.get(&queue, Duration::ZERO).expect("the get succeeds");
            started.elapsed()
        });
        times.sort();
        times[GETS / 2]
    };
    let (loopback, mut delay) = (round_trip(Duration::ZERO), added);
    for _ in 0..3 {
        delay = (delay + loopback + added).saturating_sub(round_trip(delay)).clamp(added / 2, added);
    }
    let [near, far] = [loopback, round_trip(delay)].map(|time| time.as_micros());
    (
        delay,
        format!(
            "The median MQGET on an empty queue took {near} µs on loopback, and {far} µs in the 1 ms cases."
        ),
    )
}
