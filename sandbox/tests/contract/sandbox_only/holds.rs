//! Calls held before and after they take effect.

use std::thread;

use libmqm_sys::*;
use mqferry_sandbox::{Call, Hold, When};

use super::{QUEUE, contents, plant, start, status};
use crate::support::*;

const OTHER: &str = "DEV.QUEUE.2";

#[test]
fn a_held_commit_waits_alone_until_it_is_released() {
    for (when, uncommitted) in [(When::Before, 1), (When::After, 0)] {
        let (sandbox, endpoint) = start();
        let connection = endpoint.connect();
        let held = sandbox.hold_call(Hold::new(when, Call::Commit).on(QUEUE).skip(1));
        for queue in [OTHER, QUEUE, OTHER] {
            assert_eq!((connection.put1(queue, "early", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
        }
        assert_eq!((connection.put1(QUEUE, "held", MQPMO_SYNCPOINT), held.is_reached()), (OK, false));
        thread::scope(|scope| {
            let commit = scope.spawn(|| connection.commit());
            assert!(held.wait_until_reached(PATIENCE));
            assert_eq!(endpoint.connect().put1(QUEUE, "bystander", MQPMO_NO_SYNCPOINT), OK);
            assert_eq!((status(&sandbox).uncommitted_puts, commit.is_finished()), (uncommitted, false));
            held.release();
            assert_eq!(commit.join().unwrap(), OK);
        });
        assert_eq!(contents(&sandbox), ["early 0", "held 0", "bystander 0"]);
    }
}

#[test]
fn a_get_is_chosen_by_its_message_and_by_whether_it_browses() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    for id in [1, 2] {
        assert_eq!(queue.put_with(&mut MQMD { CorrelId: [id; 24], ..MD }, b"", MQPMO_NO_SYNCPOINT), OK);
    }
    let second = Hold::new(When::After, Call::Get).on(QUEUE).correlated(&[2, 2]);
    let held = sandbox.hold_call(second.clone());
    for options in [MQGMO_BROWSE_NEXT, MQGMO_BROWSE_NEXT, MQGMO_SYNCPOINT] {
        assert_eq!((queue.get(options).completion, held.is_reached()), (OK, false));
    }
    let browse = sandbox.hold_call(second.browsing());
    for (held, options, locked) in [(browse, MQGMO_BROWSE_FIRST, 1), (held, MQGMO_SYNCPOINT, 2)] {
        thread::scope(|scope| {
            let get = scope.spawn(|| queue.get(options).completion);
            assert!(held.wait_until_reached(PATIENCE));
            assert_eq!(status(&sandbox).uncommitted_gets, locked);
            held.release();
            assert_eq!(get.join().unwrap(), OK);
        });
    }
}

#[test]
fn a_hold_that_is_dropped_early_holds_nothing() {
    let (sandbox, endpoint) = start();
    drop(sandbox.hold_call(Hold::new(When::Before, Call::Connect)));
    assert_eq!(endpoint.refusal(), None);
}

#[test]
fn a_held_call_ends_with_its_socket_and_has_no_effect() {
    for client_goes in [true, false] {
        let (sandbox, _) = start();
        let relay = Relay::to(sandbox.port());
        let connection = relay.endpoint().connect();
        plant(&sandbox, "locked");
        assert_eq!(connection.open(QUEUE).get(MQGMO_SYNCPOINT).text(), "locked");
        let held = sandbox.hold_call(Hold::new(When::Before, Call::Commit));
        thread::scope(|scope| {
            let commit = scope.spawn(|| connection.commit());
            assert!(held.wait_until_reached(PATIENCE));
            if client_goes {
                relay.cut()
            } else {
                sandbox.drop_connections()
            }
            assert_eq!(commit.join().unwrap(), failed(MQRC_CONNECTION_BROKEN));
        });
        wait_until("the connection has ended", || sandbox.connection_count() == 0);
        assert_eq!(contents(&sandbox), ["locked 1"]);
    }
}
