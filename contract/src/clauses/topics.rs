//! Publishing and subscribing.

use libmqm_sys::*;

use crate::*;

pub fn wildcards_stand_for_levels_or_for_characters(subject: &Subject) {
    let connection = subject.connect();
    let cases = [
        (subject.topic("wild/#"), 0, vec!["", "eu", "eu/gold", "us/gold"]),
        (subject.topic("wild/+"), 0, vec!["eu"]),
        (subject.topic("wild/+/gold"), 0, vec!["eu/gold", "us/gold"]),
        (subject.topic("wild/e#"), 0, vec![]),
        (subject.topic("wild/?u*"), MQSO_WILDCARD_CHAR, vec!["eu", "eu/gold"]),
    ];
    let queues = cases
        .each_ref()
        .map(|(topic, how, _)| connection.subscribe([topic, "", ""], MQSO_CREATE | how).unwrap().0);
    for level in ["", "eu", "eu/gold", "us/gold"] {
        connection.topic(subject.topic(format!("wild/{level}").trim_end_matches('/'))).fill(&[level]);
    }
    for (queue, (topic, _, expected)) in queues.iter().zip(cases) {
        assert_eq!(queue.drain(), expected, "{topic}");
    }
}

pub fn a_publication_follows_its_unit_of_work_and_carries_its_topic(subject: &Subject) {
    let topic_string = subject.topic("a&b");
    let (publisher, subscriber) = (subject.connect(), subject.connect());
    let (queue, _) = subscriber.subscribe([topic_string, "", "Root.MQMD.Priority = 0"], MQSO_CREATE).unwrap();
    let (topic, resolved) =
        publisher.open_described(&mut topic_object(subject.name("TOPIC"), "a&b"), MQOO_OUTPUT).unwrap();
    assert_eq!(resolved[2], topic_string);
    assert_eq!((topic.put("lost", MQPMO_SYNCPOINT), publisher.back_out()), (OK, OK));
    assert_eq!(topic.put_with(&mut MQMD { Priority: 1, ..MD }, b"unwanted", MQPMO_NONE), OK);
    for text in ["plain", "described"] {
        assert_eq!(topic.put(text, MQPMO_SYNCPOINT | MQPMO_ASYNC_RESPONSE), OK);
    }
    assert_eq!(publisher.async_status().unwrap().PutSuccessCount, 2);
    assert_eq!(queue.get(MQGMO_NONE).completion, failed(MQRC_NO_MSG_AVAILABLE));
    assert_eq!(publisher.commit(), OK);
    assert_eq!(queue.get(MQGMO_NONE).text(), "plain");
    let got = queue.get(MQGMO_PROPERTIES_FORCE_MQRFH2);
    assert_eq!((got.descriptor.Format, &got.descriptor.CorrelId[..4]), (field("MQHRF2"), &b"AMQX"[..]));
    assert!(
        got.text().contains(&format!("<mqps><Top>{}</Top></mqps>", topic_string.replace('&', "&amp;")))
            && got.text().ends_with("described")
    );
}

pub fn a_durable_subscription_lasts_until_it_is_removed(subject: &Subject) {
    let wanted = [subject.topic("durable"), subject.name("DURABLE"), ""];
    let (mut first, second) = (subject.connect(), subject.connect());
    let refusal =
        |request, options| second.subscribe(request, MQSO_DURABLE | options).err().map(|(_, reason)| reason);
    first.subscribe(wanted, MQSO_DURABLE | MQSO_CREATE | MQSO_RESUME).unwrap().0.drain();
    assert_eq!(refusal(wanted, MQSO_RESUME), Some(MQRC_SUBSCRIPTION_IN_USE));
    assert_eq!(first.disconnect(), OK);
    second.topic(wanted[0]).fill(&["kept"]);
    assert_eq!(refusal(wanted, MQSO_CREATE), Some(MQRC_SUB_ALREADY_EXISTS));
    assert_eq!(refusal([subject.topic("other"), wanted[1], ""], MQSO_ALTER), Some(MQRC_TOPIC_NOT_ALTERABLE));
    assert_eq!(refusal([wanted[0], wanted[1], "a = 1"], MQSO_ALTER), Some(MQRC_SELECTOR_NOT_ALTERABLE));
    assert_eq!(refusal([wanted[0], "", ""], MQSO_CREATE), Some(MQRC_SUB_NAME_ERROR));

    let (queue, subscription) = second.subscribe(wanted, MQSO_DURABLE | MQSO_ALTER).unwrap();
    assert_eq!((subscription.close_with(MQCO_KEEP_SUB), queue.close()), (OK, OK));
    let (queue, subscription) = second.subscribe(wanted, MQSO_DURABLE | MQSO_RESUME).unwrap();
    assert_eq!(queue.drain(), ["kept"]);
    assert_eq!(subscription.close_with(MQCO_REMOVE_SUB), OK);
    assert_eq!(refusal(wanted, MQSO_RESUME), Some(MQRC_NO_SUBSCRIPTION));
}

pub fn any_other_subscription_ends_with_its_connection(subject: &Subject) {
    let (mut subscriber, publisher) = (subject.connect(), subject.connect());
    subscriber.subscribe([subject.topic("brief"), "", ""], MQSO_CREATE).unwrap();
    let topic = publisher.topic(subject.topic("brief"));
    assert_eq!((topic.put("", MQPMO_WARN_IF_NO_SUBS_MATCHED), subscriber.disconnect()), (OK, OK));
    assert_eq!(topic.put("", MQPMO_WARN_IF_NO_SUBS_MATCHED), warning(MQRC_NO_SUBS_MATCHED));
}

pub fn an_alias_publishes_to_an_administrators_subscription(subject: &Subject) {
    let connection = subject.connect();
    let queue = connection.open_empty(subject.name("SUBSCRIBED"));
    assert_eq!(connection.put1(subject.name("ALIAS.TOPIC"), "news", MQPMO_NO_SYNCPOINT), OK);
    assert_eq!(queue.drain(), ["news"]);
}
