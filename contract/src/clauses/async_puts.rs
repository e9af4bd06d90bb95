//! Puts that return before their outcome is known, and MQSTAT.

use libmqm_sys::*;

use crate::*;

fn counts(status: &MQSTS) -> [i32; 3] {
    [status.PutSuccessCount, status.PutWarningCount, status.PutFailureCount]
}

pub fn successes_are_counted_and_reading_resets_the_count(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("ASYNC.OK"));
    for text in ["a", "b", "c"] {
        assert_eq!(queue.put(text, MQPMO_ASYNC_RESPONSE | MQPMO_SYNCPOINT), OK);
    }
    let status = connection.async_status().unwrap();
    assert_eq!(((status.CompCode, status.Reason), counts(&status)), (OK, [3, 0, 0]));
    assert_eq!(counts(&connection.async_status().unwrap()), [0, 0, 0]);
    assert_eq!(connection.commit(), OK);
    assert_eq!(queue.drain(), ["a", "b", "c"]);
}

pub fn a_failure_shows_only_in_mqstat_which_names_the_first(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("ASYNC.FULL"));
    assert_eq!(["fits", "lost"].map(|text| queue.put(text, MQPMO_ASYNC_RESPONSE)), [OK, OK]);
    assert_eq!(connection.open(subject.name("NOPUT")).put("lost too", MQPMO_ASYNC_RESPONSE), OK);
    let status = connection.async_status().unwrap();
    assert_eq!(((status.CompCode, status.Reason), counts(&status)), (failed(MQRC_Q_FULL), [1, 0, 2]));
    assert_eq!(status.ObjectName, field(subject.name("ASYNC.FULL")));
    assert_eq!(queue.drain(), ["fits"]);
}

pub fn a_failed_put_of_a_persistent_message_turns_the_commit_into_a_backout(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("ASYNC.UNIT"));
    let put = |data: &[u8]| {
        let mut descriptor = MQMD { Persistence: MQPER_PERSISTENT, ..MD };
        queue.put_with(&mut descriptor, data, MQPMO_ASYNC_RESPONSE | MQPMO_SYNCPOINT)
    };
    assert_eq!([put(b"fits"), put(b"does not")], [OK, OK]);
    assert_eq!(connection.commit(), warning(MQRC_BACKED_OUT));
    assert_eq!((queue.depth(), connection.async_status().unwrap().Reason), (0, MQRC_Q_FULL));

    assert_eq!((put(b"next"), connection.commit()), (OK, OK));
    assert_eq!(queue.drain(), ["next"]);
}
