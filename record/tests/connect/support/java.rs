//! Compiles and runs the Java programs in `tests/peers`.

use std::env::var_os;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, thread};

const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
const SETTING: [&str; 4] =
    ["-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"];

/// Sends `questions` to `tests/peers/<class>.java`, one a line, and returns its line for each.
pub fn ask(class: &str, questions: &[impl AsRef<str> + Sync]) -> Vec<String> {
    let answers = run(class, &[], questions);
    assert_eq!(answers.len(), questions.len(), "{class} must print one line for each that it reads");
    answers
}

/// The same with arguments, and any number of lines back. Lines are UTF-8, and only `\n` ends one.
pub fn run(class: &str, arguments: &[&str], lines: &[impl AsRef<str> + Sync]) -> Vec<String> {
    assert!(lines.iter().all(|line| !line.as_ref().contains(['\n', '\r'])), "a line holds a line break");
    let mut child = Command::new("java")
        .args(QUICK_START)
        .args(SETTING)
        .arg("-cp")
        .arg(env::join_paths([compiled(class), jars()]).unwrap())
        .arg(class)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("java is missing: run scripts/install-peers");
    let mut input = BufWriter::new(child.stdin.take().unwrap());
    let output = thread::scope(|scope| {
        // If the peer dies, its status and its errors say more than the broken pipe.
        scope.spawn(move || lines.iter().try_for_each(|line| writeln!(input, "{}", line.as_ref())));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{class} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).expect("a peer prints UTF-8");
    printed.split_terminator('\n').map(str::to_owned).collect()
}

/// The folder of the peer's classes, named after its source so that an edit compiles it again.
fn compiled(class: &str) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/peers/{class}.java"));
    let mut hasher = DefaultHasher::new();
    fs::read(&source).unwrap_or_else(|error| panic!("{}: {error}", source.display())).hash(&mut hasher);
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{class}-{:016x}", hasher.finish()));
    fs::create_dir_all(&classes).unwrap();

    let lock = File::create(classes.join("lock")).unwrap();
    lock.lock().unwrap();
    let done = classes.join("done");
    if !done.exists() {
        let output = Command::new("javac")
            .args(QUICK_START.map(|option| format!("-J{option}")))
            .args(["-encoding", "UTF-8", "-proc:none", "-cp"])
            .arg(jars())
            .arg("-d")
            .args([&classes, &source])
            .output()
            .expect("javac is missing: run scripts/install-peers");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        File::create(done).unwrap();
    }
    classes
}

/// As an entry of a class path.
fn jars() -> PathBuf {
    let set = |variable| var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || set("XDG_CACHE_HOME").unwrap_or_else(|| set("HOME").expect("HOME is set").join(".cache"));
    let jars = set("MQFERRY_PEERS").unwrap_or_else(|| cache().join("mqferry/peers")).join("jars");
    assert!(jars.exists(), "{} is missing: run scripts/install-peers", jars.display());
    jars.join("*")
}
