//! The limits and inhibitions that an administrator sets.

use libmqm_sys::*;

use crate::*;

pub fn maxdepth_counts_uncommitted_puts(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("MAXDEPTH"));
    queue.fill(&["a"]);
    assert_eq!(queue.put("b", MQPMO_SYNCPOINT), OK);
    assert_eq!(queue.put("c", MQPMO_SYNCPOINT), failed(MQRC_Q_FULL));
    // A failed synchronous put does no harm to the unit of work.
    assert_eq!(connection.commit(), OK);
    assert_eq!(queue.get(MQGMO_NONE).text(), "a");
    queue.fill(&["d"]);
    assert_eq!(queue.drain(), ["b", "d"]);
}

pub fn a_queue_takes_messages_up_to_its_maxmsgl(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("MAXMSGL"));
    assert_eq!(queue.inquire(MQIA_MAX_MSG_LENGTH), Ok(100));
    assert_eq!(queue.put(&"x".repeat(101), MQPMO_NONE), failed(MQRC_MSG_TOO_BIG_FOR_Q));
    assert_eq!(queue.put(&"x".repeat(100), MQPMO_NONE), OK);
    assert_eq!(queue.drain(), ["x".repeat(100)]);
}

pub fn a_channel_carries_nothing_above_its_maxmsgl(subject: &Subject) {
    let connection = {
        let mut narrow = subject.clone();
        narrow.largest_message = 50_000;
        narrow.connect()
    };
    let queue = connection.open_empty(subject.name("CHANNEL"));
    assert_eq!(queue.put(&"x".repeat(60_000), MQPMO_NONE), failed(MQRC_DATA_LENGTH_ERROR));
    assert_eq!(queue.put(&"x".repeat(40_000), MQPMO_NONE), OK);
    assert_eq!(queue.depth(), 1);
}

pub fn maxumsgs_bounds_the_gets_and_puts_of_a_unit_of_work(subject: &Subject) {
    let connection = subject.connect();
    // Read and not set, because it applies to every user of the queue manager.
    let limit = connection.manager_attribute(MQIA_MAX_UNCOMMITTED_MSGS);
    assert!(limit <= 100_000, "MAXUMSGS is {limit}: lower it to 100000 or less for this test");
    let queue = connection.open_empty(subject.name("MAXUMSGS"));
    queue.fill(&["a", "b"]);
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "a");
    for _ in 1..limit {
        assert_eq!(queue.put("", MQPMO_SYNCPOINT), OK);
    }
    assert_eq!(queue.put("", MQPMO_SYNCPOINT), failed(MQRC_SYNCPOINT_LIMIT_REACHED));
    assert_eq!(queue.get(MQGMO_SYNCPOINT).completion, failed(MQRC_SYNCPOINT_LIMIT_REACHED));
    queue.fill(&["outside"]);

    assert_eq!(connection.back_out(), OK);
    assert_eq!((queue.put("next", MQPMO_SYNCPOINT), connection.commit()), (OK, OK));
    assert_eq!(queue.drain(), ["a", "b", "outside", "next"]);
}

pub fn a_get_inhibited_queue_opens_but_refuses_gets_and_browses(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open(subject.name("NOGET"));
    assert_eq!(queue.inquire(MQIA_INHIBIT_GET), Ok(MQQA_GET_INHIBITED));
    assert_eq!(queue.put("", MQPMO_SYNCPOINT), OK);
    assert_eq!(queue.get(MQGMO_SYNCPOINT).completion, failed(MQRC_GET_INHIBITED));
    assert_eq!(queue.get(MQGMO_BROWSE_FIRST).completion, failed(MQRC_GET_INHIBITED));
}

pub fn a_put_inhibited_queue_opens_but_refuses_puts(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open(subject.name("NOPUT"));
    assert_eq!(queue.inquire(MQIA_INHIBIT_PUT), Ok(MQQA_PUT_INHIBITED));
    assert_eq!(queue.put("", MQPMO_NONE), failed(MQRC_PUT_INHIBITED));
    assert_eq!(connection.put1(subject.name("NOPUT"), "", MQPMO_SYNC_RESPONSE), failed(MQRC_PUT_INHIBITED));
    assert_eq!(queue.get(MQGMO_NONE).completion, failed(MQRC_NO_MSG_AVAILABLE));
}
