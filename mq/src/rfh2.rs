//! The MQRFH2 header, in which JMS fields and message properties travel.

use libmqm_sys as sys;

use crate::message::{Format, Layout};
use crate::{MessageError, charset};

const FIXED_LENGTH: usize = 36;
const EYE_CATCHER: &[u8; 4] = b"RFH ";
const EBCDIC_EYE_CATCHER: &[u8; 4] = b"\xD9\xC6\xC8\x40";

/// The headers at the start of a message.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Headers {
    /// XML folders, such as `<mcd>...</mcd>`, of all the chained headers.
    pub folders: Vec<String>,
    pub body_offset: usize,
    pub body: Layout,
}

impl Headers {
    /// Reads every RFH2 at the start of `data`, which `layout` describes. There may be none.
    pub fn parse(data: &[u8], layout: Layout) -> Result<Self, MessageError> {
        let mut headers = Self { folders: Vec::new(), body_offset: 0, body: layout };
        while headers.body.format == Format::RFH2 {
            headers.parse_next(&data[headers.body_offset..])?;
        }
        Ok(headers)
    }

    fn parse_next(&mut self, data: &[u8]) -> Result<(), MessageError> {
        let little_endian = self.body.is_little_endian();
        let integer = if little_endian { i32::from_le_bytes } else { i32::from_be_bytes };
        let fixed = data.first_chunk::<FIXED_LENGTH>().ok_or(MessageError::Rfh2("it is cut short"))?;
        let words = fixed.as_chunks::<4>().0;
        if &words[0] == EBCDIC_EYE_CATCHER {
            return Err(MessageError::UnsupportedCharset(self.body.ccsid));
        }
        if &words[0] != EYE_CATCHER || integer(words[1]) != sys::MQRFH_VERSION_2 {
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
        let format = Format::read(std::array::from_fn(|at| fixed[20 + at]));
        self.body = Layout { format, encoding: integer(words[3]), ccsid };
        self.body_offset += length;
        Ok(())
    }

    /// The raw text of an element in one of JMS's flat folders, `mcd` and `jms`.
    pub fn value(&self, folder: &str, element: &str) -> Option<&str> {
        let content =
            self.folders.iter().find_map(|text| after_tag(text.trim_start().strip_prefix('<')?, folder))?;
        content.split('<').find_map(|tag| after_tag(tag, element)).map(str::trim)
    }
}

/// What follows `name>` or `name attributes>`, if `text` starts so.
fn after_tag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(name).filter(|rest| rest.starts_with(['>', ' ']))?;
    Some(rest.split_once('>')?.1)
}

/// One big-endian header with UTF-8 folders, followed by `data`.
pub(crate) fn wrap(folders: &[&str], body: Layout, data: &[u8]) -> Vec<u8> {
    let padded = |folder: &str| folder.len().next_multiple_of(4);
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

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: Layout = Layout { format: Format::RFH2, encoding: 273, ccsid: 1208 };
    const TEXT: Layout = Layout { format: Format::STRING, encoding: 273, ccsid: 819 };

    #[test]
    fn chained_headers_are_all_read_and_the_last_describes_the_body() {
        let inner = wrap(&["<jms><Tmsx>1</Tmsx><Tms dt='i8'>7</Tms></jms>"], TEXT, b"body");
        let data = wrap(&["<usr><Msd>no</Msd></usr>", "<mcd><Msd>jms_text</Msd></mcd>"], HEADER, &inner);
        let headers = Headers::parse(&data, HEADER).unwrap();
        assert_eq!(&data[headers.body_offset..], b"body");
        assert_eq!(headers.body, TEXT);
        assert_eq!(headers.value("mcd", "Msd"), Some("jms_text"));
        assert_eq!(headers.value("jms", "Tms"), Some("7"));
        assert_eq!(headers.value("jms", "Dst"), None);
    }

    #[test]
    fn a_little_endian_header_can_inherit_its_character_set() {
        let mut data =
            b"RFH \x02\0\0\0\x24\0\0\0\x22\x02\0\0\xFE\xFF\xFF\xFFMQSTR\0\0\0\0\0\0\0\xB8\x04\0\0".to_vec();
        data.extend(b"body");
        let headers = Headers::parse(&data, Layout { encoding: 546, ccsid: 819, ..HEADER }).unwrap();
        assert_eq!((headers.body_offset, headers.body), (36, Layout { encoding: 546, ..TEXT }));
    }

    #[test]
    fn a_header_cut_anywhere_is_an_error() {
        let data = wrap(&["<mcd><Msd>jms_text</Msd></mcd>"], TEXT, b"");
        for length in 0..data.len() {
            assert!(Headers::parse(&data[..length], HEADER).is_err(), "{length}");
        }
    }

    #[test]
    fn damaged_headers_never_point_outside_the_message() {
        let mut random = fastrand::Rng::with_seed(1);
        let intact =
            wrap(&["<mcd><Msd>jms_text</Msd></mcd>"], HEADER, &wrap(&["<jms></jms>"], TEXT, b"body"));
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut data = intact.clone();
            for _ in 0..random.usize(1..4) {
                data[random.usize(..intact.len())] = random.u8(..);
            }
            match Headers::parse(&data, HEADER) {
                Ok(headers) => assert!((FIXED_LENGTH..=data.len()).contains(&headers.body_offset)),
                Err(_) => refused += 1,
            }
        }
        assert!((1..20_000).contains(&refused));
    }
}
