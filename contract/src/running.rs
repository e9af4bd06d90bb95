//! Runs the clauses outside a test harness.

use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crate::{Subject, clauses};

/// One clause puts up to 100,000 messages, a round trip each.
const LONGEST_CLAUSE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Kept,
    Broken(String),
    NotRun(String),
}

type Clause = (&'static str, &'static str, fn(&Subject));

macro_rules! as_list {
    ($($module:ident { $($clause:ident),* $(,)? })*) => {
        &[$($((stringify!($module), stringify!($clause), clauses::$module::$clause),)*)*]
    };
}

const CLAUSES: &[Clause] = crate::with_clauses!(as_list);

/// Tells `hear` each clause's subject, its promise and its outcome. Nothing else may panic meanwhile.
pub fn run_all(
    subject: &Subject,
    is_interrupted: &dyn Fn() -> bool,
    mut hear: impl FnMut(&str, &str, Outcome),
) {
    let complaints = Arc::new(Mutex::new(Vec::new()));
    let (earlier_hook, heard) = (panic::take_hook(), complaints.clone());
    panic::set_hook(Box::new(move |panic| heard.lock().unwrap().push(describe(panic))));
    let mut has_hung = false;
    for &(module, name, clause) in CLAUSES {
        let outcome = if has_hung {
            Outcome::NotRun("an earlier clause has not ended".into())
        } else if is_interrupted() {
            Outcome::NotRun("the run was interrupted".into())
        } else {
            let (subject, (done, ended)) = (subject.clone(), mpsc::channel());
            let started = thread::Builder::new().spawn(move || {
                let obstacle = clauses::obstacle(&subject, name);
                if obstacle.is_none() {
                    clause(&subject);
                }
                done.send(obstacle).ok();
            });
            match started.map(|_| ended.recv_timeout(LONGEST_CLAUSE)) {
                Ok(Ok(obstacle)) => obstacle.map_or(Outcome::Kept, Outcome::NotRun),
                Ok(Err(mpsc::RecvTimeoutError::Disconnected)) => {
                    Outcome::Broken(std::mem::take(&mut *complaints.lock().unwrap()).join("; "))
                }
                Ok(Err(mpsc::RecvTimeoutError::Timeout)) => {
                    has_hung = true;
                    Outcome::Broken(format!("it did not end within {} s", LONGEST_CLAUSE.as_secs()))
                }
                Err(error) => Outcome::Broken(format!("its thread cannot be started: {error}")),
            }
        };
        hear(&module.replace('_', " "), &name.replace('_', " "), outcome);
    }
    panic::set_hook(earlier_hook);
}

fn describe(panic: &PanicHookInfo) -> String {
    let text =
        panic.payload_as_str().unwrap_or_default().replace("assertion `left == right` failed", "mismatch");
    let text = text.replace("called `Result::unwrap()` on an `Err` value:", "a call ended with the codes");
    let text = text.replace("\n  left:", ". Found").replace("\n right:", ", and the manual promises");
    format!(
        "{text} ({})",
        panic.location().map(|at| format!("{}:{}", at.file(), at.line())).unwrap_or_default()
    )
}
