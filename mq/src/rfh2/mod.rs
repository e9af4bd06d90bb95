//! The MQRFH2 header, in which JMS fields and message properties travel.

pub(crate) mod xml;

use std::borrow::Cow;

use libmqm_sys as sys;

use crate::message::{Format, Layout};
use crate::{MessageError, charset};

const FIXED_LENGTH: usize = 36;
const EYE_CATCHER: &[u8; 4] = b"RFH ";
const EBCDIC_EYE_CATCHER: &[u8; 4] = b"\xD9\xC6\xC8\x40";

/// The headers at the start of a message.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Headers<'a> {
    /// XML folders, such as `<mcd>...</mcd>`, of all the chained headers.
    pub folders: Vec<Cow<'a, str>>,
    pub body_offset: usize,
    pub body: Layout,
}

impl<'a> Headers<'a> {
    /// Reads every RFH2 at the start of `data`, which `layout` describes. There may be none.
    pub fn parse(data: &'a [u8], layout: Layout) -> Result<Self, MessageError> {
        let mut headers = Self { folders: Vec::new(), body_offset: 0, body: layout };
        while headers.body.format == Format::RFH2 {
            headers.parse_next(&data[headers.body_offset..])?;
        }
        Ok(headers)
    }

    fn parse_next(&mut self, data: &'a [u8]) -> Result<(), MessageError> {
        let little_endian = self.body.is_little_endian();
        let integer = if little_endian { i32::from_le_bytes } else { i32::from_be_bytes };
        let fixed = data.first_chunk::<FIXED_LENGTH>().ok_or(MessageError::Rfh2("it is cut short"))?;
        let words = fixed.as_chunks::<4>().0;
        let in_ebcdic = &words[0] == EBCDIC_EYE_CATCHER;
        if !(in_ebcdic || &words[0] == EYE_CATCHER) || integer(words[1]) != sys::MQRFH_VERSION_2 {
            return Err(MessageError::Rfh2("it does not start with \"RFH \" and version 2"));
        }
        let length = usize::try_from(integer(words[2])).unwrap_or(0);
        let mut folders = data
            .get(FIXED_LENGTH..length)
            .ok_or(MessageError::Rfh2("its length does not fit the message"))?;
        while !folders.is_empty() {
            let (folder, rest) = folders
                .split_first_chunk::<4>()
                .and_then(|(length, rest)| rest.split_at_checked(usize::try_from(integer(*length)).ok()?))
                .ok_or(MessageError::Rfh2("a folder's length does not fit the header"))?;
            let text = charset::decode(folder, integer(words[8]), little_endian)
                .map_err(|_| MessageError::Rfh2("a folder is not valid in its NameValueCCSID"))?;
            self.folders.push(text);
            folders = rest;
        }
        let ccsid = match integer(words[4]) {
            sys::MQCCSI_INHERIT | sys::MQCCSI_DEFAULT => self.body.ccsid,
            ccsid => ccsid,
        };
        let name: [u8; 8] = std::array::from_fn(|at| fixed[20 + at]);
        let format = Format::read(if in_ebcdic { from_ebcdic(name)? } else { name });
        self.body = Layout { format, encoding: integer(words[3]), ccsid };
        self.body_offset += length;
        Ok(())
    }
}

/// The characters of a format's name are the same in every EBCDIC page.
fn from_ebcdic(name: [u8; 8]) -> Result<[u8; 8], MessageError> {
    let text = charset::decode(&name, 500, false)?;
    text.as_bytes().try_into().map_err(|_| MessageError::Rfh2("its Format is not a name"))
}

/// One big-endian header with UTF-8 folders, followed by `data`.
pub(crate) fn wrap(folders: &[String], body: Layout, data: &[u8]) -> Vec<u8> {
    let padded = |folder: &String| folder.len().next_multiple_of(4);
    let length = FIXED_LENGTH + folders.iter().map(|folder| 4 + padded(folder)).sum::<usize>();
    let mut out = Vec::with_capacity(length + data.len());
    out.extend(EYE_CATCHER);
    for word in [sys::MQRFH_VERSION_2, length as i32, body.encoding, body.ccsid] {
        out.extend(word.to_be_bytes());
    }
    out.extend(body.format.0);
    for word in [sys::MQRFH_NONE, charset::UTF_8] {
        out.extend(word.to_be_bytes());
    }
    for folder in folders {
        out.extend((padded(folder) as i32).to_be_bytes());
        out.extend(folder.as_bytes());
        out.resize(out.len().next_multiple_of(4), b' ');
    }
    out.extend(data);
    out
}
