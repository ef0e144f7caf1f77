//! JSON's strings.

use crate::{Buffer, Result};

/// What stands between a string's quotes. Its escapes are known to be valid.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    pub raw: &'a [u8],
    pub has_escapes: bool,
}

impl<'a> Quoted<'a> {
    /// Reads up to the closing quote. Fails with the position of what cannot be in a string.
    #[inline]
    pub(super) fn scan(text: &'a [u8]) -> Result<Self, usize> {
        let (mut at, mut has_escapes) = (0, false);
        loop {
            at += plain_len(&text[at..]);
            if text.get(at) == Some(&b'"') {
                return Ok(Self { raw: &text[..at], has_escapes });
            }
            at += escape(&text[at..]).ok_or(at)?.1;
            has_escapes = true;
        }
    }

    /// The string's UTF-8, which is in `room` if it had escapes.
    #[inline]
    pub fn text<'b>(self, room: &'b mut Buffer<u8>) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        if !self.has_escapes {
            return Ok(self.raw);
        }
        room.truncate(0);
        room.reserve_total(self.raw.len())?;
        self.put_text(room)?;
        Ok(room)
    }

    /// Adds the string's UTF-8 to `out`.
    #[inline]
    pub fn put_text(self, out: &mut Buffer<u8>) -> Result<()> {
        if !self.has_escapes {
            return out.extend(self.raw);
        }
        self.try_for_each_piece(|piece| out.extend(piece))
    }

    #[inline]
    pub fn equals(self, mut text: &[u8]) -> bool {
        if !self.has_escapes {
            return self.raw == text;
        }
        let take = |piece: &[u8]| text.strip_prefix(piece).map(|rest| text = rest).ok_or(());
        self.try_for_each_piece(take).is_ok() && text.is_empty()
    }

    fn try_for_each_piece<E>(self, mut each: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut rest = self.raw;
        loop {
            let (plain, escaped) = rest.split_at(plain_len(rest));
            each(plain)?;
            let Some((character, len)) = escape(escaped) else { return Ok(()) };
            each(character.encode_utf8(&mut [0; 4]).as_bytes())?;
            rest = &escaped[len..];
        }
    }
}

/// Adds UTF-8 to `out` as a JSON string.
#[inline]
pub fn put_string(out: &mut Buffer<u8>, mut text: &[u8]) -> Result<()> {
    out.spare(text.len() + 2)?;
    out.push(b'"')?;
    loop {
        let (plain, rest) = text.split_at(plain_len(text));
        out.extend(plain)?;
        let Some((&special, rest)) = rest.split_first() else { return out.push(b'"') };
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
        match SHORT_ESCAPES.iter().find(|&&(_, meaning)| meaning == special) {
            Some(&(letter, _)) => out.extend(&[b'\\', letter])?,
            None => out.extend(&[b'\\', b'u', b'0', b'0', hex(special >> 4), hex(special & 15)])?,
        }
        text = rest;
    }
}

/// The length of what [`put_string`] adds.
pub fn quoted_len(text: &[u8]) -> usize {
    let len = |&byte: &u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 8 | 12 => 2,
        ..b' ' => 6,
        _ => 1,
    };
    text.iter().map(len).sum::<usize>() + 2
}

/// The letter after a backslash, and the byte that the two stand for.
const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
    (b'b', 8),
    (b'f', 12),
    (b'/', b'/'),
];

/// How many of the first bytes stand for themselves in a string. It tests eight at a time.
#[inline(always)]
fn plain_len(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, rest) = text.as_chunks::<8>();
    for (at, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        if let special @ 1.. = below(word, b' '.into()) | equal(word, b'"') | equal(word, b'\\') {
            return 8 * at + special.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |&&byte: &&u8| byte >= b' ' && byte != b'"' && byte != b'\\';
    8 * words.len() + rest.iter().take_while(is_plain).count()
}

/// The character of the escape that starts `text`, and the escape's length.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    const UNIT_LEN: usize = 6;
    let unit = |at: usize| {
        let digits = text.get(at..at + UNIT_LEN)?.strip_prefix(b"\\u")?;
        let add = |unit: u16, &digit: &u8| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
        digits.iter().try_fold(0, add)
    };
    match text {
        [b'\\', b'u', ..] => {
            let units = [0, UNIT_LEN].into_iter().map_while(unit);
            let character = char::decode_utf16(units).next()?.ok()?;
            Some((character, UNIT_LEN * character.len_utf16()))
        }
        [b'\\', letter, ..] => {
            let (_, meaning) = SHORT_ESCAPES.iter().find(|(known, _)| known == letter)?;
            Some((char::from(*meaning), 2))
        }
        _ => None,
    }
}
