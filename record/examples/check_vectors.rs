//! Runs a file of cases that Kafka Connect has answered through this crate. See `scripts/check-vectors`.

use std::path::Path;
use std::process::ExitCode;

// Shared with the differential tests, which use more of it.
#[allow(dead_code)]
#[path = "../tests/connect/support"]
mod support {
    pub mod case;
    pub mod damage;
    pub mod ours;
}

use support::case::{Answer, Case};
use support::damage::SILENT_DAMAGE;
use support::ours::ask_mqferry;

enum Verdict {
    Same,
    Damaged(String),
    Failed(String),
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = arguments.as_slice() else {
        eprintln!("usage: scripts/check-vectors FILE");
        return ExitCode::from(2);
    };
    match check(Path::new(path)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("{}: {cause}", path.display());
            ExitCode::from(2)
        }
    }
}

fn check(path: &Path) -> Result<bool, String> {
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let (mut same, mut damaged, mut failed) = (0, Vec::new(), 0);
    for (line, number) in text.split('\n').zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let unreadable = |cause| Verdict::Failed(format!("is not a case: {cause}"));
        match judge(line).unwrap_or_else(unreadable) {
            Verdict::Same => same += 1,
            Verdict::Damaged(report) => damaged.push(format!("  line {number}: {report}")),
            Verdict::Failed(report) => {
                println!("FAILED line {number}: {report}\n");
                failed += 1;
            }
        }
    }
    let cases = same + damaged.len() + failed;
    if cases == 0 {
        return Err("it holds no cases".into());
    }
    if !damaged.is_empty() {
        println!("Refused, where Connect silently damages the data:\n{}\n", damaged.join("\n"));
    }
    println!(
        "{cases} cases: {same} as in Connect, {} refused rather than damaged, {failed} failed",
        damaged.len()
    );
    Ok(failed == 0)
}

fn judge(line: &str) -> Result<Verdict, String> {
    let json: serde_json::Value = serde_json::from_str(line).map_err(|error| error.to_string())?;
    let (case, connect) = (Case::from_json(&json)?, Answer::from_json(&json["expect"])?);
    let ours = ask_mqferry(&case);
    if ours.agrees_with(&connect) {
        return Ok(Verdict::Same);
    }
    let [id, about] = ["id", "about"].map(|field| json[field].as_str().unwrap_or("?"));
    Ok(match SILENT_DAMAGE.iter().find(|kind| (kind.explains)(&case, &connect, &ours)) {
        Some(kind) => Verdict::Damaged(format!("{id} ({about}): {}\n    {ours}", kind.name)),
        None => Verdict::Failed(format!("{id} ({about})\n{case}\n  Connect: {connect}\n  mqferry: {ours}")),
    })
}
