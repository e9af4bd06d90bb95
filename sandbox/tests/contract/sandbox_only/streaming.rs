//! Streaming queues, where a test must change the queue manager's objects.

use libmqm_sys::*;
use mqferry_sandbox::TestMessage;

use super::{QUEUE, contents, plant, start};
use crate::support::*;

const COPIES: &str = "DEV.QUEUE.2";
const STREAM: &str = "ALTER QLOCAL(DEV.QUEUE.1) STREAMQ(DEV.QUEUE.2) STRMQOS(MUSTDUP)";

#[test]
fn only_messages_put_while_the_queue_streams_are_copied() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    plant(&sandbox, "before");
    sandbox.mqsc(STREAM).unwrap();
    assert_eq!(connection.open(QUEUE).inquire(MQIA_STREAM_QUEUE_QOS), Ok(MQST_MUST_DUP));
    plant(&sandbox, "during");
    sandbox.mqsc("ALTER QLOCAL(DEV.QUEUE.1) STREAMQ(' ')").unwrap();
    plant(&sandbox, "after");
    assert_eq!(connection.open(COPIES).drain(), ["during"]);
    assert_eq!(contents(&sandbox), ["before 0", "during 0", "after 0"]);
}

#[test]
fn a_copy_asks_for_no_confirmations() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc(STREAM).unwrap();
    let connection = endpoint.connect();
    let mut sent = MQMD { Report: MQRO_COA_WITH_DATA | MQRO_COD_WITH_FULL_DATA, ReplyToQ: field("R"), ..MD };
    assert_eq!(connection.open(QUEUE).put_with(&mut sent, b"a", MQPMO_NONE), OK);
    let copy = connection.open(COPIES).get(MQGMO_NONE);
    assert_eq!((copy.completion, copy.descriptor.Report), (OK, MQRO_NONE));
}

#[test]
fn a_copy_does_not_count_towards_maxumsgs() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc(&format!("{STREAM}\nALTER QMGR MAXUMSGS(2)")).unwrap();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    let puts = ["a", "b", "c"].map(|text| queue.put(text, MQPMO_SYNCPOINT));
    assert_eq!((puts, connection.commit()), ([OK, OK, failed(MQRC_SYNCPOINT_LIMIT_REACHED)], OK));
    assert_eq!(connection.open(COPIES).drain(), ["a", "b"]);
}

#[test]
fn the_copys_reason_fails_a_put_only_under_mustdup() {
    for (fault, reason) in [
        ("ALTER QLOCAL(DEV.QUEUE.2) PUT(DISABLED)", MQRC_PUT_INHIBITED),
        ("DELETE QLOCAL(DEV.QUEUE.2)", MQRC_UNKNOWN_OBJECT_NAME),
    ] {
        let (sandbox, _) = start();
        sandbox.mqsc(&format!("{STREAM}\n{fault}")).unwrap();
        assert_eq!(sandbox.put(QUEUE, TestMessage::text("must")), Err(reason));
        sandbox.mqsc("ALTER QLOCAL(DEV.QUEUE.1) STRMQOS(BESTEF)").unwrap();
        plant(&sandbox, "best");
        assert_eq!(contents(&sandbox), ["best 0"]);
    }
}

#[test]
fn an_original_refused_for_its_copy_frees_its_memory() {
    let (sandbox, _) = start();
    let large = || TestMessage::text(&"x".repeat(10_000));
    sandbox.set_memory_limit(15_000);
    sandbox.mqsc(STREAM).unwrap();
    assert_eq!(sandbox.put(QUEUE, large()), Err(MQRC_Q_SPACE_NOT_AVAILABLE));
    assert_eq!(sandbox.put(COPIES, large()), Ok(()));
}

#[test]
fn chains_loops_and_system_queues_are_refused() {
    let (sandbox, _) = start();
    sandbox.mqsc("DEF QL(A) STREAMQ(B)\nDEF QL(B)\nDEF QL(C) STREAMQ(B)\nDEF QL(D) STREAMQ(LATER)").unwrap();
    for (command, cause) in [
        ("ALTER QL(B) STREAMQ(E)", "chain: A to B to E"),
        ("ALTER QL(B) STREAMQ(A)", "chain: A to B to A"),
        ("DEF QL(E) STREAMQ(A)", "chain: E to A to B"),
        ("DEF QL(LATER) LIKE(A)", "chain: D to LATER to B"),
        ("DEF QL(E) STREAMQ(E)", "cannot stream to itself"),
        ("DEF QL(E) STREAMQ(SYSTEM.DEAD.LETTER.QUEUE)", "cannot name the system queue"),
        ("ALTER QL(SYSTEM.DEAD.LETTER.QUEUE) STREAMQ(B)", "cannot have a STREAMQ"),
        ("ALTER QL(A) STRMQOS(ALWAYS)", "needs BESTEF or MUSTDUP"),
    ] {
        let error = sandbox.mqsc(command).unwrap_err();
        assert!(error.cause.contains(cause), "{command}: {error}");
    }
    assert_eq!(sandbox.queue_status("E"), None);
}

#[test]
fn display_shows_the_streaming_attributes() {
    let (sandbox, _) = start();
    sandbox.mqsc(STREAM).unwrap();
    let script = "DIS QL(DEV.QUEUE.1) STRMQOS STREAMQ\nDISPLAY QUEUE(DEV.QUEUE.2) STREAMQ STRMQOS\n\
        DIS QL(DEV.QUEUE.1) TRIGDATA";
    let report = sandbox.mqsc(script).unwrap();
    assert_eq!(
        report.displayed,
        [
            "QUEUE(DEV.QUEUE.1) TYPE(QLOCAL) STREAMQ(DEV.QUEUE.2) STRMQOS(MUSTDUP)",
            "QUEUE(DEV.QUEUE.2) TYPE(QLOCAL) STREAMQ( ) STRMQOS(BESTEF)",
        ]
    );
    assert_eq!(report.skipped, ["line 3: DIS QL(DEV.QUEUE.1)"]);
}
