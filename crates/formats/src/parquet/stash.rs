//! A column of a row group, set aside on disk because its pages do not fit beside the others'.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use futures_lite::future::yield_now;
use spillway_engine::{Context, Sizes};
use spillway_page::{
    Buffer, Column, Field, Result, Span, SpillFile, Spiller, Texts, TextsBuilder, Type, Values,
};

use super::column::Decoder;
use crate::columnar::{Block, Cells, Fault};
use crate::input::InputFile;

/// A file that grows, and its length.
struct Shelf {
    spiller: Spiller,
    len: u64,
}

impl Shelf {
    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        self.spiller.append(bytes).map(drop)
    }

    fn end(&mut self) -> Result<Place> {
        Ok(Place(self.spiller.append(&[])?, self.len))
    }
}

/// Where some items start.
struct Place(Arc<SpillFile>, u64);

impl Place {
    fn read<T: Pod>(&self, items: Range<usize>) -> Result<Buffer<T>> {
        let (mut out, offset) =
            (Buffer::stale(items.len())?, (items.start * size_of::<T>()) as u64);
        self.0.read(self.1 + offset, bytemuck::cast_slice_mut(&mut out)).map(|()| out)
    }
}

/// Sets columns aside, one after another.
pub struct Stasher {
    sizes: Sizes,
    values: Shelf,
    nulls: Shelf,
    texts: Shelf,
}

/// The values of a text column are the offsets of its texts, with one more for the end.
pub struct Stash {
    values: Place,
    nulls: Place,
    texts: Place,
}

impl Stasher {
    pub fn new(context: &Context) -> Self {
        let shelf = || Shelf { spiller: context.spiller(), len: 0 };
        Self { sizes: context.sizes, values: shelf(), nulls: shelf(), texts: shelf() }
    }

    /// `rows` are the row group's, among those of the file.
    pub async fn stash(
        &mut self,
        mut decoder: Decoder,
        file: &InputFile,
        field: &Field,
        mut rows: Range<u64>,
    ) -> Result<Stash> {
        let stash = Stash {
            values: self.values.end()?,
            nulls: self.nulls.end()?,
            texts: self.texts.end()?,
        };
        if field.ty.is_text() {
            self.values.add(&0usize.to_ne_bytes())?;
        }
        while !rows.is_empty() {
            let array = decoder.decode().map_err(|error| error.in_column(&field.name))?;
            let block = Block { file, columns: vec![(field, &array, 0)], first_row: rows.start };
            let mut left = 0..array.len;
            while !left.is_empty() {
                let (piece, _) = block.fitting(left.clone(), self.sizes)?;
                let placed =
                    |fault: Fault| fault.placed(rows.start + piece.start as u64, &field.name);
                self.add(array.column(&piece, field).map_err(placed)?, stash.texts.1)?;
                left.start = piece.end;
                yield_now().await;
            }
            rows.start += array.len as u64;
        }
        Ok(stash)
    }

    fn add(&mut self, column: Column, first_text: u64) -> Result<()> {
        match &column.nulls {
            Some(nulls) => self.nulls.add(nulls)?,
            None => self.nulls.add(&Buffer::filled(0, column.rows())?)?,
        }
        match &column.values {
            Values::Ints(values) => self.values.add(cast_slice(values)),
            Values::Floats(values) => self.values.add(cast_slice(values)),
            Values::Wides(values) => self.values.add(cast_slice(values)),
            Values::Texts(texts) if texts.spans.len() == 1 => {
                self.texts.add(texts.get(0))?;
                self.values.add(&((self.texts.len - first_text) as usize).to_ne_bytes())
            }
            Values::Texts(texts) => {
                let mut end_to_end = TextsBuilder::with_capacity(column.rows(), texts.total_len())?;
                end_to_end.extend(texts)?;
                let (texts, base) = (end_to_end.finish(), (self.texts.len - first_text) as usize);
                let ends = Buffer::collect(texts.spans.iter().map(|span| base + span.range().end))?;
                self.texts.add(&texts.data).and_then(|()| self.values.add(cast_slice(&ends)))
            }
        }
    }
}

impl Cells for Stash {
    fn weigh(&self, rows: &Range<usize>, ty: Type) -> Result<usize> {
        let offset = |row| self.values.read::<usize>(row..row + 1).map(|offset| offset[0]);
        let texts = if ty.is_text() { offset(rows.end)? - offset(rows.start)? } else { 0 };
        Ok(rows.len() * size_of::<Span>() + texts)
    }

    fn column(&self, rows: &Range<usize>, field: &Field) -> Result<Column, Fault> {
        let values: Values = match field.ty {
            Type::Float32 | Type::Float => self.values.read::<f64>(rows.clone())?.into(),
            Type::Decimal { .. } => self.values.read::<i128>(rows.clone())?.into(),
            ty if ty.is_text() => {
                let offsets = self.values.read::<usize>(rows.start..rows.end + 1)?;
                let span = |ends: &[usize]| Span::new(ends[0] - offsets[0], ends[1] - ends[0]);
                let data = self.texts.read(offsets[0]..offsets[rows.len()])?;
                Texts::new(Buffer::collect(offsets.windows(2).map(span))?, Arc::new(data)).into()
            }
            _ => self.values.read::<i64>(rows.clone())?.into(),
        };
        Ok(Column::with_flags(values, self.nulls.read(rows.clone())?))
    }
}
