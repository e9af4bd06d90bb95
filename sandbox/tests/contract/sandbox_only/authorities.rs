//! SET AUTHREC, by the manual's tables of the authority that each call needs.

use libmqm_sys::*;

use super::start;
use crate::support::*;

const REFUSED: Option<Completion> = Some(failed(MQRC_NOT_AUTHORIZED));

fn grant(kind: &str, profile: &str, authorities: &str) -> String {
    format!("SET AUTHREC PROFILE('{profile}') OBJTYPE({kind}) PRINCIPAL('app') AUTHADD({authorities})\n")
}

#[test]
fn only_a_user_who_has_a_record_is_checked() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHRMV(ALL)").unwrap();
    assert_eq!((endpoint.refusal(), endpoint.as_user("admin", "passw0rd").refusal()), (REFUSED, None));
    sandbox.mqsc(&grant("QMGR", "self", "CONNECT")).unwrap();
    assert_eq!(endpoint.connect().put1("DEV.QUEUE.1", "", MQPMO_NONE), failed(MQRC_NOT_AUTHORIZED));
}

#[test]
fn each_open_option_needs_its_authority() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc(&grant("QMGR", "self", "CONNECT")).unwrap();
    let connection = endpoint.connect();
    for (options, kind, authority) in [
        (MQOO_INPUT_SHARED, "QUEUE", "GET"),
        (MQOO_BROWSE, "QUEUE", "BROWSE"),
        (MQOO_INQUIRE, "QUEUE", "INQ,DSP"),
        (MQOO_OUTPUT, "QUEUE", "PUT"),
        (MQOO_OUTPUT | MQOO_PASS_ALL_CONTEXT, "QUEUE", "PASSALL,SETID"),
        (MQOO_OUTPUT | MQOO_SET_IDENTITY_CONTEXT, "QMGR", "SETID,SETALL"),
        (MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT, "QUEUE", "SETALL"),
    ] {
        assert_eq!(connection.try_open("DEV.QUEUE.1", options).err(), REFUSED, "{authority}");
        sandbox.mqsc(&grant(kind, "DEV.QUEUE.1", authority)).unwrap();
        assert_eq!(connection.try_open("DEV.QUEUE.1", options).err(), None, "{authority}");
    }
}

#[test]
fn the_most_specific_profile_of_the_name_that_is_opened_decides() {
    let (sandbox, endpoint) = start();
    let profiles = [("DEV.**", "PUT"), ("DEV.*.?", "GET"), ("DEV.QUEUE.3", "PUT"), ("*", "PUT")];
    let script = String::from_iter(profiles.map(|(profile, authority)| grant("QUEUE", profile, authority)));
    sandbox
        .mqsc(&(script + &grant("QMGR", "self", "CONNECT") + "DEFINE QALIAS(ONE) TARGET(DEV.QUEUE.1)"))
        .unwrap();
    let connection = endpoint.connect();
    let names = ["DEV.DEAD.LETTER.QUEUE", "DEV.QUEUE.1", "DEV.QUEUE.3", "ONE", "SYSTEM.DEAD.LETTER.QUEUE"];
    assert_eq!(
        names.map(|name| connection.try_open(name, MQOO_OUTPUT).err()),
        [None, REFUSED, None, None, REFUSED]
    );
}

#[test]
fn a_topic_takes_its_authorities_from_the_objects_above_it() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc(&(grant("QMGR", "self", "CONNECT") + "DEFINE TOPIC(PRICES) TOPICSTR('prices')")).unwrap();
    let connection = endpoint.connect();
    let publish = |topic| connection.open_described(&mut topic_object("", topic), MQOO_OUTPUT).err();
    let subscribe = |how| {
        connection.subscribe(["prices/#", "S", ""], MQSO_DURABLE | how).map(|(_, made)| made.close()).err()
    };
    assert_eq!((publish("prices/gold"), subscribe(MQSO_CREATE)), (REFUSED, REFUSED));
    sandbox.mqsc(&grant("TOPIC", "PRICES", "PUB,SUB")).unwrap();
    assert_eq!((publish("prices/gold"), publish("pricesX"), subscribe(MQSO_CREATE)), (None, REFUSED, None));
    assert_eq!(subscribe(MQSO_RESUME), REFUSED);
    sandbox.mqsc(&grant("TOPIC", "SYSTEM.BASE.TOPIC", "RESUME")).unwrap();
    assert_eq!(subscribe(MQSO_RESUME), None);
}
