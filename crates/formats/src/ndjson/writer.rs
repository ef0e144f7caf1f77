//! Batches into lines of JSON. Values are spelled as they are inside a nested value.

use spillway_page::json::{put_string, quoted_len};
use spillway_page::nested::{self, Dialect};
use spillway_page::text::{MAX_SCALAR_LEN, Scalars, format_column};
use spillway_page::{Batch, Buffer, Column, Field, Result, Texts, Type};

use crate::Encoder;

const NULL: &[u8] = b"null";

pub struct NdjsonEncoder {
    /// Each column's type, and what leads up to its value, such as `,"city":`.
    columns: Vec<(Type, Vec<u8>)>,
}

enum Cells<'a> {
    Bare(Scalars<'a>),
    Quoted(Scalars<'a>),
    /// JSON has no numbers for NaN and the infinities, so those are quoted.
    Floats(Scalars<'a>, &'a [f64]),
    Strings(&'a Texts),
    Json(&'a Texts),
}

impl NdjsonEncoder {
    pub fn new(fields: &[Field]) -> Result<Self> {
        let column = |(at, field): (usize, &Field)| {
            let mut lead_in = Buffer::filled(b',', usize::from(at > 0))?;
            put_string(&mut lead_in, field.name.as_bytes())?;
            lead_in.push(b':')?;
            Ok((field.ty, lead_in.to_vec()))
        };
        Ok(Self { columns: fields.iter().enumerate().map(column).collect::<Result<_>>()? })
    }
}

impl Encoder for NdjsonEncoder {
    fn encode(&self, mut batch: Batch) -> Result<Buffer<u8>> {
        for (column, &(ty, _)) in batch.columns.iter_mut().zip(&self.columns) {
            if ty.is_nested() {
                *column = nested::format_column(column, ty, Dialect::Ndjson)?;
            } else if ty == Type::Bytes {
                *column = format_column(column, ty)?;
            }
        }
        let columns = batch.columns.iter().zip(&self.columns).map(|(column, (ty, lead_in))| {
            (&lead_in[..], Cells::of(column, *ty), column.null_flags())
        });
        let columns: Vec<_> = columns.collect();
        let column_len = |(lead_in, cells, _): &(&[u8], Cells, _)| {
            lead_in.len() * batch.rows + cells.usual_len(batch.rows)
        };
        let len = columns.iter().map(column_len).sum::<usize>() + "{}\n".len() * batch.rows;
        let mut out = Buffer::with_capacity(len + MAX_SCALAR_LEN)?;
        for row in 0..batch.rows {
            out.push(b'{')?;
            for (lead_in, cells, nulls) in &columns {
                out.extend(lead_in)?;
                if nulls.at(row) { out.extend(NULL) } else { cells.put(&mut out, row) }?;
            }
            out.extend(b"}\n")?;
        }
        Ok(out)
    }
}

impl<'a> Cells<'a> {
    /// Bytes and nested values must have been turned into text.
    fn of(column: &'a Column, ty: Type) -> Self {
        match Scalars::of(column, ty) {
            Some(scalars) if ty.is_float() => Self::Floats(scalars, column.floats()),
            Some(scalars) if Dialect::Ndjson.quotes(ty) => Self::Quoted(scalars),
            Some(scalars) => Self::Bare(scalars),
            None if matches!(ty, Type::String | Type::Bytes) => Self::Strings(column.texts()),
            None => Self::Json(column.texts()),
        }
    }

    /// It is exact for a row that is alone, which may be too large to be copied as it grows.
    fn usual_len(&self, rows: usize) -> usize {
        match self {
            Self::Strings(texts) if rows == 1 => quoted_len(texts.get(0)) + NULL.len(),
            Self::Strings(texts) | Self::Json(texts) => texts.total_len() + NULL.len() * rows,
            _ if rows == 1 => MAX_SCALAR_LEN,
            _ => MAX_SCALAR_LEN / 2 * rows,
        }
    }

    #[inline(always)]
    fn put(&self, out: &mut Buffer<u8>, row: usize) -> Result<()> {
        let (scalars, is_quoted) = match self {
            Self::Strings(texts) => return put_string(out, texts.get(row)),
            Self::Json(texts) => return out.extend(texts.get(row)),
            Self::Bare(scalars) => (scalars, false),
            Self::Quoted(scalars) => (scalars, true),
            Self::Floats(scalars, values) => (scalars, !values[row].is_finite()),
        };
        let (room, quotes) = (out.spare(MAX_SCALAR_LEN + 2)?, usize::from(is_quoted));
        room[0] = b'"';
        let end = quotes + scalars.put(&mut room[quotes..], row);
        room[end] = b'"';
        out.advance(end + quotes);
        Ok(())
    }
}
