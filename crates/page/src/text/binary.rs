//! Bytes as text: letters, digits and plain signs stand for themselves, and the rest are `\xHH`.

const HEX: &[u8; 16] = b"0123456789ABCDEF";

pub(crate) fn is_plain(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) && !b"\\\"'".contains(&byte)
}

pub(crate) fn to_hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|nibble| HEX[usize::from(nibble)])
}

fn from_hex(high: u8, low: u8) -> Option<u8> {
    let nibble = |digit: u8| char::from(digit).to_digit(16);
    Some((nibble(high)? << 4 | nibble(low)?) as u8)
}

/// Writes the bytes that pairs of hexadecimal digits stand for, and returns their length.
pub(crate) fn unhex(out: &mut [u8], text: &[u8]) -> Option<usize> {
    let (pairs, []) = text.as_chunks() else { return None };
    for (slot, &[high, low]) in out.iter_mut().zip(pairs) {
        *slot = from_hex(high, low)?;
    }
    Some(pairs.len())
}

pub fn escaped_len(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| if is_plain(byte) { 1 } else { 4 }).sum()
}

/// Writes the text for `bytes`, and returns its length.
pub fn escape(out: &mut [u8], bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |at, &byte| {
        let [high, low] = to_hex(byte);
        let escaped = [b'\\', b'x', high, low];
        let text: &[u8] = if is_plain(byte) { &[byte] } else { &escaped };
        out[at..at + text.len()].copy_from_slice(text);
        at + text.len()
    })
}

/// Writes the bytes that `text` stands for, and returns their length.
pub fn unescape(out: &mut [u8], mut text: &[u8]) -> Option<usize> {
    let mut len = 0;
    loop {
        (out[len], text) = match text {
            [] => return Some(len),
            [b'\\', b'x', high, low, rest @ ..] => (from_hex(*high, *low)?, rest),
            [b'\\', ..] => return None,
            [byte, rest @ ..] => (*byte, rest),
        };
        len += 1;
    }
}
