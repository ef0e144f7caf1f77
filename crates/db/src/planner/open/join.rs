//! Choosing a join's algorithm, and preparing its inputs for it.

use spillway_engine::aggregate::aggregate;
use spillway_engine::expr::{Expr, Operation};
use spillway_engine::join::{Block, Input, JoinSide, hash_join, nested_loop_join, sort_merge_join};
use spillway_engine::sort::sort;
use spillway_engine::{Tape, filter, project};
use spillway_page::Result;
use spillway_page::record::{KeyPart, Layout};
use spillway_store::read::Lookup;

use super::{Opener, Purpose, Rows};
use crate::input::Input as Opened;
use crate::plan::Algorithm;
use crate::planner::access::Demand;
use crate::planner::physical::{JoinAction, Label, Physical};
use crate::tables::TableInput;

/// A guess at the bytes of a value.
const VALUE_BYTES: u64 = 12;
/// Looking up one key costs about as much as scanning and hashing this many rows.
const ROWS_PER_LOOKUP: u64 = 256;

impl Opener {
    pub(super) async fn join(&self, mut left: Rows, action: JoinAction) -> Result<Rows> {
        let JoinAction { join, right, using, block_pages, lookup } = action;
        // A join that keeps every right row has to read them all.
        let lookup = lookup.filter(|_| {
            !join.kind.keeps_unmatched_right()
                && match using {
                    Some(using) => using == Algorithm::Index,
                    None => self.is_worth_looking_up(&left, &right),
                }
        });
        let mut keys = None;
        if let Some(lookup) = &lookup {
            let layout = Layout::keyless(join.left.types.clone());
            let tape = Tape::record(&self.context, left.source, layout).await?;
            left.source = tape.play();
            let sought = self.keys_to_seek(&tape, &join.left, &right, lookup).await?;
            let is_chosen =
                using.is_some() || self.has_few_rows(&right, &lookup.0, &sought).await?;
            keys = is_chosen.then_some((&lookup.0, sought));
        }
        let mut right = match &keys {
            Some((lookup, keys)) => {
                self.seek(right, lookup, (keys.play(), keys.rows() as u64)).await?
            }
            None => self.open(right).await?,
        };
        let algorithm = match using {
            Some(using) => using,
            None if keys.is_some() => Algorithm::Index,
            None if join.left.key.is_empty() => Algorithm::BlockNestedLoop,
            None if !join.kind.keeps_unmatched_right()
                && self.suits_merging(&left, &join.left)
                && self.suits_merging(&right, &join.right) =>
            {
                Algorithm::SortMerge
            }
            None => Algorithm::Hash,
        };
        let mut order = Vec::new();
        if algorithm == Algorithm::SortMerge {
            left = self.sort_side(left, &join.left).await?;
            right = self.sort_side(right, &join.right).await?;
            if !join.kind.keeps_unmatched_right() {
                order = Rows::order_among(&ascending(&join.left.key), &join.left.kept);
            }
        }
        let estimate = match left.estimate.zip(right.estimate) {
            _ if !join.kind.has_pairs() => left.estimate,
            Some((left, right)) if join.left.key.is_empty() => Some(left.saturating_mul(right)),
            sides => sides.map(|(left, right)| left.max(right)),
        };
        let shown = left.shown.drain(..).chain(right.shown.drain(..)).collect();
        let input = |rows: Rows, side| Input { bytes: bytes(&rows, side), rows: rows.source };
        let (context, inputs) =
            (&self.context, [input(left, &join.left), input(right, &join.right)]);
        let block = match algorithm {
            Algorithm::NestedLoop => Block::Row,
            Algorithm::PageNestedLoop => Block::Pages(1),
            _ => block_pages.map_or(Block::Largest, Block::Pages),
        };
        let source = match algorithm {
            Algorithm::Hash | Algorithm::Index => hash_join(context, join, inputs).await?,
            Algorithm::SortMerge => sort_merge_join(context, join, inputs).await?,
            _ => nested_loop_join(context, join, inputs, block).await?,
        };
        Ok(Rows { order, shown, algorithm: Some(algorithm.name()), ..Rows::new(source, estimate) })
    }

    fn is_worth_looking_up(&self, left: &Rows, right: &Physical) -> bool {
        let table_rows = self.looked_up(right).table.rows();
        left.estimate.is_some_and(|rows| rows.saturating_mul(ROWS_PER_LOOKUP) < table_rows)
    }

    async fn has_few_rows(&self, right: &Physical, lookup: &Lookup, keys: &Tape) -> Result<bool> {
        let input = self.looked_up(right);
        let view = Demand::default().into_view(&self.context, input)?;
        view.is_worth_seeking(lookup, keys, &input.stored(&right.wanted)).await
    }

    pub(super) fn looked_up(&self, plan: &Physical) -> &TableInput {
        let Opened::Table(input) = &self.inputs[plan.source] else {
            unreachable!("only a table has a lookup")
        };
        input
    }

    /// The left side's distinct keys in ascending order, as the right side's table stores them.
    async fn keys_to_seek(
        &self,
        left: &Tape,
        side: &JoinSide,
        right: &Physical,
        (lookup, keys): &(Lookup, Vec<usize>),
    ) -> Result<Tape> {
        let types = lookup.types(&self.looked_up(right).table);
        let stored = keys.iter().zip(&types).map(|(&key, &ty)| {
            let column = side.key[key];
            Ok((None, Expr::column(column, "", side.types[column], true).into_key_of(ty)?))
        });
        let mut keys = project(left.play(), stored.collect::<Result<_>>()?);
        for (at, &ty) in types.iter().enumerate() {
            let is_null = Expr::call(Operation::IsNull, vec![Expr::column(at, "", ty, true)])?;
            keys = filter(keys, Expr::call(Operation::Not, vec![is_null])?);
        }
        let all: Vec<_> = (0..types.len()).collect();
        let distinct = aggregate(&self.context, keys, types.clone(), Vec::new()).await?;
        let layout = Layout::new(types.clone(), ascending(&all), all);
        let sorted = sort(&self.context, distinct, layout, None).await?;
        Tape::record(&self.context, sorted, Layout::keyless(types)).await
    }

    /// Whether a side is in order already, and too large to be hashed without spilling.
    fn suits_merging(&self, rows: &Rows, side: &JoinSide) -> bool {
        rows.order.starts_with(&ascending(&side.key))
            && bytes(rows, side).is_none_or(|bytes| bytes > self.context.sizes.budget / 4)
    }

    async fn sort_side(&self, rows: Rows, side: &JoinSide) -> Result<Rows> {
        let layout =
            Layout::new(side.types.clone(), ascending(&side.key), (0..side.types.len()).collect());
        let operator = self.operator();
        let sorted = operator.opener.sort(rows, layout, None).await?;
        Ok(if self.purpose == Purpose::Run {
            sorted
        } else {
            operator.show(sorted, Label::plain("sort"))
        })
    }
}

fn ascending(columns: &[usize]) -> Vec<KeyPart> {
    columns.iter().copied().map(KeyPart::ascending).collect()
}

fn bytes(rows: &Rows, side: &JoinSide) -> Option<usize> {
    rows.estimate.map(|rows| rows.saturating_mul(VALUE_BYTES * side.types.len() as u64) as usize)
}
