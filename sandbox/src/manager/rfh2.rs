//! The RFH2 headers at the front of a message: checking them, finding their folders, and adding one.

use std::sync::Arc;

use libmqm_sys::{self as mqi, MQMD};

use crate::described::decode;
use crate::{Reason, names};

const FORMAT: &str = "MQHRF2  ";
const FIXED_LENGTH: usize = 36;
/// UTF-8, and the three names for UTF-16.
const FOLDER_CCSIDS: [i32; 4] = [1208, 1200, 13488, 17584];

struct Header<'a> {
    length: usize,
    little_endian: bool,
    folder_ccsid: i32,
    folders: Vec<&'a [u8]>,
    /// The encoding of the next RFH2, if one follows.
    next: Option<i32>,
}

fn is_little_endian(encoding: i32) -> bool {
    encoding & mqi::MQENC_INTEGER_MASK == mqi::MQENC_INTEGER_REVERSED
}

fn word(integer: i32, little_endian: bool) -> [u8; 4] {
    if little_endian { integer.to_le_bytes() } else { integer.to_be_bytes() }
}

impl<'a> Header<'a> {
    fn read(encoding: i32, data: &'a [u8]) -> Option<Self> {
        let little_endian = is_little_endian(encoding);
        let integer = |bytes: &[u8], at: usize| {
            let word = *bytes.get(at..)?.first_chunk()?;
            Some(if little_endian { i32::from_le_bytes(word) } else { i32::from_be_bytes(word) })
        };
        let header = data.get(..usize::try_from(integer(data, 8)?).ok()?)?;
        let mut rest = header.get(FIXED_LENGTH..)?;
        let in_ebcdic = header.starts_with(b"\xD9\xC6\xC8\x40");
        if !(header.starts_with(b"RFH ") || in_ebcdic) || integer(header, 4)? != mqi::MQRFH_VERSION_2 {
            return None;
        }
        let folder_ccsid = integer(header, 32)?;
        if !rest.is_empty() && !FOLDER_CCSIDS.contains(&folder_ccsid) {
            return None;
        }
        let mut folders = Vec::new();
        while !rest.is_empty() {
            let folder;
            (folder, rest) = rest.get(4..)?.split_at_checked(usize::try_from(integer(rest, 0)?).ok()?)?;
            folders.push(folder);
        }
        let next = (&header[20..28] == FORMAT.as_bytes()).then_some(integer(header, 12)?);
        Some(Self { length: header.len(), little_endian, folder_ccsid, folders, next })
    }
}

/// Each header in turn, ending with `None` at one that is malformed.
fn headers<'a>(descriptor: &MQMD, mut data: &'a [u8]) -> impl Iterator<Item = Option<Header<'a>>> + use<'a> {
    let mut encoding = (descriptor.Format == names::field(FORMAT)).then_some(descriptor.Encoding);
    std::iter::from_fn(move || {
        let header = Header::read(encoding.take()?, data);
        if let Some(header) = &header {
            (encoding, data) = (header.next, &data[header.length..]);
        }
        Some(header)
    })
}

/// Checks lengths and fixed fields. The XML inside the folders is not read.
pub fn check(descriptor: &MQMD, data: &[u8]) -> Result<(), Reason> {
    crate::require(headers(descriptor, data).all(|header| header.is_some()), mqi::MQRC_RFH_ERROR)
}

/// The text of each folder that can be read.
pub fn folders(descriptor: &MQMD, data: &[u8]) -> Vec<String> {
    let texts = headers(descriptor, data).flatten().flat_map(|header| {
        let Header { folders, folder_ccsid, little_endian, .. } = header;
        folders.into_iter().filter_map(move |folder| decode(folder, folder_ccsid, little_endian))
    });
    texts.collect()
}

/// A publication with its MQTopicString property, which is `mqps.Top`. Unless an RFH2 is `forced`,
/// PROPCTL(COMPAT) applies: only a message with properties that JMS knows gets it.
pub fn with_topic(descriptor: &mut MQMD, data: &Arc<[u8]>, topic: &str, forced: bool) -> Arc<[u8]> {
    let is_for_jms =
        |folder: &String| ["<mcd", "<jms", "<usr", "<mqext"].iter().any(|tag| folder.starts_with(tag));
    if !forced && !folders(descriptor, data).iter().any(is_for_jms) {
        return data.clone();
    }
    let little_endian = is_little_endian(descriptor.Encoding);
    let word = |integer| word(integer, little_endian);
    let (mut header, body, ccsid) = match headers(descriptor, data).next() {
        Some(None) => return data.clone(),
        Some(Some(first)) => {
            let ccsid = if first.folders.is_empty() { 1208 } else { first.folder_ccsid };
            (data[..first.length].to_vec(), &data[first.length..], ccsid)
        }
        None => {
            let format = names::padded::<8>(&names::text(&descriptor.Format));
            let fixed =
                [*b"RFH ", word(2), word(0), word(descriptor.Encoding), word(descriptor.CodedCharSetId)];
            (descriptor.Format, descriptor.CodedCharSetId) = (names::field(FORMAT), 1208);
            ([fixed.as_flattened(), &format, &[0; 8]].concat(), &data[..], 1208)
        }
    };
    let escaped = topic.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let encode = |text: &str| match ccsid {
        1208 => text.as_bytes().to_vec(),
        _ if little_endian => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    };
    let mut folder = encode(&format!("<mqps><Top>{escaped}</Top></mqps>"));
    while folder.len() % 4 != 0 {
        folder.extend(encode(" "));
    }
    header.extend(word(folder.len() as i32));
    header.extend(folder);
    let length = word(header.len() as i32);
    header[8..12].copy_from_slice(&length);
    header[32..36].copy_from_slice(&word(ccsid));
    [&header, body].concat().into()
}
