//! Single values, outside any database. They cross as JSON in the facade's dialect.

use napi::Result;
use napi::bindgen_prelude::Uint8ArraySlice;
use napi_derive::napi;
use spillway_page::Field;
use spillway_page::nested::single;

use crate::thrown;

#[napi]
pub struct Codec {
    field: Field,
}

#[napi]
impl Codec {
    #[napi(constructor, catch_unwind)]
    pub fn new(field: String) -> Result<Self> {
        Ok(Self { field: spillway_db::from_json(&field).map_err(thrown)? })
    }

    /// Gives the length of the bytes, and fills `out` only if they fit.
    #[napi(catch_unwind)]
    pub fn encode(&self, text: String, mut out: Uint8ArraySlice) -> Result<u32> {
        let bytes = single::encode(&text, &self.field).map_err(thrown)?;
        // SAFETY: JavaScript is not running while this thread is here, and no other has the buffer.
        if let Some(room) = unsafe { out.as_mut() }.get_mut(..bytes.len()) {
            room.copy_from_slice(&bytes);
        }
        Ok(bytes.len() as u32)
    }

    #[napi(catch_unwind)]
    pub fn decode(&self, bytes: &[u8]) -> Option<String> {
        single::decode(bytes, &self.field)
    }

    #[napi(catch_unwind)]
    pub fn compare(&self, a: String, b: String) -> Result<i32> {
        Ok(single::compare(&a, &b, &self.field).map_err(thrown)? as i32)
    }
}
