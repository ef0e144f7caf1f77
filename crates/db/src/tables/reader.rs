//! Reads by key, which run on the caller's thread and give frames.

use std::cell::{Ref, RefCell};
use std::sync::Arc;

use spillway_formats::Encoder;
use spillway_formats::frames::{FrameEncoder, RowFrame};
use spillway_page::nested::{parse_facade_value, sign_zeros};
use spillway_page::record::key;
use spillway_page::{Cell, Field, Result, Type, Value, error};
use spillway_store::{Definition, Table, TableId};

use super::Clerk;

/// A value as it stands in a frame.
pub enum KeyValue<'a> {
    Number(f64),
    BigInt(i64),
    /// A string's UTF-8, or bytes.
    Text(&'a [u8]),
}

/// Some columns of one table. A method that gives a length has filled `out` only if that fits.
pub struct Reader {
    clerk: Arc<Clerk>,
    table: TableId,
    key_types: Vec<Type>,
    /// The definition that was last read, and where it has the columns.
    columns: RefCell<(Arc<Definition>, Vec<usize>)>,
    encoder: FrameEncoder,
}

impl Reader {
    pub(crate) fn new(clerk: Arc<Clerk>, id: TableId, fields: Vec<Field>) -> Result<Self> {
        // The table, or some of its columns, may be known only to the open transaction, or only outside it.
        let find =
            |in_transaction| clerk.store.open()?.snapshot(in_transaction)?.table(id).cloned();
        let table = find(true).or_else(|_| find(false))?;
        let definition = &table.definition;
        let columns = RefCell::new((definition.clone(), definition.positions_of(&fields)?));
        let key_types =
            definition.spec.key.iter().map(|&column| definition.field(column).ty).collect();
        Ok(Self { clerk, table: id, key_types, columns, encoder: FrameEncoder { fields } })
    }

    #[inline]
    fn columns_in(&self, Table { definition, .. }: &Table) -> Result<Ref<'_, [usize]>> {
        if !Arc::ptr_eq(&self.columns.borrow().0, definition) {
            self.columns
                .replace((definition.clone(), definition.positions_of(&self.encoder.fields)?));
        }
        Ok(Ref::map(self.columns.borrow(), |(_, columns)| &columns[..]))
    }

    /// Adds the value of the key's column number `part` to `bytes`.
    #[inline]
    pub fn append_key(&self, bytes: &mut Vec<u8>, part: usize, value: KeyValue) -> Result<()> {
        let ty = *self
            .key_types
            .get(part)
            .ok_or_else(|| error!(Type, "the key has only {part} columns"))?;
        match value {
            KeyValue::Number(value) if ty.is_float() => key::append(bytes, Cell::Float(value), ty),
            KeyValue::Number(value) => key::append(bytes, Cell::Int(value as i64), ty),
            KeyValue::BigInt(value) => key::append(bytes, Cell::Int(value), ty),
            KeyValue::Text(text) if matches!(ty, Type::String | Type::Bytes) => {
                key::append(bytes, Cell::Text(text), ty)
            }
            KeyValue::Text(text) => {
                let value = parse_facade_value(text, ty);
                match value.map_err(|cause| error!(Type, "in a key: {cause}"))? {
                    Value::Text(nested) if !ty.is_own_key() => {
                        key::append(bytes, Cell::Text(&sign_zeros(&nested, 0.0)), ty)
                    }
                    value => key::append(bytes, value.cell(), ty),
                }
            }
        }
        Ok(())
    }

    /// The length of a frame of the row, or 0 if there is none.
    #[inline]
    pub fn get(&self, key: &[u8], in_transaction: bool, out: &mut [u8]) -> Result<usize> {
        let snapshot = self.clerk.store.open()?.snapshot(in_transaction)?;
        let (table, mut frame) = (snapshot.table(self.table)?, RowFrame::new(out));
        let lookup = snapshot.get(table, key, &self.columns_in(table)?, |at, cell| {
            frame.put(&self.encoder.fields[at], cell)
        })?;
        if !lookup.was_cached {
            self.clerk.note_miss(self.table);
        }
        if lookup.exists { frame.finish() } else { Ok(0) }
    }

    pub fn count(&self, prefix: &[u8], in_transaction: bool) -> Result<u64> {
        let snapshot = self.clerk.store.open()?.snapshot(in_transaction)?;
        snapshot.count(snapshot.table(self.table)?, prefix)
    }

    /// The length of the frames of a range, or `None` if it is not one to read on this thread.
    pub fn range(
        &self,
        ends: [Vec<u8>; 2],
        window: (usize, bool),
        in_transaction: bool,
        out: &mut [u8],
    ) -> Result<Option<usize>> {
        let snapshot = self.clerk.store.open()?.snapshot(in_transaction)?;
        let table = snapshot.table(self.table)?;
        let Some(batches) = snapshot.range(table, ends, window, &self.columns_in(table)?)? else {
            self.clerk.note_miss(self.table);
            return Ok(None);
        };
        let mut len = 0;
        for batch in batches {
            let frames = self.encoder.encode(batch)?;
            if let Some(room) = out.get_mut(len..len + frames.len()) {
                room.copy_from_slice(&frames);
            }
            len += frames.len();
        }
        Ok(Some(len))
    }
}
