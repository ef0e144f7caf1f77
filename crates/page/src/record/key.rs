//! The one key encoding: bytes that sort as their values do.
//!
//! | value | bytes |
//! |---|---|
//! | integer | `0x80 + n`, or `0x7F - n` if negative; then its `n` significant bytes, big-endian |
//! | float | its 8 bytes, mapped to sort as unsigned; -0 is 0, and all NaNs are one, above the rest |
//! | text | `01`; the bytes, with `00` as `01 01` and `01` as `01 02`; `00` |
//! | null | `00` to come first and `FF` to come last; eight of them for a float |
//!
//! A descending key inverts every byte of a value, by `flip = 0xFF`. Each function takes the
//! position of a value and returns the position after it, and relies on [`padded`] buffers.

use std::borrow::Cow;

use crate::padded::{self, load, store};
use crate::{Cell, Scalar, Span, Type};

pub(crate) const TEXT_TAG: u8 = 1;
pub(crate) const ESCAPE: u8 = 1;
/// What the first byte of a null integer claims as its length.
const NULL_LEN: usize = 0x7F;

#[inline(always)]
fn spread(flip: u8) -> i64 {
    i64::from(flip as i8)
}

#[inline(always)]
pub fn put_int(out: &mut [u8], at: usize, value: i64, flip: u8) -> usize {
    let value = value ^ spread(flip);
    let sign = value >> 63;
    let len = (71 - (value ^ sign).leading_zeros()) / 8;
    let out = &mut out[at..at + 9];
    out[0] = (0x80 + len as u8) ^ sign as u8;
    store(out, 1, value.wrapping_shl(64 - 8 * len).to_be_bytes());
    at + 1 + len as usize
}

/// The sign, spread over a word, and the length that an integer's first byte gives.
#[inline(always)]
pub(crate) fn int_header(first: u8) -> (i64, usize) {
    let sign = !spread(first) >> 7;
    (sign, usize::from((first ^ sign as u8) & 0x7F))
}

#[inline(always)]
pub fn get_int(bytes: &[u8], at: usize, flip: u8) -> (Option<i64>, usize) {
    let bytes = &bytes[at..at + 9];
    let (sign, len) = int_header(bytes[0]);
    if len == NULL_LEN {
        return (None, at + 1);
    }
    let word = u64::from_be_bytes(load(bytes, 1)) ^ sign as u64;
    let magnitude = word.unbounded_shr(64 - 8 * len as u32) as i64;
    (Some(magnitude ^ sign ^ spread(flip)), at + 1 + len)
}

#[inline(always)]
pub fn put_wide(out: &mut [u8], at: usize, value: i128, flip: u8) -> usize {
    if let Ok(narrow) = i64::try_from(value) {
        return put_int(out, at, narrow, flip);
    }
    let value = value ^ i128::from(spread(flip));
    let sign = value >> 127;
    let len = (135 - (value ^ sign).leading_zeros()) / 8;
    out[at] = (0x80 + len as u8) ^ sign as u8;
    store(out, at + 1, (value << (128 - 8 * len)).to_be_bytes());
    at + 1 + len as usize
}

#[inline(always)]
pub fn get_wide(bytes: &[u8], at: usize, flip: u8) -> (Option<i128>, usize) {
    let (sign, len) = int_header(bytes[at]);
    if len < 8 || len == NULL_LEN {
        let (value, next) = get_int(bytes, at, flip);
        return (value.map(i128::from), next);
    }
    let word = u128::from_be_bytes(load(bytes, at + 1)) ^ sign as u128;
    let magnitude = (word >> (128 - 8 * len)) as i128;
    (Some(magnitude ^ i128::from(sign ^ spread(flip))), at + 1 + len)
}

/// An integer that is ordered as floats are everywhere: -0 equal to 0, NaN above every number.
#[inline(always)]
pub fn float_rank(value: f64) -> i64 {
    const NAN: i64 = 0x7FF8 << 48;
    if value.is_nan() { NAN } else { mirror_negative((value + 0.0).to_bits() as i64) }
}

#[inline(always)]
fn mirror_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

#[inline(always)]
pub fn put_float(out: &mut [u8], at: usize, value: f64, flip: u8) -> usize {
    store(out, at, (float_rank(value) ^ i64::MIN ^ spread(flip)).to_be_bytes());
    at + 8
}

#[inline(always)]
pub fn get_float(bytes: &[u8], at: usize, flip: u8) -> (Option<f64>, usize) {
    let word = i64::from_be_bytes(load(bytes, at));
    let value = f64::from_bits(mirror_negative(word ^ i64::MIN ^ spread(flip)) as u64);
    ((word != 0 && word != -1).then_some(value), at + 8)
}

/// The index of the first byte of `word` that is below `limit`, or 16.
#[inline(always)]
pub(crate) fn first_below(word: u128, limit: u8) -> usize {
    const ONES: u128 = u128::MAX / 255;
    let below = word.wrapping_sub(ONES * u128::from(limit)) & !word & (ONES << 7);
    below.trailing_zeros() as usize / 8
}

/// How many bytes [`put_text`] adds to `text` by escaping.
#[inline]
pub fn escapes_in(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte <= ESCAPE).count()
}

#[inline(always)]
pub fn put_text(out: &mut [u8], at: usize, data: &[u8], text: Span, flip: u8) -> usize {
    let (start, len) = (text.start as usize, text.len as usize);
    out[at] = TEXT_TAG;
    let mut done = 0;
    loop {
        let word = u128::from_le_bytes(load(data, start + done));
        store(out, at + 1 + done, (word ^ spread(flip) as u128).to_le_bytes());
        let plain = first_below(word, ESCAPE + 1);
        done += plain;
        if done >= len {
            out[at + 1 + len] = flip;
            return at + 2 + len;
        } else if plain < 16 {
            return put_escaped(out, at + 1 + done, &data[start + done..start + len], flip);
        }
    }
}

#[cold]
pub(crate) fn put_escaped(out: &mut [u8], mut at: usize, text: &[u8], flip: u8) -> usize {
    for &byte in text {
        let escaped = u8::from(byte <= ESCAPE);
        out[at] = ESCAPE ^ flip;
        at += usize::from(escaped);
        out[at] = (byte + escaped) ^ flip;
        at += 1;
    }
    out[at] = flip;
    at + 1
}

/// Finds a text's bytes as they are stored. Sets `escaped` if they hold an escape.
#[inline(always)]
pub fn get_text(bytes: &[u8], at: usize, flip: u8, escaped: &mut bool) -> (Option<Span>, usize) {
    if bytes[at] != TEXT_TAG {
        return (None, at + 1);
    }
    let mut end = at + 1;
    loop {
        let word = u128::from_le_bytes(padded::load(bytes, end)) ^ spread(flip) as u128;
        let plain = first_below(word, ESCAPE + 1);
        end += plain;
        if plain < 16 {
            if bytes[end] == flip {
                return (Some(Span::new(at + 1, end - at - 1)), end + 1);
            }
            *escaped = true;
            end += 2;
        }
    }
}

/// Turns the bytes that [`get_text`] found back into the text, and returns its length.
pub fn restore_text(out: &mut [u8], stored: &[u8], flip: u8) -> usize {
    let mut bytes = stored.iter().map(|byte| byte ^ flip);
    let mut len = 0;
    while let Some(byte) = bytes.next() {
        out[len] =
            if byte == ESCAPE { bytes.next().map_or(0, |next| next.wrapping_sub(1)) } else { byte };
        len += 1;
    }
    len
}

/// Adds one value of type `ty` to an ascending key, which needs no padding.
#[inline]
pub fn append(key: &mut Vec<u8>, cell: Cell, ty: Type) {
    let mut room = [0xFF; 17];
    let len = match cell {
        Cell::Int(value) => put_int(&mut room, 0, value, 0),
        Cell::Float(value) => put_float(&mut room, 0, value, 0),
        Cell::Wide(value) => put_wide(&mut room, 0, value, 0),
        Cell::Null if ty.is_float() => 8,
        Cell::Null => 1,
        Cell::Text(text) => {
            let start = key.len();
            key.resize(start + 2 + text.len() + escapes_in(text), TEXT_TAG);
            put_escaped(key, start + 1, text, 0);
            return;
        }
    };
    key.extend_from_slice(&room[..len]);
}

/// Takes the first value off an ascending key, which needs no padding.
#[inline]
pub fn split_first<'a>(key: &mut &'a [u8], ty: Type) -> Scalar<Cow<'a, [u8]>> {
    let mut room = [0; 17];
    room.iter_mut().zip(*key).for_each(|(slot, &byte)| *slot = byte);
    let (value, len) = match ty {
        Type::Float32 | Type::Float => {
            let (value, len) = get_float(&room, 0, 0);
            (value.map(Scalar::Float), len)
        }
        Type::Decimal { .. } => {
            let (value, len) = get_wide(&room, 0, 0);
            (value.map(Scalar::Wide), len)
        }
        _ if ty.is_text() && key[0] != TEXT_TAG => (None, 1),
        _ if ty.is_text() => {
            let end = memchr::memchr(0, key).unwrap_or(key.len());
            let mut text = Cow::Borrowed(&key[1..end]);
            if text.contains(&ESCAPE) {
                let len = restore_text(text.to_mut(), &key[1..end], 0);
                text.to_mut().truncate(len);
            }
            (Some(Scalar::Text(text)), end + 1)
        }
        _ => {
            let (value, len) = get_int(&room, 0, 0);
            (value.map(Scalar::Int), len)
        }
    };
    *key = &key[len..];
    value.unwrap_or(Scalar::Null)
}
