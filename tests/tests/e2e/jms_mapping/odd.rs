//! Messages that no JMS sender writes, laid out by IBM's manual and not by our own writer.

use mqferry_mq::{Descriptor, Message};

const TEXT: &str = "<mcd><Msd>jms_text</Msd></mcd>";

// Offsets in the MQMD.
const REPORT: usize = 8;
const EXPIRY: usize = 16;
const FEEDBACK: usize = 20;
const ENCODING: usize = 24;
const CCSID: usize = 28;
const FORMAT: usize = 32;
const CORREL_ID: usize = 72;
const REPLY_TO_Q: usize = 100;
const REPLY_TO_Q_MGR: usize = 148;
const PUT_DATE: usize = 304;
const GROUP_ID: usize = 324;
const SEQ_NUMBER: usize = 348;
const FLAGS: usize = 356;

#[derive(Clone)]
struct Odd {
    mqmd: Vec<u8>,
    data: Vec<u8>,
}

impl Odd {
    fn bytes(mut self, offset: usize, bytes: &[u8]) -> Self {
        self.mqmd[offset..offset + bytes.len()].copy_from_slice(bytes);
        self
    }

    fn int(self, offset: usize, number: i32) -> Self {
        self.bytes(offset, &number.to_be_bytes())
    }

    fn unformatted(self) -> Self {
        self.bytes(FORMAT, b"        ")
    }

    /// Puts a header in front, which takes over the description of the data.
    fn behind(self, folders: &[&str]) -> Self {
        self.behind_with(i32::to_be_bytes, 1208, folders.iter().map(|folder| folder.as_bytes().to_vec()))
    }

    fn behind_with(
        mut self,
        integer: fn(i32) -> [u8; 4],
        ccsid: i32,
        folders: impl IntoIterator<Item = Vec<u8>>,
    ) -> Self {
        let mut content = Vec::new();
        for mut folder in folders {
            folder.resize(folder.len().next_multiple_of(4), b' ');
            content.extend(integer(folder.len() as i32).into_iter().chain(folder));
        }
        let old = |offset: usize| i32::from_be_bytes(self.mqmd[offset..offset + 4].try_into().unwrap());
        let (before, after) =
            ([2, 36 + content.len() as i32, old(ENCODING), old(CCSID)].map(integer), [0, ccsid].map(integer));
        let format = &self.mqmd[FORMAT..FORMAT + 8];
        self.data =
            [b"RFH ", before.as_flattened(), format, after.as_flattened(), &content, &self.data].concat();
        self.int(ENCODING, if integer(1)[0] == 1 { 546 } else { 273 })
            .int(CCSID, 1208)
            .bytes(FORMAT, b"MQHRF2  ")
    }
}

/// A persistent datagram of text in UTF-8.
fn plain(data: impl AsRef<[u8]>) -> Odd {
    let numbers = [
        (4, 2),
        (12, 8),
        (EXPIRY, -1),
        (ENCODING, 273),
        (CCSID, 1208),
        (44, 1),
        (272, 6),
        (SEQ_NUMBER, 1),
        (360, -1),
    ];
    let blank = Odd { mqmd: vec![0; 364], data: data.as_ref().into() }.bytes(REPLY_TO_Q, &[b' '; 108]);
    let odd = numbers.into_iter().fold(blank, |odd, (offset, number)| odd.int(offset, number));
    odd.bytes(0, b"MD  ").bytes(FORMAT, b"MQSTR   ").bytes(196, b"user").bytes(PUT_DATE, b"2001090901464012")
}

fn folder(name: &str) -> impl Fn(&str) -> Odd {
    move |content| plain("hi").behind(&[TEXT, &format!("<{name}>{content}</{name}>")])
}

fn domain(name: &str, body: Odd) -> Odd {
    body.behind(&[&format!("<mcd><Msd>{name}</Msd></mcd>")])
}

pub fn all() -> Vec<Message> {
    let message =
        |odd: Odd| Message { descriptor: Descriptor::from_bytes(&odd.mqmd).unwrap(), data: odd.data.into() };
    [bodies(), descriptors(), folders(), layouts()].into_iter().flatten().map(message).collect()
}

fn bodies() -> Vec<Odd> {
    let mut all = Vec::new();
    for body in [plain("hi"), plain(""), plain("hi").unformatted(), plain("").unformatted()] {
        all.extend(["jms_text", "jms_bytes", "xmlnsc", "JMS_TEXT"].map(|name| domain(name, body.clone())));
        all.extend([body.clone().behind(&[]), body.clone().behind(&["<mcd><Type>t</Type></mcd>"]), body]);
    }
    all.push(plain("").behind(&["<mcd><Msd>jms_text</Msd><msgbody xsi:nil=\"true\"></msgbody></mcd>"]));
    all.extend([domain("jms_object", plain("")), plain(b"\xFF"), plain("\u{FEFF}hi")]);
    let maps = [
        "<map><b dt=\"i4\">1</b><a>x</a></map>",
        "<map><elt name='a&amp;b'>1</elt></map>",
        "<map><g><a>1</a></g></map>",
    ];
    all.extend(maps.map(|xml| domain("jms_map", plain(xml))));
    all.extend(
        ["<stream><a dt=\"int\">1</a><elt/></stream>", "hi"].map(|xml| domain("jms_stream", plain(xml))),
    );
    all
}

fn descriptors() -> Vec<Odd> {
    let grouped = |odd: Odd, flags| odd.bytes(GROUP_ID, b"\xAB").int(SEQ_NUMBER, 5).int(FLAGS, flags);
    let answered = |odd: Odd| odd.bytes(REPLY_TO_Q, b"B").bytes(CORREL_ID, b"\xCD").int(EXPIRY, 50_000);
    let mut all = vec![
        answered(plain("hi")),
        answered(plain("hi")).bytes(REPLY_TO_Q_MGR, b"OTHER"),
        plain("hi").bytes(PUT_DATE, &[b' '; 16]),
        plain("hi").bytes(FORMAT, b"MQCICS  "),
        grouped(folder("jms")("<Gid>g</Gid><Seq>3</Seq>"), 8),
    ];
    all.extend([1, 2, 8, 16].map(|flags| grouped(plain("hi"), flags)));
    let fields = ["", "<Rto>queue://X/R?priority=3</Rto><Cid>c</Cid><Exp>7</Exp>", "<Rto>topic://t</Rto>"];
    all.extend(fields.map(folder("jms")).map(answered));
    // Two optional properties at a time leave the client's hash table small, so that many names collide.
    let reports = [1, 2, 64, 128, 0x100, 0x1800, 0x4000, 0xE0_0000, 0x100_0000, 0x800_0000];
    let base = plain("hi").bytes(REPLY_TO_Q, b"R");
    for (at, first) in reports.into_iter().enumerate() {
        all.extend(reports[at + 1..].iter().map(|second| base.clone().int(REPORT, first | second)));
        all.push(base.clone().int(REPORT, first).int(FEEDBACK, 258));
        all.push(grouped(base.clone().int(REPORT, first), 24));
    }
    all.push(grouped(base.int(REPORT, reports.iter().sum()).int(FEEDBACK, 258), 24));
    all
}

fn folders() -> Vec<Odd> {
    let properties = [
        "",
        "<a dt=\"int\">+1</a><b dt='string'> x </b><c dt='char'>x</c><d dt='bin.hex'>aB00</d><e dt='r8'> 1e3d</e>",
        " <a/>\n <b xsi:nil=\"true\"/><c dt='i4' xsi:nil='1'></c><d other='x' dt='i2'>1</d> ",
        "<a.b>1</a.b><a-b>2</a-b><x:a>\"'</x:a><JMSType>3</JMSType><JMSXGroupID>g</JMSXGroupID>",
        "<a>&amp;&lt;&gt;&quot;&apos;&amp;lt;&#x1F600;</a>",
        "<a dt='i4'>x</a>",
        "<a dt='i1'>200</a>",
        "<a dt='I4'>1</a>",
        "<a dt='boolean'>2</a>",
        "<a dt='bin.hex'>a</a>",
        "<a>a&b</a>",
        "<a>&unknown;</a>",
        "<a><![CDATA[x]]></a>",
        "<a>1",
    ];
    let fields = [
        "<Dst>queue:///Q?targetClient=1&amp;other=x</Dst><Rto>topic://a/b?x=1</Rto>",
        "<Dst></Dst><Rto xsi:nil='true'></Rto><Cid xsi:nil='true'></Cid><Other>1</Other>",
        "<Tms dt='i8'>5</Tms><Exp>7</Exp><Dlv>1</Dlv><Pri>9</Pri><Cid>ID:AB</Cid>",
        "<Gid>g</Gid><Seq>3</Seq>",
        "<Tms>x</Tms>",
        "<Seq>x</Seq>",
    ];
    let mut all = Vec::from(properties.map(folder("usr")));
    all.extend(fields.map(folder("jms")));
    all.extend(
        ["<Top>a/b</Top><Ret dt='boolean'>1</Ret><Sud>u</Sud>", "<Ret dt='boolean'>0</Ret>"]
            .map(folder("mqps")),
    );
    all.extend([folder("mqext")("<Arm>a</Arm><Wrm>w</Wrm><Dlt>5</Dlt>"), folder("other")("<a>1</a>")]);
    all.push(plain("hi").behind(&["not XML", "", "<jms><Cid>1</Cid></jms>", "<jms><Cid>2</Cid></jms>"]));
    all.push(plain("hi").behind(&["<mcd><Msd>jms_text</Msd><Set>s</Set><Type>t</Type><Fmt>f</Fmt></mcd>"]));
    all
}

fn layouts() -> Vec<Odd> {
    let usr = "<usr><a>é</a></usr> ";
    let mut ebcdic =
        plain(b"\x88\x89").int(CCSID, 500).behind(&[TEXT, usr]).int(CCSID, 500).int(ENCODING, 785);
    ebcdic.data[..4].copy_from_slice(b"\xD9\xC6\xC8\x40");
    ebcdic.data[20..28].copy_from_slice(b"\xD4\xD8\xE2\xE3\xD9\x40\x40\x40");
    let first_version = plain(b"RFH \0\0\0\x01\0\0\0\x24\0\0\x01\x11\0\0\x03\x33MQSTR   \0\0\0\0a b \xE9");
    let mut all = vec![
        ebcdic,
        first_version.bytes(FORMAT, b"MQHRF   ").bytes(REPLY_TO_Q, b"R"),
        plain("hi").behind_with(i32::to_le_bytes, 1208, [TEXT.into(), usr.into()]),
        plain("hi").behind_with(
            i32::to_be_bytes,
            1200,
            [usr.encode_utf16().flat_map(u16::to_be_bytes).collect()],
        ),
        plain(b"\xE9").int(CCSID, 819).behind(&[]).behind(&[TEXT, usr]),
        plain(b"\x88\x15\x25").int(CCSID, 37),
        plain("hi").int(CCSID, 0),
    ];
    all.extend([0, -2].map(|inherit| plain(b"\xE9").int(CCSID, inherit).behind(&[TEXT]).int(CCSID, 819)));
    for data in [&b"\0h"[..], b"\xFE\xFF\0h", b"\xFF\xFEh\0"] {
        all.extend([273, 546].map(|encoding| plain(data).int(CCSID, 1200).int(ENCODING, encoding)));
    }
    all
}
