//! Frames into batches. The facade has checked all values but those that cross as text.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use bytemuck::Pod;
use spillway_engine::{Morsel, Producer, Sink, Source, Stage};
use spillway_page::text::{Misfit, parse_column};
use spillway_page::{
    Batch, Buffer, Column, Field, Result, Span, Texts, TextsBuilder, Type, Values, error,
};

use super::{ALIGNMENT, UTF16, crosses_as_text};

/// Bytes that stay as they are until their inlet is asked for more.
pub type Frame = Box<dyn AsRef<[u8]> + Send + Sync>;

#[async_trait]
pub trait Inlet: Send + Sync {
    /// The next frame, or `None` at the end.
    async fn receive(&self) -> Option<Frame>;
}

/// A source of the `wanted` ones among `fields`.
pub fn frame_source(
    inlet: Box<dyn Inlet>,
    fields: Vec<Field>,
    wanted: Vec<usize>,
) -> Box<dyn Source> {
    Box::new(FrameSource { inlet, fields, wanted })
}

struct FrameSource {
    inlet: Box<dyn Inlet>,
    fields: Vec<Field>,
    wanted: Vec<usize>,
}

#[async_trait]
impl Source for FrameSource {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Receiving { source: *self, sink }), 0).await
    }
}

struct Receiving {
    source: FrameSource,
    sink: Arc<dyn Sink>,
}

impl Producer for Receiving {
    /// The rows received so far.
    type Cursor = u64;
    type Piece = Batch;
    const ORDERED: bool = true;

    async fn claim(&self, received: &mut u64, morsel: &mut Morsel) -> Result<Option<Batch>> {
        let FrameSource { inlet, fields, wanted } = &self.source;
        let Some(frame) = inlet.receive().await else { return Ok(None) };
        let mut sections = Sections((*frame).as_ref());
        let rows = sections.next::<u32>(2)[1] as usize;
        let views: Vec<_> = fields.iter().map(|field| sections.column(field, rows)).collect();

        // Only a row that is alone in its frame can be large.
        let (bytes, sizes) = (views.iter().map(View::text_len).sum(), morsel.stage.sizes);
        if bytes > sizes.max_row_bytes() {
            return Err(sizes.oversized_row(bytes).at_row(*received + 1));
        }
        morsel.make_room(bytes, &*self.sink).await?;

        let decode = |(view, field): (&View, &Field)| {
            let placed = |Misfit { row, error }| {
                error.at_row(*received + row as u64 + 1).in_column(&field.name)
            };
            view.decode(field.ty)?.map_err(placed)
        };
        let columns = views.iter().zip(fields).map(decode).collect::<Result<_>>()?;
        *received += rows as u64;
        morsel.stage.context.progress.rows_read.fetch_add(rows as u64, Relaxed);
        Ok(Some(Batch { rows, columns }.pick(wanted)))
    }

    async fn process(&self, batch: Batch, morsel: &Morsel) -> Result<()> {
        self.sink.push(morsel, batch).await
    }
}

/// The sections not yet read.
struct Sections<'a>(&'a [u8]);

impl<'a> Sections<'a> {
    fn next<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let len = count * size_of::<T>();
        let (section, rest) = self.0.split_at(len.next_multiple_of(ALIGNMENT));
        self.0 = rest;
        bytemuck::cast_slice(&section[..len])
    }

    fn column(&mut self, field: &Field, rows: usize) -> View<'a> {
        let nulls = field.nullable.then(|| self.next(rows));
        let values = if crosses_as_text(field.ty) {
            let (head, ends) = (self.next::<u32>(2), self.next(rows));
            let (len, is_wide) = (head[0] as usize, head[1] == UTF16);
            if is_wide {
                Slices::Utf16(ends, self.next(len / 2))
            } else {
                Slices::Bytes(ends, self.next(len))
            }
        } else if field.ty == Type::BigInt {
            Slices::BigInts(self.next(rows))
        } else {
            Slices::Numbers(self.next(rows))
        };
        View { nulls, values }
    }
}

/// One column of a frame.
struct View<'a> {
    nulls: Option<&'a [u8]>,
    values: Slices<'a>,
}

enum Slices<'a> {
    Numbers(&'a [f64]),
    BigInts(&'a [i64]),
    /// Where each value ends, and the data.
    Bytes(&'a [u32], &'a [u8]),
    Utf16(&'a [u32], &'a [u16]),
}

impl View<'_> {
    /// The length of the text, as UTF-8.
    fn text_len(&self) -> usize {
        match self.values {
            Slices::Bytes(_, data) => data.len(),
            Slices::Utf16(_, units) => {
                let is_surrogate = |unit: u16| unit & 0xF800 == 0xD800;
                let utf8_len = |&unit: &u16| {
                    1 + usize::from(unit >= 0x80)
                        + usize::from(unit >= 0x800 && !is_surrogate(unit))
                };
                units.iter().map(utf8_len).sum()
            }
            _ => 0,
        }
    }

    fn decode(&self, ty: Type) -> Result<Result<Column, Misfit>> {
        let values: Values = match self.values {
            Slices::Numbers(values) if ty.is_float() => {
                Buffer::collect(values.iter().copied())?.into()
            }
            Slices::Numbers(values) => {
                Buffer::collect(values.iter().map(|&value| value as i64))?.into()
            }
            Slices::BigInts(values) => Buffer::collect(values.iter().copied())?.into(),
            Slices::Bytes(ends, data) => Texts::new(
                Buffer::collect(spans(ends))?,
                Arc::new(Buffer::collect(data.iter().copied())?),
            )
            .into(),
            Slices::Utf16(ends, units) => self.narrow(ends, units)?.into(),
        };
        let column = match self.nulls {
            Some(nulls) => Column::with_flags(values, Buffer::collect(nulls.iter().copied())?),
            None => Column::new(values, None),
        };
        if !crosses_as_text(ty) || ty == Type::Bytes {
            return Ok(Ok(column));
        }
        Ok(parse_column(&column, ty)?.and_then(|parsed| {
            let (blanks, nulls) = (parsed.null_flags(), column.null_flags());
            match parsed.first_null().and_then(|first| {
                (first..parsed.rows()).find(|&row| blanks.at(row) && !nulls.at(row))
            }) {
                Some(row) => {
                    Err(Misfit { row, error: error!(BadInput, "expected {ty}, found a blank") })
                }
                None => Ok(parsed),
            }
        }))
    }

    fn narrow(&self, ends: &[u32], units: &[u16]) -> Result<Texts> {
        let mut room = self.text_len();
        let mut texts = TextsBuilder::with_capacity(ends.len(), room)?;
        for span in spans(ends) {
            texts.push_with(room, |out| {
                let (_, len) =
                    encoding_rs::mem::convert_utf16_to_utf8_partial(&units[span.range()], out);
                room -= len;
                len
            })?;
        }
        Ok(texts.finish())
    }
}

fn spans(ends: &[u32]) -> impl ExactSizeIterator<Item = Span> {
    let mut start = 0;
    ends.iter().map(move |&end| Span { start, len: end - std::mem::replace(&mut start, end) })
}
