//! Subscriptions as an administrator and a test see them.

use libmqm_sys::*;
use mqferry_sandbox::TestMessage;

use super::{contents, start};

#[test]
fn a_persistent_publication_reaches_every_durable_subscription_or_none() {
    let (sandbox, _) = start();
    let script = "DEFINE QLOCAL(FULL) MAXDEPTH(0)
        DEFINE SUB(A) TOPICSTR('a/#') DEST(DEV.QUEUE.1)
        DEFINE SUB(B) TOPICSTR('a/b') DEST(FULL)";
    sandbox.mqsc(script).unwrap();
    assert_eq!(sandbox.publish("a/b", TestMessage::text("refused")), Err(MQRC_PUBLICATION_FAILURE));
    assert_eq!(
        sandbox.publish("a/b", TestMessage { persistent: false, ..TestMessage::text("light") }),
        Ok(())
    );
    sandbox.mqsc("DELETE SUB(B)").unwrap();
    assert_eq!(sandbox.publish("a/b", TestMessage::text("heavy")), Ok(()));
    assert_eq!(contents(&sandbox), ["light 0", "heavy 0"]);
}

#[test]
fn a_managed_queue_and_its_memory_go_with_the_subscription() {
    let (sandbox, endpoint) = start();
    sandbox.set_memory_limit(1000);
    for _ in 0..2 {
        let mut connection = endpoint.connect();
        let (queue, _) = connection.subscribe(["a", "S", ""], MQSO_CREATE | MQSO_DURABLE).unwrap();
        assert_eq!(sandbox.publish("a", TestMessage::text("only one fits")), Ok(()));
        assert_eq!(queue.depth(), 1);
        assert_eq!(sandbox.mqsc("DELETE SUB(S)").unwrap_err().cause, "subscription S is in use");
        let (_, name) = sandbox.subscriptions().remove(0);
        connection.disconnect();
        sandbox.mqsc("DELETE SUB(S)").unwrap();
        assert_eq!((sandbox.queue_status(&name), sandbox.subscriptions()), (None, vec![]));
    }
}

#[test]
fn a_blocking_topic_is_hidden_from_wildcards_above_it() {
    let (sandbox, endpoint) = start();
    sandbox.mqsc("DEFINE TOPIC(HIDDEN) TOPICSTR('a/b') WILDCARD(BLOCK)").unwrap();
    let connection = endpoint.connect();
    let queues =
        ["#", "a/+/c", "a/b/#"].map(|topic| connection.subscribe([topic, "", ""], MQSO_CREATE).unwrap().0);
    connection.topic("a/b/c").fill(&["hidden"]);
    connection.topic("a/x/c").fill(&["open"]);
    assert_eq!(queues.map(|queue| queue.drain()), [["open"], ["open"], ["hidden"]]);
}
