//! Connecting, opening, and what a handle allows.

use libmqm_sys::*;
use mqferry_mq::Transport;

use crate::*;

const IN_USE: Option<Completion> = Some(failed(MQRC_OBJECT_IN_USE));

pub fn an_unknown_channel_is_refused(subject: &Subject) {
    let mut wrong = subject.clone();
    if let Transport::Client { channel, .. } = &mut wrong.endpoint.transport {
        *channel = "MQFERRY.ABSENT".into();
    }
    assert_eq!(wrong.refusal(), Some(failed(MQRC_UNKNOWN_CHANNEL_NAME)));
}

pub fn wrong_names_are_refused(subject: &Subject) {
    let mut wrong = subject.clone();
    wrong.endpoint.queue_manager = "MQFERRY.ABSENT".into();
    assert_eq!(wrong.refusal(), Some(failed(MQRC_Q_MGR_NAME_ERROR)));
    let refusal = subject.connect().try_open(subject.name("ABSENT"), MQOO_OUTPUT).err();
    assert_eq!(refusal, Some(failed(MQRC_UNKNOWN_OBJECT_NAME)));
}

pub fn exclusive_input_shuts_out_other_input_and_nothing_else(subject: &Subject) {
    let name = subject.name("EXCLUSIVE");
    let (first, mut second) = (subject.connect(), subject.connect());
    let exclusive = first.try_open(name, MQOO_INPUT_EXCLUSIVE).unwrap();
    assert_eq!(second.try_open(name, MQOO_INPUT_SHARED).err(), IN_USE);
    assert_eq!(second.try_open(name, MQOO_INPUT_EXCLUSIVE).err(), IN_USE);
    assert_eq!(first.try_open(name, MQOO_INPUT_SHARED).err(), IN_USE);
    assert_eq!(second.try_open(name, MQOO_BROWSE | MQOO_OUTPUT).err(), None);

    assert_eq!(exclusive.close(), OK);
    assert_eq!(second.try_open(name, MQOO_INPUT_SHARED).err(), None);
    assert_eq!(first.try_open(name, MQOO_INPUT_EXCLUSIVE).err(), IN_USE);
    assert_eq!(second.disconnect(), OK);
    assert_eq!(first.try_open(name, MQOO_INPUT_EXCLUSIVE).err(), None);
}

pub fn asking_to_share_overrides_an_exclusive_default(subject: &Subject) {
    let name = subject.name("DEFSOPT");
    let (first, second) = (subject.connect(), subject.connect());
    assert_eq!(first.try_open(name, MQOO_INPUT_SHARED).err(), None);
    assert_eq!(second.try_open(name, MQOO_INPUT_AS_Q_DEF).err(), IN_USE);
    assert_eq!(second.try_open(name, MQOO_INPUT_SHARED).err(), None);
}

pub fn noshare_makes_every_input_exclusive(subject: &Subject) {
    let (first, second) = (subject.connect(), subject.connect());
    assert_eq!(first.try_open(subject.name("NOSHARE"), MQOO_INPUT_SHARED).err(), None);
    assert_eq!(second.try_open(subject.name("NOSHARE"), MQOO_INPUT_SHARED).err(), IN_USE);
}

pub fn a_handle_allows_only_what_it_was_opened_for(subject: &Subject) {
    let connection = subject.connect();
    let output = connection.try_open(subject.name("MISUSE"), MQOO_OUTPUT).unwrap();
    assert_eq!(output.get(MQGMO_NONE).completion, failed(MQRC_NOT_OPEN_FOR_INPUT));
    assert_eq!(output.inquire(MQIA_CURRENT_Q_DEPTH), Err(failed(MQRC_NOT_OPEN_FOR_INQUIRE)));
    let input = connection.try_open(subject.name("MISUSE"), MQOO_INPUT_SHARED).unwrap();
    assert_eq!(input.get(MQGMO_BROWSE_FIRST).completion, failed(MQRC_NOT_OPEN_FOR_BROWSE));
    assert_eq!(input.put("", MQPMO_NONE), failed(MQRC_NOT_OPEN_FOR_OUTPUT));
    assert_eq!(input.close(), OK);
    assert_eq!(input.get(MQGMO_NONE).completion, failed(MQRC_HOBJ_ERROR));
}

pub fn contradictory_options_are_refused(subject: &Subject) {
    let (connection, refused) = (subject.connect(), failed(MQRC_OPTIONS_ERROR));
    for options in [MQOO_FAIL_IF_QUIESCING, MQOO_INPUT_SHARED | MQOO_INPUT_EXCLUSIVE] {
        assert_eq!(connection.try_open(subject.name("BASE"), options).err(), Some(refused));
    }
    let queue = connection.open(subject.name("BASE"));
    assert_eq!(queue.put("", MQPMO_SYNCPOINT | MQPMO_NO_SYNCPOINT), refused);
    assert_eq!(queue.get(MQGMO_SYNCPOINT | MQGMO_NO_SYNCPOINT).completion, refused);
    assert_eq!(queue.get(MQGMO_SYNCPOINT | MQGMO_BROWSE_FIRST).completion, refused);
}
