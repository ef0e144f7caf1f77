//! Binding a join: its keys, its condition, and the tree that could be searched for its right rows.

use spillway_engine::expr::{Expr, comparable_keys};
use spillway_engine::join::{self as engine, JoinSide};
use spillway_page::{Result, error};
use spillway_store::read::Lookup;

use super::Binder;
use crate::plan::{Algorithm, Term};
use crate::planner::logical::{Ids, Join, Operator};
use crate::planner::physical::{Action, JoinAction};
use crate::planner::scope::{Scope, Slot};

impl Binder<'_> {
    pub(super) fn join(&mut self, join: &Join, needed: &Ids) -> Result<()> {
        let &Join { kind, using, block_pages, .. } = join;
        let mut right = self.branch(&join.right)?;
        let pair =
            |[a, b]: &[Term<_>; 2]| comparable_keys(self.scope.bind(a)?, right.scope.bind(b)?);
        let (left_key, right_key) =
            join.on.iter().map(pair).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let mut kept = needed.clone();
        kept.extend(join.condition.iter().flat_map(Term::columns).map(|column| column.id));
        let sides = [self.side(left_key, &kept), right.side(right_key, &kept)];
        let lookup = self.lookup(join, &sides[1])?;

        let slots = |pads_left: bool, pads_right: bool| -> Scope {
            let padded = |is_padded: bool| {
                move |slot: Slot| Slot { nullable: slot.nullable || is_padded, ..slot }
            };
            let left = self.scope.narrowed(sides[0].kept.clone()).map(padded(pads_left));
            left.chain(right.scope.narrowed(sides[1].kept.clone()).map(padded(pads_right)))
                .collect()
        };
        let condition =
            join.condition.as_ref().map(|term| slots(false, false).bind(term)?.condition("join"));
        let condition = condition.transpose()?;
        self.scope = slots(kind.keeps_unmatched_right(), kind.keeps_unmatched_left());
        let [left, right_side] = sides;
        let join = engine::Join { kind, left, right: right_side, condition };
        self.act(Action::Join(Box::new(JoinAction {
            join,
            right: right.physical,
            using,
            block_pages,
            lookup,
        })));
        Ok(())
    }

    /// Leaves just the columns that are kept, and one for each key.
    fn side(&mut self, key: Vec<Expr>, kept: &Ids) -> JoinSide {
        let key = self.columns_for(key);
        let used = kept.iter().chain(&key).copied().collect();
        self.project(self.passing(self.scope.positions_of(&used)));
        JoinSide {
            types: self.scope.types(),
            key: self.scope.positions(&key),
            kept: self.scope.positions_of(kept),
        }
    }

    /// A tree of the right side's table, and for each of its columns which of the join's keys it is.
    fn lookup(
        &self,
        Join { right, on, using, .. }: &Join,
        side: &JoinSide,
    ) -> Result<Option<(Lookup, Vec<usize>)>> {
        let source = self.sources[right.source];
        let is_plain = right
            .nodes
            .iter()
            .all(|node| matches!(node.operator, Operator::Filter(_) | Operator::Compute(_)));
        let found = source.table.filter(|_| is_plain).and_then(|input| {
            let stored = |([_, key], &compared): (&[Term<_>; 2], &usize)| {
                let Term::Column(column) = key else { return None };
                let field = right.field_of(column)?;
                let ty = input.fields[field].ty;
                (!ty.is_nested() || ty == side.types[compared]).then_some(input.columns[field])
            };
            let columns: Vec<_> = on.iter().zip(&side.key).map(stored).collect();
            let lookup =
                input.table.lookup_by(&columns.iter().flatten().copied().collect::<Vec<_>>())?;
            let keys =
                lookup.columns.iter().map(|&own| columns.iter().position(|&key| key == Some(own)));
            keys.collect::<Option<_>>().map(|keys| (lookup, keys))
        });
        let is_unknown = source.is_table && source.table.is_none() && is_plain;
        if *using == Some(Algorithm::Index) && found.is_none() && !is_unknown {
            let keys: Vec<_> = on.iter().map(|[_, key]| key.to_string()).collect();
            return Err(error!(
                Type,
                "a join using \"index\" needs a table on the right, whose key or index starts with {}, \
                 in the same type as on the left if that is nested",
                keys.join(" or ")
            ));
        }
        Ok(found)
    }
}
