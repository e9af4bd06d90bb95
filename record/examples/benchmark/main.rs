//! The CPU time that a chain of five transforms takes for each record, JSON in to JSON out, beside Connect's.
//!
//! `scripts/benchmark records` runs this, with the command that starts `RecordsBenchmark` as its arguments.

mod orders;

use std::error::Error;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;

use bytes::Bytes;
use mqferry_config::{Config, Findings};
use mqferry_record::converter::json;
use mqferry_record::{Chain, Converter, Record};

type Outcome<T> = Result<T, Box<dyn Error>>;

const ORDERS: usize = 1000;
const WARMING_SECONDS: f64 = 10.0;
const ROUND_SECONDS: f64 = 1.0;
const ROUNDS: usize = 5;

const CHAIN: [(&str, &str); 13] = [
    ("transforms", "flatten,mask,drop,insert,cast"),
    ("transforms.flatten.type", "org.apache.kafka.connect.transforms.Flatten$Value"),
    ("transforms.flatten.delimiter", "_"),
    ("transforms.mask.type", "org.apache.kafka.connect.transforms.MaskField$Value"),
    ("transforms.mask.fields", "creditcard_number"),
    ("transforms.mask.replacement", "****"),
    ("transforms.drop.type", "org.apache.kafka.connect.transforms.ReplaceField$Value"),
    ("transforms.drop.exclude", "customer_name"),
    ("transforms.insert.type", "org.apache.kafka.connect.transforms.InsertField$Value"),
    ("transforms.insert.static.field", "origin"),
    ("transforms.insert.static.value", "mq"),
    ("transforms.cast.type", "org.apache.kafka.connect.transforms.Cast$Value"),
    ("transforms.cast.spec", "order_quantity:int16"),
];

trait Contestant {
    fn process_id(&self) -> u32;
    /// Converts every order, this many times over.
    fn run(&mut self, passes: usize) -> Outcome<()>;

    /// Microseconds of CPU time for each record, over about `seconds` of it.
    fn measure(&mut self, seconds: f64) -> Outcome<f64> {
        const PASSES: usize = 10;
        let (start, mut records) = (cpu_seconds(self.process_id())?, 0);
        loop {
            self.run(PASSES)?;
            records += PASSES * ORDERS;
            let spent = cpu_seconds(self.process_id())? - start;
            if spent >= seconds {
                return Ok(spent * 1e6 / records as f64);
            }
        }
    }
}

/// User and system time of all threads, which Linux counts in hundredths of a second.
fn cpu_seconds(process_id: u32) -> Outcome<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{process_id}/stat"))?;
    stat.split(' ').skip(13).take(2).map(|ticks| Ok(ticks.parse::<f64>()? / 100.0)).sum()
}

struct Ours {
    converter: Arc<dyn Converter>,
    chain: Chain,
    orders: Vec<Bytes>,
}

impl Ours {
    fn new(orders: &[String]) -> Outcome<Self> {
        let config: Config = CHAIN.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        let mut findings = Findings::default();
        let chain = Chain::configure(&config, &mut findings).ok_or_else(|| format!("{findings:?}"))?;
        Ok(Self {
            converter: json::schemaless(),
            chain,
            orders: orders.iter().cloned().map(Bytes::from).collect(),
        })
    }

    fn convert(&self, order: &Bytes) -> Outcome<Bytes> {
        let value = self.converter.read(Some(order.clone()))?;
        let mut record = Record { topic: "orders".into(), value, ..Record::default() };
        for step in &self.chain.steps {
            step.apply_in_place(&mut record)?.then_some(()).ok_or("a record was dropped")?;
        }
        Ok(self.converter.write(record.value)?.ok_or("a record became a tombstone")?)
    }
}

impl Contestant for Ours {
    fn process_id(&self) -> u32 {
        std::process::id()
    }

    fn run(&mut self, passes: usize) -> Outcome<()> {
        for order in self.orders.iter().cycle().take(passes * ORDERS) {
            black_box(self.convert(black_box(order))?);
        }
        Ok(())
    }
}

/// It exits when its input closes.
struct Connect {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Connect {
    fn start(orders: &[String]) -> Outcome<Self> {
        let mut command = std::env::args().skip(1);
        let mut child = Command::new(command.next().ok_or("run this as scripts/benchmark records")?)
            .args(command)
            .args(CHAIN.map(|(key, value)| format!("{key}={value}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("it has no pipes")?;
        writeln!(input, "{}\n", orders.join("\n"))?;
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    fn line(&mut self) -> Outcome<String> {
        Ok((&mut self.output).lines().next().ok_or("the JVM has ended")??)
    }
}

impl Contestant for Connect {
    fn process_id(&self) -> u32 {
        self.child.id()
    }

    fn run(&mut self, passes: usize) -> Outcome<()> {
        writeln!(self.input, "{passes}")?;
        self.line().map(drop)
    }
}

fn compare(name: &str, orders: &[String]) -> Outcome<()> {
    let (mut ours, mut connect) = (Ours::new(orders)?, Connect::start(orders)?);
    for order in &ours.orders {
        let (made, expected) = (ours.convert(order)?, connect.line()?);
        if made != expected {
            return Err(format!("Connect writes {expected:?}, and mqferry {made:?}").into());
        }
    }
    connect.measure(WARMING_SECONDS)?;
    ours.measure(ROUND_SECONDS)?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (theirs, own) = (connect.measure(ROUND_SECONDS)?, ours.measure(ROUND_SECONDS)?);
        rounds.push([theirs, own, theirs / own]);
    }
    let title = format!("{name}, {} bytes", orders.iter().map(String::len).sum::<usize>() / ORDERS);
    println!("{title:<52}{:>10}{:>10}{:>10}", "median", "least", "most");
    let figures =
        ["Connect, µs of CPU for each record", "mqferry, µs of CPU for each record", "times as fast"];
    for (index, figure) in figures.into_iter().enumerate() {
        rounds.sort_by(|a, b| a[index].total_cmp(&b[index]));
        let [median, least, most] = [ROUNDS / 2, 0, ROUNDS - 1].map(|round| rounds[round][index]);
        println!("  {figure:<50}{median:>10.2}{least:>10.2}{most:>10.2}");
    }
    drop(connect.input);
    connect.child.wait()?;
    Ok(())
}

fn main() -> Outcome<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    compare("A small order", &Vec::from_iter((0..ORDERS).map(|_| orders::small(&mut rng))))?;
    compare("A large order", &Vec::from_iter((0..ORDERS).map(|_| orders::large(&mut rng))))
}
