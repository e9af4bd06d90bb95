//! Runs the cases in `tests/ibm` on IBM's connectors and on mqferry. `tests/ibm/README.md` says how.

use std::process::ExitCode;

use mqferry_tests::broker::Broker;
use mqferry_tests::connect::Connect;
use mqferry_tests::ibm::recording::Recording;
use mqferry_tests::ibm::{cases, differences, run};
use mqferry_tests::peers;
use mqferry_tests::worker::Worker;

fn main() -> ExitCode {
    let mut chosen: Vec<String> = std::env::args().skip(1).collect();
    let record = chosen.extract_if(.., |argument| argument == "--record").count() > 0;
    let mut connectors = cases::all();
    if let Some(unknown) = chosen.iter().find(|name| connectors.iter().all(|known| known.name != **name)) {
        eprintln!(
            "There is no connector {unknown}.\nusage: compare-with-ibm [--record] [source/NAME | sink/NAME]..."
        );
        return ExitCode::from(2);
    }
    connectors.retain(|connector| chosen.is_empty() || chosen.contains(&connector.name));
    let jars = match peers::ibm_connectors() {
        Ok(jars) => jars,
        Err(problem) => {
            eprintln!("{problem}");
            return ExitCode::from(2);
        }
    };

    let mut recording = if record && chosen.is_empty() { Recording::default() } else { Recording::load() };
    if record {
        recording.send(&connectors);
    }
    recording.fill_in(&mut connectors);
    let broker = Broker::started(peers::java);
    let theirs = {
        let connect = Connect::with_ibm_connectors(&broker.address(), "", &jars);
        recording.versions = connect.ibm_versions();
        println!("Running {} connectors on {}", connectors.len(), recording.versions);
        run::all(&connect.rest, &broker.address(), "peer1", &connectors)
    };
    let mut faults = Vec::new();
    if record {
        let is_chosen =
            |case: &str| case.rsplit_once('/').is_some_and(|(name, _)| chosen.iter().any(|one| one == name));
        recording.answers.retain(|case, _| !is_chosen(case));
        recording.answers.extend(theirs);
        recording.save();
        println!("Recorded {} answers", recording.answers.len());
    } else {
        let changed =
            theirs.iter().filter(|(case, answer)| !differences::agree(recording.answers.get(*case), answer));
        faults.extend(
            changed.map(|(case, answer)| format!("{case}: IBM's answer is not the recorded one: {answer}")),
        );
        recording.answers.extend(theirs);
    }

    let worker = Worker::start(&broker.address());
    let ours = run::all(&worker.rest, &broker.address(), "peer2", &connectors);
    faults.extend(differences::faults(&recording.answers, &ours, &differences::declared()));
    faults.iter().for_each(|fault| println!("{fault}"));
    println!("{} cases, {} faults", ours.len(), faults.len());
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
