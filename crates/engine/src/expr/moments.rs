//! What variance and correlation are made from: a count, means, and sums of products of deviations.
//!
//! These are updated by Welford's method and merged by Chan's, so nothing large is ever subtracted.
//! Each mean is kept as its distance from the first value, which keeps it precise when the values
//! are large and close, and leaves a constant column with no deviation at all.
//!
//! In a column, a *sample* is bytes: the `N` floats of one row, or the [`Moments`] of many. So rows
//! and partial groups have one type, and a row that is spilled stays small.

use std::array::from_fn;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use spillway_page::{
    Batch, Buffer, Cell, Column, ColumnBuilder, MAX_SAFE_INTEGER, Result, Span, Texts, Type, Values,
};

use super::kernel::{Nulls, any_null, with_exact};
use super::{Expr, Kind};

/// The moments of `N` variables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Moments<const N: usize> {
    count: f64,
    origins: [f64; N],
    /// Measured from the origins.
    means: [f64; N],
    /// For each variable, the sum of its squared deviations.
    squares: [f64; N],
    /// The sum of the products of the first and the last variable's deviations.
    products: f64,
}

impl<const N: usize> Moments<N> {
    /// Of one row, whose values are `nearest` and then `rests` more.
    #[inline(always)]
    fn of_row(nearest: [f64; N], rests: [f64; N]) -> Self {
        Self { count: 1.0, origins: nearest, means: rests, squares: [0.0; N], products: 0.0 }
    }

    #[inline(always)]
    fn of_floats(values: [f64; N]) -> Self {
        // An infinity then makes the result NaN wherever it comes in the order.
        Self::of_row(values, values.map(|value| value * 0.0))
    }

    #[inline(always)]
    fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            *self = other;
            return;
        }
        let count = self.count + other.count;
        let share = other.count / count;
        let gaps: [f64; N] =
            from_fn(|at| other.origins[at] - self.origins[at] + other.means[at] - self.means[at]);
        let steps = gaps.map(|gap| gap * share);
        self.means = from_fn(|at| self.means[at] + steps[at]);
        self.squares = from_fn(|at| {
            self.squares[at] + (other.squares[at] + gaps[at] * steps[at] * self.count)
        });
        self.products += other.products + gaps[0] * steps[N - 1] * self.count;
        self.count = count;
    }

    fn of(sample: &[u8]) -> Self {
        let mut moments = Self::zeroed();
        moments.add(sample);
        moments
    }

    /// Takes in a sample. The empty one, which is under a null, changes nothing.
    #[inline(always)]
    pub fn add(&mut self, sample: &[u8]) {
        if sample.len() == size_of::<[f64; N]>() {
            self.merge(Self::of_floats(pod_read_unaligned(sample)));
        } else if !sample.is_empty() {
            self.merge(pod_read_unaligned(sample));
        }
    }

    /// The sample variance of the first variable.
    fn variance(self) -> Option<f64> {
        (self.count > 1.0).then(|| self.squares[0] / (self.count - 1.0))
    }

    fn correlation(self) -> Option<f64> {
        let (x, y) = (self.squares[0], self.squares[N - 1]);
        let spread = match x * y {
            _ if self.count < 2.0 || x == 0.0 || y == 0.0 => return None,
            _ if x.is_infinite() || y.is_infinite() => f64::NAN,
            product if product.is_normal() => product.sqrt(),
            _ => x.sqrt() * y.sqrt(),
        };
        Some((self.products / spread).clamp(-1.0, 1.0))
    }
}

/// A column of samples, each the bytes of one of `values`.
fn samples<T: Pod>(values: impl ExactSizeIterator<Item = T>, nulls: Nulls) -> Result<Column> {
    let (rows, size) = (values.len(), size_of::<T>());
    let mut data = Buffer::<u8>::stale(rows * size)?;
    for (slot, value) in data.chunks_exact_mut(size).zip(values) {
        slot.copy_from_slice(bytes_of(&value));
    }
    let mut spans = Buffer::collect((0..rows).map(|row| Span::new(row * size, size)))?;
    if let Some(nulls) = &nulls {
        for (span, &null) in spans.iter_mut().zip(nulls.iter()) {
            span.len = if null == 0 { span.len } else { 0 };
        }
    }
    Ok(Column::new(Texts::new(spans, Arc::new(data)), nulls))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// Of values that were stored as so many times what they are.
    Variance {
        factor: f64,
    },
    Correlation,
}

impl Statistic {
    pub fn variance_of(ty: Type) -> Self {
        Self::Variance { factor: 10i128.pow(ty.exact_scale().unwrap_or(0).into()) as f64 }
    }

    pub(super) fn take(self, samples: &Column) -> Result<Column> {
        let mut values = ColumnBuilder::new(Type::Float, samples.rows())?;
        for sample in samples.texts().iter() {
            let value = match self {
                Self::Variance { factor } => {
                    Moments::<1>::of(sample).variance().map(|stored| stored / (factor * factor))
                }
                Self::Correlation => Moments::<2>::of(sample).correlation(),
            };
            values.push(value.map_or(Cell::Null, Cell::Float))?;
        }
        Ok(values.finish())
    }
}

impl Expr {
    /// The sample of each row of one or two numbers.
    pub(crate) fn sample(variables: Vec<Self>) -> Self {
        Self::over(Kind::Sample, Type::Bytes, variables)
    }

    pub(crate) fn statistic(self, statistic: Statistic) -> Self {
        Self { nullable: true, ..Self::over(Kind::Statistic(statistic), Type::Float, vec![self]) }
    }
}

pub fn sample(variables: &[Expr], batch: &Batch) -> Result<Column> {
    match variables {
        [x, y] => sample_of([x.evaluate(batch)?, y.evaluate(batch)?]),
        _ => sample_of([variables[0].evaluate(batch)?]),
    }
}

fn sample_of<const N: usize>(columns: [Column; N]) -> Result<Column> {
    let (rows, nulls) = (columns[0].rows(), any_null(&columns)?);
    let nearest = columns.iter().map(nearest_floats).collect::<Result<Vec<_>>>()?;
    let nearest: [&[f64]; N] = from_fn(|at| &nearest[at][..rows]);
    let floats_at = |row: usize| nearest.map(|values| values[row]);
    if columns.iter().all(fits_floats) {
        return samples((0..rows).map(floats_at), nulls);
    }
    let moments_at = |row| {
        let rests = from_fn(|at| rest(columns[at].cell(row), nearest[at][row]));
        Moments::of_row(floats_at(row), rests)
    };
    samples((0..rows).map(moments_at), nulls)
}

/// A decimal is taken without its point, so that it is a whole number.
fn nearest_floats(column: &Column) -> Result<Arc<Buffer<f64>>> {
    Ok(match &column.values {
        Values::Floats(values) => values.clone(),
        Values::Wides(values) => Buffer::collect(values.iter().map(|&value| value as f64))?.into(),
        _ => Buffer::collect(column.ints().iter().map(|&value| value as f64))?.into(),
    })
}

fn fits_floats(column: &Column) -> bool {
    match &column.values {
        Values::Floats(_) => true,
        _ => {
            with_exact!(column, |values| values.fold(0, |bits, value| bits | value.unsigned_abs()))
                <= MAX_SAFE_INTEGER as u128
        }
    }
}

/// What the nearest float leaves out of a value.
fn rest(value: Cell, nearest: f64) -> f64 {
    match value {
        Cell::Int(value) => (i128::from(value) - nearest as i128) as f64,
        Cell::Wide(value) => (value - nearest as i128) as f64,
        _ => nearest * 0.0,
    }
}
