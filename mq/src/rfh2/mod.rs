//! The MQRFH2 header, in which JMS fields and message properties travel.

#[cfg(test)]
mod tests;
pub(crate) mod xml;

use std::borrow::Cow;

use libmqm_sys as sys;

use crate::message::{Format, Layout};
use crate::{MessageError, charset};

const EYE_CATCHER: [u8; 4] = *b"RFH ";
const EBCDIC_EYE_CATCHER: [u8; 4] = *b"\xD9\xC6\xC8\x40";
/// The first version, which has one string of names and values in place of folders. JMS skips it.
const RFH1: Format = Format(*b"MQHRF   ");
const RFH1_FIXED_LENGTH: usize = 32;
const FIXED_LENGTH: usize = 36;
/// The characters of a format's name are the same in every EBCDIC page.
const EBCDIC: i32 = 500;

/// The headers at the start of a message.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Headers<'a> {
    /// XML folders, such as `<mcd>...</mcd>`, of all the chained headers.
    pub folders: Vec<Cow<'a, str>>,
    pub body_offset: usize,
    pub body: Layout,
    /// False if the last header leaves its CCSID at 0, so that the body's is inherited.
    pub names_ccsid: bool,
}

impl<'a> Headers<'a> {
    /// Reads every header at the start of `data`, which `layout` describes. There may be none.
    pub fn parse(data: &'a [u8], layout: Layout) -> Result<Self, MessageError> {
        let mut headers = Self { folders: Vec::new(), body_offset: 0, body: layout, names_ccsid: true };
        while matches!(headers.body.format, Format::RFH2 | RFH1) {
            headers.parse_next(&data[headers.body_offset..])?;
        }
        Ok(headers)
    }

    fn parse_next(&mut self, data: &'a [u8]) -> Result<(), MessageError> {
        let (version, fixed_length) = match self.body.format {
            RFH1 => (sys::MQRFH_VERSION_1, RFH1_FIXED_LENGTH),
            _ => (sys::MQRFH_VERSION_2, FIXED_LENGTH),
        };
        let little_endian = self.body.is_little_endian();
        let integer = if little_endian { i32::from_le_bytes } else { i32::from_be_bytes };
        let fixed = data.get(..fixed_length).ok_or(MessageError::Rfh2("it is cut short"))?;
        let words = fixed.as_chunks::<4>().0;
        if ![EYE_CATCHER, EBCDIC_EYE_CATCHER].contains(&words[0]) || integer(words[1]) != version {
            return Err(MessageError::Rfh2(
                "it does not start with \"RFH \" and the version that its format names",
            ));
        }
        let length = usize::try_from(integer(words[2])).unwrap_or(0);
        let mut rest = data
            .get(fixed_length..length)
            .ok_or(MessageError::Rfh2("its length does not fit the message"))?;
        if version == sys::MQRFH_VERSION_1 {
            self.folders.push(charset::decode(std::mem::take(&mut rest), self.body.ccsid, little_endian)?);
        }
        while !rest.is_empty() {
            let folder;
            (folder, rest) = rest
                .split_first_chunk::<4>()
                .and_then(|(length, rest)| rest.split_at_checked(usize::try_from(integer(*length)).ok()?))
                .ok_or(MessageError::Rfh2("a folder's length does not fit the header"))?;
            self.folders.push(folder_text(folder, integer(words[8]), little_endian)?);
        }
        let ccsid = match integer(words[4]) {
            sys::MQCCSI_INHERIT | sys::MQCCSI_DEFAULT => self.body.ccsid,
            ccsid => ccsid,
        };
        let name: [u8; 8] = std::array::from_fn(|at| fixed[20 + at]);
        let format = Format::read(if words[0] == EYE_CATCHER { name } else { from_ebcdic(name)? });
        self.body = Layout { format, encoding: integer(words[3]), ccsid };
        self.names_ccsid = integer(words[4]) != sys::MQCCSI_DEFAULT;
        self.body_offset += length;
        Ok(())
    }
}

fn folder_text(mut folder: &[u8], ccsid: i32, little_endian: bool) -> Result<Cow<'_, str>, MessageError> {
    if ccsid == charset::UTF_8 {
        // A NUL after the last tag ends the folder, and what follows it need not be text.
        let end = folder.iter().rposition(|&byte| byte == b'>').unwrap_or(0);
        if let Some(length) = folder[end..].iter().position(|&byte| byte == 0) {
            folder = &folder[..end + length];
        }
    }
    charset::decode(folder, ccsid, little_endian)
        .map_err(|_| MessageError::Rfh2("a folder is not valid in its NameValueCCSID"))
}

fn from_ebcdic(name: [u8; 8]) -> Result<[u8; 8], MessageError> {
    let text = charset::decode(&name, EBCDIC, false)?;
    text.as_bytes().try_into().map_err(|_| MessageError::Rfh2("its Format is not a name"))
}

/// One header with UTF-8 folders, laid out as `header` says, followed by `data`.
pub(crate) fn wrap(header: Layout, folders: &[String], body: Layout, data: &[u8]) -> Vec<u8> {
    let integer = if header.is_little_endian() { i32::to_le_bytes } else { i32::to_be_bytes };
    // A length past the field's range makes a message that MQ refuses as too big.
    let size = |bytes: usize| integer(bytes.try_into().unwrap_or(i32::MAX));
    let padded = |folder: &String| folder.len().next_multiple_of(4);
    let length = FIXED_LENGTH + folders.iter().map(|folder| 4 + padded(folder)).sum::<usize>();
    let ebcdic =
        charset::of(header.ccsid).ok().filter(|set| set.encode_lossy("RFH ")[..] == EBCDIC_EYE_CATCHER);
    let mut out = Vec::with_capacity(length + data.len());
    out.extend(if ebcdic.is_some() { EBCDIC_EYE_CATCHER } else { EYE_CATCHER });
    out.extend(
        [integer(sys::MQRFH_VERSION_2), size(length), integer(body.encoding), integer(body.ccsid)]
            .as_flattened(),
    );
    match ebcdic {
        Some(set) => {
            out.extend(set.encode_lossy(&body.format.0.map(char::from).iter().collect::<String>()).iter())
        }
        None => out.extend(body.format.0),
    }
    out.extend([sys::MQRFH_NONE, charset::UTF_8].map(integer).as_flattened());
    for folder in folders {
        out.extend(size(padded(folder)));
        out.extend(folder.as_bytes());
        out.resize(out.len().next_multiple_of(4), b' ');
    }
    out.extend(data);
    out
}
