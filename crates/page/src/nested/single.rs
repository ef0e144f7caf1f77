//! One value of any type, on its own. Its bytes are those of an element, and its text is JSON in the
//! facade's dialect.

use std::cmp::Ordering;

use super::{Cursor, Dialect, KeyForms, Parser, Printer};
use crate::{Buffer, Field, Result};

pub fn encode(text: &str, field: &Field) -> Result<Buffer<u8>> {
    let mut bytes = Buffer::with_capacity(text.len())?;
    Parser::new(Dialect::Facade).parse_element(&mut bytes, text.as_bytes(), field)?;
    Ok(bytes)
}

/// `None` unless [`encode`] could have given the bytes. Encoding them again finds what printing
/// lets by, such as a key that a map has twice.
pub fn decode(bytes: &[u8], field: &Field) -> Option<String> {
    let mut text = Buffer::with_capacity(2 * bytes.len()).ok()?;
    Printer::new(Dialect::Facade).print_element(&mut text, bytes, field).ok()?;
    let text = str::from_utf8(&text).ok()?;
    (*encode(text, field).ok()? == *bytes).then(|| text.to_owned())
}

pub fn compare(a: &str, b: &str, field: &Field) -> Result<Ordering> {
    let key_form = |text| -> Result<_> {
        let (bytes, mut key) = (encode(text, field)?, Buffer::with_capacity(text.len())?);
        KeyForms::default().put_element(&mut key, &mut Cursor(&bytes), field.ty)?;
        Ok(key)
    };
    Ok(key_form(a)?[..].cmp(&key_form(b)?))
}
