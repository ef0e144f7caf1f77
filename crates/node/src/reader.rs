//! Synchronous reads. Their rows go into one buffer that the facade owns and reuses.
//!
//! A reader is an object of closures, not a class: checking and unwrapping `this` would be a fifth
//! of a `get`.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use napi::bindgen_prelude::{
    Array, BigInt, FromNapiValue, FunctionCallContext, Object, ToNapiValue, Uint8Array,
    Uint8ArraySlice,
};
use napi::{Env, JsValue, Result, Unknown, ValueType};
use spillway_db::{KeyValue, Reader, panicked};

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

pub fn to_object(env: &Env, reader: Reader, scratch: Scratch) -> Result<Object<'_>> {
    let (mut object, reads) =
        (Object::new(env)?, Rc::new(Reads { reader, scratch, key: RefCell::default() }));
    reads.expose(env, &mut object, "get", Reads::get)?;
    reads.expose(env, &mut object, "count", Reads::count)?;
    reads.expose(env, &mut object, "range", Reads::range)?;
    Ok(object)
}

struct Reads {
    reader: Reader,
    scratch: Scratch,
    /// Reused from call to call.
    key: RefCell<Vec<u8>>,
}

impl Reads {
    fn expose<T: ToNapiValue>(
        self: &Rc<Self>,
        env: &Env,
        object: &mut Object,
        name: &str,
        method: impl Fn(&Self, FunctionCallContext) -> Result<T> + 'static,
    ) -> Result<()> {
        let reads = self.clone();
        let call = move |call: FunctionCallContext| {
            catch_unwind(AssertUnwindSafe(|| method(&reads, call)))
                .unwrap_or_else(|panic| Err(thrown(panicked(&*panic))))
        };
        object.set(name, env.create_function_from_closure::<(), T, _>(name, call)?)
    }

    fn get(&self, call: FunctionCallContext) -> Result<u32> {
        let (mut key, in_transaction) = (self.key.borrow_mut(), call.get(1)?);
        key.clear();
        self.append_key(&mut key, 0, call.get(0)?)?;
        self.scratch
            .fill(|out| self.reader.get(&key, in_transaction, out))
            .map(|len| len as u32)
            .map_err(thrown)
    }

    fn count(&self, call: FunctionCallContext) -> Result<f64> {
        self.reader
            .count(&self.key_of(call.get(0)?)?, call.get(1)?)
            .map(|rows| rows as f64)
            .map_err(thrown)
    }

    fn range(&self, call: FunctionCallContext) -> Result<i32> {
        let ends = [self.key_of(call.get(0)?)?, self.key_of(call.get(1)?)?];
        let (window, in_transaction) = ((call.get::<f64>(2)? as usize, call.get(3)?), call.get(4)?);
        let len = self.scratch.fill(|out| self.reader.range(ends, window, in_transaction, out));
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
            _ if value.is_typedarray()? => {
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
