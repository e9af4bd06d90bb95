//! Alias and remote queues.

use libmqm_sys::*;

use crate::*;

pub fn an_alias_leads_to_its_base_queue_and_has_attributes_of_its_own(subject: &Subject) {
    let base_name = subject.name("ALIASED");
    let connection = subject.connect();
    let base = connection.open_empty(base_name);
    let options = MQOO_OUTPUT | MQOO_INPUT_SHARED | MQOO_INQUIRE;
    let (alias, resolved) =
        connection.open_described(&mut queue_object(subject.name("ALIAS"), ""), options).unwrap();
    assert_eq!(resolved[0], base_name);
    alias.fill(&["a", "b"]);
    assert_eq!((base.get(MQGMO_NONE).descriptor.Priority, alias.drain()), (7, vec!["b".to_owned()]));

    let (not_for_type, stars) = (warning(MQRC_SELECTOR_NOT_FOR_TYPE), "*".repeat(48));
    assert_eq!(alias.inquire_both(MQIA_Q_TYPE, MQCA_BASE_Q_NAME), (OK, MQQT_ALIAS, base_name.into()));
    assert_eq!(base.inquire_both(MQIA_Q_TYPE, MQCA_BASE_Q_NAME), (not_for_type, MQQT_LOCAL, stars.clone()));
    let backout = |queue: Queue| queue.inquire_both(MQIA_BACKOUT_THRESHOLD, MQCA_BACKOUT_REQ_Q_NAME);
    assert_eq!(backout(alias), (not_for_type, MQIAV_NOT_APPLICABLE, stars));
    assert_eq!(backout(base), (OK, 3, subject.name("BASE").into()));
    assert_eq!(alias.inquire(MQIA_PLATFORM), Err(failed(MQRC_SELECTOR_ERROR)));
}

pub fn a_message_for_a_remote_queue_waits_behind_a_transmission_header(subject: &Subject) {
    let far = subject.name("FAR");
    let connection = subject.connect();
    let transmission = connection.open_empty(far);
    let qualified = MQOD { ObjectQMgrName: field(far), ..queue_object("THERE", "") };
    for mut object in [queue_object(subject.name("REMOTE"), ""), qualified] {
        let (queue, resolved) = connection.open_described(&mut object, MQOO_OUTPUT).unwrap();
        assert_eq!(resolved, ["THERE", far, ""]);
        let mut sent = MD;
        assert_eq!(queue.put_with(&mut sent, b"body", MQPMO_NONE), OK);
        let Got { descriptor, data, .. } = transmission.get(MQGMO_NONE);
        assert_eq!((descriptor.Format, descriptor.CorrelId), (field("MQXMIT"), sent.MsgId));
        assert_eq!(data[8..108], *format!("{:48}{far:48}MD  ", "THERE").as_bytes());
        assert_eq!((&data[..4], &data[MQXQH_LENGTH_1..]), (&b"XQH "[..], &b"body"[..]));
    }
}

pub fn a_route_that_leads_nowhere_is_refused(subject: &Subject) {
    let connection = subject.connect();
    for (name, manager, options, reason) in [
        (subject.name("REMOTE"), "", MQOO_INPUT_SHARED, MQRC_OPTION_NOT_VALID_FOR_TYPE),
        (subject.name("ALIAS.NOWHERE"), "", MQOO_OUTPUT, MQRC_UNKNOWN_ALIAS_BASE_Q),
        (subject.name("ALIAS.TWICE"), "", MQOO_OUTPUT, MQRC_ALIAS_BASE_Q_TYPE_ERROR),
        ("THERE", subject.name("BASE"), MQOO_OUTPUT, MQRC_XMIT_Q_USAGE_ERROR),
    ] {
        let mut object = MQOD { ObjectQMgrName: field(manager), ..queue_object(name, "") };
        assert_eq!(connection.open_described(&mut object, options).err(), Some(failed(reason)), "{name}");
    }
}

pub fn an_unknown_queue_manager_is_refused(subject: &Subject) {
    let mut object = MQOD { ObjectQMgrName: field("MQFERRY.ABSENT"), ..queue_object("THERE", "") };
    let refusal = subject.connect().open_described(&mut object, MQOO_OUTPUT).err();
    assert_eq!(refusal, Some(failed(MQRC_UNKNOWN_REMOTE_Q_MGR)));
}
