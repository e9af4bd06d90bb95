//! One record, and each way for an offset not to be there.

use mqferry_tests::broker::Broker;
use mqferry_tests::topic::{Record, Topic};
use mqferry_tests::transaction::Transaction;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use super::{ALLOW_ALL, run};

fn start(settings: &[(&str, &str)]) -> (Topic, Worker) {
    (Topic::create(&Broker::shared(), 1, settings), Worker::start_with(&Broker::shared(), ALLOW_ALL))
}

/// `rest` is an offset, and any query.
fn path(topic: &Topic, rest: &str) -> String {
    format!("/topics/{}/partitions/0/records/{rest}", topic.name)
}

#[track_caller]
fn assert_missing(reading: &Value, reason: &str, substitute: Option<(i64, &str)>) {
    let record = &reading["record"];
    assert!(reading["found"] == false && reading["reason"].as_str().unwrap().contains(reason), "{reading}");
    assert_eq!(record["offset"].as_i64().zip(record["value"].as_str()), substitute, "{reading}");
}

#[test]
fn a_record_is_given_whole_and_a_deleted_or_unwritten_one_is_the_callers_choice() {
    let (topic, worker) = start(&[("retention.ms", "-1")]);
    let headers = vec![("a".into(), Some(vec![0xff])), ("a".into(), None)];
    let whole = Record { key: Some(b"k".into()), timestamp: Some(1234), headers, ..Record::of("one") };
    topic.write_records([Record::of("zero"), whole, Record::default(), Record::of([0xff, 0])]);
    topic.delete_records_before(1);
    let read = |rest: &str| run(&worker, &format!("read {} --partition 0 --offset {rest}", topic.name));
    let expected = json!({
        "topic": topic.name, "partition": 0, "offset": 1, "timestamp": 1234, "key": "k", "value": "one",
        "headers": [["a", {"base64": "/w=="}], ["a", null]],
    });
    assert_eq!(serde_json::from_str::<Value>(&read("1").expect(0, "").out).unwrap(), expected);
    assert_eq!(read("2 --value-only").expect(0, "tombstone").out, "");
    assert_eq!(worker.rest.get(&path(&topic, "3"))["record"]["value"], json!({"base64": "/wA="}));

    assert_eq!(read("0").expect(3, "deleted, and the partition starts at 1").out, "");
    assert_eq!(read("4 --if-missing error").expect(1, "the next offset is 4 (HTTP 404)").out, "");
    assert_eq!(read("9 --if-missing earliest --value-only").expect(0, "This is offset 1").out, "one");
    assert_missing(
        &worker.rest.get(&path(&topic, "4?ifMissing=next&timeoutMs=50")),
        "not been written",
        None,
    );
    for (rest, status) in [
        ("-1", 400),
        ("x", 400),
        ("1?ifmissing=error", 400),
        ("1?ifMissing=last", 400),
        ("1?timeoutMs=60001", 400),
    ] {
        worker.rest.send("GET", &path(&topic, rest), "").expect(status);
    }
    run(&worker, &format!("read {} --partition 1 --offset 0", topic.name)).expect(1, "has no partition 1");
    run(&worker, "read never-made --partition 0 --offset 0").expect(1, "does not exist");
    assert_eq!(Topic::named(&topic.broker, "never-made").partitions(), None);
}

#[test]
fn only_a_committed_record_is_there_and_an_open_transaction_is_no_answer() {
    let (topic, worker) = start(&[]);
    let read = |rest| worker.rest.get(&path(&topic, rest));
    Transaction::open(&topic, "aborted").end(false);
    assert_missing(&read("0?ifMissing=earliest"), "aborted", None);
    let open = Transaction::open(&topic, "committed");
    let refusal = worker.rest.send("GET", &path(&topic, "2?timeoutMs=0"), "").expect(503);
    assert!(refusal.text.contains("an open transaction hides"), "{refusal:?}");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| read("2?timeoutMs=60000"));
        open.end(true);
        assert_eq!(waiting.join().unwrap()["record"]["value"], "committed");
    });
    for offset in ["0", "1", "3"] {
        assert_missing(&read(offset), "or is a transaction's marker", None);
    }
    assert_missing(&read("0?ifMissing=next"), "aborted", Some((2, "committed")));
}

#[test]
fn a_compacted_offset_is_not_there() {
    let (topic, worker) =
        start(&[("cleanup.policy", "compact"), ("segment.ms", "1"), ("min.cleanable.dirty.ratio", "0")]);
    // The last closes the segment before it.
    for (key, value) in [("a", "old"), ("a", "new"), ("b", "other")] {
        topic.write_records([Record { key: Some(key.into()), ..Record::of(value) }]);
    }
    wait::until("compaction", || topic.read_committed(0), |records| records.len() == 2);
    assert_missing(&worker.rest.get(&path(&topic, "0")), "compacted", None);
    assert_missing(&worker.rest.get(&path(&topic, "0?ifMissing=earliest")), "compacted", Some((1, "new")));
}

#[test]
fn eight_callers_may_wait_for_a_record_and_a_ninth_is_turned_away() {
    let (topic, worker) = start(&[]);
    let read = || worker.rest.send("GET", &path(&topic, "0?ifMissing=next&timeoutMs=60000"), "");
    std::thread::scope(|scope| {
        let callers = Vec::from_iter((0..9).map(|_| scope.spawn(read)));
        wait::until_true("a refusal", || callers.iter().any(|caller| caller.is_finished()));
        topic.write(0, [Some("awaited")]);
        let replies = Vec::from_iter(callers.into_iter().map(|caller| caller.join().unwrap()));
        assert_eq!(replies.iter().filter(|reply| reply.status == 429).count(), 1, "{replies:?}");
        assert_eq!(replies.iter().filter(|reply| reply.json()["record"]["value"] == "awaited").count(), 8);
    });
    std::thread::scope(|scope| {
        let latest =
            scope.spawn(|| worker.rest.get(&path(&topic, "9999999?ifMissing=latest&timeoutMs=60000")));
        wait::until_true("the answer", || {
            topic.write(0, [Some("later")]);
            latest.is_finished()
        });
        assert_eq!(latest.join().unwrap()["record"]["value"], "later");
    });
}
