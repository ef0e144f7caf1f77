//! Values as text and back: one spelling for CSV cells, casts and literals.

pub mod binary;
mod format;
pub mod number;
mod parse;
pub mod time;

pub use format::{MAX_SCALAR_LEN, Scalars, format_column};
pub use parse::{Misfit, parse_column, parse_value};

/// The start of a text, quoted, for an error message.
pub fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let more = if text.len() > SHOWN { "…" } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}

/// The first few of some names, quoted, for an error message.
pub fn list<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| excerpt(name.as_ref().as_bytes())).collect();
    shown.join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}
