//! The third pass: types are checked, and ids become positions.

use spillway_engine::aggregate::Folds;
use spillway_engine::expr::{Expr, common_type, comparable_keys};
use spillway_engine::join::{JoinKind, JoinSide};
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Field, Result, Type, error};

use super::access::Demand;
use super::logical::{Id, Ids, Named, Node, Operator, Pipeline, Query, Window};
use super::physical::{Action, Physical};
use super::scope::{Scope, Slot, bind_with};
use crate::plan::{SortKey, Term};
use crate::tables::TableInput;

/// The id of a column that only the next operator sees.
const UNNAMED: Id = Id::MAX;

/// What binding knows of a source.
pub struct Readable<'a> {
    pub fields: &'a [Field],
    pub bytes_per_field: Option<u64>,
    pub table: Option<&'a TableInput>,
}

impl<'a> Readable<'a> {
    /// A guess at the bytes of a value.
    pub const VALUE_BYTES: u64 = 12;

    pub fn of_fields(fields: &'a [Field]) -> Self {
        Self { fields, bytes_per_field: None, table: None }
    }
}

/// Returns the operators and the fields of their result.
pub fn bind(query: &Query, sources: &[Readable]) -> Result<(Physical, Vec<Field>)> {
    let mut binder = Binder::run(&query.pipeline, sources)?;
    let (mut outputs, mut fields) = (Vec::new(), Vec::new());
    for (at, column) in query.outputs.iter().enumerate() {
        let value = binder.scope.column(column);
        let value = match query.targets.get(at) {
            Some(target) => stored_as(value, target)?,
            None if value.ty == Type::Null => value.cast(Type::String)?,
            None => value,
        };
        fields.push(Field { name: column.name.clone(), ty: value.ty, nullable: value.nullable });
        outputs.push((column.id, None, value));
    }
    binder.project(outputs);
    Ok((binder.physical, fields))
}

/// Converts a value for a table's column, where that can only keep it or fail.
fn stored_as(value: Expr, Field { name, ty, .. }: &Field) -> Result<Expr> {
    let from = value.ty;
    let is_alike = (from.is_number() && ty.is_number())
        || (from.is_time() && matches!(ty, Type::Timestamp { .. }))
        || (ty.is_nested() && common_type(from, *ty).is_some());
    if from == *ty || from == Type::Null || is_alike {
        return value.cast(*ty);
    }
    Err(error!(SchemaMismatch, "the table has {ty} here, and the rows have {from}; cast them")
        .in_column(name))
}

struct Binder<'a> {
    sources: &'a [Readable<'a>],
    physical: Physical,
    scope: Scope,
    /// A guess at the size of each column, for choosing a join's build side.
    column_bytes: Option<u64>,
}

impl<'a> Binder<'a> {
    fn run(pipeline: &Pipeline, sources: &'a [Readable<'a>]) -> Result<Self> {
        let Readable { fields, bytes_per_field, table } = sources[pipeline.source];
        let slot = |&(field, id): &(usize, Id)| Slot {
            id,
            ty: fields[field].ty,
            nullable: fields[field].nullable,
        };
        let wanted = pipeline.fields.iter().map(|&(field, _)| field).collect();
        let mut binder = Self {
            sources,
            physical: Physical {
                source: pipeline.source,
                wanted,
                demand: table.map(|table| Demand::of(pipeline, table)).unwrap_or_default(),
                actions: Vec::new(),
            },
            scope: pipeline.fields.iter().map(slot).collect(),
            column_bytes: bytes_per_field,
        };
        for (index, node) in pipeline.nodes.iter().enumerate() {
            binder.add(node, pipeline.nodes.get(index + 1))?;
        }
        Ok(binder)
    }

    fn add(&mut self, Node { operator, needed }: &Node, next: Option<&Node>) -> Result<()> {
        match operator {
            Operator::Filter(condition) => {
                self.act(Action::Filter(self.scope.bind(condition)?.condition("where")?))
            }
            Operator::Compute(columns) => {
                let mut outputs = self.passing(self.scope.positions_of(needed));
                for (column, term) in columns {
                    outputs.push((column.id, Some(column.name.clone()), self.scope.bind(term)?));
                }
                self.project(outputs);
            }
            Operator::Sort { keys, .. } => self.sort(keys, needed, next),
            Operator::Limit(window) => self.limit(*window),
            Operator::Join { right, on, kind, .. } => {
                self.join(Self::run(right, self.sources)?, on, *kind, needed)?
            }
            Operator::Aggregate { keys, columns } => self.aggregate(keys, columns)?,
        }
        Ok(())
    }

    fn act(&mut self, action: Action) {
        self.physical.actions.push(action);
    }

    /// Outputs for [`Binder::project`] that leave some columns as they are.
    fn passing(
        &self,
        positions: impl IntoIterator<Item = usize>,
    ) -> Vec<(Id, Option<String>, Expr)> {
        positions
            .into_iter()
            .map(|at| (self.scope.slot(at).id, None, self.scope.column_at(at, "")))
            .collect()
    }

    /// Replaces the columns. Each output has an id, a name for its errors, and a value.
    fn project(&mut self, outputs: Vec<(Id, Option<String>, Expr)>) {
        let changes_nothing =
            outputs.iter().map(|(.., value)| value.as_column()).eq((0..self.scope.len()).map(Some));
        self.scope = outputs.iter().map(|(id, _, value)| Slot::of(*id, value)).collect();
        if !changes_nothing {
            self.act(Action::Project(
                outputs.into_iter().map(|(_, name, value)| (name, value)).collect(),
            ));
        }
    }

    fn sort(&mut self, keys: &[SortKey<Named>], needed: &Ids, next: Option<&Node>) {
        let part = |&SortKey { ref column, descending, nulls_first }: &SortKey<Named>| KeyPart {
            column: self.scope.position(column.id),
            descending,
            nulls_first,
        };
        let kept = self.scope.positions_of(needed);
        let layout = Layout::new(self.scope.types(), keys.iter().map(part).collect(), kept.clone());
        let top = match next {
            Some(Node { operator: Operator::Limit(window), .. }) => window.end(),
            _ => None,
        };
        self.scope = kept.into_iter().map(|at| self.scope.slot(at)).collect();
        self.act(Action::Sort { layout, top });
    }

    fn limit(&mut self, window: Window) {
        let most = window.take.map(|rows| rows.saturating_mul(Readable::VALUE_BYTES));
        self.column_bytes = self.column_bytes.into_iter().chain(most).min();
        self.act(Action::Limit(window));
    }

    fn aggregate(&mut self, keys: &[Named], columns: &[(Named, Term<Named>)]) -> Result<()> {
        let mut inputs: Vec<_> =
            keys.iter().map(|key| (key.id, None, self.scope.column(key))).collect();
        let groups: Scope = inputs.iter().map(|(id, _, key)| Slot::of(*id, key)).collect();
        let mut outputs: Vec<_> =
            keys.iter().map(|key| (key.id, None, groups.column(key))).collect();
        let mut folds = Folds::new(keys.len());
        for (column, term) in columns {
            let value = bind_with(term, &mut |leaf| match leaf {
                Term::Aggregate(function, operands) => {
                    let operands = operands.iter().map(|operand| self.scope.bind(operand));
                    let position = || todo!("an int column that rises in input order");
                    folds.apply(*function, operands.collect::<Result<_>>()?, position)
                }
                Term::Column(key) if groups.has(key.id) => Ok(groups.column(key)),
                _ => Err(error!(
                    Type,
                    "{} is not a key, so it needs an aggregate such as max()",
                    self.scope.bind(leaf)?
                )),
            })?;
            outputs.push((column.id, Some(column.name.clone()), value));
        }
        let (folds, fed): (Vec<_>, Vec<_>) = folds.finish().into_iter().unzip();
        inputs.extend(fed.into_iter().map(|value| (UNNAMED, None, value)));
        self.project(inputs);
        self.act(Action::Aggregate { types: self.scope.types(), folds });
        self.project(outputs);
        Ok(())
    }

    fn join(
        &mut self,
        mut right: Self,
        on: &[(Named, Named)],
        kind: JoinKind,
        needed: &Ids,
    ) -> Result<()> {
        let keys =
            on.iter().map(|(a, b)| comparable_keys(self.scope.column(a), right.scope.column(b)));
        let (left_key, right_key) = keys.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (left_side, right_side) =
            (self.join_side(left_key, needed), right.join_side(right_key, needed));

        let kept = |binder: &Self, side: &JoinSide, may_be_missing: bool| {
            let slots = side.kept.iter().map(|&at| binder.scope.slot(at));
            slots
                .map(|slot| Slot { nullable: slot.nullable || may_be_missing, ..slot })
                .collect::<Vec<_>>()
        };
        let left_slots = kept(self, &left_side, kind.keeps_unmatched_right());
        self.scope = left_slots
            .into_iter()
            .chain(kept(&right, &right_side, kind.keeps_unmatched_left()))
            .collect();
        if kind.has_pairs() {
            self.column_bytes =
                self.column_bytes.zip(right.column_bytes).map(|(left, right)| left.max(right));
        }
        self.act(Action::Join { kind, left_side, right_side, right: Box::new(right.physical) });
        Ok(())
    }

    /// Adds a column for each key that is not one already.
    fn join_side(&mut self, key: Vec<Expr>, needed: &Ids) -> JoinSide {
        let mut outputs = self.passing(0..self.scope.len());
        let position_of = |value: Expr| {
            value.as_column().unwrap_or_else(|| {
                outputs.push((UNNAMED, None, value));
                outputs.len() - 1
            })
        };
        let key = key.into_iter().map(position_of).collect();
        self.project(outputs);
        let bytes =
            self.column_bytes.map(|bytes| bytes.saturating_mul(self.scope.len() as u64) as usize);
        JoinSide { types: self.scope.types(), key, kept: self.scope.positions_of(needed), bytes }
    }
}
