//! The contract, as one test for each clause.

use std::collections::HashMap;
use std::env::{self, VarError};
use std::sync::{Arc, LazyLock};

use mqferry_contract::{SCRIPT, Scratch, Subject};
use mqferry_mq::{Credentials, Endpoint, Transport, load_library};
use mqferry_sandbox::{Options, Sandbox, SandboxMqi};

const KEYS: [&str; 5] = ["manager", "channel", "connection", "user", "library"];

/// A failure is kept, so that every test reports it and none falls back on the sandbox.
static SUBJECT: LazyLock<Result<Subject, String>> = LazyLock::new(|| match env::var("MQFERRY_TEST_MQ") {
    Ok(setting) => named(&setting),
    Err(VarError::NotPresent) => own_sandbox(),
    Err(error) => Err(error.to_string()),
});

macro_rules! as_tests {
    ($($module:ident { $($clause:ident),* $(,)? })*) => {$(
        mod $module {$(
            #[test]
            fn $clause() {
                let subject = super::SUBJECT.as_ref().unwrap_or_else(|cause| panic!("MQFERRY_TEST_MQ: {cause}"));
                mqferry_contract::clauses::$module::$clause(subject);
            }
        )*}
    )*};
}

mqferry_contract::with_clauses!(as_tests);

#[test]
fn every_clause_is_listed() {
    macro_rules! count {
        ($($module:ident { $($clause:ident),* $(,)? })*) => { [$($(stringify!($clause),)*)*].len() };
    }
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../contract/src/clauses")).unwrap();
    let texts = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let written: usize = texts.map(|text| text.matches("\npub fn ").count()).sum();
    assert_eq!(mqferry_contract::with_clauses!(count), written);
}

fn endpoint(manager: &str, channel: &str, address: &str) -> Result<Endpoint, String> {
    Ok(Endpoint::new(
        manager,
        Transport::Client { connection_names: address.parse()?, channel: channel.into() },
    ))
}

fn own_sandbox() -> Result<Subject, String> {
    let sandbox = Box::leak(Box::new(Sandbox::start(Options::default()).expect("the sandbox starts")));
    sandbox.mqsc(SCRIPT).expect("the suite's script runs");
    let endpoint = endpoint("QM1", "DEV.APP.SVRCONN", &format!("127.0.0.1({})", sandbox.port()))?;
    Ok(Subject::new(Arc::new(SandboxMqi::new()), endpoint, Scratch::default()))
}

fn named(setting: &str) -> Result<Subject, String> {
    let values = parse(setting)?;
    let library =
        load_library(values.get("library").map(AsRef::as_ref)).map_err(|error| error.to_string())?;
    let mut endpoint = endpoint(values["manager"], values["channel"], values["connection"])?;
    if let Some(user) = values.get("user") {
        let password =
            env::var("MQFERRY_TEST_MQ_PASSWORD").map_err(|_| "a user needs MQFERRY_TEST_MQ_PASSWORD")?;
        endpoint.credentials = Some(Credentials::password(*user, password));
    }
    Ok(Subject::new(library, endpoint, Scratch::default()))
}

fn parse(setting: &str) -> Result<HashMap<&str, &str>, String> {
    let pairs = setting.split(';').filter(|pair| !pair.trim().is_empty()).map(|pair| {
        let pair = pair.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
        pair.filter(|(key, _)| KEYS.contains(key))
            .ok_or(format!("write KEY=VALUE;... with keys from {KEYS:?}"))
    });
    let values: HashMap<_, _> = pairs.collect::<Result<_, _>>()?;
    match KEYS[..3].iter().find(|key| !values.contains_key(*key)) {
        Some(missing) => Err(format!("{missing} is missing")),
        None => Ok(values),
    }
}

#[test]
fn the_setting_is_read_strictly() {
    let values = parse("manager=QM/1; channel=A.B; connection=a(1),b(2);").unwrap();
    assert_eq!(values, [("manager", "QM/1"), ("channel", "A.B"), ("connection", "a(1),b(2)")].into());
    assert_eq!(parse("").unwrap_err(), "manager is missing");
    assert_eq!(parse("manager=QM1;channel=A").unwrap_err(), "connection is missing");
    assert!(
        parse("manager=QM1;channel=A;connection=a;password=x").unwrap_err().starts_with("write KEY=VALUE")
    );
}
