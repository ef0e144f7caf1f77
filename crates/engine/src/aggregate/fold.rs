//! The running state of one fold, for every group of a table.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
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
    /// Whether any of `nulls` may be set.
    has_empty: bool,
}

enum Running {
    Ints(Buffer<i64>),
    Floats(Buffer<f64>),
    Wides(Buffer<i128>),
    /// Wide sums of integers, for as long as they are sure to fit.
    Narrow {
        sums: Buffer<i64>,
        bound: u128,
    },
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
                data: Buffer::filled(0, 1)?,
            }),
            _ => Running::Ints(Buffer::with_capacity(groups)?),
        };
        Ok(Self { fold, values, nulls: Buffer::with_capacity(groups)?, has_empty: false })
    }

    pub fn footprint(&self) -> usize {
        self.nulls.footprint()
            + match &self.values {
                Running::Ints(values) | Running::Narrow { sums: values, .. } => values.footprint(),
                Running::Floats(values) => values.footprint(),
                Running::Wides(values) => values.footprint(),
                Running::Texts(texts) => texts.spans.footprint() + texts.data.footprint(),
                Running::Moments(states) => states.footprint(),
                Running::JointMoments(states) => states.footprint(),
            }
    }

    /// Folds each row of `column` into its group, of which there are now `count`.
    pub fn fold(&mut self, count: usize, groups: &[u32], column: &Column) -> Result<()> {
        self.fit_sums_to(column)?;
        let rows =
            Rows { groups, column, count, nulls: &mut self.nulls, has_empty: &mut self.has_empty };
        let better = if self.fold == Fold::Min { Ordering::Less } else { Ordering::Greater };
        match (&mut self.values, self.fold) {
            (Running::Ints(sums) | Running::Narrow { sums, .. }, Fold::Sum) => {
                rows.sum(sums, column.ints())
            }
            (Running::Wides(sums), Fold::Sum) => match &column.values {
                Values::Ints(values) => rows.sum(sums, values),
                _ => rows.sum(sums, column.wides()),
            },
            (Running::Floats(sums), Fold::Sum) => rows.sum(sums, column.floats()),
            (Running::Ints(best) | Running::Narrow { sums: best, .. }, _) => {
                rows.keep_best(best, column.ints(), better, [i64::MIN, i64::MAX], |value| value)
            }
            (Running::Wides(best), _) => {
                rows.keep_best(best, column.wides(), better, [i128::MIN, i128::MAX], |value| value)
            }
            // The sign settles a tie of 0 and -0 the same way at any budget and thread count.
            (Running::Floats(best), _) => rows.keep_best(
                best,
                column.floats(),
                better,
                [f64::NEG_INFINITY, f64::NAN],
                |value| (float_rank(value), value.is_sign_positive()),
            ),
            (Running::Texts(best), _) => best.keep_best(rows, better),
            (Running::Moments(states), _) => states.merge(rows),
            (Running::JointMoments(states), _) => states.merge(rows),
        }
    }

    /// A wide sum's column may hold plain integers, which add up faster in half the room.
    fn fit_sums_to(&mut self, column: &Column) -> Result<()> {
        let Values::Ints(values) = &column.values else { return Ok(()) };
        if matches!(&self.values, Running::Wides(sums) if sums.is_empty()) {
            self.values = Running::Narrow { sums: Buffer::default(), bound: 0 };
        }
        if let Running::Narrow { sums, bound } = &mut self.values {
            let largest = values.iter().fold(0, |bits, &value| bits | (value ^ value >> 63));
            *bound += (largest as u128 + 1) * values.len() as u128;
            if *bound > i64::MAX as u128 {
                self.values = Running::Wides(Buffer::collect(sums.iter().map(|&sum| sum.into()))?);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        let values: Values = match self.values {
            Running::Ints(values) | Running::Narrow { sums: values, .. } => {
                cleared(values, &self.nulls).into()
            }
            Running::Floats(values) => cleared(values, &self.nulls).into(),
            Running::Wides(values) => cleared(values, &self.nulls).into(),
            Running::Texts(texts) => Texts::new(texts.spans, Arc::new(texts.data)).into(),
            Running::Moments(states) => states.finish(&self.nulls).into(),
            Running::JointMoments(states) => states.finish(&self.nulls).into(),
        };
        Column::with_flags(values, self.nulls)
    }
}

/// The value under a null must be zero.
fn cleared<T: Pod>(mut values: Buffer<T>, nulls: &[u8]) -> Buffer<T> {
    memchr::memchr_iter(1, nulls).for_each(|group| values[group] = T::zeroed());
    values
}

struct Rows<'a> {
    groups: &'a [u32],
    column: &'a Column,
    /// How many groups there are.
    count: usize,
    /// The groups that have had no value yet.
    nulls: &'a mut Buffer<u8>,
    has_empty: &'a mut bool,
}

impl Rows<'_> {
    /// Calls `each` with every row that is not null, and its group.
    #[inline(always)]
    fn for_each(self, mut each: impl FnMut(usize, usize) -> Result<()>) -> Result<()> {
        *self.has_empty |= self.column.nulls.is_some();
        self.nulls.grow(self.count, (*self.has_empty).into())?;
        let mut rows = self.groups.iter().map(|&group| group as usize).enumerate();
        if !*self.has_empty {
            return rows.try_for_each(|(row, group)| each(row, group));
        }
        let (skipped, nulls) = (self.column.null_flags(), &mut self.nulls[..]);
        rows.filter(|&(row, _)| !skipped.at(row)).try_for_each(|(row, group)| {
            nulls[group] = 0;
            each(row, group)
        })
    }

    /// Never overflows: counts have 64 bits, and other integers are widened in time.
    #[inline(always)]
    fn sum<T: Pod + AddAssign, V: Copy + Into<T>>(
        self,
        sums: &mut Buffer<T>,
        values: &[V],
    ) -> Result<()> {
        sums.grow(self.count, T::zeroed())?;
        let sums = &mut sums[..];
        self.for_each(|row, group| {
            sums[group] += values[row].into();
            Ok(())
        })
    }

    #[inline(always)]
    fn keep_best<T: Pod, R: Ord>(
        self,
        best: &mut Buffer<T>,
        values: &[T],
        better: Ordering,
        [least, greatest]: [T; 2],
        rank: impl Fn(T) -> R,
    ) -> Result<()> {
        best.grow(self.count, if better == Ordering::Less { greatest } else { least })?;
        let best = &mut best[..];
        self.for_each(|row, group| {
            let wins = rank(values[row]).cmp(&rank(best[group])) == better;
            best[group] = select_unpredictable(wins, values[row], best[group]);
            Ok(())
        })
    }
}

/// The data starts with a spare byte, so that only a group with no text has a span from 0.
struct TextStates {
    spans: Buffer<Span>,
    data: Buffer<u8>,
}

impl TextStates {
    fn keep_best(&mut self, rows: Rows, better: Ordering) -> Result<()> {
        self.spans.grow(rows.count, Span::default())?;
        let texts = rows.column.texts();
        rows.for_each(|row, group| {
            let (text, is_first) = (texts.get(row), self.spans[group].start == 0);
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
        data.push(0)?;
        for span in self.spans.iter_mut().filter(|span| span.start > 0) {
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
        let mut new = self.spans.len()..rows.count;
        new.try_for_each(|group| self.spans.push(Span::new(group * Self::SIZE, Self::SIZE)))?;
        self.data.grow(rows.count * Self::SIZE, 0)?;
        let states = cast_slice_mut::<_, Moments<N>>(&mut self.data);
        let samples = rows.column.texts();
        let (sample_spans, sample_data) = (&samples.spans[..], &samples.data[..]);
        rows.for_each(|row, group| {
            states[group].add(&sample_data[sample_spans[row].range()]);
            Ok(())
        })
    }

    fn finish(self, nulls: &[u8]) -> Texts {
        Texts::new(cleared(self.spans, nulls), Arc::new(self.data))
    }
}
