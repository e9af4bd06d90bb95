//! What never gets as far as MQCONNX.

use std::os::unix::fs::symlink;

use mqferry_worker::validate_elsewhere;

use crate::configs::{refusal, source, valid, worker};
use crate::stores::TLS;

#[test]
fn a_bad_connection_key_is_refused_with_its_reason() {
    let long = |length| "x".repeat(length);
    for (others, key, value, expected) in [
        ("", "mq.ssl.cipher.suite", "TLSv1.2", "no CipherSpec"),
        (TLS, "mq.ssl.peer.name", "QM1", "distinguished name"),
        (TLS, "mq.ssl.keystore.location", "/absent.jks", "cannot be read"),
        (TLS, "mq.ssl.truststore.location", "/", "not a regular file"),
        (TLS, "mq.ssl.truststore.content", "not base64!", "Base64 or PEM"),
        (TLS, "mq.ssl.keystore.content", "AAAA", "not PEM, PKCS#12 or JKS"),
        (TLS, "mq.ssl.certificate.label", "mine", "no keystore"),
        (TLS, "mq.ssl.key.repository", "/absent", "cannot be read"),
        (TLS, "mq.ssl.outbound.sni", "HOSTNAME", "worker's settings"),
        ("", "mq.token", "a.b.c", "a token or a user"),
        ("mq.user.name=; mq.password=; mq.connection.mode=bindings", "mq.token", "a.b.c", "client mode"),
        ("mq.connection.mode=bindings", "mq.queue.manager", "*GROUP", "bindings"),
        ("", "mq.queue.manager", &format!("*{}", long(48)), "1 to 47"),
        ("", "mq.password", &long(257), "256"),
        ("", "mq.application.name", &long(29), "28"),
        ("", "mq.ccdt.url", "ccdt.json", "file:///PATH"),
        ("", "mq.ccdt.url", "file:///absent.json", "cannot be read"),
        ("", "mq.ccdt.url", "http://tables.invalid/ccdt.json", "mq.ccdt.allowed.urls"),
        ("", "mq.security.exit", "com.example.Exit", "Java class"),
        ("", "mq.security.exit", "/exits/login(Start)", "mq.security.exit.allowed.paths"),
    ] {
        let given = refusal("", &format!("{others}; {key}={value}"));
        assert!(
            given.lines().count() == 1 && given.contains(key) && given.contains(expected),
            "{key}: {given}"
        );
    }
    assert!(
        valid("mq.ssl.outbound.sni=HOSTNAME", &format!("{TLS}; mq.ssl.outbound.sni=hostname"))
            .warnings
            .is_empty()
    );
}

#[test]
fn a_store_without_a_cipher_suite_is_a_warning_that_there_is_no_tls() {
    let connector = valid("", "mq.ssl.truststore.location=/absent.jks");
    assert!(
        connector.endpoint().tls.is_none() && connector.warnings[0].contains("no TLS"),
        "{:?}",
        connector.warnings
    );
}

#[test]
fn an_exit_outside_the_allowed_folders_is_refused_however_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    for file in ["exits/good", "exits/twin", "exits-not/bad"] {
        std::fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        std::fs::write(path(file), "").unwrap();
    }
    symlink(path("exits-not/bad"), path("exits/link")).unwrap();
    symlink(path("exits-not/bad"), path("exits/twin_r")).unwrap();
    let settings = format!("mq.security.exit.allowed.paths={}", path("exits"));
    let in_table = |library: &str| {
        let table = format!(r#"{{"channel": [{{"exits": {{"security": {{"name": "{library}(Go)"}}}}}}]}}"#);
        std::fs::write(path("ccdt.json"), table).unwrap();
        format!("mq.ccdt.url={}", path("ccdt.json"))
    };
    for library in
        ["exits-not/bad", "exits-not/absent", "exits/../exits-not/bad", "exits/link", "exits/twin"].map(path)
    {
        for keys in [format!("mq.security.exit={library}(Go)"), in_table(&library)] {
            assert!(refusal(&settings, &keys).contains("mq.security.exit.allowed.paths"), "{library}");
        }
    }
    assert!(refusal(&settings, &in_table("absent")).contains("not on this machine"));
    for library in [&path("exits/good"), "good"] {
        assert!(valid(&settings, &in_table(library)).warnings.is_empty());
    }
}

#[test]
fn what_this_machine_lacks_is_a_warning_when_checking_for_another() {
    for (others, setting) in [
        (TLS, "mq.ssl.keystore.location=/absent.jks"),
        (TLS, "mq.ssl.truststore.content=${vault:trust}"),
        (TLS, "mq.ssl.key.repository=/absent"),
        ("", "mq.ccdt.url=file:///absent.json"),
        ("", "mq.ccdt.url=${env:TABLE}"),
        ("", "mq.security.exit=/exits/login(Start)"),
        ("", "mq.password=${file:/absent:password}"),
        ("", "mq.connection.name.list=${env:HOST}(1414)"),
        ("", "mq.connection.name.list=mq(${env:PORT})"),
        ("", "mq.queue=${env:QUEUE}"),
        ("", "mq.batch.size=${env:SIZE}"),
        (
            "producer.override.security.protocol=SASL_SSL; producer.override.sasl.mechanism=PLAIN",
            "producer.override.sasl.jaas.config=${env:JAAS}",
        ),
        ("", "tasks.max=${env:TASKS}"),
        ("", "mq.connection.mode=${env:MODE}"),
    ] {
        let (keys, key) = (format!("{others}; {setting}"), setting.split('=').next().unwrap());
        assert!(refusal("", &keys).contains(key), "{setting}");
        let warnings = validate_elsewhere(&source(&keys), &worker(""))
            .unwrap_or_else(|why| panic!("{setting}: {why}"))
            .warnings;
        assert!(warnings.iter().any(|warning| warning.contains(key)), "{setting}: {warnings:?}");
    }
    let invalid = validate_elsewhere(&source("mq.password=${env:PASSWORD}; mq.batch.size=0"), &worker(""));
    assert!(invalid.unwrap_err().to_string().contains("mq.batch.size"));
}
