//! What a message keeps between its put and its get, and the order in which messages come.

use libmqm_sys::*;

use crate::*;

fn put_with_priorities(queue: Queue) {
    for (text, priority) in [("low 1", 0), ("high 1", 9), ("middle", 4), ("high 2", 9), ("low 2", 0)] {
        assert_eq!(queue.put_with(&mut MQMD { Priority: priority, ..MD }, text.as_bytes(), MQPMO_NONE), OK);
    }
}

pub fn higher_priorities_come_first_and_equals_keep_their_order(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("PRIORITY"));
    put_with_priorities(queue);
    assert_eq!(queue.drain(), ["high 1", "high 2", "middle", "low 1", "low 2"]);
}

pub fn a_fifo_queue_ignores_priority(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("FIFO"));
    put_with_priorities(queue);
    assert_eq!(queue.drain(), ["low 1", "high 1", "middle", "high 2", "low 2"]);
}

pub fn a_priority_above_nine_is_kept_but_queues_as_nine(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("PRIORITY.HIGH"));
    let put = |priority| queue.put_with(&mut MQMD { Priority: priority, ..MD }, b"", MQPMO_NONE);
    assert_eq!(put(9), OK);
    assert_eq!(put(12), warning(MQRC_PRIORITY_EXCEEDS_MAXIMUM));
    assert_eq!(put(-7), failed(MQRC_PRIORITY_ERROR));
    assert_eq!([(); 2].map(|()| queue.get(MQGMO_NONE).descriptor.Priority), [9, 12]);
}

pub fn the_persistence_flag_is_kept(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("PERSISTENCE"));
    let put = |persistence| queue.put_with(&mut MQMD { Persistence: persistence, ..MD }, b"", MQPMO_NONE);
    for (given, kept) in [
        (MQPER_PERSISTENT, MQPER_PERSISTENT),
        (MQPER_NOT_PERSISTENT, MQPER_NOT_PERSISTENT),
        (MQPER_PERSISTENCE_AS_Q_DEF, MQPER_NOT_PERSISTENT),
    ] {
        assert_eq!(put(given), OK);
        assert_eq!(queue.get(MQGMO_NONE).descriptor.Persistence, kept);
    }
    assert_eq!(put(7), failed(MQRC_PERSISTENCE_ERROR));
}

pub fn the_queue_supplies_default_priority_and_persistence(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("DEFAULTS"));
    queue.fill(&["a"]);
    let got = queue.get(MQGMO_NONE).descriptor;
    assert_eq!((got.Priority, got.Persistence, got.Expiry), (6, MQPER_PERSISTENT, MQEI_UNLIMITED));
}

pub fn an_expired_message_is_never_delivered(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("EXPIRY"));
    assert_eq!(queue.put_with(&mut MQMD { Expiry: 1, ..MD }, b"brief", MQPMO_NONE), OK);
    queue.fill(&["lasting"]);
    wait_until("the first message expires", || queue.get(MQGMO_BROWSE_FIRST).text() == "lasting");
    assert_eq!(queue.drain(), ["lasting"]);
    assert_eq!(queue.depth(), 0);
}

pub fn expiry_counts_down_and_cannot_start_at_zero(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("EXPIRY.LEFT"));
    assert_eq!(queue.put_with(&mut MQMD { Expiry: 0, ..MD }, b"", MQPMO_NONE), failed(MQRC_EXPIRY_ERROR));
    assert_eq!(queue.put_with(&mut MQMD { Expiry: 36_000, ..MD }, b"", MQPMO_NONE), OK);
    let left = || queue.get(MQGMO_BROWSE_FIRST).descriptor.Expiry;
    wait_until("some time has gone", || left() < 35_999);
    assert!((30_000..35_999).contains(&left()));
}

pub fn the_descriptor_arrives_as_it_was_put(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("DESCRIPTOR"));
    let mut sent = MQMD { MsgType: MQMT_REQUEST, Format: field("MQSTR"), CodedCharSetId: 1208, ..MD };
    assert_eq!(queue.put_with(&mut sent, b"", MQPMO_NONE), failed(MQRC_MISSING_REPLY_TO_Q));
    sent = MQMD { ReplyToQ: field("REPLIES"), CorrelId: [7; 24], BackoutCount: 5, ..sent };
    assert_eq!(queue.put_with(&mut sent, "é".as_bytes(), MQPMO_NONE), OK);

    let got = queue.get(MQGMO_NONE);
    assert_eq!(got.text(), "é");
    let got = got.descriptor;
    assert_eq!((got.MsgType, got.Format, got.CodedCharSetId), (MQMT_REQUEST, field("MQSTR"), 1208));
    assert_eq!((got.ReplyToQ, got.ReplyToQMgr), (field("REPLIES"), field(&subject.manager_name())));
    assert_eq!((got.MsgId, got.CorrelId, got.BackoutCount), (sent.MsgId, [7; 24], 0));
    assert_eq!((got.PutDate, got.PutTime), (sent.PutDate, sent.PutTime));
    assert_eq!(got.PutDate[..2], field::<2>("20"));
}

pub fn a_message_id_is_generated_when_absent_or_asked_for(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("IDS"));
    let id_after = |given, options| {
        let mut descriptor = MQMD { MsgId: given, ..MD };
        assert_eq!(queue.put_with(&mut descriptor, b"", options), OK);
        assert_eq!(queue.get(MQGMO_NONE).descriptor.MsgId, descriptor.MsgId);
        descriptor.MsgId
    };
    let first = id_after([0; 24], MQPMO_NONE);
    assert_ne!(first, [0; 24]);
    assert_eq!(id_after(first, MQPMO_NONE), first);
    assert_ne!(id_after(first, MQPMO_NEW_MSG_ID), first);
}

pub fn a_message_of_many_segments_arrives_whole(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("LONG"));
    let data = pattern(1_000_003);
    assert_eq!(queue.put_with(&mut { MD }, &data, MQPMO_NONE), OK);
    let got = queue.get_into(data.len(), MQGMO_NONE);
    assert_eq!(got.completion, OK);
    assert!(got.data == data);
}
