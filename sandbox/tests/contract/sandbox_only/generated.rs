//! Seeded selectors and scripts.

use fastrand::Rng;
use mqferry_sandbox::{Sandbox, TestMessage};

use super::{QUEUE, start};

const SEEDS: u64 = 2000;

/// Whether the selector takes a message of priority 4 with no properties. `None` if it is refused.
fn selects(sandbox: &Sandbox, selector: &str) -> Option<bool> {
    let selector = selector.replace('\'', "''");
    sandbox.mqsc(&format!("DEFINE SUB(S) TOPICSTR('t') DEST({QUEUE}) SELECTOR('{selector}')")).ok()?;
    assert_eq!(sandbox.publish("t", TestMessage { priority: 4, ..TestMessage::text("") }), Ok(()));
    assert_eq!(sandbox.mqsc("DELETE SUB(S)").map(|report| report.applied), Ok(1));
    Some(sandbox.take(QUEUE).is_some())
}

/// A condition, and its truth: 0 for false, 1 for unknown and 2 for true. AND is then the lesser, and OR the greater.
fn condition(random: &mut Rng, depth: u32) -> (String, u8) {
    let [a, b, c] = [(); 3].map(|()| random.i64(-5..=5));
    let known = |text, truth: bool| (text, 2 * u8::from(truth));
    match random.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => known(format!("{a} - {b} * {c} - 1 < JMSPriority"), a - b * c - 1 < 4),
        1 => known(format!("JMSPriority / 3 NOT BETWEEN {a} AND {b}"), !(a..=b).contains(&1)),
        2 => known(format!("{a} / 2.0 >= {b}"), a >= 2 * b),
        3 => (format!("absent + {a} = {b}"), 1),
        4 => {
            let (text, truth) = condition(random, depth - 1);
            (format!("NOT {text}"), 2 - truth)
        }
        _ => {
            let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| condition(random, depth - 1));
            (format!("({a} or {b} AND {c})"), x.max(y.min(z)))
        }
    }
}

#[test]
fn selectors_follow_sqls_precedence_and_its_three_truths() {
    let (sandbox, _) = start();
    for seed in 0..SEEDS {
        let (selector, truth) = condition(&mut Rng::with_seed(seed), 3);
        assert_eq!(selects(&sandbox, &selector), Some(truth == 2), "{selector}");
    }
}

#[test]
fn any_run_of_tokens_is_evaluated_or_refused() {
    let tokens = "a é.b JMSType ( ) , ' '%_' \" \"0xé\" 0x 0 -9223372036854775808 1e999 .5 -1 / * + = <> < NOT AND \
        OR IN IS NULL LIKE ESCAPE BETWEEN TRUE";
    let (tokens, (sandbox, _)) = (Vec::from_iter(tokens.split(' ')), start());
    let accepted = (0..5 * SEEDS).filter_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let words = Vec::from_iter((0..random.u8(1..7)).filter_map(|_| random.choice(&tokens).copied()));
        selects(&sandbox, &words.join(if seed % 4 == 0 { "" } else { " " }))
    });
    assert!((100..SEEDS as usize).contains(&accepted.count()));
    assert_eq!(selects(&sandbox, "-9223372036854775808 / -1 = 0 OR 1 / 0 = 0"), Some(false));
}

#[test]
fn a_selector_may_be_long_but_not_deep() {
    let (sandbox, _) = start();
    let nested = |depth| format!("{}TRUE{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!([50, 51, 5000].map(|depth| selects(&sandbox, &nested(depth))), [Some(true), None, None]);
    for prefix in ["NOT ", "-"] {
        assert_eq!(selects(&sandbox, &format!("{}a = 1", prefix.repeat(2000))), None);
    }
    assert_eq!(selects(&sandbox, &format!("{}0 = 5000", "1+".repeat(5000))), Some(true));
    assert_eq!(selects(&sandbox, &format!("{}0 = 6000", "1+".repeat(6000))), None);
}

#[test]
fn any_web_of_definitions_takes_a_put_or_refuses_it() {
    let commands = [
        "DEFINE QLOCAL(@) REPLACE MAXDEPTH(2) STREAMQ(@)",
        "DEFINE QLOCAL(@) REPLACE USAGE(XMITQ)",
        "DEFINE QALIAS(@) REPLACE TARGET(@)",
        "DEFINE QALIAS(@) REPLACE TARGET(@) TARGTYPE(TOPIC)",
        "DEFINE QREMOTE(@) REPLACE RNAME(@) RQMNAME(@)",
        "DEFINE QREMOTE(@) REPLACE RQMNAME(@) XMITQ(@)",
        "DEFINE TOPIC(@) TOPICSTR(@)",
        "DEFINE SUB(@) REPLACE TOPICSTR('#') DEST(@) DESTQMGR(@)",
        "DEFINE SUB(@) REPLACE TOPICOBJ(@) DESTCLAS(MANAGED)",
        "ALTER SUB(@) DEST(@)",
        "DELETE QLOCAL(@) PURGE",
        "DELETE QALIAS(@)",
        "DELETE SUB(@)",
    ];
    const NAMES: [&str; 4] = ["A", "B", "C", "QM1"];
    let mut delivered = 0;
    for seed in 0..100 {
        let (mut random, (sandbox, _)) = (Rng::with_seed(seed), start());
        for _ in 0..40 {
            let mut command = commands[random.usize(..commands.len())].to_owned();
            while command.contains('@') {
                command = command.replacen('@', NAMES[random.usize(..4)], 1);
            }
            _ = sandbox.mqsc(&command);
            _ = sandbox.publish(NAMES[random.usize(..4)], TestMessage::text(""));
            delivered += usize::from(sandbox.put(NAMES[random.usize(..4)], TestMessage::text("")).is_ok());
        }
        // With every message gone, all the memory must be free again.
        for (_, queue) in
            sandbox.subscriptions().into_iter().chain(NAMES.map(|name| (String::new(), name.into())))
        {
            while sandbox.take(&queue).is_some() {}
        }
        sandbox.set_memory_limit(1000);
        assert_eq!(sandbox.put(QUEUE, TestMessage::text("")), Ok(()), "seed {seed}");
    }
    assert!(delivered > 500, "{delivered}");
}
