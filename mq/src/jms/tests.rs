//! Generated messages, and the places where we differ from IBM's client on purpose. Agreement with the
//! client itself is tested end to end.

use std::time::Duration;

use fastrand::Rng;

use super::*;
use crate::{Descriptor, field, rfh2};

const HEADER: Layout = Layout { format: Format::RFH2, encoding: 273, ccsid: 1208 };

fn rounds(quick: usize) -> usize {
    std::env::var("MQFERRY_TEST_ROUNDS").map_or(quick, |rounds| rounds.parse().unwrap())
}

fn with_folders(folders: &[&str], body: &[u8]) -> Message {
    let folders: Vec<String> = folders.iter().map(|&folder| folder.into()).collect();
    let data = rfh2::wrap(HEADER, &folders, Layout { format: Format::STRING, ..HEADER }, body);
    Message { descriptor: Descriptor::new(HEADER), data: data.into() }
}

fn send(draft: Draft, uri: &str) -> Result<Message, MessageError> {
    let sender = Sender { rfh2: true, ..Sender::plain(uri.parse().unwrap()) };
    sender.send(draft, &sender.destination, 5)
}

fn read(message: &Message) -> Received<'_> {
    Received::of(message, Style::Jms).unwrap()
}

fn user_properties(message: &Message) -> Result<Vec<(String, Property)>, MessageError> {
    let mut all = read(message).properties(false)?;
    all.retain(|(name, _)| !name.starts_with("JMS"));
    Ok(by_name(all))
}

fn by_name(mut entries: Vec<(String, Property)>) -> Vec<(String, Property)> {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries
}

fn text(random: &mut Rng) -> String {
    let pieces = ["a", " ", "<", ">", "&", "&amp;", "\"", "'", "\n", "\0", "é", "😀", "</usr>", "]]>"];
    (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

/// The first nine kinds are those of a property.
fn value(random: &mut Rng, kinds: u8) -> Property {
    match random.u8(..kinds) {
        0 => Property::Null,
        1 => Property::Boolean(random.bool()),
        2 => Property::Byte(random.i8(..)),
        3 => Property::Short(random.i16(..)),
        4 => Property::Int(random.i32(..)),
        5 => Property::Long(random.i64(..)),
        6 => Property::Float(f32::from_bits(random.u32(..0x7F80_0001))),
        7 => Property::Double(-f64::from_bits(random.u64(..0x7FF0 << 48))),
        8 => Property::String(text(random)),
        9 => Property::Bytes(text(random).into()),
        _ => Property::Char(random.char('\0'..='\u{7FF}')),
    }
}

fn entries(random: &mut Rng, kinds: u8) -> Vec<(String, Property)> {
    (0..random.usize(..6)).map(|number| (format!("p{number}"), value(random, kinds))).collect()
}

fn any_draft(random: &mut Rng) -> Draft {
    let mut draft = Draft::new(match random.u8(..6) {
        0 => Body::None,
        1 => Body::Text(text(random).into()),
        2 => Body::Bytes(vec![random.u8(..); 3].into()),
        3 => Body::Object(vec![random.u8(..); 3].into()),
        4 => Body::Map(entries(random, 11)),
        _ => Body::Stream(entries(random, 11).into_iter().map(|(_, value)| value).collect()),
    });
    for (name, value) in entries(random, 9) {
        draft.set_property(&name, value).unwrap();
    }
    draft.set_correlation_id(&text(random)).unwrap();
    draft.set_type(&text(random));
    draft
}

#[test]
fn any_draft_is_read_back_as_it_was_written() {
    let mut random = Rng::with_seed(1);
    for _ in 0..rounds(2000) {
        let draft = any_draft(&mut random);
        let uri = ["Q", "queue:///Q?CCSID=1200", "topic://t?CCSID=1200&encoding=546"][random.usize(..3)];
        let message = send(draft.clone(), uri).unwrap();
        let received = read(&message);
        let body = match received.body().unwrap() {
            Body::Map(entries) => Body::Map(by_name(entries)),
            other => other,
        };
        assert_eq!(body, draft.body);
        assert_eq!(user_properties(&message).unwrap(), draft.properties);
        assert_eq!(received.correlation_id(), draft.correlation.map(|(text, _)| text));
        assert_eq!((received.jms_type(), received.timestamp()), (draft.jms_type, Some(5)));
    }
}

#[test]
fn a_damaged_message_is_read_or_refused_within_its_own_size() {
    let (mut random, mut refused, total) = (Rng::with_seed(2), 0, rounds(10_000));
    for _ in 0..total {
        let mut message = send(any_draft(&mut random), "Q").unwrap();
        let mut data = message.data.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..data.len());
            data[at] = if random.bool() { random.u8(..) } else { b"<>/&;'\"= \0"[random.usize(..10)] };
        }
        message.data = data.into();
        assert_eq!(Received::of(&message, Style::Mq).unwrap().body(), Ok(Body::Bytes(message.data.clone())));
        let outcome = Received::of(&message, Style::Jms).and_then(|received| {
            let fields = (received.reply_to(), received.jms_type(), received.correlation_id_bytes());
            Ok(format!("{fields:?}{:?}{:?}", received.body()?, received.properties(false)?).len())
        });
        match outcome {
            Ok(size) => assert!(size < 1000 + 8 * message.data.len()),
            Err(_) => refused += 1,
        }
    }
    assert!((1..total).contains(&refused));
}

#[test]
fn properties_that_the_client_drops_or_refuses_are_kept() {
    let message = with_folders(
        &[
            "<usr><a>1</a><a>x>y</a><g><b dt='boolean'>true</b></g></usr>",
            "<usr xmlns:xsi='x'><c xsi:nil='false'>&#x41;</c></usr>",
            "<app content='properties'><d dt='i4'> 4 </d></app>",
            "<psc><Command>Publish</Command></psc>",
        ],
        b"",
    );
    let string = |text: &str| Property::String(text.into());
    let expected = [
        ("a", string("1")),
        ("a", string("x>y")),
        ("app.d", Property::Int(4)),
        ("c", string("A")),
        ("g.b", Property::Boolean(true)),
    ];
    assert_eq!(user_properties(&message).unwrap(), expected.map(|(name, value)| (name.into(), value)));
    assert_eq!(read(&message).unread_folders(), ["psc"]);
}

#[test]
fn a_bad_property_is_named_and_spares_the_body() {
    for element in ["<a dt='i1'>200</a>", "<a dt='i3'>1</a>", "<a xsi:nil='true'>x</a>"] {
        let message = with_folders(&[&format!("<usr>{element}</usr>")], b"x");
        assert!(matches!(user_properties(&message), Err(MessageError::Property { name, .. }) if name == "a"));
        assert_eq!(read(&message).body(), Ok(Body::Text("x".into())));
    }
}

#[test]
fn data_is_never_dropped_for_what_the_header_says() {
    for mcd in ["<Msd>jms_none</Msd>", "<Msd>jms_text</Msd><msgbody xsi:nil='true'/>"] {
        let message = with_folders(&[&format!("<mcd>{mcd}</mcd>")], b"x");
        assert_eq!(read(&message).body(), Ok(Body::Text("x".into())));
    }
    for map in ["<map><a>1</a><a>2</a></map>", "<map><a dt='char'>xy</a></map>", "<map></map>x"] {
        let message = with_folders(&["<mcd><Msd>jms_map</Msd></mcd>"], map.as_bytes());
        assert!(
            matches!(read(&message).body(), Err(MessageError::MalformedBody { kind: "map", .. })),
            "{map}"
        );
    }
}

#[test]
fn utf_8_and_bytes_are_not_copied() {
    let data = Bytes::from("é".repeat(100));
    for body in [Body::text_or_bytes(data.clone()), Body::Bytes(data.clone())] {
        let message = send(Draft::new(body), "queue:///Q?targetClient=1").unwrap();
        assert_eq!(read(&message).body().unwrap().into_bytes().unwrap().as_ptr(), data.as_ptr());
    }
}

#[test]
fn a_descriptor_that_is_written_over_still_tells_the_truth() {
    for (body_style, name, value) in [
        (1, "CodedCharSetId", Property::Int(37)),
        (0, "CodedCharSetId", Property::Int(37)),
        (0, "Format", Property::String("MQSTR".into())),
    ] {
        let mut draft = Draft::new(Body::Text("é".into()));
        draft.set_property(&format!("JMS_IBM_MQMD_{name}"), value).unwrap();
        let message =
            send(draft, &format!("queue:///Q?mdWriteEnabled=true&messageBody={body_style}")).unwrap();
        assert_eq!(read(&message).body(), Ok(Body::Text("é".into())), "{name}");
    }
}

#[test]
fn what_the_client_would_send_damaged_is_refused() {
    let string = |text: &str| Property::String(text.into());
    for (name, value) in [
        ("JMS_IBM_MQMD_UserIdentifier", string("€")),
        ("JMS_IBM_ConnectionID", string("x")),
        ("JMSXGroupSeq", string("x")),
        ("JMS_IBM_Retain", Property::Int(1)),
    ] {
        let mut draft = Draft::new(Body::None);
        draft.set_property(name, value).unwrap();
        assert!(send(draft, "topic://t?mdWriteEnabled=true").unwrap_err().to_string().contains(name));
    }
    assert!(send(Draft::new(Body::Map(vec![("a\"b".into(), Property::Null)])), "Q").is_err());
}

#[test]
fn expiry_is_in_tenths_of_a_second_and_never_zero() {
    for (millis, tenths) in
        [(0, -1), (1, 1), (150, 1), (60_099, 600), (99_999_999_900, 999_999_999), (u64::MAX, -1)]
    {
        let mut draft = Draft::new(Body::None);
        draft.set_time_to_live(Duration::from_millis(millis));
        assert_eq!(send(draft, "Q").unwrap().descriptor.expiry_tenths(), tenths);
    }
}

#[test]
fn a_portable_descriptor_has_the_manuals_layout_and_loses_nothing() {
    let mut random = Rng::with_seed(3);
    let mut bytes = b"MD  \0\0\0\x02".to_vec();
    bytes.resize_with(364, || random.u8(..));
    let descriptor = Descriptor::from_bytes(&bytes).unwrap();
    let md = &descriptor.0;
    assert_eq!(descriptor.to_bytes(), bytes);
    for (offset, number) in
        [(16, md.Expiry), (96, md.BackoutCount), (272, md.PutApplType), (360, md.OriginalLength)]
    {
        assert_eq!(bytes[offset..offset + 4], number.to_be_bytes());
    }
    assert_eq!((&bytes[48..72], &bytes[304..312]), (&md.MsgId[..], &field::bytes(&md.PutDate)[..]));
    assert!(Descriptor::from_bytes(&bytes[..363]).is_err() && Descriptor::from_bytes(&[0; 364]).is_err());
}

#[test]
fn only_unformatted_data_looks_protected() {
    let message = |body| Sender::plain("Q".parse().unwrap()).message(body, 0);
    assert!(looks_protected(&message(Body::Bytes("PDMQ\x02\0".into()))));
    assert!(!looks_protected(&message(Body::Text("PDMQ is a word".into()))));
    assert!(!looks_protected(&message(Body::Bytes("PDF".into()))));
}
