//! Groups and segments.

use libmqm_default::MQGMO_DEFAULT;
use libmqm_sys::*;

use crate::*;

pub fn segments_are_joined_only_on_request_and_once_all_are_there(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("SEGMENTS"));
    let put = |text: &str, offset, flags| {
        let flags = flags | MQMF_LAST_MSG_IN_GROUP;
        let mut descriptor =
            MQMD { Version: 2, GroupId: [7; 24], MsgSeqNumber: 2, Offset: offset, MsgFlags: flags, ..MD };
        assert_eq!(queue.put_with(&mut descriptor, text.as_bytes(), MQPMO_NONE), OK);
    };
    let get = |options| {
        let options = MQGMO { Version: 2, Options: options | MQGMO_SYNCPOINT, ..MQGMO_DEFAULT };
        queue.get_with(MQMD { Version: 2, ..MD }, options, 100)
    };
    put("e", 4, MQMF_LAST_SEGMENT);
    put("ab", 0, MQMF_SEGMENT);
    queue.fill(&["whole"]);
    assert_eq!(get(MQGMO_COMPLETE_MSG).text(), "whole");
    assert_eq!(
        (get(MQGMO_COMPLETE_MSG).completion, connection.commit()),
        (failed(MQRC_NO_MSG_AVAILABLE), OK)
    );
    put("cd", 2, MQMF_SEGMENT);
    assert_eq!(
        (get(MQGMO_COMPLETE_MSG).text().as_str(), queue.depth(), connection.back_out()),
        ("abcde", 0, OK)
    );

    for (text, offset, status) in [("e", 4, "LL"), ("ab", 0, "LS"), ("cd", 2, "LS")] {
        let got = get(MQGMO_NONE);
        let MQMD { GroupId, MsgSeqNumber, Offset, BackoutCount, .. } = got.descriptor;
        assert_eq!(
            (got.text().as_str(), GroupId, MsgSeqNumber, Offset, BackoutCount),
            (text, [7; 24], 2, offset, 1)
        );
        assert_eq!(unpadded(&[got.options.GroupStatus, got.options.SegmentStatus]), status);
    }
}
