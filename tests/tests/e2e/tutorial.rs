//! `docs/tutorial.md`, run as it is written but for its ports and the place of the jars.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mqferry_tests::broker::Broker;
use mqferry_tests::process::{Process, free_port};
use mqferry_tests::topic::Topic;
use mqferry_tests::{built, peers, wait};
use tempfile::TempDir;

enum Step {
    /// A `$` line of a `console` block, and what follows it. There, `...` stands for any text.
    Run { command: String, output: String },
    /// A `text` block: lines that `mqferry dev` prints in this order, among others.
    Watch(String),
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn steps() -> Vec<Step> {
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let mut steps = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(lines) = block.strip_prefix("text\n") {
            steps.push(Step::Watch(lines.into()));
            continue;
        }
        let session = block.strip_prefix("console\n$ ").expect("a block is text, or a console's commands");
        for exchange in session.split("\n$ ") {
            let (command, output) = exchange.split_once('\n').unwrap_or((exchange, ""));
            steps.push(Step::Run { command: command.into(), output: output.into() });
        }
    }
    steps
}

fn matches(shown: &str, printed: &str) -> bool {
    fn from_the_start(shown: &str, printed: &str) -> bool {
        let Some((before, after)) = shown.split_once("...") else { return shown == printed };
        printed.strip_prefix(before).is_some_and(|rest| {
            (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|rest| from_the_start(after, rest))
        })
    }
    from_the_start(&shown.trim_end().replace("...\n", "..."), printed.trim_end())
}

/// A folder with the tutorial's files, and the addresses that stand for the usual ones.
struct Reader {
    folder: TempDir,
    rest_port: u16,
    mq_port: u16,
    kafka: String,
}

impl Reader {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let reader = Self { folder, rest_port: free_port(), mq_port: free_port(), kafka: Broker::shared() };
        let examples = fs::read_dir(repository("examples/tutorial")).unwrap();
        let examples =
            examples.map(|file| format!("examples/tutorial/{}", file.unwrap().file_name().display()));
        for path in examples.chain(["tests/peers/OrderTotals.java".into()]) {
            let copy = reader.folder.path().join(&path);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, reader.with_free_ports(&fs::read_to_string(repository(&path)).unwrap())).unwrap();
        }
        reader
    }

    fn with_free_ports(&self, text: &str) -> String {
        text.replace("localhost:8083", &format!("localhost:{}", self.rest_port))
            .replace("localhost(1414)", &format!("localhost({})", self.mq_port))
            .replace("localhost:9092", &self.kafka)
    }

    fn shell(&self, command: &str) -> Command {
        let Self { rest_port, mq_port, .. } = self;
        let default_ports = match command.split(' ').collect::<Vec<_>>()[..] {
            ["mqferry", "dev", ..] => format!("--port {rest_port} --mq-port {mq_port}"),
            ["mqferry", "mq", ..] => format!("--connection 'localhost({mq_port})'"),
            _ => String::new(),
        };
        let jars = peers::jars().display().to_string();
        let command = self.with_free_ports(command).replace("$HOME/.cache/mqferry/peers/jars/*", &jars);

        let mqferry = built::mqferry();
        let programs = Path::new(mqferry.get_program()).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec {command} {default_ports}")]).current_dir(&self.folder);
        for (cleared, _) in mqferry.get_envs() {
            shell.env_remove(cleared);
        }
        let scratch = self.folder.path().display();
        shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        shell.env("no_proxy", "localhost");
        shell.env("JAVA_TOOL_OPTIONS", format!("-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={scratch}"));
        shell
    }

    fn run(&self, command: &str) -> String {
        let output = self.shell(command).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// For a command that runs until Ctrl-C.
    fn start(&self, command: &str, output: &str) -> Process {
        let process = Process::spawn(&mut self.shell(command));
        wait::until(output, || process.log(), |log| matches(output, log));
        process
    }
}

#[test]
fn the_tutorial_streams_copies_of_orders_to_kafka_streams() {
    let reader = Reader::new();
    let (mut dev, mut streams) = (None::<Process>, None);
    for step in steps() {
        match step {
            Step::Run { command, output } if command.starts_with("mqferry dev") => {
                if let Some(mut earlier) = dev.take() {
                    earlier.signal("INT");
                    assert!(earlier.wait().success());
                }
                dev = Some(reader.start(&command, &output));
            }
            Step::Run { command, output } if command.starts_with("java") => {
                streams = Some(reader.start(&command, &output));
            }
            Step::Run { command, output } => {
                let printed = reader.run(&command);
                assert!(matches(&output, &printed), "{command} printed:\n{printed}");
            }
            Step::Watch(lines) => {
                let among_others = format!("...{}", lines.replace('\n', "..."));
                wait::until(&lines, || dev.as_ref().unwrap().log(), |log| matches(&among_others, log));
            }
        }
    }

    let orders = fs::read_to_string(repository("examples/tutorial/orders.jsonl")).unwrap();
    assert_eq!(reader.run("mqferry mq get ORDERS --browse"), orders);
    assert_eq!(reader.run("mqferry mq depth ORDERS.COPY"), "0\n");
    let records = Topic::named(&reader.kafka, "orders").texts();
    assert_eq!(records.len(), 5);
    assert!(!records.iter().any(|record| record.contains("customer") || record.contains("0000-")));

    // By hand from the orders: 2 + 3 + 10 in the first minute, then 4, then 7.
    let log = streams.expect("the tutorial runs Kafka Streams").log();
    let last_totals: BTreeMap<_, _> = log.lines().filter_map(|line| line.split_once(" total ")).collect();
    let minutes = ["2024-04-05T10:00:00Z", "2024-04-05T10:01:00Z", "2024-04-05T10:02:00Z"];
    assert_eq!(last_totals, minutes.into_iter().zip(["15", "4", "7"]).collect());
}
