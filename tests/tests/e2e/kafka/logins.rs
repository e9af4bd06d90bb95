//! Each protocol, mechanism and kind of store, in both directions.

use std::time::{Duration, SystemTime};

use mqferry_tests::broker::CLUSTER_ID;
use mqferry_tests::certificates::Authority;
use mqferry_tests::fleet::Fleet;
use mqferry_tests::secure_broker::Listener::*;
use mqferry_tests::secure_broker::{PASSWORD, SecureBroker};
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::issuer::{CLIENT_SECRET, Issuer, token};
use super::secured::{RoundTrip, at, bearer, kafkas_handler, password, trusting};

const HOUR: Duration = Duration::from_secs(3600);

fn carry_all<const N: usize>(worker: &Worker, cases: [String; N]) {
    let trips = cases.each_ref().map(|settings| RoundTrip::start(worker, settings));
    for (index, trip) in trips.into_iter().enumerate() {
        trip.carry(worker, &format!("case {index}"));
        trip.end(worker);
    }
}

#[test]
fn tls_works_from_every_kind_of_store() {
    let (secure, authority) = (SecureBroker::shared(), &SecureBroker::shared().authority);
    let issued = authority.issue("app");
    authority.run(
        "openssl",
        "pkcs12 -export -in app.crt -inkey app.key -certfile ca.crt -passout pass:st0re-pw -out app.p12",
    );
    authority.run("openssl", "pkcs12 -export -nokeys -in ca.crt -out trust.p12 -passout pass:st0re-pw");
    authority.run("openssl", "pkcs8 -topk8 -v2 aes256 -in app.key -out locked.key -passout pass:k3y-pw");
    let import =
        "-importkeystore -srckeystore app.p12 -srcstorepass st0re-pw -srcalias 1 -deststorepass st0re-pw";
    authority
        .run("keytool", &format!("{import} -destkeystore app.jks -deststoretype JKS -destkeypass k3y-pw"));
    authority.run(
        "keytool",
        "-importcert -noprompt -file ca.crt -keystore trust.jks -storetype JKS -storepass st0re-pw",
    );
    let stores = |kind: &str| {
        let [key, trust] = ["app", "trust"].map(|name| authority.path(&format!("{name}.{kind}")));
        format!(
            "ssl.keystore.location={}\nssl.keystore.password=st0re-pw\nssl.key.password=k3y-pw
             ssl.truststore.location={}\nssl.truststore.password=st0re-pw",
            key.display(),
            trust.display()
        )
    };
    let inline = |file| std::fs::read_to_string(authority.path(file)).unwrap().trim().replace('\n', " \\\n");
    let inline = format!(
        "ssl.keystore.type=PEM\nssl.keystore.key={}\nssl.key.password=k3y-pw
         ssl.keystore.certificate.chain={}\nssl.truststore.certificates={}",
        inline("locked.key"),
        inline("app.crt"),
        inline("ca.crt")
    );
    carry_all(
        &Worker::start(&secure.plain_address()),
        [
            at(Tls) + &trusting() + "ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            at(Misnamed) + &trusting() + "ssl.endpoint.identification.algorithm=",
            at(Mutual) + &authority.settings("", &issued),
            at(Mutual) + &stores("jks"),
            at(Mutual) + &stores("p12"),
            at(Mutual) + &inline,
        ],
    );
}

#[test]
fn each_sasl_mechanism_logs_in() {
    let secure = SecureBroker::shared();
    let (issuer, file) = (Issuer::start(&secure.authority, HOUR), secure.authority.path("token"));
    std::fs::write(&file, token(SystemTime::now() + HOUR) + "\n").unwrap();
    let (url, file) = (&issuer.url, format!("file://{}", file.display()));
    let strimzi = bearer(
        &format!(
            r#"oauth.token.endpoint.uri="{url}" oauth.client.id="ferry" oauth.client.secret="{CLIENT_SECRET}"
           oauth.audience="kafka" oauth.ssl.truststore.location="{}""#,
            secure.authority.certificate.display()
        )
        .replace('\n', ""),
    );
    let options =
        format!(r#"clientId="ferry" clientSecret="{CLIENT_SECRET}" scope="a b" extension_pool="p-1""#);
    let allowed = format!("org.apache.kafka.sasl.oauthbearer.allowed.urls={url},{file}");
    carry_all(
        &Worker::start_with(&secure.plain_address(), &allowed),
        [
            at(Sasl) + &password("PLAIN", "app", PASSWORD),
            at(Sasl) + &password("SCRAM-SHA-256", "app", PASSWORD),
            at(SaslTls) + &trusting() + &password("SCRAM-SHA-512", "app", PASSWORD),
            at(Sasl) + &bearer("unsecuredLoginStringClaim_sub=app unsecuredLoginListClaim_scope=\",a,b\""),
            at(SaslTls) + &trusting() + &kafkas_handler(url, &options),
            at(Sasl) + &kafkas_handler(&file, ""),
            at(Sasl)
                + &strimzi
                + "sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler",
        ],
    );
    let forms = std::collections::BTreeSet::from_iter(issuer.granted().into_iter().map(|(form, _)| form));
    assert_eq!(
        Vec::from_iter(forms),
        ["grant_type=client_credentials&audience=kafka", "grant_type=client_credentials&scope=a+b"]
    );
}

#[test]
fn a_workers_own_login_serves_all_its_clients_and_tokens_are_renewed() {
    let secure = SecureBroker::shared();
    let issuer = Issuer::start(&secure.authority, Duration::from_secs(6));
    let settings = format!(
        "{}{}{}sasl.oauthbearer.client.credentials.client.id=ferry
         sasl.oauthbearer.client.credentials.client.secret={CLIENT_SECRET}",
        at(SaslTls),
        trusting(),
        kafkas_handler(&issuer.url, "")
    );
    // A cluster is founded only by writing its journal.
    let mut fleet = Fleet::new(&secure.address(SaslTls), &settings);
    fleet.start([0]);
    let worker = &fleet[0];
    wait::until(
        "the cluster's id",
        || worker.rest.get("/")["kafka_cluster_id"].take(),
        |id| id == CLUSTER_ID,
    );

    let trip = RoundTrip::start(worker, "");
    trip.carry(worker, "with the first tokens");
    let (_, expiry) = issuer.granted().pop().unwrap();
    wait::until_true("those tokens to expire", || SystemTime::now() > expiry);
    trip.carry(worker, "with later ones");
    let offsets = || worker.rest.get(&format!("/connectors/{}/offsets", trip.names[1]))["offsets"].take();
    wait::until("the offset", offsets, |offsets| offsets[0]["offset"]["kafka_offset"].as_i64() >= Some(2));

    let letters = Topic::named(&secure.plain_address(), &unique("letters"));
    worker.rest.create(&trip.route.sink(json!({
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": letters.name,
    })));
    wait::until_some("the dead-letter topic", || letters.partitions());
    wait::until("dead letters", || letters.texts(), |texts| texts.contains(&"with later ones".into()));
    assert!(!worker.process.log().contains(CLIENT_SECRET));
}

#[test]
fn a_replaced_store_is_read_without_a_restart() {
    let (secure, other) = (SecureBroker::shared(), Authority::create());
    let worker = Worker::start(&secure.plain_address());
    let store = other.path("trust.pem");
    let replace = |with: &Authority| {
        std::fs::copy(&with.certificate, other.path("next"))
            .and_then(|_| std::fs::rename(other.path("next"), &store))
    };
    let trip = RoundTrip::start(&worker, &format!("{}ssl.truststore.location={}", at(Tls), store.display()));
    let wait_for = |text| trip.names.iter().for_each(|name| worker.rest.wait_for_waiting(name, text));
    wait_for("ssl.truststore.location: cannot read the file");
    replace(&other).unwrap();
    wait_for("is not trusted");
    replace(&secure.authority).unwrap();
    trip.carry(&worker, "trusted at last");
}
