//! Any data after an MQHRF2 descriptor is read or refused. The first byte chooses its encoding and character set.
#![no_main]

use mqferry_mq::jms::{self, Received, Style};
use mqferry_mq::{Descriptor, Message};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, rest)) = input.split_first() else { return };
    let encoding: i32 = if choice & 1 == 0 { 273 } else { 546 };
    let ccsid: i32 = [1208, 819, 37, 1200][usize::from(choice >> 1 & 3)];
    let mut descriptor =
        [b"MD  \0\0\0\x02", &[0; 16][..], &encoding.to_be_bytes(), &ccsid.to_be_bytes(), b"MQHRF2  "]
            .concat();
    descriptor.resize(364, 0);

    // Half the inputs become a folder and a body behind a sound header, which chance would seldom make.
    let mut data = rest.to_vec();
    if choice & 8 != 0 {
        let (folder, body) = rest.split_at(rest.iter().position(|&byte| byte == 0).unwrap_or(rest.len()));
        let word = |word: usize| {
            if encoding == 273 { (word as i32).to_be_bytes() } else { (word as i32).to_le_bytes() }
        };
        let length = folder.len().next_multiple_of(4);
        let fixed = [
            *b"RFH ",
            word(2),
            word(40 + length),
            word(273),
            word(1208),
            *b"MQST",
            *b"R   ",
            word(0),
            word(1208),
            word(length),
        ];
        data = [
            fixed.as_flattened(),
            folder,
            &b"   "[..length - folder.len()],
            body.get(1..).unwrap_or_default(),
        ]
        .concat();
    }
    let message = Message { descriptor: Descriptor::from_bytes(&descriptor).unwrap(), data: data.into() };
    _ = jms::read_raw(&message);
    for received in [Style::Jms, Style::Mq].into_iter().flat_map(|style| Received::of(&message, style)) {
        _ = (received.body(), received.properties(true), received.timestamp(), received.expiration());
        _ = (received.correlation_id(), received.destination(), received.reply_to(), received.jms_type());
    }
});
