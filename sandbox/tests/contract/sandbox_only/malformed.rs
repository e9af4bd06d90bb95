//! Seeded damage to valid input. Whatever arrives, the sandbox neither panics nor keeps a lock.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::Once;
use std::{panic, thread};

use fastrand::Rng;
use libmqm_sys::*;
use mqferry_sandbox::{QueueStatus, Sandbox};
use parking_lot::Mutex;

use super::mqsc::SITE_SCRIPT;
use super::{QUEUE, contents, plant, start, status};
use crate::support::*;

const SEEDS: u64 = 3000;
const EDGES: [i32; 10] = [0, 1, 2, 3, 4, -1, -2, 0x10000, i32::MAX, i32::MIN];

/// A socket's thread takes its panic with it, and from outside that looks like any hang-up.
static SERVER_PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn record_server_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name().is_some_and(|name| name.starts_with("sandbox-")) {
                SERVER_PANICS.lock().push(panic.to_string());
            }
            report(panic);
        }));
    });
}

fn words(integers: &[i32]) -> Vec<u8> {
    integers.iter().flat_map(|integer| integer.to_le_bytes()).collect()
}

/// A segment of the first conversation.
fn segment(kind: u8, flags: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let numbers = [36 + body.len() as u32, 1, 3].map(u32::to_be_bytes);
    [b"TSHM", numbers.as_flattened(), &[2, kind, flags], &[0; 17], &body].concat()
}

/// The segments of a session that makes every kind of call.
fn valid_session() -> Vec<Vec<u8>> {
    let (sandbox, _) = start();
    let relay = Relay::to(sandbox.port());
    let mut connection = relay.endpoint().as_user("app", "passw0rd").connect();
    let queue = connection.open(QUEUE);
    let rfh2 = [b"RFH ", &words(&[2, 48, 546, 1208])[..], b"MQSTR   ", &words(&[0, 1208, 8]), b"<a></a> b"];
    let mut described = MQMD { Version: 2, Format: field("MQHRF2"), Encoding: 546, Expiry: 9000, ..MD };
    assert_eq!(queue.put_with(&mut described, &rfh2.concat(), MQPMO_NONE), OK);
    assert_eq!(queue.put_with(&mut { MD }, &pattern(33_000), MQPMO_SYNCPOINT | MQPMO_ASYNC_RESPONSE), OK);
    assert_eq!(connection.put1(QUEUE, "c", MQPMO_NONE), OK);
    assert_eq!((connection.async_status().err(), connection.commit(), queue.depth()), (None, OK, 3));
    assert_eq!(queue.get(MQGMO_BROWSE_FIRST).completion, OK);
    assert_eq!(queue.wait(1000, MQGMO_SYNCPOINT).completion, OK);
    let (selected, _) =
        connection.open_described(&mut queue_object(QUEUE, "a LIKE 'b%'"), MQOO_BROWSE).expect("it opens");
    assert_eq!(
        selected.get(MQGMO_BROWSE_FIRST | MQGMO_COMPLETE_MSG).completion,
        failed(MQRC_NO_MSG_AVAILABLE)
    );
    let (subscribed, _) =
        connection.subscribe(["a/#", "", "b IS NULL"], MQSO_CREATE).expect("MQSUB succeeds");
    assert_eq!(connection.topic("a/b").put_with(&mut described, &rfh2.concat(), MQPMO_NONE), OK);
    assert_eq!(subscribed.get(MQGMO_SYNCPOINT | MQGMO_PROPERTIES_FORCE_MQRFH2).completion, OK);
    assert_eq!((connection.back_out(), queue.close(), connection.disconnect()), (OK, OK, OK));

    let (recording, mut segments) = (relay.sent_by_client(), Vec::new());
    let mut rest = &recording[..];
    while let [_, _, _, _, a, b, c, d, ..] = *rest {
        let length = u32::from_be_bytes([a, b, c, d]) as usize;
        segments.push(rest.split_off(..length).expect("segments are whole").to_vec());
    }

    // What only IBM's clients send: SPI calls, requests for messages, and a second conversation.
    let spi = |verb, block: &[u8]| segment(0x8C, 0x30, &[&[0; 16], &words(&[verb, 1, 0, 0, 0, 0]), block]);
    let object = [&b"OD  "[..], &words(&[1, MQOT_Q]), format!("{QUEUE:156}").as_bytes()].concat();
    let request = |flags| words(&[1, 2, 0, 0, 0, MQGMO_SYNCPOINT, 50, 0, flags, 9]);
    let selection = [words(&[1, 819, 546, 1, 0, MQMO_MATCH_CORREL_ID]), vec![0; 24]].concat();
    let theirs = [
        spi(1, &[]),
        spi(6, &[0; 20]),
        spi(12, &[&[0; 20][..], &words(&[MQOO_OUTPUT]), &[0; 76], &object].concat()),
        segment(0x0E, 0x31, &[&request(0x10), &selection]),
        segment(0x0E, 0x30, &[&request(0)]),
        segment(0x0C, 0x30, &[&words(&[3, 0, 1, 0, 0])]),
        segment(0x09, 0x31, &[]),
    ];
    let before_close = segments.len() - 2;
    segments.splice(before_close..before_close, theirs);
    segments
}

fn damage(segments: &mut Vec<Vec<u8>>, random: &mut Rng) {
    let (index, other) = (random.usize(..segments.len()), random.usize(..segments.len()));
    // The fields are at the front of even a long segment.
    let at = random.usize(..segments[index].len().min(800));
    let segment = &mut segments[index];
    match random.u8(..10) {
        0 => segments.swap(index, other),
        1 => segments.insert(other, segments[index].clone()),
        2 => _ = segments.remove(index),
        3 => {
            segment.truncate(at.max(28));
            let length = segment.len() as u32;
            segment[4..8].copy_from_slice(&length.to_be_bytes());
        }
        4 => segment[17] = random.u8(..16) | (random.u8(..) & 0x80),
        5 | 6 => segment[at] ^= 1 << random.u8(..8),
        _ => {
            let edge = EDGES[random.usize(..EDGES.len())].to_le_bytes();
            segment[at & !3..].iter_mut().zip(edge).for_each(|(slot, byte)| *slot = byte);
        }
    }
}

/// Sends the bytes, and returns the replies once the sandbox has hung up.
fn replay(sandbox: &Sandbox, bytes: &[u8]) -> Vec<u8> {
    let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, sandbox.port())).expect("the sandbox listens");
    socket.set_read_timeout(Some(PATIENCE)).expect("the option is set");
    socket.set_write_timeout(Some(PATIENCE)).expect("the option is set");
    // The sandbox may hang up at any point.
    let _ = socket.write_all(bytes).and_then(|()| socket.shutdown(Shutdown::Write));
    let mut replies = Vec::new();
    if let Err(error) = socket.read_to_end(&mut replies) {
        assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
    }
    sandbox.drop_connections();
    replies
}

#[test]
fn damaged_sessions_never_panic_the_server_or_leave_anything_held() {
    record_server_panics();
    let (valid, (sandbox, endpoint)) = (valid_session(), start());
    // Damage proves little unless the whole session is understood: it must end in MQDISC's reply.
    let replies = replay(&sandbox, &valid.concat());
    assert_eq!(replies[replies.len() - 52 + 17], 0x92);
    assert_eq!(contents(&sandbox).len(), 1);

    for seed in 0..SEEDS {
        let (mut segments, mut random) = (valid.clone(), Rng::with_seed(seed));
        for _ in 0..random.u8(1..=4) {
            damage(&mut segments, &mut random);
        }
        let mut bytes = segments.concat();
        if seed % 10 == 0 {
            bytes.truncate(random.usize(..bytes.len()));
        }
        replay(&sandbox, &bytes);
        assert_eq!(*SERVER_PANICS.lock(), [""; 0], "seed {seed}");
        let left = QueueStatus { depth: 0, ..status(&sandbox) };
        assert_eq!((sandbox.connection_count(), left), (0, QueueStatus::default()), "seed {seed}");
        contents(&sandbox);
    }
    plant(&sandbox, "still serving");
    assert_eq!(endpoint.connect().open(QUEUE).drain(), ["still serving"]);
}

#[test]
fn damaged_scripts_never_panic_and_errors_name_a_line_that_exists() {
    let pieces =
        ["(", ")", "'", "''", "+\n", "-\n", "\n", "\r", "*", ";", ",", "é", "\0", "99999999999", " NO"];
    let (sandbox, _) = start();
    let mut errors = 0;
    for seed in 0..SEEDS {
        let (mut script, mut random) = (SITE_SCRIPT.to_owned(), Rng::with_seed(seed));
        for _ in 0..random.u8(1..=4) {
            let start = script.floor_char_boundary(random.usize(..script.len()));
            let end = script.floor_char_boundary(start + random.usize(..12));
            script.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        let result = panic::catch_unwind(panic::AssertUnwindSafe(|| sandbox.mqsc(&script)));
        if let Err(error) = result.unwrap_or_else(|_| panic!("seed {seed}")) {
            assert!((1..=script.lines().count()).contains(&error.line), "seed {seed}: {error}");
            errors += 1;
        }
    }
    assert!((1..SEEDS).contains(&errors), "the damage should break some scripts, and not all");
}
