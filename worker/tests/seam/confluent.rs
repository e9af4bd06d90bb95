//! Confluent's keys make the same calls as IBM's.

use mqferry_tests::certificates::Authority;
use mqferry_worker::{Invalid, Validated, validate};

use crate::configs::{confluent, worker};
use crate::recorder::{Seam, text};

fn both(changes: &str) -> [Result<Validated, Invalid>; 2] {
    confluent(changes).map(|config| validate(&config, &worker("")))
}

#[test]
fn a_host_and_port_or_a_list_become_the_connection_name() {
    let seam = Seam::new();
    for (keys, expected) in [
        ("", "mq(1414)"),
        ("mq.port=1415", "mq(1415)"),
        ("mq.hostname=mq:1416", "mq(1416)"),
        ("mq.hostname=; mq.port=1; mq.connection.list=a:1415, b:1416,c", "a(1415),b(1416),c(1414)"),
    ] {
        for connector in both(keys) {
            drop(seam.connect(&connector.unwrap()).unwrap());
            let (channel, security) = (seam.last().channel.unwrap(), seam.last().security);
            assert_eq!([text(&channel.ConnectionName), text(&channel.ChannelName)], [expected, "APP"]);
            assert!(security.is_none(), "an empty user means none");
        }
    }
    for connector in both("mq.transport.type=bindings; mq.hostname=; mq.channel=") {
        drop(seam.connect(&connector.unwrap()).unwrap());
        assert_eq!((seam.last().options.Options, seam.last().channel.is_none()), (0x400, true));
    }
}

#[test]
fn its_stores_and_login_are_used_and_its_licence_and_jvm_settings_are_ignored() {
    let (seam, authority) = (Seam::new(), Authority::create());
    authority.issue("app");
    let key = authority.run("openssl", "pkcs8 -topk8 -v2 aes256 -in app.key -passout pass:keypass");
    std::fs::write(
        authority.path("app.pem"),
        [key, std::fs::read(authority.path("app.crt")).unwrap()].concat(),
    )
    .unwrap();
    let keys = format!(
        "mq.username=app; mq.password=passw0rd; mq.ssl.cipher.suite=TLS_RSA_WITH_AES_128_CBC_SHA256; \
         mq.ssl.fips.required=true; mq.tls.keystore.location={}; mq.tls.keystore.type=PEM; mq.tls.key.password=keypass; \
         mq.tls.truststore.location={}; mq.tls.truststore.type=JKS; mq.tls.protocol=TLSv1.2; \
         mq.tls.keymanager.algorithm=SunX509; mq.tls.trustmanager.algorithm=PKIX; \
         mq.tls.secure.random.implementation=SHA1PRNG; confluent.license=x; confluent.topic=_license; \
         confluent.topic.bootstrap.servers=b:9092; confluent.topic.replication.factor=1; security.exit.classpath=; \
         credentials.provider.classpath=; mq.application.name=payments",
        authority.path("app.pem").display(),
        authority.certificate.display()
    );
    for connector in both(&keys).map(Result::unwrap) {
        assert_eq!(connector.warnings, [""; 0]);
        drop(seam.connect(&connector).unwrap());
        let call = seam.last();
        assert_eq!(call.login, ["app", "passw0rd", ""]);
        assert_eq!((call.tls.unwrap().FipsRequired, text(&call.options.ApplName).as_str()), (1, "payments"));
        assert_eq!(text(&call.channel.unwrap().SSLCipherSpec), "TLS_RSA_WITH_AES_128_CBC_SHA256");
        assert!(call.repository.unwrap().presents(&authority, "app.crt"));
    }
    let [source, _] = both("mq.username=app; disable.mqcsp.authentication=true").map(Result::unwrap);
    assert!(source.warnings[0].contains("MQCSP is used") && source.endpoint().user() == Some("app"));
}

#[test]
fn java_classes_and_jndi_are_refused_with_what_to_do_instead() {
    for (setting, advice) in [
        ("mq.connection.list=a:1", "mq.hostname is set too"),
        ("mq.hostname=", "Missing required"),
        ("mq.channel=", "Missing required"),
        ("mq.port=65536", "65535"),
        ("mq.transport.type=direct_http", "client or bindings"),
        ("security.exit.classpath=com.example.Exit", "mq.security.exit"),
        ("security.exit.init.data=s3cret", "mq.security.exit.data"),
        ("credentials.provider.classpath=com.example.Vault", "CommandConfigProvider"),
        ("credentials.provider.key=s3cret", "CommandConfigProvider"),
        ("java.naming.provider.url=ldap://s3cret", "mq.ccdt.url"),
    ] {
        for given in both(setting).map(|outcome| outcome.unwrap_err().to_string()) {
            let key = setting.split('=').next().unwrap();
            assert!(given.lines().count() == 1 && given.contains(key) && given.contains(advice), "{given}");
            assert!(!given.contains("s3cret"), "{given}");
        }
    }
}
