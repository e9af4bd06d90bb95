//! What the guard does for the console. `scripts/check-console` has the browser's side.

use serde_json::json;

use super::{Server, source};

const SETTINGS: &str = "rest.auth.basic.file=users\nrest.auth.tokens.file=tokens\nrest.auth.readers=bob";
const FILES: &[(&str, &str)] = &[("users", "ann=a\nbob=b"), ("tokens", "ci=t0ken")];
const CONSOLE: &str = "X-Requested-With: mqferry-console";
const ANN: &[&str] = &["-u", "ann:a"];
const ANNS_CONSOLE: &[&str] = &["-u", "ann:a", "-H", CONSOLE];
const BOBS_CONSOLE: &[&str] = &["-u", "bob:b", "-H", CONSOLE];

#[test]
fn the_consoles_files_need_no_login_and_all_that_it_shows_does() {
    let server = Server::start(&format!("{SETTINGS}\nrest.allowed.hosts=mq.example"), FILES);
    server.curl("GET /console/", &[]).expect(200);
    server.curl("GET /console/main.js", &[]).expect(200);
    server.curl("GET /console/", &["-H", "Host: other.example"]).expect(403);
    for line in ["GET /session", "GET /cluster/activity", "GET /console/../connectors", "POST /console/"] {
        let head = server.curl(line, &["-H", CONSOLE]).expect(401).head;
        assert!(head.contains("authenticate: form ") && head.contains("authenticate: bearer "), "{head}");
        assert!(!head.contains("basic"), "{head}");
    }
    for (login, user, role) in [(ANNS_CONSOLE, "ann", "writer"), (BOBS_CONSOLE, "bob", "reader")] {
        let session = server.curl("GET /session", login).json();
        assert_eq!((&session["user"], &session["role"]), (&json!(user), &json!(role)));
        server.curl("GET /cluster/activity", login).expect(200);
    }
}

#[test]
fn a_writers_console_is_sent_no_secret_and_can_still_validate_an_edit() {
    let server = Server::start(SETTINGS, FILES);
    let secrets = json!({
        "mq.password": "s3cret",
        "mq.message.body.jms": "true",
        "transforms": "token,secret",
        "transforms.token.type": "org.apache.kafka.connect.transforms.Cast$Value",
        "transforms.token.spec": "int32",
        "transforms.secret.type": "RegexRouter",
        "transforms.secret.regex": ".+",
        "transforms.secret.replacement": "s3cret",
    });
    let mut config = source(secrets);
    config["mq.application.name"] = json!("x://u:s3cret@h");
    let created = server.send("PUT /connectors/a/config", &config, ANNS_CONSOLE).expect(201);
    assert!(!created.body.contains("s3cret"));
    assert_eq!(server.curl("GET /connectors/a/config", ANN).json()["mq.password"], "s3cret");
    let masked = server.curl("GET /connectors/a/config", ANNS_CONSOLE).json();
    assert_eq!([&masked["mq.password"], &masked["transforms.token.spec"]], ["[hidden]"; 2]);

    // `[hidden]` names no type, so it is valid only where it stands for what is stored.
    for (login, errors) in [(ANNS_CONSOLE, 0), (ANN, 1), (BOBS_CONSOLE, 1)] {
        let reply = server.send("PUT /connector-plugins/MQSourceConnector/config/validate", &masked, login);
        assert_eq!(reply.json()["error_count"], errors, "{login:?}");
        assert!(!reply.body.contains("s3cret"), "{login:?}");
    }
    let trial = server.send("POST /try", &json!({"config": masked, "value": "7"}), ANNS_CONSOLE).expect(200);
    assert!(trial.json()["outcome"] == "delivered" && !trial.body.contains("s3cret"), "{}", trial.body);
}
