//! Unicode's full case mappings, which are the same in every language.

use std::sync::Arc;

use spillway_page::{Buffer, Result, Span, Texts, TextsBuilder};

use super::{as_str, is_ascii};

pub trait Case {
    fn convert_ascii(bytes: &mut [u8]);

    /// What `letter`, which is at `at` in `text`, becomes.
    fn convert(letter: char, text: &str, at: usize) -> impl Iterator<Item = char>;
}

pub struct Lower;
pub struct Upper;

impl Case for Lower {
    fn convert_ascii(bytes: &mut [u8]) {
        bytes.make_ascii_lowercase();
    }

    fn convert(letter: char, text: &str, at: usize) -> impl Iterator<Item = char> {
        let is_final_sigma = letter == 'Σ'
            && leads_to_cased(text[..at].chars().rev())
            && !leads_to_cased(text[at..].chars().skip(1));
        if is_final_sigma { 'ς' } else { letter }.to_lowercase()
    }
}

impl Case for Upper {
    fn convert_ascii(bytes: &mut [u8]) {
        bytes.make_ascii_uppercase();
    }

    fn convert(letter: char, _: &str, _: usize) -> impl Iterator<Item = char> {
        letter.to_uppercase()
    }
}

/// Whether the first character that case does not ignore is a cased letter. The standard library
/// shows these two properties only through `str::to_lowercase`, which would put a whole text on
/// the heap, so it is asked about one character at a time.
fn leads_to_cased(characters: impl Iterator<Item = char>) -> bool {
    for character in characters {
        let ends_word = |start| format!("{start}{character}Σ").to_lowercase().ends_with('ς');
        if ends_word("") {
            return true;
        } else if !ends_word("A") {
            break;
        }
    }
    false
}

pub fn convert<C: Case>(texts: &Texts) -> Result<Texts> {
    if is_ascii(texts) {
        let mut copies = TextsBuilder::with_capacity(texts.spans.len(), texts.total_len())?;
        copies.extend(texts)?;
        C::convert_ascii(copies.bytes_mut());
        return Ok(copies.finish());
    }
    let mut data = Buffer::with_capacity(texts.total_len())?;
    let spans = Buffer::try_collect(texts.iter().map(|text| {
        let start = data.len();
        append::<C>(&mut data, as_str(text))?;
        Ok(Span::new(start, data.len() - start))
    }))?;
    Ok(Texts::new(spans, Arc::new(data)))
}

/// Converts each run of ASCII at once, and the letters between the runs one by one.
fn append<C: Case>(data: &mut Buffer<u8>, text: &str) -> Result<()> {
    let mut at = 0;
    loop {
        let (rest, start) = (&text.as_bytes()[at..], data.len());
        let ascii = rest.iter().take_while(|byte| byte.is_ascii()).count();
        data.extend(&rest[..ascii])?;
        C::convert_ascii(&mut data[start..]);
        at += ascii;
        let Some(letter) = text[at..].chars().next() else { return Ok(()) };
        for converted in C::convert(letter, text, at) {
            converted.encode_utf8(data.spare(converted.len_utf8())?);
            data.advance(converted.len_utf8());
        }
        at += letter.len_utf8();
    }
}
