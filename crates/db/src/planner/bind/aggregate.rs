//! Binding the steps that work on groups, each as a few simpler operators.

use std::mem::discriminant;

use spillway_engine::aggregate::{Fold, Folds, Function, Whole};
use spillway_engine::expr::{Expr, Literal, Operation};
use spillway_page::record::KeyPart;
use spillway_page::{Result, Type, error};

use super::{Binder, Output};
use crate::plan::{Aggregate, SortKey, Term};
use crate::planner::logical::{Id, Ids, Named};
use crate::planner::physical::{Action, Label};
use crate::planner::scope::{Slot, bind_with};

/// Aggregates that cannot be folded, and that are of one kind and one operand.
struct Unfolded<'a> {
    terms: Vec<&'a Term<Named>>,
    whole: Whole,
    operand: Id,
    /// The column that has each group's result in one of its rows, unless hashing finds it.
    result: Option<Id>,
    has_nulls: bool,
}

impl Unfolded<'_> {
    /// One of the terms, given what the group-by made of them, which is null if there were no rows.
    fn value(&self, term: usize, picked: Expr, may_have_no_rows: bool) -> Result<Expr> {
        let of_no_rows = match self.whole {
            Whole::CountDistinct => Expr::int(0),
            Whole::List(ty) => Expr::empty_list(ty),
            Whole::Quantiles(_) => {
                let mut quantile = picked.part(term);
                quantile.nullable = self.has_nulls || may_have_no_rows;
                return Ok(quantile);
            }
        };
        Expr::call(Operation::Coalesce, vec![picked, of_no_rows])
    }
}

impl Binder<'_> {
    pub(super) fn aggregate(
        &mut self,
        keys: &[Named],
        columns: &[(Named, Term<Named>)],
    ) -> Result<()> {
        let parts = || columns.iter().flat_map(|(_, term)| term.parts());
        let needs_order = |part: &Term<Named>| {
            matches!(part, Term::Aggregate(Aggregate::Folded(Function::First | Function::Last), _))
        };
        let position = parts().any(needs_order).then(|| self.number());
        let key_ids = self.key_columns(keys);
        let mut unfolded = self.unfolded(parts())?;
        let folded =
            parts().filter(|part| matches!(part, Term::Aggregate(Aggregate::Folded(_), _)));
        let carried = folded
            .flat_map(Term::columns)
            .chain(keys)
            .map(|column| column.id)
            .chain(position)
            .collect();
        self.annotate(&key_ids, &mut unfolded, carried);

        // The values that are counted by hashing are first one more key, and then counted as a fold.
        let counted = unfolded
            .iter()
            .find(|unfolded| unfolded.result.is_none())
            .map(|unfolded| unfolded.operand);
        let first_keys: Vec<_> = key_ids.iter().copied().chain(counted).collect();
        let mut folds = Folds::new(first_keys.len(), !keys.is_empty());
        let column = |id| self.scope.column_at(self.scope.position(id), "");
        let key = |(at, key): (usize, &Named)| match self.scope.column(key) {
            value if key_ids[at] == key.id => Expr::column(at, &key.name, value.ty, value.nullable),
            // A key form does not give its value back.
            value => folds.fold(Fold::Max, value),
        };
        let key_values: Vec<_> = keys.iter().enumerate().map(key).collect();
        let mut outputs: Vec<_> = keys
            .iter()
            .zip(&key_values)
            .map(|(key, value)| (key.id, None, value.clone()))
            .collect();
        for (output, term) in columns {
            let value = bind_with(term, &mut |leaf| match leaf {
                Term::Aggregate(Aggregate::Folded(function), operands) => {
                    let operands = operands.iter().map(|operand| self.scope.bind(operand));
                    let position = || column(position.expect("the rows have been numbered"));
                    folds.apply(*function, operands.collect::<Result<_>>()?, position)
                }
                Term::Column(column) => keys
                    .iter()
                    .position(|key| key.id == column.id)
                    .map(|at| key_values[at].clone())
                    .ok_or_else(|| {
                        let name = &column.name;
                        error!(
                            Type,
                            "column {name:?} is not a key, so it needs an aggregate such as max()"
                        )
                    }),
                _ => {
                    let found = unfolded.iter().find_map(|own| {
                        Some((own, own.terms.iter().position(|&term| std::ptr::eq(term, leaf))?))
                    });
                    let (own, term) = found.expect("every other aggregate is unfolded");
                    let picked = match own.result {
                        Some(result) => folds.fold(Fold::Max, column(result)),
                        None => Expr::column(keys.len(), "", Type::Int, true),
                    };
                    own.value(term, picked, keys.is_empty())
                }
            })?;
            outputs.push((output.id, Some(output.name.clone()), value));
        }
        let folds = folds.finish();
        let kinds: Vec<_> = folds.iter().map(|(fold, _)| *fold).collect();
        self.fold(&first_keys, folds);
        if counted.is_some() {
            let is_null =
                Expr::call(Operation::IsNull, vec![self.scope.column_at(keys.len(), "")])?;
            let ones = Expr::call(Operation::Not, vec![is_null])?.cast(Type::Int)?;
            let partial = kinds
                .into_iter()
                .zip(first_keys.len()..)
                .map(|(fold, at)| (fold, self.scope.column_at(at, "")));
            self.fold(&key_ids, std::iter::once((Fold::Sum, ones)).chain(partial).collect());
        }
        self.project(outputs);
        Ok(())
    }

    /// Adds a column for the operand of each aggregate among `parts` that cannot be folded.
    fn unfolded<'t>(
        &mut self,
        parts: impl Iterator<Item = &'t Term<Named>>,
    ) -> Result<Vec<Unfolded<'t>>> {
        let (mut found, mut operands) = (Vec::new(), Vec::new());
        for term in parts {
            let Term::Aggregate(aggregate, arguments) = term else { continue };
            let bound = || self.scope.bind(&arguments[0]);
            let (whole, operand) = match aggregate {
                Aggregate::Folded(_) => continue,
                Aggregate::CountDistinct => (Whole::CountDistinct, bound()?.key_form()),
                Aggregate::Quantile => {
                    (Whole::Quantiles(vec![share(arguments.get(1))?]), as_float(bound()?)?)
                }
                Aggregate::List => {
                    let operand = bound()?;
                    (Whole::List(Type::list(operand.ty, operand.nullable)), operand)
                }
            };
            found.push((term, whole, operand.nullable));
            operands.push(operand);
        }
        let mut unfolded: Vec<Unfolded> = Vec::new();
        for ((term, whole, has_nulls), operand) in found.into_iter().zip(self.columns_for(operands))
        {
            let is_alike = |own: &&mut Unfolded| {
                own.operand == operand && discriminant(&own.whole) == discriminant(&whole)
            };
            match unfolded.iter_mut().find(is_alike) {
                None => unfolded.push(Unfolded {
                    terms: vec![term],
                    whole,
                    operand,
                    result: None,
                    has_nulls,
                }),
                Some(own) => {
                    own.terms.push(term);
                    if let (Whole::Quantiles(shares), Whole::Quantiles(more)) =
                        (&mut own.whole, whole)
                    {
                        shares.extend(more);
                    }
                }
            }
        }
        Ok(unfolded)
    }

    /// Sorts the rows once for all the lists, and once for each other operand, and works out the
    /// results. The distinct values of one operand that needs no sort otherwise are left to hashing.
    fn annotate(&mut self, keys: &[Id], unfolded: &mut [Unfolded], mut carried: Ids) {
        let order_of =
            |own: &Unfolded| (!matches!(own.whole, Whole::List(_))).then_some(own.operand);
        let only_counts = |order| {
            unfolded.iter().all(|own| order_of(own) != order || own.whole == Whole::CountDistinct)
        };
        // Lists come first, while the rows are still in input order.
        let mut orders: Vec<_> = unfolded.iter().map(order_of).collect();
        orders.sort_unstable();
        orders.dedup();
        let hashed =
            orders.iter().position(|&order| only_counts(order)).and_then(|at| orders.remove(at));
        carried.extend(keys.iter().copied().chain(hashed));
        for (done, &order) in orders.iter().enumerate() {
            let pending = unfolded.iter().filter(|own| orders[done..].contains(&order_of(own)));
            let needed = carried.iter().copied().chain(pending.map(|own| own.operand)).collect();
            let key =
                keys.iter().chain(&order).map(|&id| KeyPart::ascending(self.scope.position(id)));
            self.inner_sort(key.collect(), &needed);
            for own in unfolded.iter_mut().filter(|own| order_of(own) == order) {
                let operand = (own.whole.clone(), self.scope.position(own.operand));
                self.act(Action::Annotate { keys: self.scope.positions(keys), operand });
                own.result = Some(self.append(own.whole.ty(), true));
                carried.extend(own.result);
            }
        }
    }

    fn inner_sort(&mut self, key: Vec<KeyPart>, needed: &Ids) {
        self.sort(key, needed, None);
        if self.explains
            && let Some((_, label)) = self.physical.actions.last_mut()
        {
            *label = Some(Label::plain("sort"));
        }
    }

    /// Notes a column that the last action has added.
    fn append(&mut self, ty: Type, nullable: bool) -> Id {
        let slot = Slot { id: self.hidden_id(), ty, nullable };
        self.scope = self.scope.slots().chain([slot]).collect();
        slot.id
    }

    fn number(&mut self) -> Id {
        self.act(Action::Number);
        self.append(Type::BigInt, false)
    }

    /// Leaves a row for each group: its keys, and then its folds.
    fn fold(&mut self, keys: &[Id], folds: Vec<(Fold, Expr)>) {
        let mut inputs = self.passing(self.scope.positions(keys));
        let (folds, fed): (Vec<_>, Vec<_>) = folds.into_iter().unzip();
        inputs.extend(fed.into_iter().map(|value| (self.hidden_id(), None, value)));
        self.project(inputs);
        self.act(Action::Aggregate { types: self.scope.types(), folds });
    }

    /// The row that is kept is the least or the greatest of tuples that start with its position.
    pub(super) fn distinct(&mut self, keys: &[Named], keeps_last: bool, needed: &Ids) {
        let keys = self.key_columns(keys);
        // A key gives its column back, unless that has zeros of two signs.
        let is_key = |slot: &Slot| keys.contains(&slot.id) && !slot.ty.is_float();
        let others: Vec<_> =
            self.scope.slots().filter(|slot| needed.contains(&slot.id) && !is_key(slot)).collect();
        if others.is_empty() {
            return self.fold(&keys, Vec::new());
        }
        let ids: Vec<_> =
            std::iter::once(self.number()).chain(others.iter().map(|slot| slot.id)).collect();
        let parts = self.scope.positions(&ids).into_iter().map(|at| self.scope.column_at(at, ""));
        self.fold(
            &keys,
            vec![(if keeps_last { Fold::Max } else { Fold::Min }, Expr::tuple(parts.collect()))],
        );
        let row = self.scope.column_at(keys.len(), "");
        let mut outputs: Vec<Output> =
            self.passing((0..keys.len()).filter(|&at| is_key(&self.scope.slot(at))));
        outputs
            .extend(others.iter().zip(1..).map(|(slot, at)| (slot.id, None, row.clone().part(at))));
        self.project(outputs);
    }

    pub(super) fn top(
        &mut self,
        keys: &[Named],
        order: &[SortKey<Named>],
        count: usize,
        needed: &Ids,
    ) {
        let (ids, order) = (self.key_columns(keys), self.sort_key(order));
        let keys = self.scope.positions(&ids);
        let key =
            keys.iter().copied().map(KeyPart::ascending).chain(order.iter().copied()).collect();
        self.act(Action::Shortlist { types: self.scope.types(), keys, order, count });
        self.inner_sort(key, &needed.iter().chain(&ids).copied().collect());
        self.act(Action::FirstOfEach { keys: self.scope.positions(&ids), count });
    }
}

fn share(argument: Option<&Term<Named>>) -> Result<f64> {
    let share = match argument {
        Some(Term::Literal(Literal::Number(text))) => text.parse().ok(),
        _ => None,
    };
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| error!(Range, "quantile takes a number from 0 to 1"))
}

fn as_float(value: Expr) -> Result<Expr> {
    if !value.ty.is_number() && value.ty != Type::Null {
        return Err(error!(Type, "median and quantile need numbers, not {value}"));
    }
    value.cast(Type::Float)
}
