//! Values as text and back: one spelling for CSV cells, casts and literals.

pub mod binary;
mod format;
mod local_number;
mod local_time;
pub mod number;
mod parse;
pub mod time;

pub use format::{MAX_SCALAR_LEN, Scalars, format_column};
pub use local_number::{DecimalMark, PlainNumber};
pub use local_time::{DateFormat, LocalTime};
pub use parse::{Misfit, misfit, parse_column, parse_scalar, parse_value};

/// The start of a text, quoted, for an error message.
pub fn excerpt(text: &[u8]) -> String {
    let (start, more) = cut_short(text);
    format!("{start:?}{more}")
}

/// The same, without quotes.
pub(crate) fn shortened(text: &[u8]) -> String {
    let (start, more) = cut_short(text);
    format!("{start}{more}")
}

fn cut_short(text: &[u8]) -> (String, &'static str) {
    const SHOWN: usize = 60;
    let more = if text.len() > SHOWN { "…" } else { "" };
    (String::from_utf8_lossy(&text[..text.len().min(SHOWN)]).into(), more)
}

/// The first few of some names, quoted, for an error message.
pub fn list<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| excerpt(name.as_ref().as_bytes())).collect();
    shown.join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}
