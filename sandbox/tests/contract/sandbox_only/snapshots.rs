//! A queue manager's identity, and its messages as a test lists, saves and restores them.

use libmqm_default::MQGMO_DEFAULT;
use libmqm_sys::*;
use mqferry_sandbox::{Sandbox, TestMessage};

use super::{QUEUE, contents, plant, start, status};
use crate::support::*;

fn listed(sandbox: &Sandbox) -> Vec<String> {
    let messages = sandbox.messages(QUEUE).expect("the queue exists");
    messages.iter().map(|message| String::from_utf8_lossy(&message.data).into_owned()).collect()
}

#[test]
fn two_queue_managers_of_one_name_have_different_identifiers() {
    let identifiers = [start(), start()].map(|(sandbox, endpoint)| {
        let connection = endpoint.connect();
        assert_eq!(connection.manager_name(MQCA_Q_MGR_NAME), "QM1");
        assert_eq!(connection.manager_name(MQCA_Q_MGR_IDENTIFIER), sandbox.identifier());
        sandbox.identifier()
    });
    assert_ne!(identifiers[0], identifiers[1]);
}

#[test]
fn a_listing_has_what_is_committed_and_takes_nothing() {
    let (sandbox, endpoint) = start();
    assert_eq!(sandbox.put(QUEUE, TestMessage { correl_id: [7; 24], ..TestMessage::text("locked") }), Ok(()));
    plant(&sandbox, "free");
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    assert_eq!((queue.get(MQGMO_SYNCPOINT).completion, queue.put("new", MQPMO_SYNCPOINT)), (OK, OK));
    assert_eq!(listed(&sandbox), ["locked", "free"]);
    assert_eq!(sandbox.messages(QUEUE).unwrap()[0].correl_id, [7; 24]);
    assert_eq!(connection.commit(), OK);
    assert_eq!(listed(&sandbox), ["free", "new"]);
    assert_eq!(sandbox.messages("ABSENT"), None);
}

#[test]
fn a_restore_brings_back_what_was_committed_and_keeps_the_identifier() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let (queue, identifier) = (connection.open(QUEUE), sandbox.identifier());
    queue.fill(&["locked", "free"]);
    assert_eq!((queue.get(MQGMO_SYNCPOINT).completion, queue.put("new", MQPMO_SYNCPOINT)), (OK, OK));
    let snapshot = sandbox.snapshot();
    assert_eq!((connection.commit(), connection.put1("DEV.QUEUE.2", "later", MQPMO_NO_SYNCPOINT)), (OK, OK));
    assert_eq!(queue.get(MQGMO_SYNCPOINT).text(), "free");

    sandbox.restore(&snapshot);
    assert_eq!(connection.commit(), failed(MQRC_CONNECTION_BROKEN));
    assert_eq!(endpoint.connect().manager_name(MQCA_Q_MGR_IDENTIFIER), identifier);
    plant(&sandbox, "last");
    assert_eq!(contents(&sandbox), ["locked 0", "free 0", "last 0"]);
    assert_eq!(sandbox.take("DEV.QUEUE.2"), None);
}

#[test]
fn capexpry_lowers_the_expiry_of_later_puts() {
    let (sandbox, endpoint) = start();
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    let put = |expiry| assert_eq!(queue.put_with(&mut MQMD { Expiry: expiry, ..MD }, b"", MQPMO_NONE), OK);
    let cap = |value: &str| sandbox.mqsc(&format!("ALTER QLOCAL({QUEUE}) CAPEXPRY({value})"));
    put(MQEI_UNLIMITED);
    cap("50000").unwrap();
    [MQEI_UNLIMITED, 90_000, 20_000].into_iter().for_each(put);
    cap("NOLIMIT").unwrap();
    put(MQEI_UNLIMITED);
    // Rounded up, since time passes.
    let left = [(); 5].map(|()| (queue.get(MQGMO_NONE).descriptor.Expiry + 9999) / 10_000);
    assert_eq!(left, [0, 5, 5, 2, 0]);
    assert!(cap("0").is_err());
}

/// Without the index, these gets would look at over a thousand million messages.
#[test]
fn a_get_by_correlation_id_goes_straight_to_its_message() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc(&format!("ALTER QLOCAL({QUEUE}) MAXDEPTH(999999)")).unwrap();
    let id = |number: u32| std::array::from_fn(|index| number.to_be_bytes()[index % 4]);
    let count = 200_000;
    for number in 1..=count {
        assert_eq!(
            sandbox.put(QUEUE, TestMessage { correl_id: id(number), ..TestMessage::bytes(b"") }),
            Ok(())
        );
    }
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    for number in (1..=count).rev().take(6000) {
        let got = queue.get_with(MQMD { CorrelId: id(number), ..MD }, MQGMO_DEFAULT, 0);
        assert_eq!((got.completion, got.descriptor.CorrelId), (OK, id(number)));
    }
    assert_eq!(status(&sandbox).depth, 194_000);
}
