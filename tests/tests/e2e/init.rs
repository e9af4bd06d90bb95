//! `mqferry init` and `mqferry completions`.

use std::path::Path;
use std::process::{Command, Output};

use mqferry_tests::broker::Broker;
use mqferry_tests::built;
use mqferry_tests::process::Process;
use mqferry_tests::route::Route;
use mqferry_tests::topic::unique;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::Value;

fn run(folder: &Path, line: &str) -> Output {
    built::mqferry().args(line.split(' ')).current_dir(folder).output().unwrap()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

const OPTIONS: &str =
    "--mq-queue-manager QM1 --mq-connection-name-list localhost(1414) --mq-channel C --mq-queue Q --topic T";

#[test]
fn init_writes_each_format_so_that_check_passes_without_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    for (kind, route) in [("source", "from queue Q to topic T"), ("sink", "from topic T to queue Q")] {
        for format in ["json", "yaml", "properties"] {
            for more in ["", " --exactly-once --mq-user app --mq-password 007 --body bytes"] {
                let text =
                    printed(run(folder.path(), &format!("init {kind} {OPTIONS} --format {format}{more}")));
                std::fs::write(folder.path().join(format!("c.{format}")), text).unwrap();
                let check = run(folder.path(), &format!("check c.{format}"));
                assert!(check.stderr.is_empty(), "{check:?}");
                let said = printed(check);
                assert!(said.contains(&format!("q-{kind} is a valid {kind}, {route}")), "{said}");
                assert_eq!(
                    said.contains("exactly once, with state queue Q.STATE"),
                    !more.is_empty(),
                    "{said}"
                );
            }
        }
    }
}

#[test]
fn init_names_the_option_at_fault_and_replaces_no_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.mqsc"), "old").unwrap();
    for (options, cause) in [
        ("--mq-queue a;b --topic T", "--mq-queue"),
        ("--mq-queue Q --topic a/b", "--topic"),
        ("--mq-queue Q --topic T --mq-connection-name-list host(x)", "--mq-connection-name-list"),
        ("--mq-queue Q --topic T --exactly-once Q", "--exactly-once"),
        ("--mq-queue Q --topic T --exactly-once=", "--exactly-once"),
        ("--mq-queue topic://prices --mqsc", "local queues"),
        ("--mq-queue Q --topic T -o new.json --mqsc old.mqsc", "exists already"),
    ] {
        let output = run(folder.path(), &format!("init sink {options}"));
        assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("old.mqsc")).unwrap(), "old");
    assert!(!folder.path().join("new.json").exists());
}

#[test]
fn init_sets_up_a_sandbox_in_which_its_connectors_move_messages() {
    let worker = Worker::start(&Broker::shared());
    let folder = worker.folder();
    for guarantee in ["", " --exactly-once"] {
        let topic = Route::shared().topic;
        let options = |kind, queue| {
            format!(
                "init {kind} --mq-channel {queue} --mq-queue {queue} --mq-user app --mq-password passw0rd{guarantee}"
            )
        };
        let (ends, mut sandbox) = ([("source", "Orders.In"), ("sink", "Orders.Out")], built::mqferry());
        sandbox.args(["sandbox", "--port", "0"]).current_dir(folder);
        for (kind, queue) in ends {
            let script = printed(run(folder, &format!("{} --mqsc", options(kind, queue))));
            assert!(script.lines().all(|line| line.len() <= 72), "{script}");
            std::fs::write(folder.join(kind), script).unwrap();
            sandbox.args(["--mqsc", kind]);
        }
        let mut sandbox = Process::spawn(&mut sandbox);
        let port = sandbox.wait_for_log("listening on 127.0.0.1:").split_once('.').unwrap().0.to_owned();
        assert!(!sandbox.log().contains("skipped"), "{}", sandbox.log());
        let address = format!("127.0.0.1({port})");
        for (kind, queue) in ends {
            let own =
                format!("--mq-connection-name-list {address} --topic {} --name {}", topic.name, unique(kind));
            let file = printed(run(folder, &format!("{} {own}", options(kind, queue))));
            worker.rest.create(&serde_json::from_str::<Value>(&file).unwrap());
        }

        let mq = |verb: &str| {
            format!("mq {verb} --connection {address} --library sandbox --user admin --password passw0rd")
        };
        std::fs::write(folder.join("input"), "é\n").unwrap();
        let mut put = built::mqferry();
        put.args(mq("put Orders.In").split(' ')).stdin(std::fs::File::open(folder.join("input")).unwrap());
        printed(put.output().unwrap());
        wait::until("the message", || printed(run(folder, &mq("get Orders.Out"))), |got| got == "é\n");
    }
}

#[test]
fn init_grants_no_authority_that_the_connector_can_do_without() {
    let folder = Worker::prepare(&Broker::shared(), "");
    for (kind, guarantee) in
        [("source", ""), ("source", " --exactly-once"), ("sink", ""), ("sink", " --exactly-once")]
    {
        let (route, file) = (Route::shared(), unique("file"));
        let line = format!(
            "init {kind} --mq-connection-name-list 127.0.0.1({}) --mq-queue Q --topic {} --mq-user app --mq-password \
             passw0rd -o {file}.yaml --mqsc {file}.mqsc{guarantee}",
            route.sandbox.port(),
            route.topic.name
        );
        printed(run(folder.path(), &line));
        let script = std::fs::read_to_string(folder.path().join(format!("{file}.mqsc"))).unwrap();
        route.mqsc(&script);
        let check = || run(folder.path(), &format!("check {file}.yaml --connect --worker worker.properties"));
        printed(check());

        let joined = script.replace("+\n", "");
        let grants = Vec::from_iter(joined.lines().filter_map(|line| line.split_once(" AUTHADD(")));
        assert_eq!(grants.len(), if guarantee.is_empty() { 2 } else { 3 });
        for (record, authorities) in grants {
            for authority in authorities.trim_end_matches(')').split(',') {
                // A sink runs without it, and only the queue's depth is unknown.
                if (kind, authorities, authority) == ("sink", "PUT,INQ)", "INQ") {
                    continue;
                }
                route.mqsc(&format!("{record} AUTHRMV({authority})"));
                assert!(!check().status.success(), "{kind}{guarantee} needs no {authority} in {record}");
                route.mqsc(&format!("{record} AUTHADD({authority})"));
            }
        }
        let login =
            format!("--user app --password passw0rd --connection 127.0.0.1({})", route.sandbox.port());
        assert_eq!(printed(run(folder.path(), &format!("mq depth Q --library sandbox {login}"))), "0\n");
    }
}

#[test]
fn completions_let_bash_finish_a_command_and_an_option() {
    let script = printed(built::mqferry().args(["completions", "bash"]).output().unwrap());
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, script.as_bytes()).unwrap();
    let complete = |words: &[&str]| {
        let ask = r#"source "$0"; COMP_WORDS=(mqferry "$@"); COMP_CWORD=$#
            _mqferry mqferry "${COMP_WORDS[$#]}" "${COMP_WORDS[$#-1]}"; echo "${COMPREPLY[@]}""#;
        printed(Command::new("bash").args(["-c", ask]).arg(file.path()).args(words).output().unwrap())
    };
    assert_eq!(complete(&["connectors", "pa"]), "pause\n");
    assert_eq!(complete(&["init", "sink", "--mq-cha"]), "--mq-channel\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(
            printed(built::mqferry().args(["completions", shell]).output().unwrap()).contains("mq-channel")
        );
    }
}
