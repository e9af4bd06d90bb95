//! Option names and syntax are those of Kafka's, the JDK's and Strimzi's manuals.

use super::*;

const SECRET: &str = "s3cret";

/// `settings` are lines, each a connector's if it starts with `+`.
fn read(settings: &str) -> Result<Security, String> {
    let pairs = settings.lines().map(|line| line.trim().split_once('=').unwrap());
    let config: BTreeMap<String, String> = pairs.map(|(key, value)| (key.into(), value.into())).collect();
    let mut layers = Layers::default();
    layers.add(&config, "", false);
    layers.add(&config, "+", true);
    let worker = config.iter().filter(|(key, _)| !key.starts_with('+')).map(|(k, v)| (k.clone(), v.clone()));
    Security::read(&layers, &worker.collect()).map_err(|flaw| flaw.problem.message)
}

fn sasl(mechanism: &str, login: &str, more: &str) -> Result<Security, String> {
    read(&format!("{PROTOCOL}=sasl_plaintext\n{MECHANISM}={mechanism}\n{JAAS}={login}\n{more}"))
}

fn native(security: &Security, key: &str) -> Option<String> {
    let mut config = ClientConfig::new();
    security.apply(&mut config).unwrap();
    config.get(key).map(Into::into)
}

#[test]
fn a_login_is_read_as_java_reads_it() {
    for (written, password) in [
        (r#""a b;=c""#, "a b;=c"),
        (r#"'it"s'"#, "it\"s"),
        (r#""q\"\\\t\101\477\z""#, "q\"\\\tA'7z"),
        ("bare-word_$1.x", "bare-word_$1.x"),
        (r#"/* no */ "//yes" /***/"#, "//yes"),
    ] {
        let login = format!("a.b.ScramLoginModule REQUIRED username = u password={written} ; // end");
        let security = sasl("SCRAM-SHA-512", &login, "").unwrap();
        assert_eq!(native(&security, "sasl.password").unwrap(), password);
    }
}

#[test]
fn a_fault_is_named_and_no_secret_is_quoted() {
    let handler = "sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler";
    let with_url = |url| format!("{handler}\nsasl.oauthbearer.token.endpoint.url={url}");
    for (mechanism, login, more, expected) in [
        ("PLAIN", "PlainLoginModule required username=u password=s3cret", "", "semicolon"),
        ("PLAIN", "PlainLoginModule required username=u password=\"s3cret;", "", "not closed"),
        ("PLAIN", "PlainLoginModule required username=u password=a s3cret;", "", "option 3 is malformed"),
        ("PLAIN", "PlainLoginModule required username=u password=s3cret!;", "", "double quotes"),
        ("PLAIN", r#"PlainLoginModule required username=u password="s3cret\0";"#, "", "U+0000"),
        ("PLAIN", "PlainLoginModule password=s3cret;", "", "required is missing"),
        ("PLAIN", "PlainLoginModule required password=s3cret;", "", "username is missing"),
        ("PLAIN", "s3cret required;", "", "needs PlainLoginModule"),
        ("PLAIN", "A required; B required a=s3cret;", "", "only one"),
        ("PLAIN", "", "", "Missing required configuration \"sasl.jaas.config\""),
        ("", "PlainLoginModule required password=s3cret;", "", "\"sasl.mechanism\""),
        ("AWS_MSK_IAM", "IAMLoginModule required;", "", "expected PLAIN"),
        ("SCRAM-SHA-256", "ScramLoginModule required tokenauth=true password=s3cret;", "", "delegation"),
        ("PLAIN", "PlainLoginModule required;", "sasl.login.class=my.Own", "Java classes"),
        ("OAUTHBEARER", "OAuthBearerLoginModule required clientSecret=s3cret;", "", "StringClaim_sub"),
        ("OAUTHBEARER", "OAuthBearerLoginModule required;", handler, "token.endpoint.url"),
        ("OAUTHBEARER", "OAuthBearerLoginModule required;", &with_url("https://u:s3cret@h/"), "no user"),
        (
            "OAUTHBEARER",
            "OAuthBearerLoginModule required clientId=a;",
            &with_url("http://h/"),
            "clientSecret",
        ),
        (
            "OAUTHBEARER",
            "OAuthBearerLoginModule required extension_a1=s3cret;",
            &with_url("file:/token"),
            "extension",
        ),
    ] {
        let message = sasl(mechanism, login, more).unwrap_err();
        assert!(message.contains(expected) && !message.contains(SECRET), "{login}: {message}");
    }
    let security = sasl("PLAIN", "PlainLoginModule required username=u password=s3cret;", "").unwrap();
    assert!(!format!("{security:?}").contains(SECRET));
}

#[test]
fn no_login_text_panics() {
    let (mut random, pieces) =
        (fastrand::Rng::with_seed(1), ["a", " ", "=", ";", "\"", "'", "\\", "/", "*", "7", "é", "\n"]);
    let accepted = (0..20_000).filter(|_| {
        let text: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        Login::parse(&format!("M required a={text};")).is_ok()
    });
    assert!(accepted.count() > 0);
}

#[test]
fn a_connector_takes_tokens_only_from_where_the_worker_allows() {
    let outcome = |url: &str, worker: &str| {
        let handler = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler";
        let more = format!("{LOGIN_HANDLER}={handler}\n+sasl.oauthbearer.token.endpoint.url={url}\n{worker}");
        sasl("OAUTHBEARER", "OAuthBearerLoginModule required clientId=a clientSecret=b;", &more)
    };
    for url in ["file:/token", "https://issuer.test/token"] {
        assert!(outcome(url, "").unwrap_err().contains(ALLOWED_URLS));
        assert!(outcome(url, &format!("{ALLOWED_URLS}=https://other.test, {url}")).is_ok());
        let as_workers = outcome(url, &format!("producer.sasl.oauthbearer.token.endpoint.url={url}"));
        assert_eq!(as_workers.is_ok(), url.starts_with("https"));
    }
    let strimzi = format!(
        "{LOGIN_HANDLER}=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler
         +{JAAS}=OAuthBearerLoginModule required oauth.access.token.location=\"/token\";"
    );
    assert!(sasl("OAUTHBEARER", "", &strimzi).unwrap_err().contains(ALLOWED_URLS));
}

#[test]
fn kerberos_is_translated_and_needs_its_feature() {
    let translate = |options: &str| {
        let mut layers = Layers::default();
        layers.add(&[("sasl.kerberos.service.name".into(), "kafka".into())].into(), "", false);
        let login = Login::parse(&format!("Krb5LoginModule required {options};")).unwrap();
        let native = kerberos::translate(&layers, &login).map_err(|flaw| flaw.problem.message)?;
        Ok::<_, String>(Vec::from_iter(native.iter().map(|(key, value)| format!("{}={value}", &key[14..]))))
    };
    assert_eq!(
        translate(r#"useKeyTab=true storeKey=true keyTab="/etc/a.keytab" principal="a/b@EXAMPLE.COM""#)
            .unwrap(),
        ["service.name=kafka", "keytab=/etc/a.keytab", "principal=a/b@EXAMPLE.COM"]
    );
    assert_eq!(
        translate("useTicketCache=true serviceName=other").unwrap(),
        ["service.name=other", "min.time.before.relogin=0"]
    );
    for principal in ["a b", "a;b", "$a", "-a"] {
        let refused = translate(&format!("useKeyTab=true keyTab=k principal=\"{principal}\""));
        assert!(refused.unwrap_err().contains("principal may hold only"));
    }
    let outcome = sasl("", "Krb5LoginModule required useTicketCache=true serviceName=kafka;", "");
    assert_eq!(outcome.is_ok(), cfg!(feature = "kerberos"));
    assert!(outcome.err().is_none_or(|message| message.contains("--features kerberos")));
}

/// The pairs are from OpenSSL's `ciphers` manual.
#[test]
fn cipher_suites_get_openssls_names() {
    let java = "TLS_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_RSA_WITH_AES_128_CBC_SHA256,\
                TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256";
    let security = read(&format!("{PROTOCOL}=SSL\nssl.cipher.suites={java}")).unwrap();
    assert_eq!(
        native(&security, "ssl.cipher.suites").unwrap(),
        "ECDHE-RSA-AES256-GCM-SHA384:AES128-SHA256:ECDHE-ECDSA-CHACHA20-POLY1305"
    );
}

#[test]
fn an_empty_value_turns_off_the_host_name_check_but_not_tls() {
    let key = "ssl.endpoint.identification.algorithm";
    assert_eq!(native(&read(&format!("{PROTOCOL}=SSL")).unwrap(), key).unwrap(), "https");
    let security = read(&format!("{PROTOCOL}=SSL\n+{PROTOCOL}=\n+{key}=")).unwrap();
    assert_eq!([PROTOCOL, key].map(|key| native(&security, key).unwrap()), ["SSL", "none"]);
}
