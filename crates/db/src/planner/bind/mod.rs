//! The third pass: types are checked, and ids become positions.

mod aggregate;
mod join;
mod union;

use spillway_engine::expr::{Expr, common_type};
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Field, Result, Type, error};

use super::access::Demand;
use super::logical::{Id, Ids, Named, Node, Operator, Pipeline, Query};
use super::physical::{Action, Label, Physical};
use super::scope::{Scope, Slot};
use crate::plan::{Script, SortKey};
use crate::tables::TableInput;

/// What binding knows of a source.
#[derive(Clone, Copy)]
pub struct Readable<'a> {
    pub fields: &'a [Field],
    pub is_table: bool,
    /// `None` too for a table that has not been opened.
    pub table: Option<&'a TableInput>,
}

/// Returns the operators and the fields of their result. They have labels only if `explains`.
pub fn bind(query: &Query, sources: &[Readable], explains: bool) -> Result<(Physical, Vec<Field>)> {
    let mut binder = Binder::run(&query.pipeline, sources, explains)?;
    let (mut outputs, mut fields) = (Vec::new(), Vec::new());
    for (at, column) in query.outputs.iter().enumerate() {
        let value = binder.scope.column(column);
        let value = match query.targets.get(at) {
            Some(target) => stored_as(value, target)?,
            None if value.ty == Type::Null => value.cast(Type::String)?,
            None => value,
        };
        fields.push(field(column, &value));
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
    explains: bool,
    physical: Physical,
    scope: Scope,
    /// Columns that no step can name have ids from the top down.
    last_hidden: Id,
}

/// An id, a name for the errors of computing it, and a value.
type Output = (Id, Option<String>, Expr);

impl<'a> Binder<'a> {
    fn run(pipeline: &Pipeline, sources: &'a [Readable<'a>], explains: bool) -> Result<Self> {
        let Readable { fields, table, .. } = sources[pipeline.source];
        let slot = |&(field, id): &(usize, Id)| Slot {
            id,
            ty: fields[field].ty,
            nullable: fields[field].nullable,
        };
        let physical = Physical {
            source: pipeline.source,
            wanted: pipeline.fields.iter().map(|&(field, _)| field).collect(),
            demand: match table {
                Some(table) => Demand::of(pipeline, table),
                None => Demand::of_fields(pipeline, fields),
            },
            actions: Vec::new(),
        };
        let scope = pipeline.fields.iter().map(slot).collect();
        let mut binder = Self { sources, explains, physical, scope, last_hidden: Id::MAX };
        for (index, node) in pipeline.nodes.iter().enumerate() {
            binder.add(node, pipeline.nodes.get(index + 1))?;
            if explains && let Some((_, label @ None)) = binder.physical.actions.last_mut() {
                *label = Some(Label::of(&node.operator));
            }
        }
        Ok(binder)
    }

    fn branch(&self, pipeline: &Pipeline) -> Result<Self> {
        Self::run(pipeline, self.sources, self.explains)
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
            Operator::Sort { keys, .. } => {
                let top = match next {
                    Some(Node { operator: Operator::Limit(window), .. }) => window.end(),
                    _ => None,
                };
                let key = self.sort_key(keys);
                self.sort(key, needed, top);
            }
            Operator::Limit(window) => self.act(Action::Limit(*window)),
            Operator::Join(join) => self.join(join, needed)?,
            Operator::Union(union) => self.union(union, needed)?,
            Operator::Aggregate { keys, columns } => self.aggregate(keys, columns)?,
            Operator::Distinct { keys, keeps_last } => self.distinct(keys, *keeps_last, needed),
            Operator::Top { keys, order, count } => self.top(keys, order, *count, needed),
            Operator::Explode { list, element } => self.explode(list, element, needed)?,
            Operator::Script { script, inputs, outputs } => {
                self.script(script, inputs, outputs, needed)
            }
        }
        Ok(())
    }

    fn act(&mut self, action: Action) {
        self.physical.actions.push((action, None));
    }

    fn hidden_id(&mut self) -> Id {
        self.last_hidden -= 1;
        self.last_hidden
    }

    /// Outputs for [`Binder::project`] that leave some columns as they are.
    fn passing(&self, positions: impl IntoIterator<Item = usize>) -> Vec<Output> {
        positions
            .into_iter()
            .map(|at| (self.scope.slot(at).id, None, self.scope.column_at(at, "")))
            .collect()
    }

    /// Replaces the columns.
    fn project(&mut self, outputs: Vec<Output>) {
        let changes_nothing =
            outputs.iter().map(|(.., value)| value.as_column()).eq((0..self.scope.len()).map(Some));
        self.scope = outputs.iter().map(|(id, _, value)| Slot::of(*id, value)).collect();
        if !changes_nothing {
            self.act(Action::Project(
                outputs.into_iter().map(|(_, name, value)| (name, value)).collect(),
            ));
        }
    }

    /// Gives the id of a column for each value, adding those that are not there.
    fn columns_for(&mut self, values: Vec<Expr>) -> Vec<Id> {
        let mut outputs = self.passing(0..self.scope.len());
        let id_of = |value: Expr| {
            let known = value
                .as_column()
                .or_else(|| outputs.iter().position(|(.., known)| *known == value));
            known.map(|at| outputs[at].0).unwrap_or_else(|| {
                outputs.push((self.hidden_id(), None, value));
                self.last_hidden
            })
        };
        let ids = values.into_iter().map(id_of).collect();
        self.project(outputs);
        ids
    }

    /// The same, for columns whose bytes are equal wherever these columns' values are.
    fn key_columns<'n>(&mut self, columns: impl IntoIterator<Item = &'n Named>) -> Vec<Id> {
        let keys = columns.into_iter().map(|column| self.scope.column(column).key_form());
        self.columns_for(keys.collect())
    }

    fn sort_key(&mut self, keys: &[SortKey<Named>]) -> Vec<KeyPart> {
        let ids = self.key_columns(keys.iter().map(|key| &key.column));
        ids.iter().zip(keys).map(|(&id, key)| key.part(self.scope.position(id))).collect()
    }

    fn sort(&mut self, key: Vec<KeyPart>, needed: &Ids, top: Option<u64>) {
        let kept = self.scope.positions_of(needed);
        let layout = Layout::new(self.scope.types(), key, kept.clone());
        self.scope = self.scope.narrowed(kept).collect();
        self.act(Action::Sort { layout, top });
    }

    fn explode(&mut self, list: &Named, element: &Named, needed: &Ids) -> Result<()> {
        let lists = self.scope.column(list);
        let Type::List { .. } = lists.ty else {
            return Err(error!(Type, "explode needs a list, not {lists}"));
        };
        let (Field { ty, nullable, .. }, kept) =
            (&lists.ty.parts()[0], self.scope.positions_of(needed));
        let list = (self.scope.position(list.id), lists.ty);
        let elements = Slot { id: element.id, ty: *ty, nullable: *nullable };
        self.scope = self.scope.narrowed(kept.clone()).chain([elements]).collect();
        self.act(Action::Explode { list, kept });
        Ok(())
    }

    fn script(&mut self, script: &Script, inputs: &[Named], outputs: &[Named], needed: &Ids) {
        let values: Vec<_> =
            inputs.iter().map(|input| (input.id, None, self.scope.column(input))).collect();
        let fields =
            inputs.iter().zip(&values).map(|(input, (.., value))| field(input, value)).collect();
        self.project(values);
        let wanted: Vec<_> =
            (0..outputs.len()).filter(|&at| needed.contains(&outputs[at].id)).collect();
        if let Some(given) = &script.columns {
            let slot = |&at: &usize| Slot {
                id: outputs[at].id,
                ty: given[at].ty,
                nullable: given[at].nullable,
            };
            self.scope = wanted.iter().map(slot).collect();
        }
        self.act(Action::Script { script: script.clone(), fields, wanted });
    }
}

fn field(column: &Named, value: &Expr) -> Field {
    Field { name: column.name.clone(), ty: value.ty, nullable: value.nullable }
}
