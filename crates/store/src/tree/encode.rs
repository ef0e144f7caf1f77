//! Columns into chunks.

use std::hash::{BuildHasher, Hasher};

use fearless_simd::{Level, dispatch};
use spillway_page::padded;
use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Span, Texts, Values};

use super::chunk::{FLOAT_BITS, Header, INTS, POWERS_OF_TEN, SCALED_FLOATS, TEXTS, WIDES};
use super::packed::{Packed, limits};
use super::zone::{text_rank, wide_rank};
use super::{LEAF_BYTES, Zone};
use crate::file::BLOCK_BYTES;

/// A chunk's bytes. An oversized text is not copied: the `tail` is the most of it.
pub struct Encoded<'a> {
    pub head: Buffer<u8>,
    pub tail: &'a [u8],
    pub zone: Zone,
}

/// A column of at least one row.
pub fn encode(column: &Column) -> Result<Encoded<'_>> {
    dispatch!(Level::new(), _simd => encode_column(column))
}

#[inline(always)]
fn encode_column(column: &Column) -> Result<Encoded<'_>> {
    let text_len = if let Values::Texts(texts) = &column.values {
        texts.total_len().min(LEAF_BYTES)
    } else {
        0
    };
    let (mut out, mut tail) =
        (Buffer::with_capacity(size_of::<Header>() + 9 * column.rows() + text_len)?, &[][..]);
    out.advance(size_of::<Header>());
    let mut header = Header::default();
    if let Some(nulls) = &column.nulls {
        header.nulls = pack(&mut out, nulls.iter().map(|&null| null.into()))?;
    }
    let ranks = match &column.values {
        Values::Ints(values) => put_ints(&mut out, &mut header, column, values)?,
        Values::Floats(values) => {
            put_floats(&mut out, &mut header, values)?;
            limits_of_present(column, |row| float_rank(values[row]))
        }
        Values::Wides(values) => {
            header.encoding = WIDES;
            header.values = pack(&mut out, values.iter().map(|&value| value as i64))?;
            header.extra = pack(
                &mut out,
                values.iter().map(|&value| ((value - i128::from(value as i64)) >> 64) as i64),
            )?;
            limits_of_present(column, |row| wide_rank(values[row]))
        }
        Values::Texts(texts) => {
            tail = put_texts(&mut out, &mut header, texts)?;
            let (spans, data) = (&texts.spans[..], texts.data.padded());
            limits_of_present(column, |row| {
                text_rank(padded::load(data, spans[row].start as usize), spans[row].len as usize)
            })
        }
    };
    out[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
    Ok(Encoded { head: out, tail, zone: Zone::new(ranks, column.first_null().is_some()) })
}

#[inline(always)]
fn limits_of_present(column: &Column, rank: impl Fn(usize) -> i64) -> (i64, i64) {
    match &column.nulls {
        None => limits((0..column.rows()).map(rank)),
        Some(nulls) => limits((0..column.rows()).filter(|&row| nulls[row] == 0).map(rank)),
    }
}

#[inline(always)]
fn pack(out: &mut Buffer<u8>, values: impl ExactSizeIterator<Item = i64>) -> Result<Packed> {
    let values = Buffer::collect(values)?;
    Packed::write(out, &values, limits(values.iter().copied()))
}

#[inline(always)]
fn put_ints(
    out: &mut Buffer<u8>,
    header: &mut Header,
    column: &Column,
    values: &[i64],
) -> Result<(i64, i64)> {
    let (least, most) = limits_of_present(column, |row| values[row]);
    header.encoding = INTS;
    header.values = match &column.nulls {
        None => Packed::write(out, values, (least, most))?,
        Some(nulls) => pack(
            out,
            values
                .iter()
                .zip(nulls.iter())
                .map(|(&value, &null)| if null == 0 { value } else { least }),
        )?,
    };
    Ok((least, most))
}

/// Prices and measurements are stored as the integers that they were written from.
#[inline(always)]
fn put_floats(out: &mut Buffer<u8>, header: &mut Header, values: &[f64]) -> Result<()> {
    for (digits, power) in POWERS_OF_TEN.into_iter().enumerate() {
        let scaled = |value: f64| (value * power + 0.5f64.copysign(value)) as i64;
        let comes_back = |&value: &f64| (scaled(value) as f64 / power).to_bits() == value.to_bits();
        if values.iter().all(comes_back) {
            (header.encoding, header.parameter) = (SCALED_FLOATS, digits as u32);
            header.values = pack(out, values.iter().map(|&value| scaled(value)))?;
            return Ok(());
        }
    }
    header.encoding = FLOAT_BITS;
    header.values = pack(out, values.iter().map(|value| value.to_bits() as i64))?;
    Ok(())
}

/// Returns the bytes that are to follow `out`.
#[inline(always)]
fn put_texts<'a>(out: &mut Buffer<u8>, header: &mut Header, texts: &'a Texts) -> Result<&'a [u8]> {
    let dictionary = dictionary(texts)?;
    let spans = dictionary.as_ref().map_or(&texts.spans[..], |(distinct, _)| distinct);
    (header.encoding, header.parameter) = (TEXTS, spans.len() as u32);
    header.values = match &dictionary {
        Some((distinct, codes)) => Packed::write(out, codes, (0, distinct.len() as i64 - 1))?,
        None => Packed::counting(),
    };
    let mut positions = Buffer::filled(0, spans.len() + 1)?;
    let mut len = 0;
    for (position, span) in positions[1..].iter_mut().zip(spans) {
        len += span.len as usize;
        *position = len as i64;
    }
    header.extra = Packed::write(out, &positions, (0, len as i64))?.shifted(out.len() as i64);
    if let ([only], LEAF_BYTES..) = (spans, len) {
        let (rest_of_block, tail) = texts.data[only.range()].split_at(BLOCK_BYTES - out.len());
        return out.extend(rest_of_block).map(|()| tail);
    }
    let (room, data) = (out.spare(len)?, texts.data.padded());
    for (&at, span) in positions.iter().zip(spans) {
        padded::copy(room, at as usize, data, span.start as usize, span.len as usize);
    }
    out.advance(len);
    Ok(&[])
}

/// The distinct texts and each row's place among them, unless too few repeat.
fn dictionary(texts: &Texts) -> Result<Option<(Buffer<Span>, Buffer<i64>)>> {
    const TRIAL_ROWS: usize = 256;
    let (spans, data) = (&texts.spans[..], texts.data.padded());
    let mut slots = Buffer::filled(u16::MAX, (4 * spans.len()).next_power_of_two())?;
    let (mut distinct, mut codes) =
        (Buffer::<Span>::stale(spans.len())?, Buffer::stale(spans.len())?);
    let (slots, known, seed, mut count) =
        (&mut slots[..], &mut distinct[..], foldhash::fast::RandomState::default(), 0);
    for (row, (&span, code)) in spans.iter().zip(codes.iter_mut()).enumerate() {
        if row == TRIAL_ROWS && count > TRIAL_ROWS - TRIAL_ROWS / 32 {
            return Ok(None);
        }
        let mut hasher = seed.build_hasher();
        hasher.write(&data[span.range()]);
        let is_same = |other: Span| {
            other.len == span.len
                && padded::equal(
                    data,
                    other.start as usize,
                    data,
                    span.start as usize,
                    span.len as usize,
                )
        };
        let mut at = hasher.finish() as usize & (slots.len() - 1);
        while slots[at] != u16::MAX && !is_same(known[usize::from(slots[at])]) {
            at = (at + 1) & (slots.len() - 1);
        }
        if slots[at] == u16::MAX {
            (slots[at], known[count]) = (count as u16, span);
            count += 1;
        }
        *code = slots[at].into();
    }
    distinct.truncate(count);
    Ok((count < spans.len() - spans.len() / 8).then_some((distinct, codes)))
}
