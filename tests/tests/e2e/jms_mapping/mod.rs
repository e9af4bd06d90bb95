//! Our JMS mapping against IBM's client, which sends and reads the same messages in one JVM.

mod drafts;
mod odd;
mod view;

use std::sync::Arc;
use std::time::{Duration, Instant};

use mqferry_mq::jms::Style;
use mqferry_mq::{Access, Connection, Destination, Endpoint, Message, Put, Transport};
use mqferry_sandbox::{Options, Sandbox, SandboxMqi};
use mqferry_tests::jms;
use serde_json::{Value, json};

/// Each message is read in these ways: by body style, and with the descriptor's properties or without.
const READINGS: [(Style, bool); 3] = [(Style::Jms, false), (Style::Jms, true), (Style::Mq, false)];

/// Gives each case a queue of its own, and gathers the differences.
struct Bench {
    connection: Connection,
    sandbox: Sandbox,
    queues: usize,
    differences: Vec<String>,
    started: Instant,
}

impl Bench {
    fn start() -> Self {
        let sandbox = Sandbox::start(Options::default()).unwrap();
        sandbox.mqsc("ALTER QMGR MAXHANDS(10000)").unwrap();
        let connection_names = format!("127.0.0.1({})", sandbox.port()).parse().unwrap();
        let endpoint =
            Endpoint::new("QM1", Transport::Client { connection_names, channel: "DEV.APP.SVRCONN".into() });
        let connection = Connection::connect(Arc::new(SandboxMqi::new()), &endpoint).unwrap();
        Self { connection, sandbox, queues: 0, differences: Vec::new(), started: Instant::now() }
    }

    fn new_queue(&mut self) -> Destination {
        self.queues += 1;
        self.sandbox.mqsc(&format!("DEFINE QLOCAL(Q{}) DEFPRTY(2)", self.queues)).unwrap();
        format!("Q{}", self.queues).parse().unwrap()
    }

    fn put(&mut self, queue: &Destination, message: &Message) {
        let queue = self.connection.open_for_forwarding(queue).unwrap();
        self.connection.put(&queue, message, Put::Synchronous).unwrap();
        self.connection.commit().unwrap();
    }

    /// The message stays in the unit of work.
    fn get(&mut self, queue: &Destination) -> Message {
        let queue = self.connection.open(queue, Access::Get).unwrap();
        self.connection.get(&queue, Duration::ZERO).unwrap().expect("a message is there")
    }

    fn take(&mut self, queue: &Destination) -> Message {
        let message = self.get(queue);
        self.connection.commit().unwrap();
        message
    }

    fn note(&mut self, case: impl std::fmt::Display, difference: String) {
        self.differences.push(format!("{case:.300}\n    {difference}", case = case.to_string()));
    }

    fn compare_readings(&mut self, case: &str, message: &Message, reports: &[Value]) {
        for (reading, report) in READINGS.into_iter().zip(reports) {
            for difference in view::differences(message, reading, report) {
                self.note(case, format!("read as {reading:?}, {difference}"));
            }
        }
    }

    fn compare_sending(&mut self, case: &drafts::Case, queue: &Destination, results: &[Value]) {
        let [sent, _commit, reports @ ..] = results else { panic!("too few results") };
        let ours = case.send(queue, sent[0]["timestamp"].as_i64().unwrap_or(0));
        let ours = match (ours, sent.is_array()) {
            (Err(_), false) if case.is_refused => return,
            (Ok(ours), true) if !case.is_refused => ours,
            (ours, _) => {
                return self.note(case, format!("the client gave {sent}, and we {:?}", ours.map(drop)));
            }
        };
        let theirs = self.take(queue);
        self.compare_readings(&case.to_string(), &theirs, reports);
        if ours.data != theirs.data {
            self.note(case, format!("the client wrote {:?}\n    and we {:?}", theirs.data, ours.data));
        }
        // The queue manager counts the client's expiry down, and fills in the defaults of both.
        let (asked, left) = (ours.descriptor.expiry_tenths(), theirs.descriptor.expiry_tenths());
        let waited = if asked < 0 { 0 } else { self.started.elapsed().as_millis() as i32 / 100 + 1 };
        if !(asked - waited..=asked).contains(&left) {
            self.note(case, format!("the client's expiry was {left} tenths, and ours {asked}"));
        }
        self.put(queue, &ours);
        let [ours, theirs] =
            [self.take(queue), theirs].map(|message| senders_part(message, case.sets_context()));
        if let Some(at) = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs) {
            self.note(
                case,
                format!("byte {at} of the client's MQMD is {}, and ours {}", theirs[at], ours[at]),
            );
        }
    }
}

/// The MQMD, without what the queue manager chose.
fn senders_part(mut message: Message, sets_context: bool) -> Vec<u8> {
    let (message_id, context, group_id) = (48..72, 196..324, 324..348);
    message.descriptor.set_expiry_tenths(0);
    let mut bytes = message.descriptor.to_bytes();
    for id in [message_id, group_id] {
        if bytes[id.clone()].starts_with(b"AMQ QM1") {
            bytes[id].fill(0);
        }
    }
    if !sets_context {
        bytes[context].fill(0);
    }
    // MQ takes a NUL and a blank for the same padding.
    for text in [100..208, 240..272, 276..324] {
        bytes[text].iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = b' ');
    }
    bytes
}

fn browsing(queue: &Destination) -> [Value; READINGS.len()] {
    READINGS.map(|(style, mqmd)| {
        let style = if style == Style::Jms { "jms" } else { "mq" };
        json!({"do": "browse", "queue": queue.queue(), "bodyStyle": style, "mqmd": mqmd, "mayFail": true})
    })
}

#[test]
fn we_write_and_read_what_ibms_client_does() {
    let (mut bench, mut steps) = (Bench::start(), Vec::new());
    let drafts: Vec<_> = drafts::all().into_iter().map(|case| (case, bench.new_queue())).collect();
    for (case, queue) in &drafts {
        steps.push(
            json!({"do": "put", "queue": case.uri(queue), "messages": [case.message], "mayFail": true}),
        );
        steps.push(json!({"do": "commit"}));
        steps.extend(browsing(queue));
    }
    let odd: Vec<_> = odd::all().into_iter().map(|message| (message, bench.new_queue())).collect();
    for (number, (message, queue)) in odd.iter().enumerate() {
        bench.put(queue, message);
        if number % 10 == 0 {
            bench.get(queue);
            bench.connection.back_out().unwrap();
        }
        steps.extend(browsing(queue));
    }

    let results = jms::run(bench.sandbox.port(), &steps);

    let (of_drafts, of_odd) = results.split_at(drafts.len() * (2 + READINGS.len()));
    for ((case, queue), results) in drafts.iter().zip(of_drafts.chunks(2 + READINGS.len())) {
        bench.compare_sending(case, queue, results);
    }
    for ((_, queue), reports) in odd.iter().zip(of_odd.chunks(READINGS.len())) {
        let message = bench.take(queue);
        bench.compare_readings(&format!("{queue} {:?}", message.data), &message, reports);
    }
    assert!(
        bench.differences.is_empty(),
        "{} differences:\n{}",
        bench.differences.len(),
        bench.differences.join("\n")
    );
}
