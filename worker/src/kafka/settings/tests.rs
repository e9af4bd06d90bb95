use rdkafka::consumer::BaseConsumer;
use rdkafka::producer::BaseProducer;

use rdkafka::ClientConfig;

use super::*;

/// The producer's and the consumer's settings for task 0 of connector `c`.
fn clients(worker: &[(&str, &str)], connector: &[(&str, &str)]) -> (ClientConfig, ClientConfig) {
    let owned = |pairs: &[(&str, &str)]| pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect();
    let mut worker: Config = owned(worker);
    worker.insert("bootstrap.servers".into(), "localhost:9092".into());
    let (defaults, mut findings) = (WorkerDefaults::read(&worker).unwrap(), Findings::default());
    let producer = ProducerSettings::read(&defaults, &owned(connector), &mut findings);
    let consumer = ConsumerSettings::read("c", &defaults, &owned(connector), &mut findings);
    assert_eq!(findings.problems, []);
    (producer.blueprint("c-0").config, consumer.blueprint("c-0").config)
}

fn assert_holds(config: &ClientConfig, expected: &[(&str, &str)]) {
    for (key, value) in expected {
        assert_eq!(config.get(key), Some(*value), "{key}");
    }
}

#[test]
fn defaults_are_connects_and_not_librdkafkas() {
    let (producer, consumer) = clients(&[], &[]);
    assert_holds(
        &producer,
        &[
            ("partitioner", "murmur2_random"),
            ("message.max.bytes", "1048576"),
            ("message.timeout.ms", "0"),
            ("enable.idempotence", "true"),
            ("client.id", "connector-producer-c-0"),
        ],
    );
    assert_holds(
        &consumer,
        &[
            ("group.id", "connect-c"),
            ("isolation.level", "read_uncommitted"),
            ("auto.offset.reset", "earliest"),
            ("enable.auto.commit", "false"),
            ("check.crcs", "true"),
            ("client.id", "connector-consumer-c-0"),
        ],
    );
}

#[test]
fn a_connector_overrides_its_worker_under_librdkafkas_names() {
    let (producer, consumer) = clients(
        &[("producer.linger.ms", "7"), ("producer.max.request.size", "2000"), ("consumer.client.id", "w")],
        &[
            ("producer.override.max.request.size", "3000"),
            ("consumer.override.group.id", "g"),
            ("consumer.override.fetch.max.wait.ms", "9"),
            ("consumer.override.auto.offset.reset", "none"),
        ],
    );
    assert_holds(&producer, &[("linger.ms", "7"), ("message.max.bytes", "3000")]);
    assert_holds(
        &consumer,
        &[("client.id", "w"), ("group.id", "g"), ("fetch.wait.max.ms", "9"), ("auto.offset.reset", "error")],
    );
}

#[test]
fn order_is_kept_with_either_number_of_acks() {
    let one = [("producer.acks", "1")];
    let in_flight = "max.in.flight.requests.per.connection";
    assert_holds(&clients(&one, &[]).0, &[("enable.idempotence", "false"), (in_flight, "1")]);
    assert_holds(&clients(&one, &[("producer.override.acks", "all")]).0, &[("enable.idempotence", "true")]);
}

#[test]
fn librdkafkas_own_keys_do_not_get_through() {
    let (producer, consumer) = clients(
        &[("producer.plugin.library.paths", "x")],
        &[("consumer.override.enable.auto.commit", "true")],
    );
    assert_eq!(producer.get("plugin.library.paths"), None);
    assert_eq!(consumer.get("enable.auto.commit"), Some("false"));
}

#[test]
fn librdkafka_creates_clients_from_what_validation_accepts() {
    for setting in [
        ("producer.acks", "1"),
        ("producer.batch.size", "0"),
        ("producer.compression.type", "gzip"),
        ("producer.compression.type", "snappy"),
        ("producer.compression.type", "lz4"),
        ("producer.compression.type", "zstd"),
        ("producer.linger.ms", "60000"),
        ("producer.enable.idempotence", "false"),
        ("producer.max.in.flight.requests.per.connection", "100"),
        ("producer.partitioner.ignore.keys", "true"),
        ("producer.send.buffer.bytes", "-1"),
        ("producer.metadata.max.age.ms", "86400000"),
        ("producer.metadata.recovery.strategy", "none"),
        ("consumer.client.dns.lookup", "resolve_canonical_bootstrap_servers_only"),
        ("consumer.connections.max.idle.ms", "-1"),
        ("consumer.request.timeout.ms", "600000"),
        ("consumer.retry.backoff.max.ms", "0"),
        ("consumer.socket.connection.setup.timeout.ms", "10"),
        ("producer.max.request.size", "104857600"),
        ("producer.reconnect.backoff.ms", "5000"),
        ("producer.retry.backoff.ms", "5000"),
        ("consumer.reconnect.backoff.max.ms", "10"),
        ("consumer.fetch.max.bytes", "0"),
        ("consumer.fetch.max.bytes", "500000"),
        ("consumer.fetch.max.bytes", "104857600"),
        ("consumer.max.partition.fetch.bytes", "104857600"),
        ("consumer.isolation.level", "read_committed"),
    ] {
        let (mut producer, mut consumer) = clients(&[setting], &[]);
        // Without brokers they connect to nothing, and without a group they close at once.
        producer.remove("bootstrap.servers");
        consumer.remove("bootstrap.servers").remove("group.id");
        assert_eq!(producer.create::<BaseProducer>().err(), None, "{setting:?}");
        assert_eq!(consumer.create::<BaseConsumer>().err(), None, "{setting:?}");
    }
}

#[test]
fn the_level_of_the_chosen_compression_applies() {
    let levels = [("producer.compression.gzip.level", "4"), ("producer.compression.zstd.level", "19")];
    for (codec, level) in [("gzip", Some("4")), ("zstd", Some("12")), ("lz4", None)] {
        let (producer, _) = clients(&levels, &[("producer.override.compression.type", codec)]);
        assert_eq!(producer.get("compression.level"), level);
    }
}

#[test]
fn a_listeners_name_before_an_address_is_dropped_as_in_java() {
    let (producer, _) = clients(&[("producer.bootstrap.servers", "SASL_SSL://a:1, b:2")], &[]);
    assert_eq!(producer.get("bootstrap.servers"), Some("a:1,b:2"));
}

/// The brokers and the user of the producer, its admin client, the consumer, and the worker's own client.
fn logins(worker: &str, connector: &str) -> [String; 4] {
    let expand = |setting: &str| match setting.split_once('=').unwrap() {
        (key, user) if key.ends_with("user") => {
            let login = format!("PlainLoginModule required username={user} password=p;");
            vec![(key.replace("user", "sasl.jaas.config"), login)]
        }
        (key, _) if key.ends_with("sasl") => vec![
            (key.replace("sasl", "security.protocol"), "SASL_PLAINTEXT".into()),
            (format!("{key}.mechanism"), "PLAIN".into()),
        ],
        (key, value) => vec![(key.replace("at", "bootstrap.servers"), value.into())],
    };
    let config = |settings: &str| settings.split_whitespace().flat_map(expand).collect::<Config>();
    let defaults = WorkerDefaults::read(&config(&format!("at=w:1 {worker}"))).unwrap();
    let mut findings = Findings::default();
    let producer = ProducerSettings::read(&defaults, &config(connector), &mut findings);
    let consumer = ConsumerSettings::read("c", &defaults, &config(connector), &mut findings);
    assert_eq!(findings.problems, []);
    [&producer.blueprint(""), producer.admin(), &consumer.blueprint(""), &of_worker(&defaults)].map(
        |client| {
            let (mut config, Ok(security)) = (client.config.clone(), &client.security) else {
                return "none".into();
            };
            security.apply(&mut config).unwrap();
            format!(
                "{}@{}",
                config.get("sasl.username").unwrap_or(""),
                config.get("bootstrap.servers").unwrap()
            )
        },
    )
}

#[test]
fn each_client_takes_its_login_from_the_nearest_layer() {
    for (worker, connector, expected) in [
        ("sasl= user=w", "", ["w@w:1"; 4]),
        (
            "sasl= user=w producer.sasl= producer.user=p admin.user=a",
            "",
            ["p@w:1", "a@w:1", "w@w:1", "w@w:1"],
        ),
        (
            "sasl= user=w",
            "consumer.override.user=c admin.override.user=a",
            ["w@w:1", "a@w:1", "c@w:1", "w@w:1"],
        ),
        // The worker's login goes to no other cluster, and topics are created where they are written.
        ("sasl= user=w", "producer.override.at=x:1", ["@x:1", "@x:1", "w@w:1", "w@w:1"]),
        ("producer.sasl= producer.user=p", "", ["p@w:1", "p@w:1", "@w:1", "@w:1"]),
        // A sink without dead letters need not complete a producer's login.
        ("producer.sasl= consumer.sasl=", "consumer.override.user=c", ["none", "none", "c@w:1", "@w:1"]),
    ] {
        assert_eq!(logins(worker, connector), expected, "{worker}; {connector}");
    }
}
