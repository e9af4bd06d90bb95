//! The first line is a selector, and the rest an RFH2 folder. A selector and its negation never both hold.
#![no_main]

use mqferry_sandbox::{Options, Sandbox, TestMessage};

thread_local! {
    static SANDBOX: Sandbox = Sandbox::start(Options::default()).unwrap();
}

fn selects(sandbox: &Sandbox, selector: &str, message: &TestMessage) -> Option<bool> {
    let selector = selector.replace('\'', "''");
    sandbox.mqsc(&format!("DEFINE SUB(S) TOPICSTR('t') DEST(DEV.QUEUE.1) SELECTOR('{selector}')")).ok()?;
    sandbox.publish("t", message.clone()).unwrap();
    sandbox.mqsc("DELETE SUB(S)").unwrap();
    Some(sandbox.take("DEV.QUEUE.1").is_some())
}

libfuzzer_sys::fuzz_target!(|input: &str| SANDBOX.with(|sandbox| {
    let (selector, folder) = input.split_once('\n').unwrap_or((input, "<usr><a dt='i4'>1</a></usr>"));
    let length = folder.len() as i32;
    let words = |words: &[i32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let data = [
        b"RFH ",
        &words(&[2, 40 + length, 546, 1208])[..],
        b"MQSTR   ",
        &words(&[0, 1208, length]),
        folder.as_bytes(),
    ];
    let message = TestMessage {
        format: "MQHRF2".into(),
        encoding: 546,
        msg_id: [1; 24],
        put_time: "12000000".into(),
        ..TestMessage::bytes(&data.concat())
    };
    if selects(sandbox, selector, &message) == Some(true) {
        assert_ne!(selects(sandbox, &format!("NOT ({selector})"), &message), Some(true));
    }
}));
