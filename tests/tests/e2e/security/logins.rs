//! Basic users, named tokens, the read-only role and the audit log.

use mqferry_tests::wait;
use serde_json::json;

use super::{Server, refusal, source};

const EXTENSION: &str = "rest.extension.classes=org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension";
const BOTH: &str = "rest.auth.basic.file=users\nrest.auth.tokens.file=tokens";
const FILES: &[(&str, &str)] =
    &[("users", "# staff\nann=ann:s3cret\nbob: bob-sécret\n"), ("tokens", "ci=ci-t0ken\ndash=dash-t0ken")];
const ANN: &[&str] = &["-u", "ann:ann:s3cret"];
const BOB: &[&str] = &["-u", "bob:bob-sécret"];
const CI: &[&str] = &["--oauth2-bearer", "ci-t0ken"];

#[test]
fn only_health_is_served_without_a_right_login() {
    let server = Server::start(BOTH, FILES);
    for login in
        [ANN, BOB, CI, &["-H", "authorization: bearer ci-t0ken"], &["--anyauth", "-u", "ann:ann:s3cret"]]
    {
        assert!(server.curl("GET /connectors", login).body.ends_with("[]"), "{login:?}");
    }
    for wrong in [
        &[][..],
        &["-u", "ann:ann"],
        &["-u", "ann:"],
        &["-u", "bob:ann:s3cret"],
        &["-u", "ci:ci-t0ken"],
        &["--oauth2-bearer", "ci-t0ke"],
        &["--oauth2-bearer", "ann:s3cret"],
        &["-H", "Authorization: Bearer"],
        &["-H", "Authorization: Basic é!"],
    ] {
        let head = server.curl("GET /connectors", wrong).expect_error(401, "").head;
        assert!(head.contains("www-authenticate: basic realm") && head.contains("www-authenticate: bearer"));
    }
    for path in ["/", "/metrics", "/cluster", "/admin/loggers", "/absent", "/health/../connectors"] {
        server.curl(&format!("GET {path}"), &[]).expect(401);
    }
    for probe in ["/health", "/health/live", "/health/ready"] {
        server.curl(&format!("GET {probe}"), &[]).expect(200);
    }
    Server::start(&format!("{BOTH}\nrest.auth.metrics.public=true"), FILES)
        .curl("GET /metrics", &[])
        .expect(200);
}

#[test]
fn a_changed_or_missing_file_takes_effect_without_a_restart() {
    let server = Server::start(BOTH, FILES);
    server.replace("tokens", "ci=rotated");
    std::fs::remove_file(server.path("users")).unwrap();
    let statuses =
        || [ANN, CI, &["--oauth2-bearer", "rotated"]].map(|login| server.curl("GET /", login).status);
    wait::until("the new logins", statuses, |seen| *seen == [401, 401, 200]);
}

#[test]
fn connects_extension_finds_its_file_through_jaas() {
    let jaas = r#"KafkaConnect {
        org.apache.kafka.connect.rest.basic.auth.extension.PropertyFileLoginModule required
        file="users";
    };"#;
    let options = [("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config=jaas.conf")];
    let server = Server::start_with(EXTENSION, &[FILES[0], ("jaas.conf", jaas)], &options);
    server.curl("GET /connectors", ANN).expect(200);
    server.curl("GET /connectors", &[]).expect(401);
}

#[test]
fn settings_that_would_leave_the_api_open_stop_the_worker() {
    for (settings, expected) in [
        (EXTENSION, "rest.auth.basic.file"),
        (&format!("{EXTENSION},com.example.Sso\n{BOTH}"), "does not support Java REST extensions"),
        ("rest.auth.basic.fiel=users", "rest.auth.basic.fiel"),
        ("rest.auth.basic.file=absent", "cannot read"),
        ("rest.auth.basic.file=/dev/null", "name=secret"),
        ("rest.auth.tokens.file=bare", "name=secret"),
        ("rest.auth.readers=bob", "need a way to log in"),
        ("rest.auth.jwt.issuer=me", "rest.auth.jwt.audience"),
    ] {
        let output = refusal(settings, &[FILES[0], FILES[1], ("bare", "lone-t0ken")]);
        assert!(output.contains(expected) && !output.contains("t0ken"), "{output}");
    }
}

#[test]
fn a_reader_changes_nothing_and_sees_no_password() {
    for roles in ["rest.auth.readers=dash, bob", "rest.auth.writers=ann;ci"] {
        let providers = "config.providers=env\nconfig.providers.env.class=EnvVarConfigProvider";
        let server = Server::start(&format!("{BOTH}\n{roles}\n{providers}"), FILES);
        let config = source(json!({
            "name": "a",
            "mq.password": "mq-hunter2",
            "producer.override.sasl.jaas.config": "x required password=\"hunter2\";",
            "producer.override.ssl.keystore.key": "hunter2${env:PATH}",
            "producer.override.ssl.key.password": "${env:PATH}",
            "value.converter.schema.registry.url": "https://me:hunter2@localhost",
        }));
        server.send("PUT /connectors/a/config", &config, CI).expect(201);
        assert_eq!(server.curl("GET /connectors/a/config", ANN).json(), config);

        for path in
            ["/connectors/a", "/connectors/a/config", "//connectors/a/tasks/", "/connectors?expand=info"]
        {
            let body = server.curl(&format!("GET {path}"), BOB).expect(200).body;
            assert!(body.contains(r#""mq.password":"[hidden]""#) && !body.contains("hunter2"), "{body}");
            assert!(
                body.contains(r#"key.password":"${env:PATH}""#) && body.contains("DEV.QUEUE.1"),
                "{body}"
            );
        }
        server.send("PUT /connector-plugins/MQSourceConnector/config/validate", &config, BOB).expect(200);
        for line in [
            "POST /connectors",
            "PUT /connectors/a/config",
            "PATCH /connectors/a/config",
            "DELETE /connectors/a",
            "PUT /connectors/a/pause",
            "POST /connectors/a/restart",
            "DELETE /connectors/a/offsets",
            "PUT /admin/loggers/root",
            "POST /cluster/restore",
            "GET /cluster/backup",
            "GET //cluster/backup/",
        ] {
            server.send(line, &config, BOB).expect_error(403, "read-only");
        }
    }
}

#[test]
fn each_change_is_logged_with_who_made_it_and_nothing_secret() {
    let server =
        Server::start_with(&format!("{BOTH}\nrest.auth.readers=bob"), FILES, &[("MQFERRY_LOG", "trace")]);
    server.send("PUT /connectors/a/config", &source(json!({"mq.password": "mq-hunter2"})), ANN).expect(201);
    server.curl("GET /connectors/a", ANN).expect(200);
    server.curl("DELETE /connectors/a", BOB).expect(403);
    server.curl("DELETE /connectors/a", &["-u", "ann:wr0ng"]).expect(401);
    // Turning the log down must not be a way to act unseen.
    server.send("PUT /admin/loggers/root", &json!({"level": "ERROR"}), CI).expect(200);
    server.curl("DELETE /connectors/a?access_token=ci-t0ken", CI).expect(204);

    let log = server.process.log();
    let without_port = |line: &str| {
        let (user, rest) = line.split_once("Audit: ")?.1.split_once(" address=127.0.0.1:")?;
        Some(format!("{user} {}", rest.split_once(' ')?.1))
    };
    assert_eq!(
        log.lines().filter_map(without_port).collect::<Vec<_>>(),
        [
            r#"user="ann" method=PUT path="/connectors/a/config" status=201"#,
            r#"user="bob" method=DELETE path="/connectors/a" status=403"#,
            r#"user=- method=DELETE path="/connectors/a" status=401"#,
            r#"user="ci" method=PUT path="/admin/loggers/root" status=200"#,
            r#"user="ci" method=DELETE path="/connectors/a" status=204"#,
        ]
    );
    for secret in ["hunter2", "s3cret", "t0ken", "wr0ng"] {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[test]
fn listening_beyond_loopback_without_authentication_is_a_warning() {
    let warns =
        |settings: &str| Server::start(settings, FILES).process.log().contains("WARN No authentication");
    assert!(warns("listeners=http://0.0.0.0:0"));
    assert!(!warns(&format!("listeners=http://0.0.0.0:0\n{BOTH}")));
    assert!(!warns(""));
}
