//! Columns into Arrow arrays, whose buffers are the pool's.

use arrow_array::{RecordBatch, make_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, SchemaRef};
use bytemuck::Pod;
use spillway_page::nested::{Cursor, ElementsBuilder};
use spillway_page::{Batch, Buffer, Column, Field, Result, Texts, Type, error, padded};

use super::{children, shared, written};

/// `schema` is what [`schema_of`](super::schema_of) gives for `fields`.
pub fn to_batch(batch: Batch, fields: &[Field], schema: &SchemaRef) -> Result<RecordBatch> {
    if fields.is_empty() {
        return Err(error!(Type, "the format cannot hold rows that have no columns"));
    }
    let columns = batch.columns.into_iter().zip(fields).zip(schema.fields());
    let arrays = columns.map(|((column, field), written)| {
        data_of(&column, field.ty, written.data_type()).map(make_array)
    });
    RecordBatch::try_new(schema.clone(), arrays.collect::<Result<_>>()?).map_err(written)
}

fn data_of(column: &Column, ty: Type, data_type: &DataType) -> Result<ArrayData> {
    let (rows, nulls) = (column.rows(), column.null_flags());
    let (buffers, parts) = match ty {
        Type::Null => return Ok(ArrayData::new_null(data_type, rows)),
        Type::Boolean => {
            let values = column.ints();
            (vec![BooleanBuffer::collect_bool(rows, |row| values[row] != 0).into_inner()], vec![])
        }
        Type::Int32 | Type::Date => (vec![mapped(column.ints(), |value| value as i32)?], vec![]),
        Type::Int | Type::BigInt | Type::Timestamp { .. } => {
            (vec![mapped(column.ints(), |value| value)?], vec![])
        }
        Type::Float32 => (vec![mapped(column.floats(), |value| value as f32)?], vec![]),
        Type::Float => (vec![mapped(column.floats(), |value| value)?], vec![]),
        Type::Decimal { .. } => (vec![mapped(column.wides(), |value| value)?], vec![]),
        Type::String | Type::Bytes | Type::Json => (end_to_end(column.texts())?, vec![]),
        Type::Tuple { .. } | Type::Struct { .. } => {
            (vec![], parts_data(&split(column, ty)?.1, ty, data_type)?)
        }
        Type::List { .. } => {
            let (offsets, elements) = split(column, ty)?;
            (vec![lent(offsets)], parts_data(&elements, ty, data_type)?)
        }
        Type::Map { .. } => {
            let ((offsets, halves), entry) =
                (split(column, ty)?, children(data_type)[0].data_type());
            let entries = ArrayData::builder(entry.clone())
                .len(halves[0].rows())
                .child_data(parts_data(&halves, ty, entry)?);
            (vec![lent(offsets)], vec![entries.build().map_err(written)?])
        }
    };
    let validity = || NullBuffer::new(BooleanBuffer::collect_bool(rows, |row| !nulls.at(row)));
    ArrayData::builder(data_type.clone())
        .len(rows)
        .nulls(column.nulls.is_some().then(validity))
        .buffers(buffers)
        .child_data(parts)
        .align_buffers(true)
        .build()
        .map_err(written)
}

fn parts_data(columns: &[Column], ty: Type, data_type: &DataType) -> Result<Vec<ArrayData>> {
    let parts = columns.iter().zip(ty.parts()).zip(children(data_type));
    parts.map(|((column, part), field)| data_of(column, part.ty, field.data_type())).collect()
}

/// Takes nested values apart, into a column for each part and the offsets of the rows in those.
/// A null struct or tuple has a null in each.
fn split(column: &Column, ty: Type) -> Result<(Buffer<i32>, Vec<Column>)> {
    let repeats = matches!(ty, Type::List { .. } | Type::Map { .. });
    let builders = ty.parts().iter().map(|part| ElementsBuilder::new(part.ty, column.rows()));
    let mut builders = builders.collect::<Result<Vec<_>>>()?;
    let (mut offsets, mut count) = (Buffer::with_capacity(column.rows() + 1)?, 0);
    offsets.push(0)?;
    for value in column.texts().iter() {
        let mut elements = Cursor(value);
        let mut has_more = !repeats || !value.is_empty();
        while has_more {
            builders.iter_mut().try_for_each(|builder| builder.push(elements.element()?))?;
            (count, has_more) = (count + 1, repeats && !elements.0.is_empty());
        }
        offsets.push(count)?;
    }
    Ok((offsets, builders.into_iter().map(ElementsBuilder::finish).collect()))
}

fn end_to_end(texts: &Texts) -> Result<Vec<arrow_buffer::Buffer>> {
    let mut data = Buffer::stale(texts.total_len())?;
    let mut offsets = Buffer::<i32>::stale(texts.spans.len() + 1)?;
    let (out, from, mut end) = (data.padded_mut(), texts.data.padded(), 0);
    offsets[0] = 0;
    for (offset, span) in offsets[1..].iter_mut().zip(texts.spans.iter()) {
        padded::copy(out, end, from, span.start as usize, span.len as usize);
        end += span.len as usize;
        *offset = end as i32;
    }
    Ok(vec![lent(offsets), lent(data)])
}

fn mapped<T: Copy, U: Pod + Send>(
    values: &[T],
    map: impl Fn(T) -> U,
) -> Result<arrow_buffer::Buffer> {
    Buffer::collect(values.iter().map(|&value| map(value))).map(lent)
}

fn lent<T: Pod + Send>(buffer: Buffer<T>) -> arrow_buffer::Buffer {
    shared(buffer).into()
}
