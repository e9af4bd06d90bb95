//! Any script is applied or refused, and an error names a line that exists.
#![no_main]

use mqferry_sandbox::{Options, Sandbox, TestMessage};

thread_local! {
    // One for all inputs, since stopping a sandbox uses up a port.
    static SANDBOX: Sandbox = Sandbox::start(Options::default()).unwrap();
}

libfuzzer_sys::fuzz_target!(|script: &str| SANDBOX.with(|sandbox| {
    if let Err(error) = sandbox.mqsc(script) {
        assert!((1..=script.lines().count()).contains(&error.line));
    }
    sandbox.set_memory_limit(1 << 20);
    _ = sandbox.publish("a/b", TestMessage::text(""));
}));
