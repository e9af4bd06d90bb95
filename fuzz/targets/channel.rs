//! After a valid greeting, any segments: the sandbox answers or hangs up, and keeps no connection.
#![no_main]

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};

use mqferry_sandbox::{Options, Sandbox};

thread_local! {
    static SANDBOX: Sandbox = Sandbox::start(Options::default()).unwrap();
}

fn segment(kind: u8, flags: u8, body: &[u8]) -> Vec<u8> {
    let numbers = [36 + body.len() as u32, 1, 3].map(u32::to_be_bytes);
    [b"TSHM", numbers.as_flattened(), &[2, kind, flags], &[0; 17], body].concat()
}

fn overlay(mut bytes: Vec<u8>, changes: &[(usize, &[u8])]) -> Vec<u8> {
    for (offset, change) in changes {
        bytes.iter_mut().skip(*offset).zip(*change).for_each(|(slot, byte)| *slot = *byte);
    }
    bytes
}

/// The body of a valid call of this kind, on handle 2, for the input to change.
fn template(kind: u8) -> Vec<u8> {
    let structure = |name: &[u8], version: u8, length, fields: &[(usize, &[u8])]| {
        overlay(overlay(vec![0; length], &[(0, name), (4, &[version])]), fields)
    };
    let object = structure(b"OD  ", 4, 400, &[(8, &[1]), (12, b"DEV.QUEUE.1")]);
    let message = structure(b"MD  ", 2, 364, &[(12, &[8]), (16, &[0xFF; 4])]);
    let put = [&message[..], &structure(b"PMO ", 1, 128, &[]), &[40, 0, 0, 0], &[0; 40]].concat();
    let body = match kind {
        0x83 => [&object[..], &[0x3A, 0, 0, 0]].concat(),
        0x85 => [&message[..], &structure(b"GMO ", 2, 80, &[]), &[0, 1, 0, 0]].concat(),
        0x86 => put,
        0x87 => [object, put].concat(),
        0x8D => [vec![0; 4], structure(b"STAT", 1, 224, &[])].concat(),
        0x8E => structure(
            b"SD  ",
            1,
            400,
            &[
                (8, &[0x22]),
                (12, b"DEV.BASE.TOPIC"),
                (112, &[0xFF; 4]),
                (200, &[0xFD, 0xFF, 0xFF, 0xFF]),
                (288, &[1]),
            ],
        ),
        _ => vec![0; 500],
    };
    [&[0; 12][..], &[2, 0, 0, 0], &body].concat()
}

// Each call is a kind and changes to its template. The last bytes are sent as they are.
libfuzzer_sys::fuzz_target!(|input: (bool, Vec<(u8, Vec<(u16, u8)>)>, &[u8])| SANDBOX.with(|sandbox| {
    let (is_own_client, calls, raw) = input;
    let product: &[u8] = if is_own_client { b"MQFY00010000" } else { b"" };
    let greeting = overlay(vec![0; 240], &[(0, b"ID  "), (24, b"DEV.APP.SVRCONN"), (148, product)]);
    let mut bytes =
        [segment(1, 0x31, &greeting), segment(0x81, 0x30, &[0; 488]), segment(0x83, 0x30, &template(0x83))]
            .concat();
    for (kind, changes) in calls.into_iter().take(30) {
        let mut body = template(kind & 0x8F);
        for (offset, byte) in changes {
            let offset = usize::from(offset) % body.len();
            body[offset] = byte;
        }
        bytes.extend(segment(kind & 0x8F, 0x30 | kind >> 4 & 1, &body));
    }
    bytes.extend(raw);

    let mut socket = TcpStream::connect(sandbox.address()).unwrap();
    _ = socket.write_all(&bytes).and_then(|()| socket.shutdown(Shutdown::Write));
    _ = io::copy(&mut socket, &mut io::sink());
    sandbox.drop_connections();
    assert_eq!(sandbox.connection_count(), 0);
    sandbox.mqsc("CLEAR QLOCAL(DEV.QUEUE.1)").unwrap();
}));
