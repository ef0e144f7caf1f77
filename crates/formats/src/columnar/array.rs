//! An Arrow array whose buffers may be on disk. Nothing in it is trusted.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef};
use bytes::Bytes;
use spillway_engine::Sizes;
use spillway_page::{Buffer, Column, Result, Type};

use super::texts::View;
use super::{Region, UUID, children, damaged, is_marked};

/// What a value is taken to need beside its text.
const CELL_BYTES: usize = 8;

pub struct Array {
    pub field: FieldRef,
    pub len: usize,
    /// `None` if no row is null.
    pub validity: Option<Region>,
    /// As many as the type's layout has.
    pub buffers: Vec<Region>,
    pub children: Vec<Array>,
    pub dictionary: Option<Arc<Dictionary>>,
}

/// The values that the keys of an array stand for.
pub struct Dictionary {
    pub parts: Vec<Arc<Array>>,
    pub(super) sizes: Sizes,
    pub(super) converted: OnceLock<(Type, Column)>,
}

impl Dictionary {
    pub fn new(parts: Vec<Arc<Array>>, sizes: Sizes) -> Arc<Self> {
        Arc::new(Self { parts, sizes, converted: OnceLock::new() })
    }
}

impl Array {
    /// `data` must not be a slice of another array.
    pub fn in_memory(field: &FieldRef, data: &ArrayData) -> Self {
        let region = |buffer: &arrow_buffer::Buffer| Region::Memory(Bytes::from(buffer.clone()));
        let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0);
        let parts = children(field.data_type()).iter().zip(data.child_data());
        Self {
            field: field.clone(),
            len: data.len(),
            validity: nulls.map(|nulls| region(&nulls.inner().sliced())),
            buffers: data.buffers().iter().map(region).collect(),
            children: parts.map(|(field, data)| Self::in_memory(field, data)).collect(),
            dictionary: None,
        }
    }

    pub(super) fn check(&self, rows: &Range<usize>) -> Result<()> {
        if rows.end <= self.len { Ok(()) } else { Err(damaged("an array is too short")) }
    }

    /// Where the bytes or the elements of each row start, and where the last ones end.
    pub(super) fn offsets(&self, rows: &Range<usize>) -> Result<Buffer<usize>> {
        let bounds = rows.start..rows.end + 1;
        let of_size = |size: i32| {
            Buffer::collect(bounds.clone().map(|row| row.saturating_mul(size as usize)))
        };
        let offsets = match *self.field.data_type() {
            // The buffer of an empty array may lack even its first offset.
            _ if rows.is_empty() => Buffer::filled(0, 1),
            DataType::FixedSizeBinary(size) | DataType::FixedSizeList(_, size) => of_size(size),
            DataType::LargeUtf8 | DataType::LargeBinary | DataType::LargeList(_) => {
                self.decode(&bounds, |bytes| u64::from_le_bytes(bytes) as usize)
            }
            _ => self.decode(&bounds, |bytes| u32::from_le_bytes(bytes) as usize),
        }?;
        if offsets.is_sorted() { Ok(offsets) } else { Err(damaged("offsets are out of order")) }
    }

    /// Some items of the first buffer, which have `N` bytes each.
    #[inline]
    pub(super) fn decode<const N: usize, T: bytemuck::Pod>(
        &self,
        rows: &Range<usize>,
        item: impl Fn([u8; N]) -> T,
    ) -> Result<Buffer<T>> {
        let bytes = self.buffers[0].items(rows, N)?;
        Buffer::collect(bytes.as_chunks().0.iter().map(|&bytes| item(bytes)))
    }

    /// About the bytes that some rows would take as a column of type `ty`.
    pub(super) fn weight(&self, rows: &Range<usize>, ty: Type) -> Result<usize> {
        use DataType::*;
        self.check(rows)?;
        let inner = || -> Result<Range<usize>> {
            let last = rows.end.saturating_sub(1).max(rows.start)..rows.end;
            let first = rows.start..rows.end.min(rows.start + 1);
            let (start, end) = (self.offsets(&first)?[0], self.offsets(&last)?[last.len()]);
            if start <= end { Ok(start..end) } else { Err(damaged("offsets are out of order")) }
        };
        let beside_cells = match self.field.data_type() {
            Utf8 | Binary | LargeUtf8 | LargeBinary | FixedSizeBinary(_) => {
                let bytes = inner()?;
                self.text_region().check(&bytes)?;
                // A UUID is longer as text.
                if is_marked(&self.field, UUID) { 3 * bytes.len() } else { bytes.len() }
            }
            Utf8View | BinaryView => {
                let views = self.buffers[0].items(rows, size_of::<View>())?;
                let total = View::total_len(&views, self.nulls(rows, None)?.as_deref());
                // A length that no buffer could hold is damage, and not a large row.
                let longest = self.buffers.iter().max_by_key(|buffer| buffer.len());
                longest.unwrap_or(&self.buffers[0]).check(&(0..total / rows.len().max(1)))?;
                total
            }
            List(_) | LargeList(_) | FixedSizeList(..) | Map(..) => {
                self.children[0].weight(&inner()?, self.element_field(ty).ty)?
            }
            Struct(_) => self.parts_for(ty).try_fold(0usize, |sum, (child, part)| {
                child.weight(rows, part.ty).map(|weight| sum.saturating_add(weight))
            })?,
            Dictionary(..) if ty.is_text() => {
                let values = self.looked_up(rows, ty, None).map_err(|fault| fault.error)?;
                values.texts().total_len()
            }
            _ => 0,
        };
        Ok(rows.len().saturating_mul(CELL_BYTES).saturating_add(beside_cells))
    }

    /// The bytes that the offsets of a text array point into.
    pub(super) fn text_region(&self) -> &Region {
        &self.buffers[self.buffers.len() - 1]
    }
}
