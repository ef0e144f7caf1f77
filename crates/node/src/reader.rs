//! Synchronous reads. Their rows go into one buffer that the facade owns and reuses.

use std::cell::RefCell;
use std::rc::Rc;

use napi::bindgen_prelude::{Array, BigInt, FromNapiValue, Uint8Array, Uint8ArraySlice};
use napi::{Result, Unknown, ValueType};
use napi_derive::napi;
use spillway_db::KeyValue;

use crate::thrown;

#[derive(Clone, Default)]
pub struct Scratch(Rc<RefCell<Option<Uint8Array>>>);

impl Scratch {
    pub fn set(&self, buffer: Uint8Array) {
        self.0.replace(Some(buffer));
    }

    #[inline]
    pub fn fill<T>(&self, write: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: JavaScript is not running while this thread is here, and no other has the buffer.
        write(self.0.borrow_mut().as_mut().map_or(&mut [], |buffer| unsafe { buffer.as_mut() }))
    }
}

#[napi]
pub struct Reader {
    reader: spillway_db::Reader,
    scratch: Scratch,
    /// Reused from call to call.
    key: RefCell<Vec<u8>>,
}

#[napi]
impl Reader {
    pub(crate) fn new(reader: spillway_db::Reader, scratch: Scratch) -> Self {
        Self { reader, scratch, key: RefCell::default() }
    }

    #[napi(catch_unwind)]
    pub fn get(&self, key: Unknown, in_transaction: bool) -> Result<u32> {
        let mut bytes = self.key.borrow_mut();
        bytes.clear();
        self.append_key(&mut bytes, 0, key)?;
        self.scratch
            .fill(|out| self.reader.get(&bytes, in_transaction, out))
            .map(|len| len as u32)
            .map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn count(&self, prefix: Unknown, in_transaction: bool) -> Result<f64> {
        self.reader
            .count(&self.key_of(prefix)?, in_transaction)
            .map(|rows| rows as f64)
            .map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn range(
        &self,
        from: Unknown,
        to: Unknown,
        limit: f64,
        reverse: bool,
        in_transaction: bool,
    ) -> Result<i32> {
        let ends = [self.key_of(from)?, self.key_of(to)?];
        let len = self
            .scratch
            .fill(|out| self.reader.range(ends, (limit as usize, reverse), in_transaction, out));
        Ok(len.map_err(thrown)?.map_or(-1, |len| len as i32))
    }

    fn key_of(&self, values: Unknown) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append_key(&mut bytes, 0, values).map(|()| bytes)
    }

    /// Takes the value of the key's column number `part`, or an array of its first values.
    #[inline]
    fn append_key(&self, bytes: &mut Vec<u8>, part: usize, value: Unknown) -> Result<()> {
        let mut append =
            |value: KeyValue| self.reader.append_key(bytes, part, value).map_err(thrown);
        match value.get_type()? {
            ValueType::Number => append(KeyValue::Number(f64::from_unknown(value)?)),
            ValueType::String => append(KeyValue::Text(String::from_unknown(value)?.as_bytes())),
            ValueType::BigInt => append(KeyValue::BigInt(BigInt::from_unknown(value)?.get_i64().0)),
            _ if napi::JsValue::is_typedarray(&value)? => {
                append(KeyValue::Text(&Uint8ArraySlice::from_unknown(value)?))
            }
            _ => {
                let values = Array::from_unknown(value)?;
                (0..values.len()).try_for_each(|part| {
                    values
                        .get(part)?
                        .map_or(Ok(()), |value| self.append_key(bytes, part as usize, value))
                })
            }
        }
    }
}
