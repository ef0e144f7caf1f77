//! The running state of one fold, for every group of a table.

use std::cmp::Ordering;
use std::ops::AddAssign;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut};
use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Span, Texts, Type, Values};

use crate::expr::Moments;

/// A way to make one value of many. All ignore nulls, and give null if there was nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Min,
    Max,
    /// Merges samples of one variable.
    Moments,
    /// Merges samples of two variables.
    JointMoments,
}

pub struct States {
    fold: Fold,
    values: Running,
    nulls: Buffer<u8>,
}

enum Running {
    Ints(Buffer<i64>),
    Floats(Buffer<f64>),
    Wides(Buffer<i128>),
    Texts(TextStates),
    Moments(MomentStates<1>),
    JointMoments(MomentStates<2>),
}

impl States {
    /// The bytes of one group's state, beside any text.
    pub fn width(fold: Fold, ty: Type) -> usize {
        1 + match (fold, ty) {
            (Fold::Moments, _) => size_of::<Span>() + size_of::<Moments<1>>(),
            (Fold::JointMoments, _) => size_of::<Span>() + size_of::<Moments<2>>(),
            (_, Type::Decimal { .. }) => 16,
            _ => 8,
        }
    }

    pub fn new(fold: Fold, ty: Type, groups: usize) -> Result<Self> {
        let values = match ty {
            _ if fold == Fold::Moments => Running::Moments(MomentStates::new(groups)?),
            _ if fold == Fold::JointMoments => Running::JointMoments(MomentStates::new(groups)?),
            Type::Float32 | Type::Float => Running::Floats(Buffer::with_capacity(groups)?),
            Type::Decimal { .. } => Running::Wides(Buffer::with_capacity(groups)?),
            _ if ty.is_text() => Running::Texts(TextStates {
                spans: Buffer::with_capacity(groups)?,
                data: Buffer::with_capacity(0)?,
            }),
            _ => Running::Ints(Buffer::with_capacity(groups)?),
        };
        Ok(Self { fold, values, nulls: Buffer::with_capacity(groups)? })
    }

    pub fn footprint(&self) -> usize {
        self.nulls.footprint()
            + match &self.values {
                Running::Ints(values) => values.footprint(),
                Running::Floats(values) => values.footprint(),
                Running::Wides(values) => values.footprint(),
                Running::Texts(texts) => texts.spans.footprint() + texts.data.footprint(),
                Running::Moments(states) => states.footprint(),
                Running::JointMoments(states) => states.footprint(),
            }
    }

    /// Folds each row of `column` into its group, of which there are now `count`.
    pub fn fold(&mut self, count: usize, groups: &[u32], column: &Column) -> Result<()> {
        self.nulls.grow(count, 1)?;
        let rows = Rows { groups, column, nulls: &mut self.nulls };
        let better = if self.fold == Fold::Min { Ordering::Less } else { Ordering::Greater };
        match (&mut self.values, self.fold) {
            (Running::Ints(sums), Fold::Sum) => rows.sum(sums, column.ints()),
            (Running::Wides(sums), Fold::Sum) => rows.sum(sums, column.wides()),
            (Running::Floats(sums), Fold::Sum) => rows.sum(sums, column.floats()),
            (Running::Ints(best), _) => rows.keep_best(best, column.ints(), better, |value| value),
            (Running::Wides(best), _) => {
                rows.keep_best(best, column.wides(), better, |value| value)
            }
            // The sign settles a tie of 0 and -0 the same way at any budget and thread count.
            (Running::Floats(best), _) => rows.keep_best(best, column.floats(), better, |value| {
                (float_rank(value), value.is_sign_positive())
            }),
            (Running::Texts(best), _) => best.keep_best(rows, better),
            (Running::Moments(states), _) => states.merge(rows),
            (Running::JointMoments(states), _) => states.merge(rows),
        }
    }

    pub fn finish(self) -> Column {
        let values: Values = match self.values {
            Running::Ints(values) => values.into(),
            Running::Floats(values) => values.into(),
            Running::Wides(values) => values.into(),
            Running::Texts(texts) => Texts::new(texts.spans, Arc::new(texts.data)).into(),
            Running::Moments(states) => states.finish().into(),
            Running::JointMoments(states) => states.finish().into(),
        };
        Column::with_flags(values, self.nulls)
    }
}

struct Rows<'a> {
    groups: &'a [u32],
    column: &'a Column,
    /// The groups that have had no value yet.
    nulls: &'a mut [u8],
}

impl Rows<'_> {
    /// Calls `each` with every row that is not null, its group, and whether it is the group's first.
    #[inline(always)]
    fn for_each(self, mut each: impl FnMut(usize, usize, bool) -> Result<()>) -> Result<()> {
        let mut visit = |row, group: u32| {
            each(row, group as usize, std::mem::take(&mut self.nulls[group as usize]) == 1)
        };
        let mut rows = self.groups.iter().enumerate();
        match self.column.nulls.as_deref() {
            None => rows.try_for_each(|(row, &group)| visit(row, group)),
            Some(skipped) => rows
                .zip(skipped.iter())
                .filter(|&(_, &null)| null == 0)
                .try_for_each(|((row, &group), _)| visit(row, group)),
        }
    }

    /// Never overflows: counts have 64 bits, and other integers come widened.
    #[inline(always)]
    fn sum<T: Pod + AddAssign>(self, sums: &mut Buffer<T>, values: &[T]) -> Result<()> {
        sums.grow(self.nulls.len(), T::zeroed())?;
        let sums = &mut sums[..];
        self.for_each(|row, group, _| {
            sums[group] += values[row];
            Ok(())
        })
    }

    #[inline(always)]
    fn keep_best<T: Pod, R: Ord>(
        self,
        best: &mut Buffer<T>,
        values: &[T],
        better: Ordering,
        rank: impl Fn(T) -> R,
    ) -> Result<()> {
        best.grow(self.nulls.len(), T::zeroed())?;
        let best = &mut best[..];
        self.for_each(|row, group, is_first| {
            let wins = is_first | (rank(values[row]).cmp(&rank(best[group])) == better);
            best[group] = if wins { values[row] } else { best[group] };
            Ok(())
        })
    }
}

struct TextStates {
    spans: Buffer<Span>,
    data: Buffer<u8>,
}

impl TextStates {
    fn keep_best(&mut self, rows: Rows, better: Ordering) -> Result<()> {
        self.spans.grow(rows.nulls.len(), Span::default())?;
        let texts = rows.column.texts();
        rows.for_each(|row, group, is_first| {
            let text = texts.get(row);
            let wins = is_first || text.cmp(&self.data[self.spans[group].range()]) == better;
            if wins { self.replace(group, text) } else { Ok(()) }
        })
    }

    fn replace(&mut self, group: usize, text: &[u8]) -> Result<()> {
        self.spans[group] = Span::default();
        if self.data.len() + text.len() > self.data.capacity() {
            self.compact(text.len())?;
        }
        self.spans[group] = Span::new(self.data.len(), text.len());
        self.data.extend(text)
    }

    /// Moves the texts still in use to a buffer with room for `additional` bytes, and then some.
    fn compact(&mut self, additional: usize) -> Result<()> {
        let live: usize = self.spans.iter().map(|span| span.len as usize).sum();
        let mut data = Buffer::with_capacity(live + live / 2 + 4 * self.spans.len() + additional)?;
        for span in self.spans.iter_mut() {
            let text = &self.data[span.range()];
            span.start = data.len() as u32;
            data.extend(text)?;
        }
        self.data = data;
        Ok(())
    }
}

/// Each group's moments, laid out as the samples that they will be.
struct MomentStates<const N: usize> {
    spans: Buffer<Span>,
    data: Buffer<u8>,
}

impl<const N: usize> MomentStates<N> {
    const SIZE: usize = size_of::<Moments<N>>();

    fn new(groups: usize) -> Result<Self> {
        let data = Buffer::with_capacity(groups * Self::SIZE)?;
        Ok(Self { spans: Buffer::with_capacity(groups)?, data })
    }

    fn footprint(&self) -> usize {
        self.spans.footprint() + self.data.footprint()
    }

    fn merge(&mut self, rows: Rows) -> Result<()> {
        self.spans.grow(rows.nulls.len(), Span::default())?;
        self.data.grow(rows.nulls.len() * Self::SIZE, 0)?;
        let (spans, states) =
            (&mut self.spans[..], cast_slice_mut::<_, Moments<N>>(&mut self.data));
        let samples = rows.column.texts();
        let (sample_spans, sample_data) = (&samples.spans[..], &samples.data[..]);
        rows.for_each(|row, group, is_first| {
            if is_first {
                spans[group] = Span::new(group * Self::SIZE, Self::SIZE);
            }
            states[group].add(&sample_data[sample_spans[row].range()]);
            Ok(())
        })
    }

    fn finish(self) -> Texts {
        Texts::new(self.spans, Arc::new(self.data))
    }
}
