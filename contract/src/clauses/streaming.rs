//! Streaming queues.

use libmqm_sys::*;

use crate::*;

/// A queue, and the one that it streams to.
fn pair<'a>(subject: &Subject, connection: &'a Connection, name: &str) -> (Queue<'a>, Queue<'a>) {
    let open = |suffix| connection.open_empty(subject.name(&format!("STREAM.{name}{suffix}")));
    (open(""), open(".COPY"))
}

pub fn a_copy_differs_only_in_its_expiry_and_its_reports(subject: &Subject) {
    let connection = subject.connect();
    let (queue, copies) = pair(subject, &connection, "FIELDS");
    let kept = MQRO_PAN | MQRO_NAN | MQRO_PASS_CORREL_ID;
    let dropped = MQRO_ACTIVITY | MQRO_EXCEPTION_WITH_DATA | MQRO_EXPIRATION_WITH_FULL_DATA;
    let mut sent = MQMD {
        Expiry: 36_000,
        Report: kept | dropped,
        CorrelId: [7; 24],
        Format: field("MQSTR"),
        ReplyToQ: field(subject.name("BASE")),
        ..MD
    };
    assert_eq!(queue.put_with(&mut sent, b"order", MQPMO_NO_SYNCPOINT), OK);

    let (original, copy) = (queue.get(MQGMO_NO_SYNCPOINT), copies.get(MQGMO_NO_SYNCPOINT));
    assert_eq!([original.text(), copy.text()], ["order", "order"]);
    let (original, copy) = (original.descriptor, copy.descriptor);
    assert!((1..=36_000).contains(&original.Expiry));
    assert_eq!((original.Report, copy.Report, copy.Expiry), (kept | dropped, kept, MQEI_UNLIMITED));
    assert_eq!((copy.MsgId, copy.CorrelId), (sent.MsgId, [7; 24]));
    // The defaults are those of the original's queue.
    assert_eq!((copy.Priority, copy.Persistence), (6, MQPER_PERSISTENT));
    let rest = |md: MQMD| {
        (md.Format, md.CodedCharSetId, md.ReplyToQ, md.UserIdentifier, md.PutApplName, md.PutDate, md.PutTime)
    };
    assert_eq!(rest(copy), rest(original));
}

pub fn a_copy_shares_the_unit_of_work_of_the_put_and_nothing_after_it(subject: &Subject) {
    let (connection, other) = (subject.connect(), subject.connect());
    let queue = connection.open_empty(subject.name("STREAM.UNIT"));
    let copies = other.open_empty(subject.name("STREAM.UNIT.COPY"));
    assert_eq!((queue.put("backed out", MQPMO_SYNCPOINT), connection.back_out()), (OK, OK));
    assert_eq!(queue.put("a", MQPMO_SYNCPOINT), OK);
    assert_eq!(connection.put1(subject.name("STREAM.UNIT"), "b", MQPMO_SYNCPOINT | MQPMO_SYNC_RESPONSE), OK);
    assert_eq!(copies.get(MQGMO_NO_SYNCPOINT).completion, failed(MQRC_NO_MSG_AVAILABLE));
    assert_eq!(connection.commit(), OK);
    assert_eq!(copies.drain(), ["a", "b"]);

    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "a");
    assert_eq!(connection.back_out(), OK);
    assert_eq!(copies.depth(), 0);
    assert_eq!(queue.drain(), ["a", "b"]);
}

pub fn best_effort_puts_the_original_without_its_copy(subject: &Subject) {
    let connection = subject.connect();
    let (queue, copies) = pair(subject, &connection, "BEST");
    queue.fill(&["a", "b"]);
    assert_eq!((queue.put("c", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
    assert_eq!(queue.drain(), ["a", "b", "c"]);
    assert_eq!(copies.drain(), ["a"]);
}

pub fn must_duplicate_puts_both_or_neither(subject: &Subject) {
    let connection = subject.connect();
    let (queue, copies) = pair(subject, &connection, "MUST");
    assert_eq!(queue.put(&"x".repeat(101), MQPMO_NO_SYNCPOINT), failed(MQRC_MSG_TOO_BIG_FOR_Q));
    queue.fill(&["a"]);
    assert_eq!(queue.put("b", MQPMO_NO_SYNCPOINT), failed(MQRC_Q_FULL));
    assert_eq!(queue.put("c", MQPMO_SYNCPOINT), failed(MQRC_Q_FULL));
    connection.commit();
    assert_eq!(queue.drain(), ["a"]);
    assert_eq!(copies.drain(), ["a"]);
}

pub fn a_refused_original_has_no_copy(subject: &Subject) {
    let connection = subject.connect();
    let (queue, copies) = pair(subject, &connection, "FULL");
    queue.fill(&["a"]);
    assert_eq!(queue.put("b", MQPMO_NO_SYNCPOINT), failed(MQRC_Q_FULL));
    assert_eq!(copies.drain(), ["a"]);
}
