//! Finds the end of the usual JSON values with SIMD. The rest is left to [`json::Reader`].
//!
//! [`json::Reader`]: spillway_page::json::Reader

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

const STEP: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Null,
    Boolean,
    Integer,
    /// A number with a point and no exponent.
    Fraction,
    /// A string with no escapes.
    PlainString,
    /// Any value at all, and the only kind that [`plain_value`] does not find.
    Other,
}

/// The kind and the length of the value at `at`, in padded text whose line is ended.
#[inline(always)]
pub fn plain_value<S: Simd>(simd: S, padded: &[u8], at: usize) -> Option<(Kind, usize)> {
    let text = &padded[at..];
    match text[..STEP] {
        [b'"', ..] => plain_string(simd, text),
        [b'-' | b'0'..=b'9', ..] => plain_number(simd, &text[..STEP]),
        [b'n', b'u', b'l', b'l', ..] => Some((Kind::Null, 4)),
        [b't', b'r', b'u', b'e', ..] => Some((Kind::Boolean, 4)),
        [b'f', b'a', b'l', b's', b'e', ..] => Some((Kind::Boolean, 5)),
        _ => None,
    }
}

/// Whether the `len` bytes at two places in padded text are the same. Those at `known` are in it.
#[inline(always)]
pub fn repeats<S: Simd>(simd: S, padded: &[u8], known: usize, at: usize, len: usize) -> bool {
    if len > STEP {
        return padded[at..].starts_with(&padded[known..][..len]);
    }
    let same = u8x32::from_slice(simd, &padded[known..][..STEP])
        .simd_eq(u8x32::from_slice(simd, &padded[at..][..STEP]));
    same.to_bitmask().trailing_ones() as usize >= len
}

#[inline(always)]
fn plain_string<S: Simd>(simd: S, text: &[u8]) -> Option<(Kind, usize)> {
    let mut len = 1;
    loop {
        let bytes = u8x32::from_slice(simd, &text[len..][..STEP]);
        let special = bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(b' ');
        if let special @ 1.. = special.to_bitmask() {
            len += special.trailing_zeros() as usize;
            return (text[len] == b'"').then_some((Kind::PlainString, len + 1));
        }
        len += STEP;
    }
}

#[inline(always)]
fn plain_number<S: Simd>(simd: S, text: &[u8]) -> Option<(Kind, usize)> {
    let bytes = u8x32::from_slice(simd, text);
    let digits = (bytes.simd_ge(b'0') & bytes.simd_le(b'9')).to_bitmask();
    let digits_from = |at: usize| (digits >> at).trailing_ones() as usize;
    let sign = usize::from(text[0] == b'-');
    let whole = digits_from(sign);
    if (whole == 0) | ((text[sign] == b'0') & (whole > 1)) {
        return None;
    }
    let (kind, len) = match sign + whole {
        point if text.get(point) == Some(&b'.') => match digits_from(point + 1) {
            0 => return None,
            decimals => (Kind::Fraction, point + 1 + decimals),
        },
        len => (Kind::Integer, len),
    };
    (!text.get(len)?.eq_ignore_ascii_case(&b'e')).then_some((kind, len))
}
