//! `mqferry qualify`, with the sandbox in the user's queue manager's place.

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::worker::Worker;
use mqferry_tests::{built, wait};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Site {
    route: Route,
    folder: TempDir,
}

impl Site {
    /// The connector's own queue and topic each hold a message.
    fn new(connector: impl FnOnce(&Route) -> Value) -> Self {
        let route = Route::shared();
        // A worker of the test that used these could not start.
        let settings = "cluster.seeds=127.0.0.1:1\ncluster.secret=x\nkubernetes.cluster=x";
        let site = Self { folder: Worker::prepare(&route.topic.broker, settings), route };
        std::fs::write(site.folder.path().join("own.json"), connector(&site.route).to_string()).unwrap();
        site.route.put(["own"]);
        site.route.produce(["own"]);
        site.route.mqsc(&site.run(0, "--mqsc"));
        site.route.mqsc("ALTER QMGR MAXUMSGS(500)");
        site
    }

    #[track_caller]
    fn run(&self, code: i32, options: &str) -> String {
        let mut command = built::mqferry();
        command.args("qualify own.json --worker worker.properties --queues TRY.MQFERRY".split(' '));
        command.args(options.split(' ')).env("CONNECT_LISTENERS", "http://192.0.2.1:1");
        let output = command.current_dir(self.folder.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{text}");
        text
    }

    fn report(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("report.md")).unwrap()
    }
}

#[test]
fn a_sound_site_passes_and_the_connectors_own_objects_are_untouched() {
    let (site, topic) = (Site::new(|route| route.source(json!({}))), unique("qualify"));
    site.run(0, &format!("--topic {topic} --faults 3 --report report.md"));
    let report = site.report();
    assert!(report.contains("0 failed, and 0 did not run") && !report.contains("passw0rd"), "{report}");
    assert!(report.contains("says nothing about IBM MQ") && report.contains("frozen"), "{report}");
    let in_kafka =
        (0..3).flat_map(|partition| Topic::named(&site.route.topic.broker, &topic).read_committed(partition));
    assert!(
        report.contains(&format!("Kafka has each of the {} messages once", in_kafka.count())),
        "{report}"
    );

    assert!(site.run(1, &format!("--topic {topic}")).contains("has had records"));
    assert!(site.run(1, &format!("--topic {}", site.route.topic.name)).contains("the connector itself uses"));
    assert!(site.run(1, "--only contract --report report.md").contains("exists already"));
    assert_eq!((site.route.drain(), site.route.topic.texts()), (vec!["own".into()], vec!["own".into()]));
}

#[test]
fn a_broken_promise_and_a_repeated_message_are_reported() {
    let site = Site::new(|route| {
        json!({
            "name": "own", "connector.class": "IbmMqSinkConnector", "topics": route.topic.name,
            "mq.hostname": "127.0.0.1", "mq.port": route.sandbox.port(), "mq.queue.manager": "QM1",
            "mq.channel": "DEV.APP.SVRCONN", "jms.destination.name": "DEV.QUEUE.1",
        })
    });
    site.route.mqsc("ALTER QLOCAL(TRY.MQFERRY.FIFO) MSGDLVSQ(PRIORITY)");
    let (sandbox, input) = (&site.route.sandbox, "TRY.MQFERRY.FAULTS.IN");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let taken = wait::until("a message", || sandbox.take(input), Option::is_some).unwrap();
            for message in [taken.clone(), taken, TestMessage::text("a stranger")] {
                sandbox.put(input, message).unwrap();
            }
        });
        site.run(3, &format!("--topic {} --faults 1 --report report.md", unique("qualify")));
    });
    let report = site.report();
    assert!(report.contains("| FAILED | messages | a fifo queue ignores priority |"), "{report}");
    assert_eq!(report.matches("0 are missing, 1 repeated and 1 damaged").count(), 2, "{report}");
}

#[test]
fn a_message_an_alias_or_a_missing_authority_stops_it() {
    let site = Site::new(|route| route.source(json!({})));
    site.route.sandbox.put("TRY.MQFERRY.WAIT", TestMessage::text("somebody's")).unwrap();
    assert!(site.run(1, "--only contract").contains("TRY.MQFERRY.WAIT (1)"));
    assert_eq!(site.route.sandbox.take("TRY.MQFERRY.WAIT").unwrap().data, b"somebody's");

    let authority = "SET AUTHREC OBJTYPE(TOPIC) PROFILE('TRY.MQFERRY.TOPIC') PRINCIPAL('app')";
    site.route.mqsc(&format!("{authority} AUTHRMV(SUB)"));
    assert!(site.run(1, "--only contract").contains("MQRC_NOT_AUTHORIZED"));

    site.route.mqsc("DELETE QLOCAL(TRY.MQFERRY.WAIT)\nDEFINE QALIAS(TRY.MQFERRY.WAIT) TARGET(DEV.QUEUE.1)");
    assert!(site.run(1, "--only contract").contains("TRY.MQFERRY.WAIT must be a local queue"));
    assert_eq!(site.route.drain(), ["own"]);
}
