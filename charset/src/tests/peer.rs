//! Asks `CharsetPeer.java` how the JDK and IBM's client behave.

use std::env::var_os;
use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Peer {
    child: Child,
    answers: BufReader<ChildStdout>,
}

pub struct JavaSet {
    pub name: String,
    pub is_single_byte: bool,
    pub ccsid: Option<i32>,
    pub aliases: Vec<String>,
}

pub struct Outcome<T> {
    /// Where a strict coder stops, in the input's bytes or Java `char`s.
    pub fault: Option<usize>,
    pub lenient: Vec<T>,
}

impl Peer {
    pub fn start() -> Self {
        let set = |variable| var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache =
            || set("XDG_CACHE_HOME").unwrap_or_else(|| set("HOME").expect("HOME is set").join(".cache"));
        let jars = set("MQFERRY_PEERS").unwrap_or_else(|| cache().join("mqferry/peers")).join("jars");
        assert!(jars.exists(), "{} is missing: run scripts/install-peers", jars.display());
        let mut child = Command::new("java")
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"])
            .arg(jars.join("*"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/peers/CharsetPeer.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("java starts");
        let answers = BufReader::new(child.stdout.take().expect("the output is piped"));
        Self { child, answers }
    }

    pub fn sets(&mut self) -> Vec<JavaSet> {
        let describe = |words: Vec<String>| JavaSet {
            name: words[0].clone(),
            is_single_byte: words[1] == "true",
            ccsid: words[2].parse().ok().filter(|&ccsid| ccsid != 0),
            aliases: words[3..].to_vec(),
        };
        self.words("sets").into_iter().map(describe).collect()
    }

    /// Each CCSID that IBM's client knows, in order, with the name of its set.
    pub fn ccsids(&mut self) -> Vec<(i32, String)> {
        self.words("ccsids")
            .iter()
            .map(|words| (words[0].parse().expect("a CCSID"), words[1].clone()))
            .collect()
    }

    pub fn repertoire(&mut self, set: &str) -> Vec<u16> {
        units(&self.ask("repertoire", set, &[])[0])
    }

    pub fn decode(&mut self, set: &str, inputs: &[Vec<u8>]) -> Vec<Outcome<u16>> {
        self.ask("decode", set, inputs).iter().map(|answer| outcome(answer, units)).collect()
    }

    pub fn encode(&mut self, set: &str, texts: &[Vec<u16>]) -> Vec<Outcome<u8>> {
        let bytes =
            |text: &Vec<u16>| text.iter().map(|unit| unit.to_be_bytes()).collect::<Vec<_>>().into_flattened();
        let inputs: Vec<_> = texts.iter().map(bytes).collect();
        self.ask("encode", set, &inputs).iter().map(|answer| outcome(answer, <[u8]>::to_vec)).collect()
    }

    fn words(&mut self, command: &str) -> Vec<Vec<String>> {
        let split =
            |line: &Vec<u8>| String::from_utf8_lossy(line).split_whitespace().map(String::from).collect();
        self.ask(command, "UTF-8", &[]).iter().map(split).collect()
    }

    fn ask(&mut self, command: &str, set: &str, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let mut request = (inputs.len() as u32 + 2).to_be_bytes().to_vec();
        for part in [command.as_bytes(), set.as_bytes()].into_iter().chain(inputs.iter().map(Vec::as_slice)) {
            request.extend_from_slice(&(part.len() as u32).to_be_bytes());
            request.extend_from_slice(part);
        }
        self.child.stdin.as_mut().expect("the input is piped").write_all(&request).expect("the peer listens");
        let answer: Vec<_> = (0..self.number())
            .map(|_| {
                let mut part = vec![0; self.number()];
                self.answers.read_exact(&mut part).expect("the peer answers");
                part
            })
            .collect();
        assert!(inputs.is_empty() || answer.len() == inputs.len());
        answer
    }

    fn number(&mut self) -> usize {
        let mut bytes = [0; 4];
        self.answers.read_exact(&mut bytes).expect("the peer answers");
        u32::from_be_bytes(bytes) as usize
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn outcome<T>(answer: &[u8], read: fn(&[u8]) -> Vec<T>) -> Outcome<T> {
    let (fault, lenient) = answer.split_first_chunk().expect("an offset comes first");
    Outcome { fault: i32::from_be_bytes(*fault).try_into().ok(), lenient: read(lenient) }
}

fn units(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect()
}
