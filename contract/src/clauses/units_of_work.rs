//! Syncpoint: what a commit, a backout and MQDISC each do.

use libmqm_sys::*;

use crate::*;

const EMPTY: Completion = failed(MQRC_NO_MSG_AVAILABLE);

pub fn a_put_counts_towards_depth_at_once_but_shows_only_when_committed(subject: &Subject) {
    let (writer, reader) = (subject.connect(), subject.connect());
    let (output, input) =
        (writer.open_empty(subject.name("SYNC.PUT")), reader.open(subject.name("SYNC.PUT")));
    assert_eq!(output.put("undone", MQPMO_SYNCPOINT), OK);
    assert_eq!((input.depth(), input.get(MQGMO_NONE).completion), (1, EMPTY));
    assert_eq!(writer.back_out(), OK);
    assert_eq!(input.depth(), 0);

    assert_eq!(output.put("kept", MQPMO_SYNCPOINT), OK);
    assert_eq!(writer.commit(), OK);
    assert_eq!(input.drain(), ["kept"]);
}

pub fn a_get_hides_the_message_and_a_backout_returns_it_to_its_place(subject: &Subject) {
    let (first, second) = (subject.connect(), subject.connect());
    let (mine, theirs) = (first.open_empty(subject.name("SYNC.GET")), second.open(subject.name("SYNC.GET")));
    mine.fill(&["a", "b", "c"]);
    assert_eq!(mine.get(MQGMO_SYNCPOINT).text(), "a");
    assert_eq!((theirs.depth(), theirs.get(MQGMO_SYNCPOINT).text()), (2, "b".to_owned()));
    assert_eq!((second.back_out(), first.back_out()), (OK, OK));

    assert_eq!(mine.get(MQGMO_SYNCPOINT).text(), "a");
    assert_eq!((first.commit(), first.back_out()), (OK, OK));
    assert_eq!(theirs.drain(), ["b", "c"]);
}

pub fn each_backout_raises_the_count_of_every_message_got(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("BACKOUT.COUNT"));
    queue.fill(&["a", "b", "only browsed"]);
    let count = |options| queue.get(options).descriptor.BackoutCount;
    for backouts in 0..3 {
        assert_eq!(
            [MQGMO_SYNCPOINT, MQGMO_SYNCPOINT, MQGMO_BROWSE_FIRST].map(count),
            [backouts, backouts, 0]
        );
        assert_eq!(connection.back_out(), OK);
    }
    assert_eq!([MQGMO_NO_SYNCPOINT; 3].map(count), [3, 3, 0]);
}

pub fn a_unit_of_work_sees_its_own_puts(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("OWN.PUTS"));
    for end in [Connection::commit, Connection::back_out] {
        assert_eq!(queue.put("mine", MQPMO_SYNCPOINT), OK);
        assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "mine");
        assert_eq!(end(&connection), OK);
        assert_eq!((queue.depth(), queue.get(MQGMO_NONE).completion), (0, EMPTY));
    }
}

pub fn closing_a_queue_leaves_the_unit_of_work_open(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("SYNC.CLOSE"));
    queue.fill(&["a"]);
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "a");
    assert_eq!((queue.close(), connection.back_out()), (OK, OK));
    assert_eq!(connection.open(subject.name("SYNC.CLOSE")).drain(), ["a"]);
}

pub fn disconnecting_commits(subject: &Subject) {
    let mut connection = subject.connect();
    let queue = connection.open_empty(subject.name("DISCONNECT"));
    queue.fill(&["got"]);
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "got");
    assert_eq!(queue.put("put", MQPMO_SYNCPOINT), OK);
    assert_eq!(connection.disconnect(), OK);
    assert_eq!(connection.commit(), failed(MQRC_HCONN_ERROR));
    assert_eq!(subject.connect().open(subject.name("DISCONNECT")).drain(), ["put"]);
}
