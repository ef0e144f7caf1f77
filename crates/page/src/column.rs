//! One column of a batch. Many types share four layouts, so each kernel is written few times.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::{Buffer, Result, Type, padded};

/// In a list of rows, one that is missing.
pub const NO_ROW: u32 = u32::MAX;

/// Cloning a column shares its buffers. The value under a null is zero or empty.
#[derive(Clone)]
pub struct Column {
    pub values: Values,
    /// One byte a row: 1 for null, else 0. `None` means that no row is null.
    pub nulls: Option<Arc<Buffer<u8>>>,
}

#[derive(Clone)]
pub enum Values {
    /// Booleans, integers, dates and timestamps.
    Ints(Arc<Buffer<i64>>),
    Floats(Arc<Buffer<f64>>),
    /// Decimals, without their point.
    Wides(Arc<Buffer<i128>>),
    /// Strings, bytes, JSON and nested values.
    Texts(Texts),
}

/// Values that point into other bytes, such as a chunk of a file, and so are seldom copied.
#[derive(Clone)]
pub struct Texts {
    pub spans: Arc<Buffer<Span>>,
    pub data: Arc<Buffer<u8>>,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Self {
        Self { start: start as u32, len: len as u32 }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl Texts {
    pub fn new(spans: Buffer<Span>, data: Arc<Buffer<u8>>) -> Self {
        // Texts are read past their end, and a buffer that has never grown has no padding.
        let data = if data.footprint() == 0 { Arc::new(Buffer::on_heap(0)) } else { data };
        Self { spans: Arc::new(spans), data }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.data[self.spans[row].range()]
    }

    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let data = &self.data[..];
        self.spans.iter().map(move |span| &data[span.range()])
    }

    /// The length of all the values together.
    pub fn total_len(&self) -> usize {
        self.spans.iter().map(|span| span.len as usize).sum()
    }
}

/// Makes [`Texts`] out of values that do not yet stand in a buffer.
pub struct TextsBuilder {
    spans: Buffer<Span>,
    data: Buffer<u8>,
}

impl TextsBuilder {
    pub fn with_capacity(rows: usize, bytes: usize) -> Result<Self> {
        Ok(Self { spans: Buffer::with_capacity(rows)?, data: Buffer::with_capacity(bytes)? })
    }

    /// Adds a value of at most `most` bytes, which `write` puts in place and gives the length of.
    #[inline]
    pub fn push_with(&mut self, most: usize, write: impl FnOnce(&mut [u8]) -> usize) -> Result<()> {
        let len = write(self.data.spare(most)?);
        self.spans.push(Span::new(self.data.len(), len))?;
        self.data.advance(len);
        Ok(())
    }

    /// Adds the value that `write` appends to the data.
    #[inline]
    pub fn push_by(&mut self, write: impl FnOnce(&mut Buffer<u8>) -> Result<()>) -> Result<()> {
        let start = self.data.len();
        write(&mut self.data)?;
        self.spans.push(Span::new(start, self.data.len() - start))
    }

    pub fn push(&mut self, value: &[u8]) -> Result<()> {
        self.spans.push(Span::new(self.data.len(), value.len()))?;
        self.data.extend(value)
    }

    pub fn extend(&mut self, texts: &Texts) -> Result<()> {
        let (base, from) = (self.data.len(), texts.data.padded());
        let (out, mut at) = (self.data.spare(texts.total_len())?, 0);
        for (slot, span) in self.spans.spare(texts.spans.len())?.iter_mut().zip(texts.spans.iter())
        {
            padded::copy(out, at, from, span.start as usize, span.len as usize);
            *slot = Span::new(base + at, span.len as usize);
            at += span.len as usize;
        }
        self.spans.advance(texts.spans.len());
        self.data.advance(at);
        Ok(())
    }

    /// All the values so far, end to end.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.data
    }

    pub fn finish(self) -> Texts {
        Texts::new(self.spans, Arc::new(self.data))
    }
}

macro_rules! values_of {
    ($($item:ty => $variant:ident, $accessor:ident;)+) => {$(
        impl From<Buffer<$item>> for Values {
            fn from(values: Buffer<$item>) -> Self {
                Self::$variant(Arc::new(values))
            }
        }

        impl Column {
            /// Panics on another layout: types are checked when a plan is bound.
            #[inline]
            pub fn $accessor(&self) -> &[$item] {
                let Values::$variant(values) = &self.values else { panic!("wrong column layout") };
                values
            }
        }
    )+};
}

values_of! {
    i64 => Ints, ints;
    f64 => Floats, floats;
    i128 => Wides, wides;
}

impl From<Texts> for Values {
    fn from(texts: Texts) -> Self {
        Self::Texts(texts)
    }
}

impl Column {
    pub fn new(values: impl Into<Values>, nulls: Option<Arc<Buffer<u8>>>) -> Self {
        Self { values: values.into(), nulls }
    }

    /// A column that keeps its null flags only if one is set.
    pub fn with_flags(values: impl Into<Values>, nulls: Buffer<u8>) -> Self {
        Self::new(values, memchr::memchr(1, &nulls).map(|_| Arc::new(nulls)))
    }

    pub fn all_null(ty: Type, rows: usize) -> Result<Self> {
        let values: Values = match ty {
            Type::Float32 | Type::Float => Buffer::filled(0f64, rows)?.into(),
            Type::Decimal { .. } => Buffer::filled(0i128, rows)?.into(),
            _ if ty.is_text() => {
                Texts::new(Buffer::filled(Span::default(), rows)?, Arc::default()).into()
            }
            _ => Buffer::filled(0i64, rows)?.into(),
        };
        Ok(Self::with_flags(values, Buffer::filled(1, rows)?))
    }

    /// Panics on another layout: types are checked when a plan is bound.
    #[inline]
    pub fn texts(&self) -> &Texts {
        let Values::Texts(texts) = &self.values else { panic!("wrong column layout") };
        texts
    }

    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Ints(values) => values.len(),
            Values::Floats(values) => values.len(),
            Values::Wides(values) => values.len(),
            Values::Texts(texts) => texts.spans.len(),
        }
    }

    /// The null flags as a slice, which is empty when no row is null.
    #[inline(always)]
    pub fn null_flags(&self) -> NullFlags<'_> {
        NullFlags::of(&self.nulls)
    }

    pub fn first_null(&self) -> Option<usize> {
        memchr::memchr(1, self.nulls.as_ref()?)
    }

    /// The rows of some columns of one type, in buffers of their own.
    pub fn concat(parts: &[&Self]) -> Result<Self> {
        fn concat<T: Pod>(
            parts: &[&Column],
            values: fn(&Column) -> &[T],
            rows: usize,
        ) -> Result<Buffer<T>> {
            let mut all = Buffer::with_capacity(rows)?;
            parts.iter().try_for_each(|part| all.extend(values(part)))?;
            Ok(all)
        }
        let rows = parts.iter().map(|part| part.rows()).sum();
        let values: Values = match parts[0].values {
            Values::Ints(_) => concat(parts, Self::ints, rows)?.into(),
            Values::Floats(_) => concat(parts, Self::floats, rows)?.into(),
            Values::Wides(_) => concat(parts, Self::wides, rows)?.into(),
            Values::Texts(_) => {
                let bytes = parts.iter().map(|part| part.texts().total_len()).sum();
                let mut texts = TextsBuilder::with_capacity(rows, bytes)?;
                parts.iter().try_for_each(|part| texts.extend(part.texts()))?;
                texts.finish().into()
            }
        };
        if parts.iter().all(|part| part.nulls.is_none()) {
            return Ok(Self::new(values, None));
        }
        let mut nulls = Buffer::with_capacity(rows)?;
        for part in parts {
            match &part.nulls {
                Some(flags) => nulls.extend(flags)?,
                None => nulls.grow(nulls.len() + part.rows(), 0)?,
            }
        }
        Ok(Self::with_flags(values, nulls))
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let values = self.values.take(rows)?;
        Ok(match &self.nulls {
            Some(nulls) => Self::with_flags(values, take(nulls, rows)?),
            None => Self::new(values, None),
        })
    }

    /// The same, with a null for each [`NO_ROW`].
    pub fn take_or_null(&self, rows: &[u32]) -> Result<Self> {
        let nulls = self.null_flags();
        let is_null = |&row: &u32| u8::from(row == NO_ROW || nulls.at(row as usize));
        Ok(Self::with_flags(self.values.take(rows)?, Buffer::collect(rows.iter().map(is_null))?))
    }
}

impl Values {
    fn take(&self, rows: &[u32]) -> Result<Self> {
        Ok(match self {
            Self::Ints(values) => take(values, rows)?.into(),
            Self::Floats(values) => take(values, rows)?.into(),
            Self::Wides(values) => take(values, rows)?.into(),
            Self::Texts(texts) => Texts::new(take(&texts.spans, rows)?, texts.data.clone()).into(),
        })
    }
}

fn take<T: Pod>(values: &[T], rows: &[u32]) -> Result<Buffer<T>> {
    Buffer::collect(
        rows.iter().map(|&row| values.get(row as usize).copied().unwrap_or(T::zeroed())),
    )
}

#[derive(Clone, Copy)]
pub struct NullFlags<'a>(&'a [u8]);

impl<'a> NullFlags<'a> {
    #[inline(always)]
    pub fn of(nulls: &'a Option<Arc<Buffer<u8>>>) -> Self {
        Self(nulls.as_deref().map_or(&[], |nulls| nulls))
    }

    #[inline(always)]
    pub fn at(self, row: usize) -> bool {
        self.0.get(row).is_some_and(|&flag| flag != 0)
    }
}
