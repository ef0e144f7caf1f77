//! Keeps a spreadsheet from running text as a formula, by the apostrophe that OWASP advises.

use spillway_page::text::number::parse_float;
use spillway_page::{Column, Result, TextsBuilder};

/// Some spreadsheets take the full-width signs for the others.
const FORMULA_SIGNS: [&str; 8] = ["=", "+", "-", "@", "＝", "＋", "－", "＠"];

/// With `has_numbers`, a negative number is left as it is.
pub fn guard_formulas(column: Column, has_numbers: bool) -> Result<Column> {
    let needs_guard = |text: &[u8]| is_like_formula(text) && !(has_numbers && is_negative(text));
    let texts = column.texts();
    if !texts.iter().any(needs_guard) {
        return Ok(column);
    }
    let mut guarded =
        TextsBuilder::with_capacity(column.rows(), texts.total_len() + column.rows())?;
    for text in texts.iter() {
        guarded.push_by(|out| {
            out.extend(if needs_guard(text) { b"'" } else { b"" })?;
            out.extend(text)
        })?;
    }
    Ok(Column::new(guarded.finish(), column.nulls.clone()))
}

fn is_like_formula(text: &[u8]) -> bool {
    let is_sign = |sign: &&str| text.trim_ascii_start().starts_with(sign.as_bytes());
    matches!(text, [b'\t' | b'\r' | b'\n', ..]) || FORMULA_SIGNS.iter().any(is_sign)
}

fn is_negative(text: &[u8]) -> bool {
    text.starts_with(b"-") && parse_float::<f64>(text).is_some_and(f64::is_finite)
}
