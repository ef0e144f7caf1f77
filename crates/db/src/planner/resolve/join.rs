//! A join's keys, its condition and the names of its result.

use std::ops::Range;

use spillway_engine::expr::{Literal, Operation};
use spillway_engine::join::JoinKind;
use spillway_page::{Result, error};

use super::Resolver;
use crate::plan::{Join, Term};
use crate::planner::logical::{self, Id, Named, Operator, Pipeline};
use crate::planner::names::Names;

impl Resolver<'_> {
    pub(super) fn join(
        &mut self,
        pipeline: &mut Pipeline,
        left_names: Names,
        join: &Join,
    ) -> Result<Names> {
        let first_right_id = self.next_id;
        let (right, right_names) = self.plan(&join.right)?;
        let on = join
            .on
            .iter()
            .map(|(left, right)| Ok((left_names.get(left)?, right_names.get(right)?)));
        let on: Vec<_> = on.collect::<Result<_>>()?;
        let shared: Vec<_> =
            on.iter().filter(|(left, right)| left.name == right.name).cloned().collect();
        let equal = |(left, right)| {
            Term::Call(Operation::Eq, vec![Term::Column(left), Term::Column(right)])
        };
        let mut conditions: Vec<_> = on.into_iter().map(equal).collect();
        let column = |name: &String| match name.split_at_checked(2) {
            Some(("r.", name)) => right_names.get(name),
            other => left_names.get(other.map_or(name, |(_, name)| name)),
        };
        match join.condition.as_ref().map(|condition| condition.map_columns(&column)).transpose()? {
            Some(Term::Call(Operation::And, parts)) => conditions.extend(parts),
            whole => conditions.extend(whole),
        }
        let right_ids = first_right_id..self.next_id;
        let on = match join.using {
            Some(using) if !using.needs_keys() => Vec::new(),
            _ => take_keys(&mut conditions, &right_ids),
        };
        if let Some(using) = join.using.filter(|using| using.needs_keys() && on.is_empty()) {
            return Err(error!(
                Type,
                "a join using {:?} needs an equality between its sides, such as l.a.eq(r.b)",
                using.name()
            ));
        }
        pipeline.add(Operator::Join(Box::new(logical::Join {
            right,
            right_ids,
            on,
            condition: Term::all(conditions),
            kind: join.kind,
            using: join.using,
            block_pages: join.block_pages.map(usize::from),
        })));
        if !join.kind.has_pairs() {
            return Ok(left_names);
        }

        let mut right_columns = right_names.into_columns();
        right_columns.retain(|column| shared.iter().all(|(key, _)| key.name != column.name));
        for clashing in right_columns.iter_mut().filter(|column| left_names.has(&column.name)) {
            let name = &clashing.name;
            let unresolved = || {
                error!(
                    Type,
                    "both sides of the join have the column {name:?}: rename it or give a suffix"
                )
            };
            clashing.name += join.suffix.as_deref().ok_or_else(unresolved)?;
        }
        let mut names = Names::new(left_names.into_columns().into_iter().chain(right_columns))?;
        // A key with one name on both sides has the value of a side that is there.
        for (left, right) in shared {
            match join.kind {
                JoinKind::Right => names.set(right),
                JoinKind::Full => {
                    let either = self.new_column(&left.name);
                    names.set(either.clone());
                    let term = Term::Call(
                        Operation::Coalesce,
                        vec![Term::Column(left), Term::Column(right)],
                    );
                    pipeline.add(Operator::Compute(vec![(either, term)]));
                }
                _ => {}
            }
        }
        Ok(names)
    }
}

/// Takes the equalities between the two sides out of some conditions that must all hold.
fn take_keys(conditions: &mut Vec<Term<Named>>, right_ids: &Range<Id>) -> Vec<[Term<Named>; 2]> {
    // 0 or 1 for a term that reads only the left side or only the right.
    let side_of = |term: &Term<Named>| {
        let mut sides = term.columns().map(|column| usize::from(right_ids.contains(&column.id)));
        sides.next().filter(|&first| sides.all(|side| side == first))
    };
    let mut keys = Vec::new();
    for condition in std::mem::take(conditions) {
        let pair = match &condition {
            Term::Call(Operation::Eq, operands) => match [&operands[0], &operands[1]] {
                [a, b] if (side_of(a), side_of(b)) == (Some(0), Some(1)) => Some([a, b]),
                [a, b] if (side_of(a), side_of(b)) == (Some(1), Some(0)) => Some([b, a]),
                _ => None,
            },
            _ => None,
        };
        // A key is computed for every row of its side, so the conditions before it must guard it.
        let guarded = |key: &Term<Named>| {
            let guards =
                conditions.iter().filter(|guard| key.can_fail() && side_of(guard) == side_of(key));
            Term::all(guards.cloned().collect()).map_or_else(
                || key.clone(),
                |guard| {
                    Term::Call(
                        Operation::When,
                        vec![guard, key.clone(), Term::Literal(Literal::Null)],
                    )
                },
            )
        };
        match pair {
            Some(pair) => keys.push(pair.map(guarded)),
            None => conditions.push(condition),
        }
    }
    keys
}
