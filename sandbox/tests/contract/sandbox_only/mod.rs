//! What only a sandbox can be made to do.

mod authorities;
mod connections;
mod controls;
mod faults;
mod generated;
mod holds;
mod malformed;
mod mqsc;
mod snapshots;
mod strangers;
mod streaming;
mod tables;
mod topics;

use mqferry_sandbox::{Options, QueueStatus, Sandbox, TestMessage};

use crate::support::Endpoint;

const QUEUE: &str = "DEV.QUEUE.1";

/// The shortest heartbeat, after which silence ends a connection in two seconds.
const QUICK_HEARTBEAT: &str = "ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT(1)";

fn start() -> (Sandbox, Endpoint) {
    let sandbox = Sandbox::start(Options::default()).expect("the sandbox starts");
    let endpoint = Endpoint::local(sandbox.port());
    (sandbox, endpoint)
}

fn plant(sandbox: &Sandbox, text: &str) {
    assert_eq!(sandbox.put(QUEUE, TestMessage::text(text)), Ok(()));
}

fn status(sandbox: &Sandbox) -> QueueStatus {
    sandbox.queue_status(QUEUE).expect("the queue exists")
}

/// Takes every committed message, each as its text and its BackoutCount.
fn contents(sandbox: &Sandbox) -> Vec<String> {
    let describe =
        |taken: TestMessage| format!("{} {}", String::from_utf8_lossy(&taken.data), taken.backout_count);
    std::iter::from_fn(|| sandbox.take(QUEUE)).map(describe).collect()
}
