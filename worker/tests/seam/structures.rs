//! The numbers are written out, as the manual's "Constants" has them.

use mqferry_tests::certificates::Authority;
use mqferry_worker::validate;

use crate::configs::{sink, worker};
use crate::recorder::{Seam, text};

const LOCAL_BINDING: i32 = 0x400;
const CLIENT_BINDING: i32 = 0x800;
const RECONNECT: i32 = 0x0100_0000;
const RECONNECT_DISABLED: i32 = 0x0200_0000;
const RECONNECT_Q_MGR: i32 = 0x0400_0000;
const NO_LOGIN: &str = "mq.user.name=; mq.password=";

#[test]
fn a_plain_client_passes_only_a_channel() {
    let call = Seam::new().record("", &format!("{NO_LOGIN}; mq.connection.name.list=a:1, b"));
    assert_eq!(
        (call.queue_manager.as_str(), call.options.Version, call.options.Options),
        ("QM1", 2, CLIENT_BINDING)
    );
    let channel = call.channel.unwrap();
    // MQCHT_CLNTCONN and MQXPT_TCP.
    assert_eq!((channel.Version, channel.ChannelType, channel.TransportType), (9, 6, 2));
    assert_eq!(channel.StrucLength as usize, libmqm_sys::MQCD_LENGTH_9);
    assert_eq!(
        (text(&channel.ChannelName), text(&channel.ConnectionName)),
        ("DEV.APP.SVRCONN".into(), "a(1),b(1414)".into())
    );
    assert_eq!((text(&channel.SSLCipherSpec), text(&channel.SecurityExit)), Default::default());
    assert!(
        call.tls.is_none() && call.security.is_none() && call.balancing.is_none() && call.table.is_empty()
    );
}

#[test]
fn bindings_mode_ignores_the_keys_of_a_channel() {
    let keys = "mq.connection.mode=bindings; mq.ccdt.url=file:///absent; mq.ssl.cipher.suite=*TLS12; \
        mq.ssl.keystore.location=/absent; mq.client.reconnect.options=ANY";
    let seam = Seam::new();
    for (login, version) in [(NO_LOGIN, 1), ("", 5)] {
        let call = seam.record("", &format!("{keys}; {login}"));
        assert_eq!((call.options.Version, call.options.Options), (version, LOCAL_BINDING));
        assert!(call.channel.is_none() && call.tls.is_none() && call.table.is_empty());
    }
}

#[test]
fn the_user_is_sent_with_mqcsp_on_or_off() {
    let seam = Seam::new();
    for (keys, password) in
        [("", "passw0rd"), ("mq.user.authentication.mqcsp=false", "passw0rd"), ("mq.password=", "")]
    {
        let call = seam.record("", keys);
        let security = call.security.unwrap();
        // MQCSP_AUTH_USER_ID_AND_PWD.
        assert_eq!((call.options.Version, security.Version, security.AuthenticationType), (5, 1, 1));
        assert_eq!(call.login, ["app", password, ""]);
    }
}

#[test]
fn a_token_goes_in_a_version_3_mqcsp_of_a_client_that_does_not_reconnect() {
    let call =
        Seam::new().record("", &format!("{NO_LOGIN}; mq.token=a.b.c; mq.client.reconnect.options=ANY"));
    let security = call.security.unwrap();
    // MQCSP_AUTH_ID_TOKEN.
    assert_eq!((call.options.Version, security.Version, security.AuthenticationType), (5, 3, 2));
    assert_eq!(call.login, ["", "", "a.b.c"]);
    assert_eq!(call.options.Options, CLIENT_BINDING | RECONNECT_DISABLED);
}

#[test]
fn each_reconnect_option_is_passed_by_a_source_and_by_a_sink() {
    let seam = Seam::new();
    for (word, option) in
        [("ASDEF", 0), ("any", RECONNECT), ("QMGR", RECONNECT_Q_MGR), ("DISABLED", RECONNECT_DISABLED)]
    {
        let keys = format!("mq.client.reconnect.options={word}");
        drop(seam.connect(&validate(&sink(&keys), &worker("")).unwrap()).unwrap());
        for call in [seam.last(), seam.record("", &keys)] {
            assert_eq!(call.options.Options, CLIENT_BINDING | option, "{word}");
            // With none, the library cannot reconnect.
            assert_eq!(call.channel.unwrap().SharingConversations, 1);
        }
    }
}

#[test]
fn an_application_that_can_be_moved_is_never_moved_within_a_unit_of_work() {
    let seam = Seam::new();
    let call = seam.record("", "mq.application.name=payments in");
    assert_eq!((call.options.Version, text(&call.options.ApplName).as_str()), (7, "payments in"));
    assert!(call.balancing.is_none());

    let call = seam.record("", "mq.application.name=payments; mq.client.reconnect.options=ANY");
    let balancing = call.balancing.unwrap();
    assert_eq!((call.options.Version, text(&balancing.StrucId).as_str(), balancing.Version), (8, "BNO", 1));
    // MQBNO_BALTYPE_SIMPLE, MQBNO_TIMEOUT_NEVER and MQBNO_OPTIONS_NONE.
    assert_eq!((balancing.ApplType, balancing.Timeout, balancing.Options), (0, -2, 0));
}

#[test]
fn a_channel_table_takes_the_place_of_the_channel_and_may_bring_tls() {
    let (seam, authority) = (Seam::new(), Authority::create());
    let trust = format!("mq.ssl.truststore.location={}", authority.certificate.display());
    let secure = r#"{"channel": [{"transmissionSecurity": {"cipherSpecification": "ANY_TLS13"}}]}"#;
    for (content, has_tls) in
        [(r#"{"channel": []}"#, false), (secure, true), ("AMQR\0", false), ("AMQR\0ANY_TLS13 ", true)]
    {
        let path = authority.path("table");
        std::fs::write(&path, content).unwrap();
        let call =
            seam.record("", &format!("mq.ccdt.url=file:{}; mq.queue.manager=*PAY; {trust}", path.display()));
        assert_eq!((call.options.Version, call.queue_manager.as_str()), (6, "*PAY"));
        assert_eq!(call.table, format!("file://{}", path.display()));
        assert_eq!((call.channel.is_some(), call.tls.is_some()), (false, has_tls), "{content}");
    }
    let url = "http://me:pw@tables.invalid/mq/ccdt.json";
    let call =
        seam.record("mq.ccdt.allowed.urls=http://tables.invalid/mq/", &format!("mq.ccdt.url={url}; {trust}"));
    assert_eq!((call.table.as_str(), call.tls.is_some()), (url, true));
}

#[test]
fn a_security_exit_is_named_in_the_channel() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("login_r"), "").unwrap();
    let exit = format!("{}/login(Start)", folder.path().display());
    let allowed = format!("mq.security.exit.allowed.paths=/nowhere,{}", folder.path().display());
    let call = Seam::new().record(&allowed, &format!("mq.security.exit={exit}; mq.security.exit.data=DEBUG"));
    let channel = call.channel.unwrap();
    assert_eq!(
        (channel.Version, text(&channel.SecurityExit), text(&channel.SecurityUserData)),
        (9, exit, "DEBUG".into())
    );
}

#[test]
fn tls_fills_the_channel_and_an_mqsco() {
    let (seam, authority) = (Seam::new(), Authority::create());
    let keys = format!(
        "{NO_LOGIN}; mq.ssl.cipher.suite=SSL_ECDHE_RSA_WITH_AES_256_GCM_SHA384; mq.ssl.peer.name=CN=QM1, O=Bank*; \
         mq.ssl.truststore.location={}",
        authority.certificate.display()
    );
    let call = seam.record("", &keys);
    let (channel, tls) = (call.channel.unwrap(), call.tls.unwrap());
    assert_eq!((call.options.Version, channel.Version, tls.Version, tls.FipsRequired), (4, 9, 6, 0));
    assert_eq!(
        (text(&channel.SSLCipherSpec).as_str(), call.peer_name.as_str()),
        ("ECDHE_RSA_AES_256_GCM_SHA384", "CN=QM1, O=Bank*")
    );
    assert_eq!((text(&tls.StrucId).as_str(), text(&tls.CertificateLabel).as_str()), ("SCO", ""));
    assert!(text(&tls.KeyRepository).ends_with(".p12"));

    let keystore = authority.issue("app").keystore;
    let more = format!(
        "mq.ssl.keystore.location={}; mq.ssl.certificate.label=mine; mq.ssl.fips.required=true",
        keystore.display()
    );
    let call = seam.record("", &format!("{keys}; {more}"));
    let (channel, tls) = (call.channel.unwrap(), call.tls.unwrap());
    assert_eq!((channel.Version, channel.StrucLength as usize), (11, libmqm_sys::MQCD_LENGTH_11));
    assert_eq!((tls.Version, tls.FipsRequired), (6, 1));
    assert_eq!([text(&channel.CertificateLabel), text(&tls.CertificateLabel)], ["mine", "mine"]);
}

#[test]
fn ibms_own_repository_is_passed_as_it_is_to_an_older_client() {
    let (seam, folder) = (Seam::new(), tempfile::tempdir().unwrap());
    let stem = folder.path().join("key").display().to_string();
    std::fs::write(format!("{stem}.kdb"), "").unwrap();
    for (ending, more, version) in
        [("", "", 1), (".kdb", "mq.ssl.fips.required=true", 2), ("", "mq.ssl.certificate.label=a", 5)]
    {
        let call = seam
            .record("", &format!("mq.ssl.cipher.suite=*TLS12; mq.ssl.key.repository={stem}{ending}; {more}"));
        let repository = call.repository.unwrap();
        assert_eq!(
            (call.tls.unwrap().Version, &repository.path, repository.password.as_str()),
            (version, &stem, "")
        );
    }
}
