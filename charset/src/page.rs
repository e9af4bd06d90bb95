//! Code pages, in which a character takes one byte or two. A code above 0xFF is a pair of bytes.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// Neither a character nor a code of any page.
pub(crate) const NONE: u16 = 0xFFFF;
/// `?` in ASCII, and the substitute character in EBCDIC.
const REPLACEMENT: u16 = 0x3F;
const FIRST_PAIR: u16 = 0x8000;

/// The compact form, from which the lookup tables are built when they are first needed.
pub(crate) struct Page {
    /// The characters of the last bytes, up to 0xFF, with U+FFFD for none. The bytes before are Latin-1.
    pub singles: &'static str,
    pub pairs: Option<Pairs>,
    /// Characters and their codes, where that is not the last code that decodes to the character.
    pub encodes: &'static [(u16, u16)],
}

/// The web's nearest encoding, and where Java's set differs from it.
pub(crate) struct Pairs {
    pub base: &'static Encoding,
    /// The first code, the last, and the character of the first, from which the others count up.
    pub patches: &'static [(u16, u16, u16)],
    /// Whether a fault takes in the next byte even if that could start a character.
    pub has_wide_faults: bool,
}

pub(crate) struct Decoder {
    singles: [Option<char>; 256],
    /// From [`FIRST_PAIR`] on.
    pairs: Vec<u16>,
    is_lead: [bool; 256],
    has_wide_faults: bool,
    keeps_ascii: bool,
}

impl Decoder {
    pub fn new(page: &Page) -> Self {
        let mut singles = std::array::from_fn(|byte| Some(char::from(byte as u8)));
        for (single, c) in singles.iter_mut().rev().zip(page.singles.chars().rev()) {
            *single = (c != char::REPLACEMENT_CHARACTER).then_some(c);
        }
        let pairs = page.pairs.as_ref().map(Pairs::expand).unwrap_or_default();
        let mut is_lead = [false; 256];
        for (is_lead, row) in is_lead[usize::from(FIRST_PAIR >> 8)..].iter_mut().zip(pairs.chunks(256)) {
            *is_lead = row.iter().any(|&unit| unit != NONE);
        }
        let keeps_ascii = (0..0x80).all(|byte| singles[usize::from(byte)] == Some(char::from(byte)));
        let has_wide_faults = page.pairs.as_ref().is_some_and(|pairs| pairs.has_wide_faults);
        Self { singles, pairs, is_lead, has_wide_faults, keeps_ascii }
    }

    pub fn decode<'a, E>(
        &self,
        bytes: &'a [u8],
        on_fault: impl Fn(usize) -> Result<char, E>,
    ) -> Result<Cow<'a, str>, E> {
        if self.keeps_ascii
            && bytes.is_ascii()
            && let Ok(text) = str::from_utf8(bytes)
        {
            return Ok(text.into());
        }
        let mut text = String::with_capacity(bytes.len());
        let mut offset = 0;
        while let Some(&first) = bytes.get(offset) {
            let (decoded, length) = match self.singles[usize::from(first)] {
                None => bytes.get(offset + 1).map_or((None, 1), |&second| self.pair(first, second)),
                single => (single, 1),
            };
            text.push(decoded.map_or_else(|| on_fault(offset), Ok)?);
            offset += length;
        }
        Ok(text.into())
    }

    /// The character, or `None` for a fault, and how many bytes it takes.
    fn pair(&self, first: u8, second: u8) -> (Option<char>, usize) {
        let index = u16::from_be_bytes([first, second]).checked_sub(FIRST_PAIR);
        let is_lead = |byte: u8| self.is_lead[usize::from(byte)];
        match index.and_then(|index| self.pairs.get(usize::from(index))).copied().unwrap_or(NONE) {
            // Those two are the shifts of EUC.
            NONE if self.has_wide_faults && !matches!(first, 0x8E | 0x8F) => (None, 2),
            NONE if is_lead(first) && !is_lead(second) && self.singles[usize::from(second)].is_none() => {
                (None, 2)
            }
            NONE => (None, 1),
            unit => (char::from_u32(unit.into()), 2),
        }
    }

    /// Each character with its code, in the order of the codes.
    fn entries(&self) -> impl Iterator<Item = (u16, u16)> {
        let singles = self.singles.iter().map(|single| single.map_or(NONE, |c| c as u16)).zip(0..);
        let pairs = self.pairs.iter().copied().zip(FIRST_PAIR..=u16::MAX);
        singles.chain(pairs).filter(|&(unit, _)| unit != NONE)
    }
}

impl Pairs {
    fn expand(&self) -> Vec<u16> {
        let mut units: Vec<_> = (FIRST_PAIR..=u16::MAX).map(|code| self.base_unit(code)).collect();
        for &(first, last, unit) in self.patches {
            for code in first..=last {
                units[usize::from(code - FIRST_PAIR)] = unit.saturating_add(code - first);
            }
        }
        units
    }

    fn base_unit(&self, code: u16) -> u16 {
        let bytes = code.to_be_bytes();
        let text = self.base.decode_without_bom_handling_and_without_replacement(&bytes).unwrap_or_default();
        let mut units = text.encode_utf16();
        units.next().filter(|_| units.next().is_none()).unwrap_or(NONE)
    }
}

pub(crate) struct Encoder {
    /// By character, up to the page's last.
    codes: Vec<u16>,
    pub keeps_ascii: bool,
}

impl Encoder {
    pub fn new(page: &Page, decoder: &Decoder) -> Self {
        let entries = || decoder.entries().chain(page.encodes.iter().copied());
        let mut codes = vec![NONE; entries().map(|(unit, _)| usize::from(unit) + 1).max().unwrap_or(0)];
        for (unit, code) in entries() {
            codes[usize::from(unit)] = code;
        }
        let keeps_ascii = codes.iter().copied().take(0x80).eq(0..0x80);
        Self { codes, keeps_ascii }
    }

    /// The error is the offset of the first character that the page lacks.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, usize> {
        let mut bytes = Vec::with_capacity(text.len());
        for (offset, c) in text.char_indices() {
            push(&mut bytes, self.code(c).ok_or(offset)?);
        }
        Ok(bytes)
    }

    pub fn encode_lossy(&self, chars: impl Iterator<Item = Option<char>>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(chars.size_hint().0);
        for c in chars {
            push(&mut bytes, c.and_then(|c| self.code(c)).unwrap_or(REPLACEMENT));
        }
        bytes
    }

    fn code(&self, c: char) -> Option<u16> {
        self.codes.get(c as usize).copied().filter(|&code| code != NONE)
    }
}

fn push(bytes: &mut Vec<u8>, code: u16) {
    match code.to_be_bytes() {
        [0, single] => bytes.push(single),
        pair => bytes.extend_from_slice(&pair),
    }
}
