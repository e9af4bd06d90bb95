//! Altering, quiescing and filling a sandbox while it runs.

use std::thread;
use std::time::{Duration, Instant};

use libmqm_sys::*;
use mqferry_sandbox::{Sandbox, TestMessage};

use super::{QUEUE, QUICK_HEARTBEAT, contents, plant, start};
use crate::support::*;

/// How a get that is certainly waiting ends when `interrupt` happens.
fn interrupted_wait(sandbox: &Sandbox, options: i32, interrupt: impl FnOnce()) -> Got {
    sandbox.mqsc(QUICK_HEARTBEAT).expect("the script runs");
    let relay = Relay::to(sandbox.port());
    let connection = relay.endpoint().connect();
    let queue = connection.open(QUEUE);
    let before = relay.heartbeats_answered();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| queue.wait(PATIENCE.as_millis() as i32, options));
        wait_until("the get is waiting", || relay.heartbeats_answered() > before);
        interrupt();
        wait_until("the get ends", || waiting.is_finished());
        waiting.join().expect("the get does not panic")
    })
}

#[test]
fn a_polling_sandbox_serves_a_call_that_comes_late_and_sees_its_socket_end() {
    let (sandbox, endpoint) = start();
    sandbox.set_polling(true);
    // So that each call comes long after the sandbox has stopped looking.
    sandbox.set_reply_delay(Duration::from_millis(5));
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    assert_eq!((queue.put("kept", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "kept");
    sandbox.drop_connections();
    assert_eq!(endpoint.connect().open(QUEUE).get(MQGMO_NO_SYNCPOINT).text(), "kept");
}

#[test]
fn a_delayed_reply_is_never_early_and_arrives_whole() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    for delay in [Duration::from_millis(20), Duration::ZERO] {
        sandbox.set_reply_delay(delay);
        let started = Instant::now();
        assert_eq!((queue.put("late", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
        assert_eq!(queue.get(MQGMO_NO_SYNCPOINT).text(), "late");
        assert!(started.elapsed() >= 3 * delay);
    }
}

#[test]
fn quiescing_fails_only_the_calls_that_ask_for_it() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    sandbox.set_quiescing(true);
    let quiescing = failed(MQRC_Q_MGR_QUIESCING);
    assert_eq!(endpoint.refusal(), Some(quiescing));
    assert_eq!(connection.try_open(QUEUE, MQOO_OUTPUT | MQOO_FAIL_IF_QUIESCING).err(), Some(quiescing));
    assert_eq!(queue.put("", MQPMO_FAIL_IF_QUIESCING), quiescing);
    assert_eq!(queue.get(MQGMO_FAIL_IF_QUIESCING).completion, quiescing);
    assert_eq!((queue.put("last", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
    sandbox.set_quiescing(false);
    assert_eq!(endpoint.connect().open(QUEUE).get(MQGMO_FAIL_IF_QUIESCING).text(), "last");
}

#[test]
fn quiescing_ends_a_wait() {
    let (sandbox, _) = start();
    let got = interrupted_wait(&sandbox, MQGMO_FAIL_IF_QUIESCING, || sandbox.set_quiescing(true));
    assert_eq!(got.completion, failed(MQRC_Q_MGR_QUIESCING));
}

#[test]
fn inhibiting_gets_ends_a_wait() {
    let (sandbox, _) = start();
    let inhibit = || _ = sandbox.mqsc("ALTER QLOCAL(DEV.QUEUE.1) GET(DISABLED)").unwrap();
    assert_eq!(interrupted_wait(&sandbox, MQGMO_NONE, inhibit).completion, failed(MQRC_GET_INHIBITED));
}

#[test]
fn dropping_connections_ends_a_wait() {
    let (sandbox, _) = start();
    let got = interrupted_wait(&sandbox, MQGMO_NONE, || sandbox.drop_connections());
    assert_eq!(got.completion, failed(MQRC_CONNECTION_BROKEN));
}

#[test]
fn a_backout_elsewhere_ends_a_wait() {
    let (sandbox, endpoint) = start();
    plant(&sandbox, "a");
    let holder = endpoint.connect();
    assert_eq!(holder.open(QUEUE).get(MQGMO_SYNCPOINT).text(), "a");
    let got = interrupted_wait(&sandbox, MQGMO_NONE, || assert_eq!(holder.back_out(), OK));
    assert_eq!((got.text(), got.descriptor.BackoutCount), ("a".to_owned(), 1));
}

#[test]
fn an_alter_reaches_handles_that_are_open() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    queue.fill(&["a"]);
    for (command, expected) in [
        ("ALTER QLOCAL(DEV.QUEUE.1) PUT(DISABLED)", failed(MQRC_PUT_INHIBITED)),
        ("ALTER QLOCAL(DEV.QUEUE.1) PUT(ENABLED) MAXDEPTH(1)", failed(MQRC_Q_FULL)),
        ("ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(9) MAXMSGL(1)", failed(MQRC_MSG_TOO_BIG_FOR_Q)),
        ("ALTER QLOCAL(DEV.QUEUE.1) MAXMSGL(2)", OK),
        ("ALTER QMGR MAXUMSGS(1)", failed(MQRC_SYNCPOINT_LIMIT_REACHED)),
    ] {
        sandbox.mqsc(command).unwrap();
        assert_eq!(queue.put("bb", MQPMO_SYNCPOINT), expected, "after {command}");
    }
    assert_eq!(connection.commit(), OK);
    assert_eq!(contents(&sandbox), ["a 0", "bb 0"]);
}

#[test]
fn a_message_of_100_mib_needs_all_three_limits_raised() {
    let (sandbox, endpoint) = start();
    let endpoint = Endpoint { max_message_length: 100 << 20, ..endpoint };
    let data = pattern((100 << 20) + 1);
    let (largest, over_default) = (&data[..100 << 20], &data[..(4 << 20) + 1]);
    let put = |data: &[u8]| endpoint.connect().open(QUEUE).put_with(&mut { MD }, data, MQPMO_NONE);
    for (reason, object) in [
        (MQRC_DATA_LENGTH_ERROR, "CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN)"),
        (MQRC_MSG_TOO_BIG_FOR_Q, "QLOCAL(DEV.QUEUE.1)"),
        (MQRC_MSG_TOO_BIG_FOR_Q_MGR, "QMGR"),
    ] {
        assert_eq!(put(over_default), failed(reason));
        sandbox.mqsc(&format!("ALTER {object} MAXMSGL(104857600)")).unwrap();
    }
    assert_eq!((put(&data), put(largest)), (failed(MQRC_DATA_LENGTH_ERROR), OK));
    let got = endpoint.connect().open(QUEUE).get_into(largest.len(), MQGMO_NONE);
    assert_eq!((got.completion, got.length), (OK, 104_857_600));
    assert!(got.data == largest);
}

#[test]
fn memory_is_bounded_and_every_way_out_frees_it() {
    let (sandbox, endpoint) = start();
    sandbox.set_memory_limit(15_000);
    let connection = endpoint.connect();
    let (queue, text) = (connection.open(QUEUE), "x".repeat(10_000));
    let get = |options| assert_eq!(queue.get_into(10_000, options).completion, OK);
    let ways_out: [&dyn Fn() -> Completion; 5] = [
        &|| connection.back_out(),
        &|| (get(MQGMO_SYNCPOINT), connection.back_out()).1,
        &|| (get(MQGMO_SYNCPOINT), connection.commit()).1,
        &|| (connection.commit(), get(MQGMO_NO_SYNCPOINT)).0,
        &|| (connection.commit(), sandbox.take(QUEUE)).0,
    ];
    for way_out in ways_out {
        assert_eq!(queue.put(&text, MQPMO_SYNCPOINT), OK);
        assert_eq!(queue.put(&text, MQPMO_SYNCPOINT), failed(MQRC_Q_SPACE_NOT_AVAILABLE));
        assert_eq!(way_out(), OK);
    }
    assert_eq!(queue.put(&text, MQPMO_NONE), OK);
}

#[test]
fn a_planted_message_keeps_its_fields_and_obeys_the_queue() {
    let (sandbox, _) = start();
    let message = TestMessage {
        priority: 3,
        backout_count: 4,
        msg_id: [1; 24],
        correl_id: [2; 24],
        reply_to_queue: "REPLIES".to_owned(),
        reply_to_queue_manager: "QM2".to_owned(),
        message_type: MQMT_REQUEST,
        report: MQRO_PASS_MSG_ID,
        group_id: [3; 24],
        sequence_number: 2,
        offset: 5,
        flags: MQMF_MSG_IN_GROUP | MQMF_SEGMENT,
        original_length: 1,
        user: "alice".to_owned(),
        accounting_token: [4; 32],
        application: "payroll".to_owned(),
        put_date: "20240229".to_owned(),
        put_time: "23595999".to_owned(),
        ..TestMessage::text("a")
    };
    sandbox.mqsc("ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(1) GET(DISABLED)").unwrap();
    assert_eq!(sandbox.put(QUEUE, message.clone()), Ok(()));
    assert_eq!(sandbox.put(QUEUE, message.clone()), Err(MQRC_Q_FULL));
    assert_eq!(sandbox.put("ABSENT", message.clone()), Err(MQRC_UNKNOWN_OBJECT_NAME));
    assert_eq!((sandbox.take(QUEUE), sandbox.take(QUEUE)), (Some(message), None));
}
