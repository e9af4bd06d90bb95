//! Waiting, matching, browsing and truncation.

use std::thread;
use std::time::{Duration, Instant};

use libmqm_default::MQGMO_DEFAULT;
use libmqm_sys::*;

use crate::*;

const EMPTY: Completion = failed(MQRC_NO_MSG_AVAILABLE);

pub fn a_wait_on_an_empty_queue_lasts_its_interval(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("WAIT.EMPTY"));
    let start = Instant::now();
    assert_eq!(queue.wait(300, MQGMO_NONE).completion, EMPTY);
    // The manual calls the interval approximate.
    assert!(start.elapsed() >= Duration::from_millis(250));
    assert_eq!(queue.wait(-2, MQGMO_NONE).completion, failed(MQRC_WAIT_INTERVAL_ERROR));
}

pub fn a_wait_ends_when_a_message_is_committed(subject: &Subject) {
    let (writer, reader) = (subject.connect(), subject.connect());
    let (output, input) = (writer.open_empty(subject.name("WAIT")), reader.open(subject.name("WAIT")));
    // The MQI cannot tell when a get has begun to wait, so there are many rounds.
    thread::scope(|scope| {
        for round in (0..50).map(|round| round.to_string()) {
            let waiting = scope.spawn(|| input.wait(PATIENCE.as_millis() as i32, MQGMO_NONE).text());
            assert_eq!((output.put(&round, MQPMO_SYNCPOINT), writer.commit()), (OK, OK));
            assert_eq!(waiting.join().unwrap(), round);
        }
    });
}

pub fn a_get_matches_on_the_ids_that_it_is_told_to(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("MATCH"));
    let ids = |message: u8, correlation: u8| MQMD { MsgId: [message; 24], CorrelId: [correlation; 24], ..MD };
    for (text, message, correlation) in [("a", 1, 7), ("b", 2, 8), ("c", 3, 8), ("d", 4, 9), ("e", 5, 9)] {
        assert_eq!(queue.put_with(&mut ids(message, correlation), text.as_bytes(), MQPMO_NONE), OK);
    }
    let get = |wanted, matching| {
        queue.get_with(wanted, MQGMO { Version: MQGMO_VERSION_2, MatchOptions: matching, ..MQGMO_DEFAULT }, 9)
    };
    let both = MQMO_MATCH_MSG_ID | MQMO_MATCH_CORREL_ID;
    assert_eq!(get(ids(1, 8), both).completion, EMPTY);
    assert_eq!(get(ids(3, 7), MQMO_MATCH_MSG_ID).text(), "c");
    assert_eq!(get(ids(1, 8), MQMO_MATCH_CORREL_ID).text(), "b");
    // An id of zeros matches any.
    assert_eq!(get(ids(0, 9), both).text(), "d");
    // Version 1 has no MatchOptions, and always matches on both.
    assert_eq!(queue.get_with(ids(5, 9), MQGMO_DEFAULT, 9).text(), "e");
    assert_eq!(get(ids(6, 6), MQMO_NONE).text(), "a");
}

pub fn browsing_walks_the_queue_and_removes_nothing(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("BROWSE"));
    queue.fill(&["a", "b"]);
    assert_eq!([MQGMO_BROWSE_NEXT; 2].map(|options| queue.get(options).text()), ["a", "b"]);
    assert_eq!(queue.get(MQGMO_BROWSE_NEXT).completion, EMPTY);

    // A message that lands behind the cursor is missed until the browse starts again.
    assert_eq!(queue.put_with(&mut MQMD { Priority: 9, ..MD }, b"urgent", MQPMO_NONE), OK);
    queue.fill(&["c"]);
    assert_eq!(queue.get(MQGMO_BROWSE_NEXT).text(), "c");
    assert_eq!(queue.get(MQGMO_BROWSE_FIRST).text(), "urgent");
    assert_eq!(queue.drain(), ["urgent", "a", "b", "c"]);
}

pub fn the_message_under_the_cursor_can_be_taken_once(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("BROWSE.CURSOR"));
    queue.fill(&["a", "b", "c"]);
    assert_eq!(queue.get(MQGMO_MSG_UNDER_CURSOR).completion, failed(MQRC_NO_MSG_UNDER_CURSOR));
    let steps = [MQGMO_BROWSE_FIRST, MQGMO_BROWSE_NEXT, MQGMO_MSG_UNDER_CURSOR];
    assert_eq!(steps.map(|options| queue.get(options).text()), ["a", "b", "b"]);
    assert_eq!(queue.get(MQGMO_MSG_UNDER_CURSOR).completion, failed(MQRC_NO_MSG_UNDER_CURSOR));
    assert_eq!(queue.get(MQGMO_BROWSE_NEXT).text(), "c");
    assert_eq!(queue.drain(), ["a", "c"]);
}

pub fn browsing_passes_over_what_another_connection_has_not_committed(subject: &Subject) {
    let (busy, browser) = (subject.connect(), subject.connect());
    let queue = busy.open_empty(subject.name("BROWSE.LOCKED"));
    queue.fill(&["locked", "free"]);
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "locked");
    assert_eq!(queue.put("pending", MQPMO_SYNCPOINT), OK);
    let queue = browser.open(subject.name("BROWSE.LOCKED"));
    assert_eq!(queue.get(MQGMO_BROWSE_FIRST).text(), "free");
    assert_eq!(queue.get(MQGMO_BROWSE_NEXT).completion, EMPTY);
}

pub fn a_short_buffer_leaves_the_message_and_reports_its_length(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("TRUNC.FAIL"));
    queue.fill(&["0123456789"]);
    let got = queue.get_into(9, MQGMO_SYNCPOINT);
    assert_eq!((got.completion, got.length), (warning(MQRC_TRUNCATED_MSG_FAILED), 10));
    assert_eq!(connection.commit(), OK);
    let again = queue.get_into(10, MQGMO_NONE);
    assert_eq!((again.text(), again.descriptor.MsgId), ("0123456789".to_owned(), got.descriptor.MsgId));
}

pub fn accepting_truncation_removes_the_message_unless_backed_out(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("TRUNC.ACCEPT"));
    queue.fill(&["0123456789", "abcdef"]);
    let got = queue.get_into(4, MQGMO_ACCEPT_TRUNCATED_MSG);
    assert_eq!((got.completion, got.length), (warning(MQRC_TRUNCATED_MSG_ACCEPTED), 10));
    assert_eq!(got.data, b"0123");

    let got = queue.get_into(0, MQGMO_ACCEPT_TRUNCATED_MSG | MQGMO_SYNCPOINT);
    assert_eq!((got.completion, got.length, queue.depth()), (warning(MQRC_TRUNCATED_MSG_ACCEPTED), 6, 0));
    assert_eq!(connection.back_out(), OK);
    assert_eq!(queue.drain(), ["abcdef"]);
}

pub fn the_cursor_moves_past_a_truncated_message_only_if_that_was_accepted(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("TRUNC.BROWSE"));
    queue.fill(&["first", "second"]);
    assert_eq!(queue.get_into(1, MQGMO_BROWSE_NEXT).completion, warning(MQRC_TRUNCATED_MSG_FAILED));
    assert_eq!(queue.get(MQGMO_BROWSE_NEXT).text(), "first");
    let accepted = queue.get_into(1, MQGMO_BROWSE_NEXT | MQGMO_ACCEPT_TRUNCATED_MSG);
    assert_eq!(accepted.completion, warning(MQRC_TRUNCATED_MSG_ACCEPTED));
    assert_eq!(queue.get(MQGMO_BROWSE_MSG_UNDER_CURSOR).text(), "second");
}

pub fn a_get_by_correlation_id_needs_no_buffer_and_keeps_delivery_order(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("MATCH.EMPTY"));
    let id = |id: u8| MQMD { CorrelId: [id; 24], ..MD };
    for (length, correlation, priority) in [(1, 7, 0), (2, 8, 0), (3, 8, 5), (4, 9, 9), (5, 8, 0)] {
        let mut descriptor = MQMD { Priority: priority, ..id(correlation) };
        assert_eq!(queue.put_with(&mut descriptor, &pattern(length), MQPMO_NO_SYNCPOINT), OK);
    }
    let lengths = |options: i32| {
        let options = MQGMO { Options: options | MQGMO_ACCEPT_TRUNCATED_MSG, ..MQGMO_DEFAULT };
        let gets = std::iter::repeat_with(|| queue.get_with(id(8), options, 0));
        let got = gets.take_while(|got| got.completion != EMPTY);
        let got = got.inspect(|got| assert_eq!(got.completion, warning(MQRC_TRUNCATED_MSG_ACCEPTED)));
        got.map(|got| got.length).collect::<Vec<_>>()
    };
    assert_eq!(lengths(MQGMO_BROWSE_NEXT), [3, 2, 5]);
    assert_eq!((lengths(MQGMO_SYNCPOINT), connection.back_out()), (vec![3, 2, 5], OK));
    assert_eq!((lengths(MQGMO_SYNCPOINT), connection.commit()), (vec![3, 2, 5], OK));
    assert_eq!(queue.depth(), 2);
}

pub fn a_waiting_browse_with_no_buffer_sees_a_message_come_and_leaves_it(subject: &Subject) {
    let name = subject.name("WAIT.BROWSE");
    let (writer, reader) = (subject.connect(), subject.connect());
    let (output, input) = (writer.open_empty(name), reader.open(name));
    let kinds = [(0, MQRC_TRUNCATED_MSG_FAILED), (MQGMO_ACCEPT_TRUNCATED_MSG, MQRC_TRUNCATED_MSG_ACCEPTED)];
    thread::scope(|scope| {
        for (accept, reason) in kinds.repeat(10) {
            let options = MQGMO_BROWSE_FIRST | MQGMO_WAIT | accept;
            let waiting = scope.spawn(move || {
                let options =
                    MQGMO { Options: options, WaitInterval: PATIENCE.as_millis() as i32, ..MQGMO_DEFAULT };
                let got = input.get_with(MD, options, 0);
                (got.completion, got.length)
            });
            assert_eq!((output.put("abc", MQPMO_SYNCPOINT), writer.commit()), (OK, OK));
            assert_eq!(waiting.join().unwrap(), (warning(reason), 3));
            assert_eq!(output.drain(), ["abc"]);
        }
    });
}
