//! Numbers as text. The `put` functions write at the start of `out` and return the length.

use crate::padded::{load, store};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The high bit of each byte of `digits` that is not a digit's value.
#[inline(always)]
fn non_digits(digits: u64) -> u64 {
    (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// The number that eight digit values spell, the first in the lowest byte.
#[inline(always)]
fn combine(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// Reads 1 to 8 digits as one word.
#[inline(always)]
fn word_of_digits(padded: &[u8], at: usize, len: usize) -> Option<u64> {
    let digits = (u64::from_le_bytes(load(padded, at)) ^ ZEROS) << (64 - 8 * len);
    (non_digits(digits) == 0).then(|| combine(digits))
}

/// Reads the usual integer, a minus sign and up to 16 digits, without a loop.
#[inline(always)]
pub fn parse_short_int(padded: &[u8], at: usize, len: usize) -> Option<i64> {
    let negative = padded[at] == b'-';
    let (at, len) = (at + usize::from(negative), len.wrapping_sub(negative.into()));
    let magnitude = match len {
        1..=8 => word_of_digits(padded, at, len)?,
        9..=16 => {
            word_of_digits(padded, at, len - 8)? * POWERS[8]
                + word_of_digits(padded, at + len - 8, 8)?
        }
        _ => return None,
    } as i64;
    Some(if negative { -magnitude } else { magnitude })
}

/// Reads the usual float, a minus sign and up to 8 characters of digits and a point, without a
/// loop. Both sides of the division are exact, so its result is the nearest float.
#[inline(always)]
pub fn parse_short_float(padded: &[u8], at: usize, len: usize) -> Option<f64> {
    let negative = padded[at] == b'-';
    let (at, len) = (at + usize::from(negative), len.wrapping_sub(negative.into()));
    if !(1..=8).contains(&len) {
        return None;
    }
    let mut digits = (u64::from_le_bytes(load(padded, at)) ^ ZEROS) << (64 - 8 * len);
    let mut decimals = 0;
    if let others @ 1.. = non_digits(digits) {
        let point = others.trailing_zeros() - 7;
        if !others.is_power_of_two() || (digits >> point) as u8 != b'.' ^ b'0' || len == 1 {
            return None;
        }
        let whole = (1u64 << point) - 1;
        digits = (digits & whole) << 8 | digits & !whole << 8;
        decimals = 7 - point as usize / 8;
    }
    let magnitude = combine(digits) as i64 as f64 / POWERS[decimals] as i64 as f64;
    Some(if negative { -magnitude } else { magnitude })
}

/// Reads any spelling of an integer, from text that need not be padded.
#[inline]
pub fn parse_int(text: &[u8]) -> Option<i64> {
    const SURE_TO_FIT: usize = 18;
    let add =
        |value: i64, byte: &u8| byte.is_ascii_digit().then(|| 10 * value + i64::from(byte - b'0'));
    let plain = (1..=SURE_TO_FIT).contains(&text.len()).then(|| text.iter().try_fold(0, add));
    plain.flatten().or_else(|| parse_scaled(text, 0)?.try_into().ok())
}

/// Reads any float, unless it is finite but too large for `F`.
pub fn parse_float<F: fast_float2::FastFloat + Into<f64>>(text: &[u8]) -> Option<f64> {
    let value: f64 = fast_float2::parse::<F, _>(text).ok()?.into();
    (value.is_finite() || !text.iter().any(u8::is_ascii_digit)).then_some(value)
}

/// Whether `value`, printed to as many digits as `text` has, gives them back.
pub fn keeps_digits(value: f64, text: &[u8]) -> bool {
    fn significant(text: &[u8]) -> impl Iterator<Item = &u8> {
        let mantissa = text.iter().take_while(|&byte| byte | 0x20 != b'e');
        mantissa.filter(|byte| byte.is_ascii_digit()).skip_while(|&&digit| digit == b'0')
    }
    /// No float has more.
    const MAX_DIGITS: usize = 767;
    // Most long floats were printed by a program, in the shortest way.
    if text.len() > 15 && zmij::Buffer::new().format(value).as_bytes() == text {
        return true;
    }
    match significant(text).count() {
        0 => value == 0.0,
        1..=15 if value.is_normal() => true,
        count @ ..=MAX_DIGITS => {
            let gives_back = |printed: &str| significant(printed.as_bytes()).eq(significant(text));
            gives_back(zmij::Buffer::new().format(value))
                || gives_back(&format!("{value:.0$e}", count - 1))
        }
        _ => false,
    }
}

/// Reads a number times 10 to the `scale`, unless that would lose a digit.
pub fn parse_scaled(text: &[u8], scale: u8) -> Option<i128> {
    let (negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let (digits, exponent) = match text.iter().position(|byte| byte | 0x20 == b'e') {
        Some(e) => (&text[..e], str::from_utf8(&text[e + 1..]).ok()?.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = match digits.iter().position(|&byte| byte == b'.') {
        Some(point) => (&digits[..point], &digits[point + 1..]),
        None => (digits, &[][..]),
    };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut places_left = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let mut value = 0u128;
    for byte in whole.iter().chain(fraction) {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 if places_left > 0 => {
                value = value.checked_mul(10)?.checked_add(digit.into())?
            }
            0 => {}
            _ => return None,
        }
        places_left -= 1;
    }
    if places_left > 0 && value != 0 {
        value = value.checked_mul(10u128.checked_pow(places_left as u32)?)?;
    }
    let magnitude = i128::try_from(value).ok()?;
    Some(if negative { -magnitude } else { magnitude })
}

/// The eight digit values of a number below 10⁸, the first in the lowest byte.
#[inline(always)]
fn split_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | (pairs - tens * 10) << 8
}

/// Writes a number below 10⁸ with no branch on its length, which is what makes `itoa` slower on
/// columns of mixed lengths.
#[inline(always)]
fn put_short(out: &mut [u8], at: usize, value: u64) -> usize {
    let digits = split_digits(value);
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    store(out, at, ((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes());
    at + 8 - leading_zeros
}

/// Writes exactly `len` digits, at most 8.
#[inline(always)]
pub(super) fn put_fixed(out: &mut [u8], at: usize, value: u64, len: usize) -> usize {
    store(out, at, ((split_digits(value) | ZEROS) >> (64 - 8 * len)).to_le_bytes());
    at + len
}

#[inline(always)]
pub fn put_int(out: &mut [u8], value: i64) -> usize {
    out[0] = b'-';
    let (at, magnitude) = (usize::from(value < 0), value.unsigned_abs());
    if magnitude < POWERS[8] {
        put_short(out, at, magnitude)
    } else if magnitude < POWERS[8] * POWERS[8] {
        let at = put_short(out, at, magnitude / POWERS[8]);
        put_fixed(out, at, magnitude % POWERS[8], 8)
    } else {
        put_str(out, itoa::Buffer::new().format(value))
    }
}

/// Writes a decimal with all the digits of its scale.
pub fn put_scaled(out: &mut [u8], value: i128, scale: u8) -> usize {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.unsigned_abs()).as_bytes();
    let (sign, scale) = (usize::from(value < 0), usize::from(scale));
    let zeros = (scale + 1).saturating_sub(digits.len());
    let len = sign + zeros + digits.len();
    out[0] = b'-';
    out[sign..sign + zeros].fill(b'0');
    out[sign + zeros..len].copy_from_slice(digits);
    if scale == 0 {
        return len;
    }
    out.copy_within(len - scale..len, len - scale + 1);
    out[len - scale] = b'.';
    len + 1
}

/// Writes the shortest text that reads back as `value`, with JavaScript's words for the rest.
#[inline(always)]
pub fn put_float(out: &mut [u8], value: f64) -> usize {
    // Prices and measurements have few decimals. If four give the value back, those digits less
    // their trailing zeros are the shortest, since no two decimals of 12 digits share a float.
    let scaled = (value.abs() * 1e4 + 0.5) as i64 as u64;
    if scaled >= POWERS[8] * POWERS[4] || scaled as i64 as f64 / 1e4 != value.abs() {
        return put_shortest(out, value);
    }
    out[0] = b'-';
    let point = put_short(out, value.is_sign_negative().into(), scaled / POWERS[4]);
    let fraction = split_digits(scaled % POWERS[4]) >> 24;
    store(out, point, ((fraction | ZEROS) & !0xFF | u64::from(b'.')).to_le_bytes());
    point + 8 - fraction.leading_zeros() as usize / 8
}

pub fn put_shortest<F: zmij::Float + Into<f64> + Copy>(out: &mut [u8], value: F) -> usize {
    let mut buffer = zmij::Buffer::new();
    let text = match value.into() {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => buffer.format(value),
    };
    put_str(out, text.strip_suffix(".0").unwrap_or(text))
}

#[inline(always)]
pub(super) fn put_str(out: &mut [u8], text: &str) -> usize {
    out[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}
