//! Selectors, by the manual's "Message selector syntax" and its table of JMS synonyms.

use libmqm_sys::*;

use crate::*;

fn rfh2(folders: &[&str]) -> Vec<u8> {
    let mut rest = Vec::new();
    for folder in folders {
        let width = folder.len().next_multiple_of(4);
        rest.extend((width as i32).to_ne_bytes().into_iter().chain(format!("{folder:width$}").bytes()));
    }
    let words = |words: &[i32]| Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes()));
    let fixed = words(&[2, 36 + rest.len() as i32, MQENC_NATIVE, 1208]);
    [b"RFH ", &fixed[..], b"MQSTR   ", &words(&[0, 1208]), &rest, b"body"].concat()
}

pub fn a_selector_sees_properties_jms_headers_and_the_descriptor(subject: &Subject) {
    let name = subject.name("SELECTOR");
    let connection = subject.connect();
    let message = rfh2(&[
        "<mcd><Msd>jms_text</Msd><Type>car</Type></mcd>",
        "<jms><Cid>order-1</Cid><Tms>1700000000000</Tms></jms>",
        "<usr><color>blue</color><weight dt='i4'>2600</weight><rate dt=\"r8\">1.5</rate><paid dt='boolean'>1</paid>\
         <note>it's_&lt;5%</note><digits>7</digits><raw dt='bin.hex'>2F1C</raw><gone xsi:nil='true'></gone></usr>",
    ]);
    let mut descriptor = MQMD { Format: field("MQHRF2"), Priority: 6, Persistence: MQPER_PERSISTENT, ..MD };
    assert_eq!(connection.open_empty(name).put_with(&mut descriptor, &message, MQPMO_NONE), OK);
    for (selector, expected) in [
        ("JMSType = 'car' AND color = 'blue' AND weight > 2500", true),
        ("color = 'Blue' or Color = 'blue'", false),
        ("usr.weight between 2 * 1000 + 600 and 0xFFFF and not paid = false", true),
        ("weight / 1000 = 2 AND rate * -2 = -3. AND rate < 7E3 AND 010 = 8", true),
        ("color IN ('red', 'blue') AND color NOT IN ('red') AND paid", true),
        ("color LIKE 'b_u%' AND color NOT LIKE 'b_e' AND note LIKE 'it''s\\_<_\\%' ESCAPE '\\'", true),
        ("digits = 7 OR digits <> 7", false),
        ("absent IS NULL AND gone IS NULL AND color IS NOT NULL", true),
        ("NOT absent = 1", false),
        ("absent NOT IN ('a') OR absent NOT LIKE 'a'", false),
        ("absent = 1 OR weight = 2600", true),
        ("NOT (absent = 1 AND weight = 1)", true),
        ("raw = \"0x2F1C\"", true),
        ("JMSCorrelationID = 'order-1' AND JMSPriority = 6 AND JMSTimestamp > 1600000000000", true),
        ("JMSDeliveryMode = 'PERSISTENT' AND JMSMessageID LIKE 'ID:414d51%'", true),
        ("Root.MQMD.MsgType = 8 AND Root.MQMD.Priority >= 6", true),
        ("Root.MQMD.MsgType = 4", false),
    ] {
        let (queue, _) = connection.open_described(&mut queue_object(name, selector), MQOO_BROWSE).unwrap();
        let outcome = if expected { OK } else { failed(MQRC_NO_MSG_AVAILABLE) };
        assert_eq!(queue.get(MQGMO_BROWSE_FIRST).completion, outcome, "{selector}");
    }
}

pub fn a_get_leaves_what_is_not_selected(subject: &Subject) {
    let name = subject.name("SELECTOR.GET");
    let connection = subject.connect();
    let all = connection.open_empty(name);
    for (text, kind) in [("a", MQMT_DATAGRAM), ("b", MQMT_REPLY), ("c", MQMT_DATAGRAM)] {
        assert_eq!(all.put_with(&mut MQMD { MsgType: kind, ..MD }, text.as_bytes(), MQPMO_NONE), OK);
    }
    let mut replies = queue_object(name, "Root.MQMD.MsgType = 2");
    assert_eq!(connection.open_described(&mut replies, MQOO_INPUT_SHARED).unwrap().0.drain(), ["b"]);
    assert_eq!(all.drain(), ["a", "c"]);
}

pub fn a_bad_selector_is_refused_at_the_open(subject: &Subject) {
    let connection = subject.connect();
    let refusal = |selector, options| {
        connection.open_described(&mut queue_object(subject.name("BASE"), selector), options).err()
    };
    for selector in
        ["a =", "a = 'b", "a == 1", "(a = 1", "a = 1 b", "a IN ()", "a LIKE 1", "a > 'b'", "1 + 2", "a. = 1"]
    {
        assert_eq!(refusal(selector, MQOO_BROWSE), Some(failed(MQRC_SELECTOR_SYNTAX_ERROR)), "{selector}");
    }
    assert_eq!(refusal("a = 1", MQOO_OUTPUT), Some(failed(MQRC_SELECTOR_INVALID_FOR_TYPE)));
}
