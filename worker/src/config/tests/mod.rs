//! Names, defaults and limits are those of IBM's connectors 3.0.0, and wording is Kafka Connect 4.2.1's.

mod exactly_once;

use std::time::Duration;

use mqferry_client::{ConnectorFile, parse_properties};
use mqferry_mq::{Credentials, Transport};

use super::*;
use crate::flow::{BodyForm, RecordBuilder, SinkFlow};
use crate::spec::{SinkSpec, SourceSpec};

const SOURCE: &str = include_str!("../../../../examples/mq-source.json");
const SINK: &str = include_str!("../../../../examples/mq-sink.json");
const CONFLUENT_SOURCE: &str = include_str!("../../../../examples/confluent-source.json");
const CONFLUENT_SINK: &str = include_str!("../../../../examples/confluent-sink.json");
const WORKER: &str = include_str!("../../../../examples/worker.properties");
const POLICY: &str = "connector.client.config.override.policy";

/// `changes` are separated by semicolons. `key=value` sets a key, and `key` alone removes it.
fn changed(mut config: Config, changes: &str) -> Config {
    for change in changes.split(';').map(str::trim_start).filter(|change| !change.is_empty()) {
        match change.split_once('=') {
            Some((key, value)) => drop(config.insert(key.into(), value.into())),
            None => assert!(config.remove(change).is_some(), "{change} was not set"),
        }
    }
    config
}

fn worker(changes: &str) -> Result<WorkerDefaults, Vec<String>> {
    WorkerDefaults::read(&changed(parse_properties(WORKER).unwrap(), changes))
}

fn on_worker(worker_changes: &str, example: &str, changes: &str) -> Result<Validated, Invalid> {
    let config = ConnectorFile::parse(example.as_bytes(), "json").unwrap().config;
    validate(&changed(config, changes), &worker(worker_changes).unwrap())
}

fn check(example: &str, changes: &str) -> Result<Validated, Invalid> {
    on_worker("", example, changes)
}

fn source(changes: &str) -> SourceSpec {
    let Spec::Source(spec) = check(SOURCE, changes).unwrap().spec else { panic!("not a source") };
    spec
}

fn sink(changes: &str) -> SinkSpec {
    let Spec::Sink(spec) = check(SINK, changes).unwrap().spec else { panic!("not a sink") };
    spec
}

fn problems(outcome: Result<Validated, Invalid>) -> Vec<String> {
    let Err(Invalid::Keys(problems)) = outcome else { panic!("no key is at fault: {outcome:?}") };
    assert!(problems.iter().all(|problem| problem.message.contains(&problem.key)), "{problems:?}");
    Problem::messages(&problems)
}

fn missing(key: &str) -> String {
    format!("Missing required configuration \"{key}\" which has no default value.")
}

/// Asserts that `setting` is the only problem, and gives the reason.
fn refusal(problems: &[String], setting: &str) -> String {
    let (key, value) = setting.split_once('=').unwrap();
    let [problem] = problems else { panic!("{setting}: {problems:?}") };
    let reason = problem.strip_prefix(&format!("Invalid value {value} for configuration {key}: "));
    reason.unwrap_or_else(|| panic!("{setting}: {problem}")).into()
}

fn refused(example: &str, setting: &str) -> String {
    refusal(&problems(check(example, setting)), setting)
}

#[test]
fn the_examples_are_valid_and_mirror_each_other() {
    assert_eq!(worker("").unwrap().warnings(), [""; 0]);
    for (example, direction, queue) in
        [(SOURCE, Direction::Source, "DEV.QUEUE.1"), (SINK, Direction::Sink, "DEV.QUEUE.2")]
    {
        let valid = check(example, "").unwrap();
        assert_eq!((valid.direction(), valid.queue().queue(), valid.tasks), (direction, queue, 1));
        assert_eq!(valid.topics(), ["TSOURCE"]);
        assert_eq!(valid.brokers(), "localhost:9092");
        assert_eq!(valid.warnings, [""; 0]);
        let connection_names = "localhost(1414)".parse().unwrap();
        let transport = Transport::Client { connection_names, channel: "DEV.APP.SVRCONN".into() };
        let credentials = Some(Credentials::password("app", "passw0rd"));
        let endpoint = Endpoint { credentials, ..Endpoint::new("QM1", transport) };
        assert_eq!(*valid.endpoint(), endpoint);
    }
    assert!(sink("").flow.sender.rfh2);
}

/// The keys and defaults are those of Confluent's manual.
#[test]
fn every_key_of_confluents_is_known_and_accepted_at_its_default() {
    let both = "mq.connection.list=; mq.transport.type=client; mq.ssl.cipher.suite=; mq.ssl.fips.required=false; \
        mq.ssl.peer.name=; mq.tls.protocol=TLSv1.2; mq.tls.keystore.type=JKS; mq.tls.keystore.location=; \
        mq.tls.keystore.password=; mq.tls.key.password=; mq.tls.truststore.type=JKS; mq.tls.truststore.location=; \
        mq.tls.truststore.password=; mq.tls.keymanager.algorithm=SunX509; mq.tls.trustmanager.algorithm=PKIX; \
        mq.tls.secure.random.implementation=; security.exit.classpath=; security.exit.init.data=; \
        credentials.provider.classpath=; character.encoding=UTF-8; jms.destination.type=QUEUE; confluent.license=; \
        confluent.topic=_confluent-command; confluent.topic.bootstrap.servers=k:1; confluent.topic.replication.factor=3";
    let source = "batch.size=1024; max.pending.messages=4096; max.poll.duration=-1; jms.receive.block.duration=5000; \
        initial.poll.wait.time.ms=5000; max.record.commit.timeout=10; receiver.threads=1; jms.subscription.durable=false; \
        jms.subscription.name=; jms.message.selector=; max.retry.time=3600000; disable.mqcsp.authentication=false; \
        use.permissive.schema=false; behavior.on.error=FAIL; state.topic.name=; exactly.once.support=requested";
    let sink = "jms.message.format=string; jms.message.format.schemas.enable=false; \
        jms.message.format.schemas.cache.size=128; mq.destination.suppress.rfh2=false; jms.forward.kafka.key=false; \
        jms.forward.kafka.metadata=false; jms.forward.kafka.headers=false; jms.producer.delivery.mode=PERSISTENT; \
        jms.producer.time.to.live.ms=0; jms.producer.disable.message.id=false; jms.producer.disable.message.timestamp=false; \
        jms.connection.max.retries=150; jms.connection.backoff.ms=2000; exactly.once.enabled=false; \
        mq.offsets.queue.name=; max.offset.sync.failures=5";
    for (example, own) in [(CONFLUENT_SOURCE, source), (CONFLUENT_SINK, sink)] {
        assert_eq!(check(example, &format!("{both};{own}")).unwrap().warnings, [""; 0]);
    }
    assert!(refused(CONFLUENT_SINK, "character.encoding=Klingon").contains("character set"));
}

#[test]
fn defaults_are_ibms() {
    let mut spec = source("mq.message.body.jms");
    assert!(matches!(&spec.flow.builder, RecordBuilder::Ibm(builder) if builder.body == BodyForm::AllData));
    assert_eq!(spec.batch_size, 250);
    assert_eq!((spec.next_message_wait, spec.batch_time_limit), (Duration::ZERO, None));
    let pauses: Vec<_> = (0..12).map(|_| spec.backoff.next().as_millis()).collect();
    assert!((32..=64).contains(&pauses[0]) && (4096..=8192).contains(&pauses[11]), "{pauses:?}");

    let SinkSpec { flow: SinkFlow { sender, .. }, consumer, .. } = sink("mq.message.body.jms");
    assert_eq!(
        (sender.rfh2, sender.persistent, sender.time_to_live, sender.reply_to),
        (false, true, None, None)
    );
    assert_eq!(consumer.poll_records(), 500);
    assert_eq!(check(SINK, "tasks.max").unwrap().tasks, 1);
}

#[test]
fn every_key_of_ibms_is_known_and_accepted_at_its_default() {
    let both = "mq.connection.mode=client; mq.ccdt.url=; mq.user.authentication.mqcsp=true; \
        mq.ssl.cipher.suite=; mq.ssl.peer.name=; mq.ssl.keystore.location=; mq.ssl.truststore.location=; \
        mq.ssl.keystore.password=; mq.ssl.truststore.password=; mq.ssl.use.ibm.cipher.mappings=true; \
        mq.message.body.jms=false; mq.exactly.once.state.queue=; tasks.max.enforce=true; transforms=; \
        predicates=; config.action.reload=restart; errors.tolerance=none; errors.retry.timeout=0; \
        errors.retry.delay.max.ms=60000; errors.log.enable=false; errors.log.include.messages=false; \
        errors.deadletterqueue.topic.name=; errors.deadletterqueue.context.headers.enable=false";
    let source = "mq.record.builder.key.header=; mq.record.builder.json.schemas.enable=false; \
        mq.record.builder.json.schema.content=; mq.jms.properties.copy.to.kafka.headers=false; \
        mq.message.mqmd.read=false; mq.batch.size=250; mq.message.receive.timeout=2000; \
        mq.receive.subsequent.timeout.ms=0; mq.receive.max.poll.time.ms=0; mq.max.poll.blocked.time.ms=2000; \
        mq.client.reconnect.options=ASDEF; mq.reconnect.delay.min.ms=64; mq.reconnect.delay.max.ms=8192; \
        exactly.once.support=requested; transaction.boundary=poll; transaction.boundary.interval.ms=; \
        offsets.storage.topic=; topic.creation.groups=";
    let sink = "mq.message.builder.value.converter=; mq.message.builder.key.header=; \
        mq.message.builder.topic.property=; mq.message.builder.partition.property=; \
        mq.message.builder.offset.property=; mq.kafka.headers.copy.to.jms.properties=false; mq.persistent=true; \
        mq.time.to.live=0; mq.reply.queue=; mq.message.mqmd.write=false; mq.message.mqmd.context=; \
        mq.retry.backoff.ms=60000; mq.retry.timeout.ms=300000; topics.regex=; \
        errors.deadletterqueue.topic.replication.factor=3";
    for (example, own) in [(SOURCE, source), (SINK, sink)] {
        assert_eq!(check(example, &format!("{both};{own}")).unwrap().warnings, [""; 0]);
    }
}

#[test]
fn values_are_read_with_blanks_around_them_and_words_in_any_case() {
    let spec =
        source("mq.batch.size= 7 ; mq.receive.subsequent.timeout.ms=20; mq.receive.max.poll.time.ms=30");
    assert_eq!((spec.batch_size, spec.next_message_wait.as_millis()), (7, 20));
    assert_eq!(spec.batch_time_limit, Some(Duration::from_millis(30)));

    let spec = sink(
        "topics=b, a,b,; mq.persistent=FALSE; mq.time.to.live=99999999900; mq.reply.queue=queue://QM2/R",
    );
    assert_eq!(spec.topics.names(), ["a", "b"]);
    assert!(!spec.flow.sender.persistent);
    assert_eq!(spec.flow.sender.time_to_live, Some(Duration::from_millis(99_999_999_900)));
    assert_eq!(spec.flow.sender.reply_to.unwrap().uri(), "queue://QM2/R");
}

#[test]
fn a_required_key_that_is_absent_or_empty_is_named() {
    let both = [
        "name",
        "connector.class",
        "mq.queue.manager",
        "mq.queue",
        "mq.connection.name.list",
        "mq.channel.name",
    ];
    for (example, own) in [(SOURCE, &["topic", "mq.record.builder"][..]), (SINK, &["mq.message.builder"])] {
        for key in both.into_iter().chain(own.iter().copied()) {
            assert_eq!(problems(check(example, key)), [missing(key)]);
            assert_eq!(problems(check(example, &format!("{key}= "))), [missing(key)]);
        }
    }
}

#[test]
fn a_missing_key_names_its_misspelling() {
    let problems = problems(check(CONFLUENT_SINK, "mq.channel; mq.chanel=C"));
    assert_eq!(problems, [missing("mq.channel") + " Is \"mq.chanel\" a misspelling of it?"]);
}

#[test]
fn all_problems_are_reported_together() {
    let problems = problems(check(SOURCE, "topic; mq.queue; mq.batch.size=0; producer.override.acks=0"));
    assert_eq!(problems.len(), 4, "{problems:?}");
}

#[test]
fn bindings_mode_needs_no_address_and_no_channel() {
    let spec = source("mq.connection.mode=bindings; mq.connection.name.list; mq.channel.name");
    assert_eq!(spec.endpoint.transport, Transport::Bindings);
}

#[test]
fn a_bad_value_is_quoted_once_with_its_key_and_a_reason() {
    for (example, setting, reason) in [
        (SOURCE, "tasks.max=0", "at least 1"),
        (SOURCE, "tasks.max=1.0", "Not a number of type INT"),
        (SOURCE, "tasks.max=99999999999999999999", "Not a number of type INT"),
        (SOURCE, "topic=a b", "topic's name"),
        (SOURCE, "mq.queue=Q\u{1}", "MQ names"),
        (SOURCE, "mq.queue.manager=Q M", "MQ names"),
        (SOURCE, "mq.channel.name=A.CHANNEL.OF.21.CHARS", "1 to 20"),
        (SOURCE, "mq.connection.name.list=host(port)", "host(port)"),
        (SOURCE, "mq.connection.mode=server", "client, bindings"),
        (SOURCE, "mq.message.body.jms=yes", "true or false"),
        (SOURCE, "mq.batch.size=0", "at least 1"),
        (SOURCE, "mq.batch.size=2147483648", "2147483647"),
        (SOURCE, "mq.message.receive.timeout=0", "at least 1"),
        (SOURCE, "mq.receive.subsequent.timeout.ms=-1", "at least 0"),
        (SOURCE, "mq.client.reconnect.options=ALWAYS", "ASDEF, ANY, QMGR, DISABLED"),
        (SOURCE, "mq.reconnect.delay.max.ms=9", "at least 10"),
        (SOURCE, "mq.reconnect.delay.max.ms=63", "below mq.reconnect.delay.min.ms"),
        (SINK, "topics=,", "at least one"),
        (SINK, "topics=a,b*", "topic's name"),
        (SINK, "mq.time.to.live=99999999901", "99999999900"),
        (SINK, "mq.reply.queue=queue://QM2", "queue://QMGR/QUEUE"),
    ] {
        let given = refused(example, setting);
        assert!(given.contains(reason), "{setting}: {given}");
    }
}

#[test]
fn classes_may_be_short() {
    for class in ["MQSourceConnector", "MQSource"] {
        let changes = format!("connector.class={class}; mq.record.builder=DefaultRecordBuilder");
        assert_eq!(check(SOURCE, &changes).unwrap().direction(), Direction::Source);
    }
    assert_eq!(check(SINK, "connector.class=MQSink").unwrap().direction(), Direction::Sink);
    for class in ["ByteArrayConverter", "ByteArray"] {
        let named = sink(&format!("value.converter={class}")).flow.stages.value.place.class;
        assert_eq!(named, "org.apache.kafka.connect.converters.ByteArrayConverter");
    }
}

#[test]
fn an_unknown_class_gets_the_message_that_kcctl_matches() {
    for class in ["io.confluent.connect.jms.JmsSinkConnector", "com.example.MQSourceConnector", "MQ"] {
        let Err(Invalid::UnknownClass(message)) = check(SOURCE, &format!("connector.class={class}")) else {
            panic!("{class} was found");
        };
        assert!(message.starts_with("Failed to find any class that implements Connector"), "{message}");
        assert!(message.contains(class) && message.contains("mqsink.MQSinkConnector"), "{message}");
    }
}

#[test]
fn an_unknown_key_is_a_warning_with_a_suggestion_if_one_is_near() {
    for (key, suggestion) in [
        ("mq.batchsize", Some("mq.batch.size")),
        ("mq.username", Some("mq.user.name")),
        ("MQ.Message.Body.JMS", Some("mq.message.body.jms")),
        ("topics", Some("topic")),
        ("type", None),
        ("confluent.license", None),
    ] {
        let warnings = check(SOURCE, &format!("{key}=x")).unwrap().warnings;
        let [warning] = &warnings[..] else { panic!("{key}: {warnings:?}") };
        assert!(warning.contains(key), "{warning}");
        let suggested = warning.split_once("Did you mean ").map(|(_, rest)| rest.trim_end_matches('?'));
        assert_eq!(suggested, suggestion);
    }
}

#[test]
fn ibms_sink_keys_win_over_the_options_of_its_uri() {
    let spec = sink("mq.queue=queue:///Q?messageBody=1&mdWriteEnabled=true&mdMessageContext=1");
    assert_eq!(spec.flow.sender.destination.uri(), "queue:///Q?messageBody=0&mdMessageContext=1");
    assert_eq!(spec.access, mqferry_mq::Access::PutWithIdentity);
}

#[test]
fn no_message_quotes_a_secret() {
    for key in [
        "mq.password",
        "mq.pasword",
        "mq.ccdt.url",
        "mq.ssl.keystore.password",
        "mq.ssl.truststore.password",
        "mq.ssl.keystore.content",
        "producer.override.sasl.jaas.config",
        "producer.override.ssl.key.password",
    ] {
        for policy in ["All", "None"] {
            let outcome =
                on_worker(&format!("{POLICY}={policy}"), SOURCE, &format!("mq.user.name; {key}=s3cret"));
            let said = outcome.map_or_else(|invalid| invalid.to_string(), |valid| valid.warnings.join("\n"));
            assert!(said.contains(key) && !said.contains("s3cret"), "{key}: {said}");
        }
    }
    assert!(!format!("{:?}", check(SOURCE, "").unwrap()).contains("passw0rd"));
}

#[test]
fn a_login_that_may_not_be_what_was_meant_is_a_warning() {
    for (change, key) in [
        ("mq.user.name=", "mq.password"),
        ("mq.user.authentication.mqcsp=false", "mq.user.authentication.mqcsp"),
    ] {
        let warnings = check(SINK, change).unwrap().warnings;
        assert!(matches!(&warnings[..], [warning] if warning.starts_with(key)), "{warnings:?}");
    }
    assert_eq!(sink("mq.user.name=; mq.password=").endpoint.credentials, None);
}

#[test]
fn the_workers_converter_applies_unless_the_connector_names_one() {
    let converter = |changes| {
        let valid = on_worker("value.converter=ByteArrayConverter", SINK, changes).unwrap();
        let Spec::Sink(spec) = valid.spec else { panic!("not a sink") };
        spec.flow.stages.value.place.to_string()
    };
    assert_eq!(converter("value.converter"), "value.converter (ByteArrayConverter)");
    assert_eq!(converter(""), "value.converter (StringConverter)");
    let warnings = check(SINK, "value.converter; value.converter.schemas.enable=false").unwrap().warnings;
    assert!(
        matches!(&warnings[..], [warning] if warning.contains("schemas.enable\" is ignored")),
        "{warnings:?}"
    );
    assert_eq!(problems(on_worker("value.converter", SINK, "value.converter")), [missing("value.converter")]);
}

#[test]
fn what_a_worker_cannot_do_refuses_only_the_connectors_that_inherit_it() {
    for setting in ["value.converter=com.example.Mine", "value.converter.converter.encoding=Klingon"] {
        assert!(on_worker(setting, SOURCE, "").is_ok());
        let reason = refusal(&problems(on_worker(setting, SOURCE, "value.converter")), setting);
        assert!(reason.contains("the worker's setting"), "{reason}");
    }
}

#[test]
fn builders_and_dead_letters_are_checked() {
    let json = "mq.record.builder=JsonRecordBuilder; mq.record.builder.json.schemas.enable=true";
    for (example, others, setting, reason) in [
        (SOURCE, "", "mq.record.builder=com.example.Mine", "cannot load Java classes"),
        (SOURCE, json, "mq.record.builder.json.schema.content={\"type\":\"int7\"}", "type"),
        (SOURCE, "", "errors.deadletterqueue.queue.name=queue:///DEV.QUEUE.1", "its own dead letters"),
        (SOURCE, "errors.deadletterqueue.topic.name=t", "errors.deadletterqueue.queue.name=Q", "Choose one"),
        (SOURCE, "", "errors.deadletterqueue.topic.name=a b", "topic's name"),
        (SOURCE, "", "errors.deadletterqueue.topic.name=TSOURCE", "not masked"),
        (SINK, "", "errors.deadletterqueue.topic.name=TSOURCE", "its own dead letters"),
        (SINK, "", "errors.deadletterqueue.queue.name=Q", "go to a topic"),
    ] {
        let given = refusal(&problems(check(example, &format!("{others};{setting}"))), setting);
        assert!(given.contains(reason), "{setting}: {given}");
    }
    let without_converter = problems(check(SINK, "mq.message.builder=ConverterMessageBuilder"));
    assert_eq!(without_converter, [missing("mq.message.builder.value.converter")]);
    for (setting, word) in
        [("errors.tolerance=all", "dropped"), ("errors.deadletterqueue.topic.name=t", "no effect")]
    {
        let warnings = check(SOURCE, setting).unwrap().warnings;
        assert!(matches!(&warnings[..], [warning] if warning.contains(word)), "{warnings:?}");
    }
}

#[test]
fn with_no_transforms_a_payload_is_never_copied() {
    use mqferry_mq::jms::{Body, Sender};
    let payload = bytes::Bytes::from("é".repeat(1000));
    let (text, bytes) = (Body::text_or_bytes(payload.clone()), Body::Bytes(payload.clone()));
    let stored = crate::kafka::Record { value: Some(payload.clone()), ..Default::default() };
    for (converter, body) in [("StringConverter", text), ("ByteArrayConverter", bytes)] {
        let message = Sender::plain("Q".parse().unwrap()).message(body, 0);
        for jms in [true, false] {
            let flow = source(&format!("value.converter={converter}; mq.message.body.jms={jms}")).flow;
            let record = flow.run(&message, &mut ()).unwrap().unwrap();
            assert_eq!(record.value.unwrap().as_ptr(), payload.as_ptr());
        }
        let flow = sink(&format!("value.converter={converter}; mq.message.body.jms=false")).flow;
        assert_eq!(flow.run(&stored, 0, &mut ()).unwrap().unwrap().message.data.as_ptr(), payload.as_ptr());
    }
}

#[test]
fn a_sink_takes_either_topics_or_a_pattern() {
    assert_eq!(problems(check(SINK, "topics")), ["Must configure one of topics or topics.regex"; 2]);
    let both = "topics and topics.regex are mutually exclusive options, but both are set.";
    assert_eq!(problems(check(SINK, "topics.regex=a.*")), [both; 2]);
    refusal(&problems(check(SINK, "topics; topics.regex=a(")), "topics.regex=a(");
    let letters = "errors.deadletterqueue.topic.name=a.bad";
    let reason = refusal(&problems(check(SINK, &format!("topics; topics.regex=a.*; {letters}"))), letters);
    assert!(reason.contains("its own dead letters"), "{reason}");
    assert!(check(SINK, &format!("topics; topics.regex=a(?!.bad).*; {letters}")).is_ok());
}

#[test]
fn client_overrides_are_checked() {
    assert_eq!(source("producer.override.max.request.size=5000000").producer.max_request_size(), 5_000_000);
    assert_eq!(sink("consumer.override.max.poll.records=20").consumer.poll_records(), 20);
    for (example, setting, reason) in [
        (SOURCE, "producer.override.acks=0", "all or 1"),
        (SOURCE, "producer.override.linger.ms=5s", "whole number"),
        (SOURCE, "producer.override.max.request.size=1MB", "whole number"),
        (SOURCE, "producer.override.compression.type=brotli", "brotli"),
        (SOURCE, "producer.override.partitioner.class=com.example.Mine", "Java"),
        (SOURCE, "producer.override.bootstrap.servers=kafka", "host:port"),
        (SINK, "consumer.override.max.poll.records=0", "above 0"),
        (SINK, "consumer.override.auto.offset.reset=smallest", "earliest, latest or none"),
        (SINK, "consumer.override.isolation.level=serializable", "serializable"),
    ] {
        let given = refused(example, setting);
        assert!(given.contains(reason), "{setting}: {given}");
    }
    for (setting, word) in
        [("producer.override.acks=1", "lose"), ("producer.override.retries=3", "no effect")]
    {
        let warnings = check(SOURCE, setting).unwrap().warnings;
        assert!(matches!(&warnings[..], [warning] if warning.contains(word)), "{warnings:?}");
    }
}

#[test]
fn the_policy_decides_which_overrides_a_connector_may_set() {
    let settings = ["linger.ms=1", "batch.size=1", "security.protocol=PLAINTEXT"];
    for (policy, expected) in [
        ("All", [true, true, true]),
        ("None", [false, false, false]),
        ("Principal", [false, false, true]),
        ("Allowlist", [true, false, false]),
    ] {
        let worker = format!("{POLICY}={policy}; connector.client.config.override.allowlist=acks, linger.ms");
        let outcomes =
            settings.map(|setting| on_worker(&worker, SOURCE, &format!("producer.override.{setting}")));
        assert_eq!(outcomes.each_ref().map(Result::is_ok), expected, "{policy}");
        assert!(outcomes.into_iter().filter_map(Result::err).all(|why| why.to_string().contains(POLICY)));
    }
}

#[test]
fn a_workers_settings_are_checked_when_it_starts() {
    assert_eq!(worker("bootstrap.servers").unwrap_err(), [missing("bootstrap.servers")]);
    assert!(worker("bootstrap.servers=PLAINTEXT://a:1, b.example:2,[::1]:3,").is_ok());
    for (setting, reason) in [
        ("bootstrap.servers=\"a:1\"", "host:port"),
        ("bootstrap.servers=a:1 # staging", "host:port"),
        ("bootstrap.servers=a:1 b:2", "host:port"),
        ("bootstrap.servers='SSL://a:1", "host:port"),
        ("security.protocol=TLS", "SASL_SSL"),
        ("producer.acks=0", "all or 1"),
        ("consumer.interceptor.classes=com.example.Mine", "Java"),
    ] {
        let given = refusal(&worker(setting).unwrap_err(), setting);
        assert!(given.contains(reason), "{setting}: {given}");
    }
}
