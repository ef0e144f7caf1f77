//! Numbers as people write them: with either decimal mark, and with their digits in groups.

use serde::{Deserialize, Serialize};

/// Enough for the 38 digits of a decimal, however they are written.
const LONGEST: usize = 96;
const MINUS_SIGN: &[u8] = "\u{2212}".as_bytes();
/// What may stand between groups of digits, besides the mark that is not the decimal one.
const GROUP_SEPARATORS: [&str; 6] = [" ", "\u{A0}", "\u{202F}", "\u{2009}", "'", "\u{2019}"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// A number with a decimal point and no groups.
pub struct PlainNumber {
    bytes: [u8; LONGEST],
    len: usize,
}

impl PlainNumber {
    /// Checks only where the marks and separators stand. The rest is left to a parser.
    pub fn new(text: &[u8], mark: DecimalMark) -> Option<Self> {
        match text.strip_prefix(b"-").or_else(|| text.strip_prefix(MINUS_SIGN)) {
            Some(magnitude) => Self::signed(b"-", magnitude, mark),
            None => match text {
                [b'+', magnitude @ ..] => Self::signed(b"+", magnitude, mark),
                _ => Self::signed(b"", text, mark),
            },
        }
    }

    /// Also reads the negative numbers of accounts, `(12)` and `12-`.
    pub fn of_accounts(text: &[u8], mark: DecimalMark) -> Option<Self> {
        match text {
            [b'(', magnitude @ .., b')'] | [magnitude @ .., b'-'] => {
                Self::signed(b"-", magnitude, mark)
            }
            _ => Self::new(text, mark),
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    fn signed(sign: &[u8], magnitude: &[u8], mark: DecimalMark) -> Option<Self> {
        let (decimal, other) = match mark {
            DecimalMark::Point => (b'.', ","),
            DecimalMark::Comma => (b',', "."),
        };
        let (first, mut rest) = split_digits(magnitude);
        let mut plain = Self { bytes: [0; LONGEST], len: 0 };
        plain.push(sign)?;
        plain.push(first)?;

        let mut separators = [other].into_iter().chain(GROUP_SEPARATORS).map(str::as_bytes);
        if let Some(separator) = separators.find(|separator| rest.starts_with(separator)) {
            let mut last_len = 0;
            while let Some(after) = rest.strip_prefix(separator) {
                let group;
                (group, rest) = split_digits(after);
                // India has groups of two before the last three digits.
                if !matches!((last_len, group.len()), (0 | 2, 2) | (_, 3)) {
                    return None;
                }
                last_len = group.len();
                plain.push(group)?;
            }
            if last_len != 3 || first.len() > 3 || matches!(first, [] | [b'0', ..]) {
                return None;
            }
        }
        if let Some(fraction) = rest.strip_prefix(&[decimal]) {
            plain.push(b".")?;
            rest = fraction;
        }
        plain.push(rest).filter(|()| !rest.iter().any(|byte| b".,".contains(byte)))?;
        Some(plain)
    }

    fn push(&mut self, text: &[u8]) -> Option<()> {
        self.bytes.get_mut(self.len..self.len + text.len())?.copy_from_slice(text);
        self.len += text.len();
        Some(())
    }
}

pub(super) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}
