//! Bytes as text: letters, digits and plain signs stand for themselves, and the rest are `\xHH`.

const HEX: &[u8; 16] = b"0123456789ABCDEF";

fn is_plain(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) && !b"\\\"'".contains(&byte)
}

pub fn escaped_len(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| if is_plain(byte) { 1 } else { 4 }).sum()
}

/// Writes the text for `bytes`, and returns its length.
pub fn escape(out: &mut [u8], bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |at, &byte| {
        let escaped = [b'\\', b'x', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]];
        let text: &[u8] = if is_plain(byte) { &[byte] } else { &escaped };
        out[at..at + text.len()].copy_from_slice(text);
        at + text.len()
    })
}

/// Writes the bytes that `text` stands for, and returns their length.
pub fn unescape(out: &mut [u8], mut text: &[u8]) -> Option<usize> {
    let nibble = |digit: &u8| char::from(*digit).to_digit(16);
    let mut len = 0;
    loop {
        (out[len], text) = match text {
            [] => return Some(len),
            [b'\\', b'x', high, low, rest @ ..] => {
                ((nibble(high)? << 4 | nibble(low)?) as u8, rest)
            }
            [b'\\', ..] => return None,
            [byte, rest @ ..] => (*byte, rest),
        };
        len += 1;
    }
}
