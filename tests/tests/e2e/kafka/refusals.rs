//! What a status says when Kafka will not have a client.

use std::time::Duration;

use mqferry_tests::certificates::Authority;
use mqferry_tests::secure_broker::Listener::*;
use mqferry_tests::secure_broker::{PASSWORD, SecureBroker};
use mqferry_tests::topic::unique;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::issuer::Issuer;
use super::java_client;
use super::secured::{RoundTrip, at, kafkas_handler, overrides, password, trusting};

const WRONG: &str = "wr0ng-pw";

#[test]
fn a_refused_connection_is_explained_without_its_secrets() {
    let (secure, other) = (SecureBroker::shared(), Authority::create());
    let issuer = Issuer::start(&secure.authority, Duration::from_secs(3600));
    let allowed = format!("org.apache.kafka.sasl.oauthbearer.allowed.urls={}", issuer.url);
    let worker = Worker::start_with(&secure.plain_address(), &allowed);
    worker.rest.send("PUT", "/admin/loggers/root", json!({"level": "DEBUG"})).expect(200);
    let cases = [
        (at(Sasl) + &password("PLAIN", "app", WRONG), "Invalid username or password"),
        (at(Sasl) + &password("SCRAM-SHA-512", "app", WRONG), "refuses the login"),
        (
            at(Sasl) + &kafkas_handler(&issuer.url, &format!("clientId=ferry clientSecret={WRONG}")),
            "401, invalid_client",
        ),
        (format!("{}ssl.truststore.location={}", at(Tls), other.certificate.display()), "is not trusted"),
        (at(Misnamed) + &trusting(), "is not for the host name 127.0.0.1"),
        (at(Mutual) + &trusting(), "wants a client certificate"),
        (at(Mutual) + &secure.authority.settings("", &other.issue("app")), "wants a client certificate"),
        (format!("bootstrap.servers={}", secure.address(Sasl)), "security.protocol"),
    ];
    let trips = cases.each_ref().map(|(settings, _)| RoundTrip::start(&worker, settings));
    for (trip, (_, expected)) in trips.into_iter().zip(cases) {
        trip.names.iter().for_each(|name| worker.rest.wait_for_waiting(name, expected));
        assert!(!worker.rest.get("/connectors?expand=status").to_string().contains(WRONG));
        trip.end(&worker);
    }

    let route = RoundTrip::route();
    let mut settings = overrides("admin", &(at(Sasl) + &password("PLAIN", "app", WRONG)));
    settings["errors.tolerance"] = "all".into();
    settings["errors.deadletterqueue.topic.name"] = unique("letters").into();
    worker.rest.wait_for_waiting(&worker.rest.create(&route.sink(settings)), "Invalid username or password");
    assert!(!worker.process.log().contains(WRONG));
}

#[test]
fn a_wrong_store_password_is_refused_at_validation() {
    let (secure, other) = (SecureBroker::shared(), Authority::create());
    other.run("openssl", "pkcs12 -export -nokeys -in ca.crt -out trust.p12 -passout pass:st0re-pw");
    let store = other.path("trust.p12");
    let settings =
        format!("{}ssl.truststore.location={}\nssl.truststore.password={WRONG}", at(Tls), store.display());
    let connector = RoundTrip::route().source(overrides("producer", &settings));
    let reply =
        Worker::start(&secure.plain_address()).rest.send("POST", "/connectors", connector).expect(400);
    let message = reply.json()["message"].to_string();
    assert!(
        message.contains("producer.override.ssl.truststore.location: the store's password is wrong"),
        "{message}"
    );
    assert!(!message.contains(WRONG));
}

#[test]
fn a_missing_acl_is_named_and_granting_it_is_the_cure() {
    let secure = SecureBroker::shared();
    let (worker, route) = (Worker::start(&secure.plain_address()), RoundTrip::route());
    let (topic, missing) = (route.topic.name.clone(), unique("missing"));
    let allow = |acls: &[String]| {
        java_client(&secure.plain_address(), acls.iter().map(|acl| format!("allow:onlooker:{acl}")))
    };
    allow(&[
        format!("describe:topic:{topic}"),
        format!("describe:topic:{missing}"),
        "read:group:open".into(),
    ]);
    let login = |user| at(Sasl) + &password("PLAIN", user, PASSWORD);
    let wait_for = |name: &str, needed| {
        worker.rest.wait_for_waiting(name, &format!("needs an ACL that allows {needed}"))
    };

    let stranger = RoundTrip::start(&worker, &login("stranger"));
    wait_for(&stranger.names[0], "Describe on the topic");
    wait_for(&stranger.names[1], "");
    stranger.end(&worker);

    let groupless = worker.rest.create(&route.sink(overrides("consumer", &login("onlooker"))));
    let (mut creating, idle) = (overrides("producer", &login("onlooker")), RoundTrip::route());
    creating["topic"] = missing.into();
    creating["topic.creation.default.partitions"] = "1".into();
    creating["topic.creation.default.replication.factor"] = "1".into();
    let creating = worker.rest.create(&idle.source(creating));
    let trip = RoundTrip::on(route, &worker, &(login("onlooker") + "group.id=open"));
    trip.route.put(["held"]);
    wait_for(&groupless, "Read on the consumer group");
    wait_for(&creating, "Describe and Create on the topic");
    wait_for(&trip.names[0], "Write on the topic");
    wait_for(&trip.names[1], "Read on the topic");

    allow(&[format!("write:topic:{topic}"), format!("read:topic:{topic}")]);
    trip.carry(&worker, "after it");
    assert_eq!(trip.route.topic.texts(), ["held", "after it"]);
}
