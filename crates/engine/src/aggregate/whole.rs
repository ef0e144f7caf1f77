//! Aggregates that need a group's values in order, and so cannot be folded.
//!
//! They pass over sorted rows and add a column, which has each group's result in one of its rows
//! and is null in the others. An ordinary group-by then picks that up beside the folded aggregates.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use spillway_page::{
    Batch, Buffer, Cell, Column, ColumnBuilder, NO_ROW, Result, Span, Texts, Type, error, nested,
};

use super::boundaries::{continues, last_row, starts, stretches};
use crate::flow::{Streaming, stream};
use crate::{Context, Morsel, Sink, Source, Spool};

/// A group with more values than this has the earlier ones on a tape.
const MAX_HELD_VALUES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Whole {
    /// Of floats that ascend within each group. The result is a tuple with a part for each share.
    Quantiles(Vec<f64>),
    /// Of values that ascend within each group.
    CountDistinct,
    /// Of values in input order. This is the list's type.
    List(Type),
}

impl Whole {
    pub fn ty(&self) -> Type {
        match *self {
            Self::Quantiles(ref shares) => Type::tuple(&vec![(Type::Float, false); shares.len()]),
            Self::CountDistinct => Type::Int,
            Self::List(ty) => ty,
        }
    }
}

/// Adds a column for `whole` of the column `operand`, to rows that are sorted by `keys`.
pub fn annotate(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    keys: Vec<usize>,
    (whole, operand): (Whole, usize),
) -> Box<dyn Source> {
    let ty = whole.ty();
    let state = match whole {
        Whole::Quantiles(shares) => State::Quantile(Ranking { shares, ..Ranking::default() }),
        Whole::CountDistinct => State::CountDistinct(0),
        Whole::List(ty) => State::List(ty.parts()[0].ty, Buffer::default()),
    };
    let group = Mutex::new(Group { state, last: None });
    stream(input, Annotating { context: context.clone(), keys, operand, ty, group })
}

struct Annotating {
    context: Arc<Context>,
    keys: Vec<usize>,
    operand: usize,
    ty: Type,
    group: Mutex<Group>,
}

/// The group that is not known to have ended.
struct Group {
    state: State,
    /// Its last row so far, which is held back in case it has to bear the result.
    last: Option<Batch>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each aggregate, not each group")]
enum State {
    Quantile(Ranking),
    CountDistinct(i64),
    /// The elements' type, and the list so far.
    List(Type, Buffer<u8>),
}

impl Streaming for Annotating {
    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        let starts = starts(&batch, &self.keys)?;
        morsel.turn_even_if_unordered().await;
        let (released, is_continued) = self.carry_on(&batch, &starts)?;
        if let Some(released) = released {
            morsel.make_room_in_turn(released.copied_len(), next).await?;
            next.push(morsel, released).await?;
        }
        let annotated = self.add(batch, &starts, is_continued)?;
        if annotated.rows > 0 { next.push(morsel, annotated).await } else { Ok(()) }
    }

    fn finish(&self) -> Result<Option<Batch>> {
        let Group { state, last } = &mut *self.group.lock();
        self.release(last, Some(state))
    }
}

impl Annotating {
    /// Adds the rows that belong to the open group. Gives the row that was held back, and whether
    /// there were any.
    fn carry_on(&self, batch: &Batch, starts: &[u32]) -> Result<(Option<Batch>, bool)> {
        let Group { state, last } = &mut *self.group.lock();
        let before = last.as_ref().filter(|last| continues(last, batch, &self.keys));
        let is_continued = before.is_some();
        if let Some(before) = before {
            let rows = 0..starts.first().map_or(batch.rows, |&start| start as usize);
            let before = Some(before.columns[self.operand].cell(0));
            state.add(&self.context, before, &batch.columns[self.operand], rows)?;
        }
        let has_ended = !is_continued || !starts.is_empty();
        Ok((self.release(last, has_ended.then_some(state))?, is_continued))
    }

    /// Gives all the rows but the last. If `is_continued`, their first group is added already.
    fn add(&self, batch: Batch, starts: &[u32], is_continued: bool) -> Result<Batch> {
        let group = &mut *self.group.lock();
        let mut results = ColumnBuilder::new(self.ty, starts.len())?;
        let mut bearers = Buffer::filled(NO_ROW, batch.rows - 1)?;
        for (index, rows) in stretches(starts, batch.rows).skip(is_continued.into()).enumerate() {
            group.state.add(&self.context, None, &batch.columns[self.operand], rows.clone())?;
            if rows.end < batch.rows {
                group.state.finish(&mut results)?;
                bearers[rows.end - 1] = index as u32;
            }
        }
        group.last = Some(last_row(&batch)?);
        let mut annotated = batch.slice(0..batch.rows - 1)?;
        annotated.columns.push(results.finish().take_or_null(&bearers)?);
        Ok(annotated)
    }

    /// The row that was held back, with the result of the group that has `ended`, if any has.
    fn release(
        &self,
        last: &mut Option<Batch>,
        ended: Option<&mut State>,
    ) -> Result<Option<Batch>> {
        let Some(mut last) = last.take() else { return Ok(None) };
        last.columns.push(match ended {
            None => Column::all_null(self.ty, 1)?,
            // It may be too large to copy.
            Some(State::List(_, list)) => {
                let whole = Buffer::filled(Span::new(0, list.len()), 1)?;
                Column::new(Texts::new(whole, Arc::new(std::mem::take(list))), None)
            }
            Some(state) => {
                let mut result = ColumnBuilder::new(self.ty, 1)?;
                state.finish(&mut result)?;
                result.finish()
            }
        });
        Ok(Some(last))
    }
}

impl State {
    /// `before` is the group's value before these rows, if it has had any.
    fn add(
        &mut self,
        context: &Context,
        before: Option<Cell>,
        values: &Column,
        rows: Range<usize>,
    ) -> Result<()> {
        match self {
            Self::Quantile(ranking) => {
                let nulls = values.null_flags();
                let present = rows.clone().rev().find(|&row| !nulls.at(row));
                ranking.add(
                    context,
                    &values.floats()[rows.start..present.map_or(rows.start, |last| last + 1)],
                )
            }
            Self::CountDistinct(count) => {
                rows.map(|row| values.cell(row)).fold(before, |before, value| {
                    *count += i64::from(!value.is_null() && before != Some(value));
                    Some(value)
                });
                Ok(())
            }
            Self::List(ty, list) => rows.into_iter().try_for_each(|row| {
                // Doubling would need more than the list's quarter of the budget beside the old copy.
                if list.len() > context.sizes.max_row_bytes() / 4 {
                    list.reserve_total(context.sizes.max_row_bytes() + context.sizes.batch_bytes)?;
                }
                nested::append(list, values.cell(row), *ty)?;
                if list.len() > context.sizes.max_row_bytes() {
                    let cause = context.sizes.oversized_row(list.len());
                    return Err(error!(Limit, "a group's list is too long: {cause}, or more"));
                }
                Ok(())
            }),
        }
    }

    /// Gives the group's result, and is then ready for the next.
    fn finish(&mut self, results: &mut ColumnBuilder) -> Result<()> {
        match self {
            Self::Quantile(ranking) => {
                results.push(ranking.finish()?.map_or(Cell::Null, Cell::Text))
            }
            Self::CountDistinct(count) => results.push(Cell::Int(std::mem::take(count))),
            Self::List(_, list) => {
                results.push(Cell::Text(list))?;
                list.truncate(0);
                Ok(())
            }
        }
    }
}

/// A group's values, in ascending order.
#[derive(Default)]
struct Ranking {
    shares: Vec<f64>,
    held: Buffer<f64>,
    earlier: Option<Spool>,
    quantiles: Buffer<u8>,
}

impl Ranking {
    fn add(&mut self, context: &Context, values: &[f64]) -> Result<()> {
        if self.held.len() > MAX_HELD_VALUES {
            let held = std::mem::take(&mut self.held);
            let batch = Batch { rows: held.len(), columns: vec![Column::new(held, None)] };
            self.earlier
                .get_or_insert_with(|| Spool::new(context, vec![Type::Float]))
                .push(&batch)?;
        }
        self.held.extend(values)
    }

    /// The quantiles as a tuple, unless there are no values.
    fn finish(&mut self) -> Result<Option<&[u8]>> {
        let earlier = self.earlier.take().map(|mut spool| spool.take_tape()).transpose()?;
        let taped = earlier.as_ref().map_or(0, |tape| tape.rows());
        let Some(last) = (taped + self.held.len()).checked_sub(1) else { return Ok(None) };
        let place_of = |share: f64| share * last as f64;
        let neighbours = |place: f64| [place.floor(), place.ceil()].map(|rank| rank as usize);
        let mut from_tape = BTreeMap::new();
        if let Some(tape) = earlier {
            let ranks = self.shares.iter().flat_map(|&share| neighbours(place_of(share)));
            from_tape.extend(ranks.filter(|&rank| rank < taped).map(|rank| (rank, 0.0)));
            let mut rows = tape.seeker();
            for (&rank, value) in &mut from_tape {
                *value = rows(rank)?.columns[0].floats()[0];
            }
        }
        self.quantiles.truncate(0);
        for place in self.shares.iter().map(|&share| place_of(share)) {
            let at_rank = |rank: usize| {
                rank.checked_sub(taped).map_or_else(|| from_tape[&rank], |at| self.held[at])
            };
            let [low, high] = neighbours(place).map(at_rank);
            let quantile = Cell::Float(interpolate(low, high, place.fract()));
            nested::append(&mut self.quantiles, quantile, Type::Float)?;
        }
        self.held.truncate(0);
        Ok(Some(&self.quantiles))
    }
}

fn interpolate(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        gap if gap.is_finite() => low + gap * share,
        _ => low * (1.0 - share) + high * share,
    }
}
