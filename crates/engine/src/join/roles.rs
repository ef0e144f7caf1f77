//! What all algorithms share: which rows a kind of join gives, and the testing of pairs.
//!
//! Rows of the probe side look for partners on the build side. Either may be the left.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Batch, Buffer, Column, Result};

use super::{Join, JoinKind, JoinSide};
use crate::expr::{Expr, TextSize};
use crate::{Morsel, Sink};

/// Which rows of a side appear once in the result, without a partner.
#[derive(Clone, Copy, PartialEq)]
pub enum Lone {
    Matched,
    Unmatched,
}

impl Lone {
    pub fn includes(self, is_matched: bool) -> bool {
        is_matched == (self == Self::Matched)
    }
}

#[derive(Clone)]
pub struct Role {
    pub layout: Layout,
    pub lone: Option<Lone>,
    pub is_left: bool,
}

#[derive(Clone)]
pub struct Roles {
    pub build: Role,
    pub probe: Role,
    /// Whether each matching pair is a row of the result.
    pub pairs: bool,
    condition: Option<Arc<Condition>>,
}

struct Condition {
    /// Over just `columns`, which count through the left side and then the right.
    test: Expr,
    columns: Vec<usize>,
    copied: TextSize,
}

/// Some rows of a side's kept columns.
pub type Picked<'a> = (&'a Batch, &'a [u32]);

impl Join {
    /// The left side probes. `part` tells how a key column of a side is kept in its records.
    pub(super) fn roles(&self, part: impl Fn(usize, bool) -> Option<KeyPart>) -> Roles {
        let role = |side: &JoinSide, lone, is_left| {
            let key = side.key.iter().filter_map(|&column| part(column, is_left)).collect();
            Role { layout: Layout::new(side.types.clone(), key, side.kept.clone()), lone, is_left }
        };
        let unmatched = |is_kept: bool| is_kept.then_some(Lone::Unmatched);
        let left_lone = match self.kind {
            JoinKind::Semi => Some(Lone::Matched),
            kind => unmatched(kind.keeps_unmatched_left()),
        };
        let narrowed = |mut test: Expr| {
            Arc::new(Condition { columns: test.narrow(), copied: test.copied_text(), test })
        };
        Roles {
            probe: role(&self.left, left_lone, true),
            build: role(&self.right, unmatched(self.kind.keeps_unmatched_right()), false),
            pairs: self.kind.has_pairs(),
            condition: self.condition.clone().map(narrowed),
        }
    }
}

impl Roles {
    pub fn swapped(self) -> Self {
        Self { build: self.probe, probe: self.build, ..self }
    }

    /// Gives just the probe side's lone rows.
    pub fn lone_probe_only(self) -> Self {
        Self { pairs: false, build: Role { lone: None, ..self.build }, ..self }
    }

    /// Leaves the build side's lone rows to a pass of their own, in which that side probes.
    pub fn split_off_lone_build(&mut self) -> Option<Self> {
        let pass = self.clone().swapped().lone_probe_only();
        self.build.lone.take().map(|_| pass)
    }

    pub fn has_condition(&self) -> bool {
        self.condition.is_some()
    }

    /// Which of some pairs meet the condition.
    pub async fn matching(
        &self,
        build: Picked<'_>,
        probe: Picked<'_>,
        morsel: &Morsel,
    ) -> Result<Buffer<u32>> {
        let rows = build.1.len();
        let Some(Condition { test, columns, copied }) = self.condition.as_deref() else {
            return Buffer::collect(0..rows as u32);
        };
        let (left, right) = if self.build.is_left { (build, probe) } else { (probe, build) };
        let column = |&at: &usize| match at.checked_sub(left.0.columns.len()) {
            None => left.0.columns[at].take(left.1),
            Some(at) => right.0.columns[at].take(right.1),
        };
        let pairs = Batch { rows, columns: columns.iter().map(column).collect::<Result<_>>()? };
        let (mut matching, mut start) = (Buffer::with_capacity(rows)?, 0);
        for piece in (*copied + TextSize::OF_INPUT).pieces(pairs, usize::MAX, morsel.stage.sizes) {
            let piece = piece?;
            let mut passing = test.rows_where_true(&piece)?;
            passing.iter_mut().for_each(|row| *row += start);
            matching.extend(&passing)?;
            start += piece.rows as u32;
            if start < rows as u32 {
                yield_now().await;
            }
        }
        Ok(matching)
    }

    /// Sends rows on, with nulls for a side that is missing.
    pub async fn emit(
        &self,
        build: Option<Batch>,
        probe: Option<Batch>,
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        match self.assemble(build, probe)? {
            Batch { rows: 0, .. } => yield_now().await,
            batch => morsel.push_in_pieces(batch, sink).await?,
        }
        Ok(())
    }

    pub fn assemble(&self, build: Option<Batch>, probe: Option<Batch>) -> Result<Batch> {
        let rows = build.as_ref().or(probe.as_ref()).map_or(0, |batch| batch.rows);
        let columns = |side: Option<Batch>, role: &Role| match side {
            Some(batch) => Ok(batch.columns),
            None => role.layout.kept_types().map(|ty| Column::all_null(ty, rows)).collect(),
        };
        let (build, probe): (Vec<_>, _) =
            (columns(build, &self.build)?, columns(probe, &self.probe)?);
        let (mut columns, right) = if self.build.is_left { (build, probe) } else { (probe, build) };
        columns.extend(right);
        Ok(Batch { rows, columns })
    }

    /// How many rows of the result make a batch.
    pub fn batch_rows(&self, morsel: &Morsel) -> usize {
        let width = self.build.layout.kept().len() + self.probe.layout.kept().len();
        (morsel.stage.sizes.batch_bytes / (4 * width.max(4))).max(1)
    }
}
