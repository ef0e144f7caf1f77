//! The first pass: from names to ids.

use std::collections::{HashMap, HashSet};

use spillway_engine::expr::{Literal, Operation};
use spillway_engine::join::JoinKind;
use spillway_page::{Field, Result, error};

use super::after;
use super::logical::{Id, Named, Operator, Pipeline, Query, Window};
use super::names::Names;
use crate::plan::{Join, Plan, SortKey, Step, Term};

/// `sources` has the fields of each of [`Plan::sources`]. Only their names matter here.
pub fn resolve(plan: &Plan, sources: &[&[Field]]) -> Result<Query> {
    let (pipeline, names) = Resolver { sources, next_source: 0, next_id: 0 }.plan(plan)?;
    Ok(Query { pipeline, outputs: names.into_columns(), targets: Vec::new() })
}

struct Resolver<'a> {
    sources: &'a [&'a [Field]],
    next_source: usize,
    next_id: Id,
}

impl Resolver<'_> {
    fn new_column(&mut self, name: &str) -> Named {
        self.next_id += 1;
        Named { id: self.next_id - 1, name: name.to_owned() }
    }

    fn plan(&mut self, plan: &Plan) -> Result<(Pipeline, Names)> {
        let source = self.next_source;
        self.next_source += 1;
        let columns: Vec<_> =
            self.sources[source].iter().map(|field| self.new_column(&field.name)).collect();
        let fields = columns.iter().map(|column| column.id).enumerate().collect();
        let mut pipeline = Pipeline { source, fields, nodes: Vec::new() };
        let names = plan
            .steps
            .iter()
            .try_fold(Names::new(columns)?, |names, step| self.step(&mut pipeline, names, step))?;
        Ok((pipeline, names))
    }

    /// Adds a step to the pipeline, and gives the names after it.
    fn step(&mut self, pipeline: &mut Pipeline, mut names: Names, step: &Step) -> Result<Names> {
        match step {
            Step::Where(condition) => pipeline.add_filter(names.resolve(condition)?),
            Step::Limit(take) => pipeline.add_limit(Window { skip: 0, take: Some(*take) }),
            Step::Offset(skip) => pipeline.add_limit(Window { skip: *skip, take: None }),
            Step::OrderBy(keys) => {
                let key = |&SortKey { ref column, descending, nulls_first }: &SortKey| {
                    Ok(SortKey { column: names.get(column)?, descending, nulls_first })
                };
                let keys = keys.iter().map(key).collect::<Result<_>>()?;
                pipeline.add(Operator::Sort { keys, after: Vec::new() });
            }
            Step::After(values) => continue_after(pipeline, &names, values)?,
            Step::Derive(columns) => self
                .compute(pipeline, &names, columns)?
                .into_iter()
                .for_each(|column| names.set(column)),
            Step::Select(columns) => return Names::new(self.compute(pipeline, &names, columns)?),
            Step::Rename(pairs) => return rename(names, pairs),
            Step::Omit(omitted) => return omit(names, omitted),
            Step::Join(join) => return self.join(pipeline, names, join),
            Step::Aggregate { keys, columns } => {
                return self.aggregate(pipeline, &names, keys, columns);
            }
        }
        Ok(names)
    }

    /// A term that is just a column gives that column another name.
    fn compute(
        &mut self,
        pipeline: &mut Pipeline,
        names: &Names,
        columns: &[(String, Term)],
    ) -> Result<Vec<Named>> {
        let (mut outputs, mut computed) = (Vec::new(), Vec::new());
        for (name, term) in columns {
            match names.resolve(term)? {
                Term::Column(Named { id, .. }) => outputs.push(Named { id, name: name.clone() }),
                term => {
                    let column = self.new_column(name);
                    outputs.push(column.clone());
                    computed.push((column, term));
                }
            }
        }
        if !computed.is_empty() {
            pipeline.add(Operator::Compute(computed));
        }
        Ok(outputs)
    }

    fn aggregate(
        &mut self,
        pipeline: &mut Pipeline,
        names: &Names,
        keys: &[String],
        columns: &[(String, Term)],
    ) -> Result<Names> {
        let keys: Vec<_> = keys.iter().map(|key| names.get(key)).collect::<Result<_>>()?;
        let columns =
            columns.iter().map(|(name, term)| Ok((self.new_column(name), names.resolve(term)?)));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        let outputs =
            Names::new(keys.iter().chain(columns.iter().map(|(column, _)| column)).cloned())?;
        pipeline.add(Operator::Aggregate { keys, columns });
        Ok(outputs)
    }

    fn join(&mut self, pipeline: &mut Pipeline, left_names: Names, join: &Join) -> Result<Names> {
        let first_right_id = self.next_id;
        let (right, right_names) = self.plan(&join.right)?;
        let on = join
            .on
            .iter()
            .map(|(left, right)| Ok((left_names.get(left)?, right_names.get(right)?)));
        let on: Vec<_> = on.collect::<Result<_>>()?;
        let shared: Vec<_> =
            on.iter().filter(|(left, right)| left.name == right.name).cloned().collect();
        pipeline.add(Operator::Join {
            right,
            right_ids: first_right_id..self.next_id,
            on,
            kind: join.kind,
        });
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

fn continue_after(
    pipeline: &mut Pipeline,
    names: &Names,
    values: &[(String, Literal)],
) -> Result<()> {
    let Some(Operator::Sort { keys, after }) =
        pipeline.nodes.last_mut().map(|node| &mut node.operator)
    else {
        return Err(error!(Type, "after must follow orderBy"));
    };
    *after = values
        .iter()
        .map(|(name, value)| Ok((names.get(name)?, value.clone())))
        .collect::<Result<_>>()?;
    let key_of = |at: usize, column: &Named| {
        keys.get(at).cloned().unwrap_or_else(|| SortKey {
            column: column.clone(),
            descending: false,
            nulls_first: false,
        })
    };
    let keyed: Vec<_> = after
        .iter()
        .enumerate()
        .map(|(at, (column, value))| (key_of(at, column), value.clone()))
        .collect();
    pipeline.add_filter(after::condition(&keyed));
    Ok(())
}

fn rename(names: Names, pairs: &[(String, String)]) -> Result<Names> {
    let new_names = pairs.iter().map(|(from, to)| Ok((names.get(from)?.name, to)));
    let new_names: HashMap<_, _> = new_names.collect::<Result<_>>()?;
    Names::new(names.into_columns().into_iter().map(|column| match new_names.get(&column.name) {
        Some(&name) => Named { name: name.clone(), ..column },
        None => column,
    }))
}

fn omit(names: Names, omitted: &[String]) -> Result<Names> {
    let omitted: HashSet<_> =
        omitted.iter().map(|name| Ok(names.get(name)?.name)).collect::<Result<_>>()?;
    let mut columns = names.into_columns();
    columns.retain(|column| !omitted.contains(&column.name));
    if columns.is_empty() {
        return Err(error!(Type, "omit must leave at least one column"));
    }
    Names::new(columns)
}
