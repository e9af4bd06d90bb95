//! A config that asks for exactly-once gets it or is refused.

use mqferry_mq::Reconnect;

use super::*;

const QUEUE: &str = "mq.exactly.once.state.queue=STATE";

fn state_queue(outcome: Result<Validated, Invalid>) -> Option<String> {
    outcome.unwrap().state_queue().map(|queue| queue.queue().into())
}

#[test]
fn each_dialects_keys_switch_it_on_for_any_number_of_tasks() {
    for (example, keys) in [
        (SOURCE, QUEUE),
        (
            SOURCE,
            "mq.exactly.once.state.queue=STATE; exactly.once.support=required; transaction.boundary=interval",
        ),
        (SINK, QUEUE),
        (
            CONFLUENT_SOURCE,
            "mq.exactly.once.state.queue=STATE; state.topic.name=s; transaction.boundary=connector",
        ),
        (CONFLUENT_SINK, "exactly.once.enabled=true; mq.offsets.queue.name=STATE"),
        (CONFLUENT_SINK, QUEUE),
    ] {
        let validated = check(example, &format!("{keys}; tasks.max=8")).unwrap();
        assert_eq!((validated.tasks, &validated.warnings[..]), (8, &[][..]), "{keys}");
        assert_eq!(validated.endpoint().reconnect, Reconnect::Disabled);
        assert_eq!(state_queue(Ok(validated)).unwrap(), "STATE");
        assert_eq!(state_queue(check(example, "")), None);
    }
}

#[test]
fn asking_without_a_state_queue_is_refused_with_the_key_to_add() {
    for (example, setting) in [
        (SOURCE, "exactly.once.support=required"),
        (SOURCE, "transaction.boundary=connector"),
        (CONFLUENT_SOURCE, "exactly.once.support=REQUIRED"),
        (CONFLUENT_SOURCE, "state.topic.name=state"),
        // Another class's keys, and misspellings.
        (SINK, "exactly.once.support=required"),
        (SINK, "exactly.once.enabled=true"),
        (SINK, "mq.offsets.queue.name=STATE"),
        (SOURCE, "state.topic.name=state"),
        (SOURCE, "exactly.once.source.support=enabled"),
        (SOURCE, "mq.exactly.once.state.queu=STATE"),
        (SOURCE, "mq.exacty.once.state.queue=STATE"),
        (CONFLUENT_SOURCE, "exactly.once.enabled=true"),
        (CONFLUENT_SINK, "exactly.once.enable=true"),
    ] {
        assert!(refused(example, setting).contains("name it in mq.exactly.once.state.queue"), "{setting}");
    }
    assert_eq!(
        problems(check(CONFLUENT_SINK, "exactly.once.enabled=true")),
        [missing("mq.offsets.queue.name")]
    );
}

#[test]
fn another_classs_key_is_only_a_warning_if_it_is_off_or_there_is_a_state_queue() {
    for changes in ["exactly.once.enabled=false", &format!("{QUEUE}; exactly.once.enabled=true")] {
        assert_eq!(check(SINK, changes).unwrap().warnings.len(), 1, "{changes}");
    }
}

#[test]
fn a_sink_of_messages_that_are_not_persistent_is_warned() {
    let warnings = check(SINK, &format!("{QUEUE}; mq.persistent=false")).unwrap().warnings;
    assert!(matches!(&warnings[..], [warning] if warning.contains("not persistent")), "{warnings:?}");
}

#[test]
fn what_would_weaken_it_is_refused() {
    for (example, worker, changes, reason) in [
        (SOURCE, "exactly.once.source.support=disabled", "", "exactly.once.source.support"),
        (SOURCE, "exactly.once.source.support=preparing", "", "exactly.once.source.support"),
        (SOURCE, "producer.acks=1", "", "acks=all"),
        (SOURCE, "", "producer.override.enable.idempotence=false", "enable.idempotence=true"),
        (SOURCE, "", "mq.queue=topic://prices", "durable"),
        (SOURCE, "", "mq.queue=STATE", "needs another"),
        (SOURCE, "", "errors.tolerance=all; errors.deadletterqueue.queue.name=STATE", "needs another"),
        (SOURCE, "offset.storage.topic=t", "topic=t", "its offsets topic"),
        (SOURCE, "", "mq.exactly.once.state.queue=topic://state", "a local queue"),
        (CONFLUENT_SOURCE, "", "receiver.threads=2", "Raise tasks.max"),
        (SINK, "", "mq.queue=STATE", "needs another"),
        (SINK, "", "consumer.override.isolation.level=read_uncommitted", "only committed records"),
        (CONFLUENT_SINK, "", "exactly.once.enabled=true; mq.offsets.queue.name=OTHER", "Choose one"),
    ] {
        let problems = problems(on_worker(worker, example, &format!("{QUEUE}; {changes}")));
        assert!(
            matches!(&problems[..], [problem] if problem.contains(reason)),
            "{worker}{changes}: {problems:?}"
        );
    }
    assert!(state_queue(on_worker("exactly.once.source.support=enabled", SOURCE, QUEUE)).is_some());
    assert!(state_queue(on_worker("exactly.once.source.support=disabled", SINK, QUEUE)).is_some());
}

#[test]
fn the_offsets_topic_is_the_connectors_or_the_workers_or_named_for_the_group() {
    for (worker, changes, expected) in [
        ("group.id=pay ments", "", "pay_ments-offsets"),
        ("offset.storage.topic=connect-offsets", "", "connect-offsets"),
        ("offset.storage.topic=connect-offsets", "offsets.storage.topic=own", "own"),
    ] {
        let spec = on_worker(worker, SOURCE, &format!("{QUEUE}; {changes}")).unwrap().spec;
        assert_eq!(spec.exactly_once().unwrap().offsets_topic.name, expected);
    }
}
