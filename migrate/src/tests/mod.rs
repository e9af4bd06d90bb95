//! The order of the steps, against a model. `scripts/check-migration` takes them against Kafka Connect itself.

mod resources;
mod world;

use std::cell::RefCell;
use std::time::Duration;

use mqferry_client::InitialState::{self, Paused, Running, Stopped};
use mqferry_client::{Config, Connectors};
use world::{Api, CONNECT, FERRY, World};

use crate::{Entry, Failure, MARK, Migration, Options, Verdict, Way, WorkerSettings};

type SetUp = fn(&mut World);

const SINK: (&str, &str) = ("connector.class", "MQSinkConnector");
const SOURCE: (&str, &str) = ("connector.class", "MQSource");
const STATE_QUEUE: (&str, &str) = ("mq.exactly.once.state.queue", "STATE");

fn config(entries: &[(&str, &str)]) -> Config {
    entries.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect()
}

fn on_connect(entries: &[(&str, &str)], state: InitialState) -> RefCell<World> {
    let mut world = World::default();
    world.set(CONNECT, config(entries), state);
    RefCell::new(world)
}

fn settings(more: &[(&str, &str)]) -> Option<WorkerSettings> {
    let usual = [("key.converter", "K"), ("value.converter", "V")];
    Some(WorkerSettings::of_properties(config(&[&usual, more].concat())).unwrap())
}

fn options(way: Way) -> Options {
    Options {
        way,
        settings: settings(&[]),
        has_same_settings: false,
        changes: Default::default(),
        confirmed: Vec::new(),
        confirms_all: true,
        timeout: Duration::from_secs(60),
        settle: Duration::ZERO,
        poll: Duration::ZERO,
    }
}

fn with<T>(world: &RefCell<World>, options: Options, work: impl FnOnce(Migration) -> T) -> Result<T, String> {
    let (connect, ferry) = (Api(world, CONNECT), Api(world, FERRY));
    Migration::new(Connectors(&connect), Some(Connectors(&ferry)), &ferry, options).map(work)
}

/// As the command does it.
fn carry(world: &RefCell<World>, options: Options) -> Result<(), Failure> {
    let outcome = with(world, options, |migration| {
        let plan = migration.plan(&[]).map_err(Failure::NotStarted)?;
        plan.iter().try_for_each(|entry| migration.carry(&entry.name, &|_| {}))
    });
    outcome.map_err(Failure::NotStarted)?
}

fn examine(world: &RefCell<World>, options: Options) -> Entry {
    with(world, Options { confirms_all: false, ..options }, |it| it.plan(&[]).unwrap().remove(0)).unwrap()
}

fn states(world: &RefCell<World>) -> [Option<InitialState>; 2] {
    world.borrow().clusters.each_ref().map(|cluster| cluster.connector.as_ref().map(|(_, state)| *state))
}

fn config_on(world: &RefCell<World>, side: usize) -> Config {
    world.borrow().clusters[side].connector.clone().unwrap().0
}

/// The world panics if both sides ever run it, or IBM's starts on mqferry's state.
#[test]
fn a_move_that_is_cut_at_any_call_ends_well_when_run_again_either_way() {
    let kinds: [&[_]; 4] = [&[SINK], &[SOURCE], &[SINK, STATE_QUEUE], &[SOURCE, STATE_QUEUE]];
    let ways = [Way::ToMqferry, Way::Back];
    let mut cuts = 0;
    for (entries, (state, is_old)) in
        pairs(&kinds, &[(Running, false), (Paused, false), (Stopped, false), (Running, true)])
    {
        for ((first, second), (length, takes_effect)) in
            pairs(&pairs(&ways, &ways), &pairs(&[1, 1000], &[false, true]))
        {
            for cut in 0.. {
                let world = on_connect(entries, state);
                world.borrow_mut().clusters[CONNECT].is_old = is_old;
                if first == Way::Back {
                    carry(&world, options(Way::ToMqferry)).unwrap();
                }
                let start = world.borrow().calls + cut;
                (world.borrow_mut().unanswered, world.borrow_mut().first_takes_effect) =
                    (start..start + length, takes_effect);
                drop(carry(&world, options(first)));
                let was_cut = world.borrow().calls > start;
                world.borrow_mut().unanswered = 0..0;

                let case =
                    format!("{entries:?} {state:?} old={is_old} {first:?} cut at {cut}+{length}, {second:?}");
                assert_eq!(carry(&world, options(second)), Ok(()), "{case}");
                if second == Way::Back {
                    assert_eq!(states(&world), [Some(state), None], "{case}");
                    assert!(is_old || config_on(&world, CONNECT) == config(entries), "{case}");
                } else {
                    assert_eq!(states(&world), [(!is_old).then_some(Stopped), Some(state)], "{case}");
                    assert!(!config_on(&world, FERRY).contains_key(MARK), "{case}");
                }
                cuts += 1;
                if !was_cut {
                    break;
                }
            }
        }
    }
    assert!(cuts > 4000, "{cuts}");
}

fn pairs<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    left.iter().flat_map(|a| right.iter().map(|b| (*a, *b))).collect()
}

#[test]
fn a_connector_that_does_not_work_on_mqferry_is_put_back() {
    let setups: [(SetUp, &str); 4] = [
        (|world| world.clusters[FERRY].trouble = Some(("FAILED", "no library")), "no library"),
        (|world| world.clusters[FERRY].trouble = Some(("RUNNING", "Waiting for MQ: 2035")), "2035"),
        (|world| world.clusters[CONNECT].offset = 7, "t-0 is 7 on Kafka Connect, and 0 on mqferry"),
        (|world| world.has_operator = true, "something has started it on Kafka Connect"),
    ];
    for (set_up, cause) in setups {
        let world = on_connect(&[SINK, STATE_QUEUE], Running);
        set_up(&mut world.borrow_mut());
        let timeout = Duration::from_secs(if cause == "2035" { 2 } else { 60 });
        let outcome =
            carry(&world, Options { timeout, poll: Duration::from_millis(1), ..options(Way::ToMqferry) });
        assert!(matches!(&outcome, Err(Failure::PutBack(why)) if why.contains(cause)), "{outcome:?}");
        assert_eq!(states(&world), [Some(Running), None]);
    }
}

#[test]
fn a_connector_that_fails_on_its_return_runs_on_mqferry_again() {
    let world = on_connect(&[SOURCE, STATE_QUEUE], Running);
    carry(&world, options(Way::ToMqferry)).unwrap();
    world.borrow_mut().clusters[CONNECT].trouble = Some(("FAILED", "A\n\tat b\nCaused by: 2085\n\tat c"));
    let outcome = carry(&world, options(Way::Back));
    assert_eq!(outcome, Err(Failure::PutBack("it failed in task 0 on Kafka Connect: 2085".into())));
    assert_eq!(states(&world), [Some(Stopped), Some(Running)]);
}

#[test]
fn what_a_connector_inherited_is_written_into_its_config() {
    let worker = [
        ("value.converter.schemas.enable", "false"),
        ("key.converter.x", "worker's"),
        ("consumer.isolation.level", "read_committed"),
        ("producer.partitioner.class", "Own"),
        ("offset.storage.topic", "offsets"),
    ];
    let own = [("key.converter", "Own"), ("value.converter.decimal.format", "ignored by Kafka Connect")];
    let shared = [
        ("key.converter", "Own"),
        ("value.converter", "V"),
        ("value.converter.schemas.enable", "false"),
        ("header.converter", "org.apache.kafka.connect.storage.SimpleHeaderConverter"),
    ];
    let of_sink = [
        ("consumer.override.isolation.level", "read_committed"),
        ("consumer.override.auto.offset.reset", "earliest"),
    ];
    let of_source = [("producer.override.partitioner.class", "Own"), ("offsets.storage.topic", "offsets")];
    for (kind, gained) in [(&[SINK][..], of_sink), (&[SOURCE, STATE_QUEUE], of_source)] {
        let world = on_connect(&[kind, &own].concat(), Running);
        carry(&world, Options { settings: settings(&worker), ..options(Way::ToMqferry) }).unwrap();
        assert_eq!(config_on(&world, FERRY), config(&[kind, &shared, &gained].concat()));
        let back = Options { settings: settings(&worker), ..options(Way::Back) };
        assert_eq!(examine(&world, back).verdict, Verdict::Ready);
    }
}

#[test]
fn the_report_names_each_danger_and_changes_nothing() {
    use Verdict::{Blocked, NotMq, Ready, Unconfirmed};
    let confluents = |class| ("connector.class", class);
    let cases: [(&[_], _, &str); 8] = [
        (&[("connector.class", "JdbcSinkConnector")], NotMq, ""),
        (&[SINK, ("mq.password", "${file:/a:b}")], Ready, "references to the same values: mq.password"),
        (&[SINK, ("mq.password", "****")], Blocked, "mq.password is masked"),
        (&[SINK, ("consumer.override.auto.offset.reset", "latest")], Unconfirmed, "no committed offset"),
        (&[SINK, STATE_QUEUE, ("transforms.a.type", "RegexRouter")], Unconfirmed, "clear its state queue"),
        (&[confluents("IbmMqSinkConnector"), ("exactly.once.enabled", "TRUE")], Blocked, "unpublished"),
        (&[confluents("IbmMQSourceConnector"), ("state.topic.name", "s")], Blocked, "unpublished"),
        (
            &[confluents("IbmMQSourceConnector"), ("jms.destination.type", "topic")],
            Unconfirmed,
            "not durable",
        ),
    ];
    for (entries, verdict, finding) in cases {
        let world = on_connect(entries, Running);
        let entry = examine(&world, options(Way::ToMqferry));
        assert!(
            entry.verdict == verdict && serde_json::to_string(&entry).unwrap().contains(finding),
            "{entry:?}"
        );
        if verdict != Ready {
            assert!(carry(&world, Options { confirms_all: false, ..options(Way::ToMqferry) }).is_err());
        }
        assert_eq!(world.borrow().writes, 0);
    }

    let setups: [(SetUp, _, &str); 3] = [
        (|world| world.clusters[FERRY].has_other_kafka = true, Blocked, "do not carry over"),
        (|world| world.clusters[CONNECT].is_old = true, Unconfirmed, "deletes it there"),
        (|world| world.set(FERRY, config(&[SINK]), Stopped), Blocked, "Both sides"),
    ];
    for (set_up, verdict, finding) in setups {
        let world = on_connect(&[SINK], Running);
        set_up(&mut world.borrow_mut());
        let entry = examine(&world, options(Way::ToMqferry));
        assert!(entry.verdict == verdict && format!("{entry:?}").contains(finding), "{entry:?}");
    }
}

#[test]
fn going_back_to_a_config_that_differs_needs_a_persons_word() {
    let world = on_connect(&[SINK, ("mq.queue", "OLD")], Running);
    let changes = [("mq.queue".into(), Some("NEW".into()))].into();
    carry(&world, Options { changes, ..options(Way::ToMqferry) }).unwrap();
    let entry = examine(&world, options(Way::Back));
    assert!(
        entry.verdict == Verdict::Unconfirmed && entry.risks[0].ends_with("differs in mq.queue."),
        "{entry:?}"
    );
}

#[test]
fn an_old_kafka_connect_gets_back_a_config_that_it_takes() {
    let world = on_connect(&[SINK, STATE_QUEUE], Running);
    world.borrow_mut().clusters[CONNECT].is_old = true;
    let changes = [("tasks.max".into(), Some("4".into()))].into();
    carry(&world, Options { changes, ..options(Way::ToMqferry) }).unwrap();
    carry(&world, options(Way::Back)).unwrap();
    let config = config_on(&world, CONNECT);
    assert!(config["tasks.max"] == "1" && !config.keys().any(|key| key.contains("override") || key == MARK));
}

#[test]
fn going_back_notices_a_change_to_what_was_inherited() {
    let world = on_connect(&[SINK], Running);
    let changes = [("value.converter".into(), Some("Other".into()))].into();
    carry(&world, Options { changes, ..options(Way::ToMqferry) }).unwrap();
    assert!(examine(&world, options(Way::Back)).risks[0].ends_with("differs in value.converter."));
    let unaided = examine(&world, Options { settings: None, ..options(Way::Back) });
    assert!(
        unaided.notes.iter().any(|note| note.contains("value.converter. With --from-worker")),
        "{unaided:?}"
    );
}

#[test]
fn an_old_kafka_connect_neither_loses_a_group_unasked_nor_gives_up_a_paused_connector() {
    let world = on_connect(&[SINK], Paused);
    world.borrow_mut().clusters[CONNECT].is_old = true;
    assert!(examine(&world, options(Way::ToMqferry)).blockers[0].contains("no way back"));

    world.borrow_mut().clusters[CONNECT].connector = None;
    world.borrow_mut().clusters[CONNECT].task = 0;
    world.borrow_mut().set(FERRY, config(&[SINK, ("consumer.override.group.id", "own")]), Running);
    assert!(examine(&world, options(Way::Back)).risks[0].contains("refuses consumer.override.group.id=own"));
}

#[test]
fn a_connector_that_already_runs_on_mqferry_is_not_deleted_by_a_second_run() {
    let world = on_connect(&[SINK], Stopped);
    world.borrow_mut().set(FERRY, config(&[SINK, (MARK, "1:running")]), Running);
    world.borrow_mut().clusters[FERRY].trouble = Some(("FAILED", "since"));
    assert!(matches!(carry(&world, options(Way::ToMqferry)), Err(Failure::Unfinished(_))));
    assert_eq!(states(&world), [Some(Stopped), Some(Running)]);
}
