//! The first pass: from names to ids.

mod join;

use std::collections::{HashMap, HashSet};

use spillway_engine::expr::Literal;
use spillway_page::{Field, Result, error};

use super::after;
use super::logical::{Id, Named, Operator, Pipeline, Query, Union, Window};
use super::names::Names;
use crate::plan::{Plan, Script, SortKey, Step, Term};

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
                pipeline.add(Operator::Sort { keys: names.sort_keys(keys)?, after: Vec::new() })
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
            Step::Concat(other) => {
                return self.union(pipeline, names, std::slice::from_ref(other), &[]);
            }
            Step::Merge { others, order } => return self.union(pipeline, names, others, order),
            Step::Distinct { keys, keeps_last } => {
                let keys = keys
                    .as_ref()
                    .map_or_else(|| Ok(names.clone().into_columns()), |keys| names.get_all(keys))?;
                pipeline.add(Operator::Distinct { keys, keeps_last: *keeps_last })
            }
            &Step::Top { ref keys, ref order, count } => pipeline.add(Operator::Top {
                keys: names.get_all(keys)?,
                order: names.sort_keys(order)?,
                count,
            }),
            Step::Explode(name) => {
                let (list, element) = (names.get(name)?, self.new_column(name));
                names.set(element.clone());
                pipeline.add(Operator::Explode { list, element });
            }
            Step::Script(script) => return self.script(pipeline, names, script),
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
        let keys = names.get_all(keys)?;
        let columns =
            columns.iter().map(|(name, term)| Ok((self.new_column(name), names.resolve(term)?)));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        let outputs =
            Names::new(keys.iter().chain(columns.iter().map(|(column, _)| column)).cloned())?;
        pipeline.add(Operator::Aggregate { keys, columns });
        Ok(outputs)
    }

    /// The pipeline's rows with those of `others`, whose columns are matched by name.
    fn union(
        &mut self,
        pipeline: &mut Pipeline,
        names: Names,
        others: &[Plan],
        order: &[SortKey],
    ) -> Result<Names> {
        let own = names.into_columns();
        let extends = |union: &Union| {
            let outputs = union.columns.iter().map(|(output, _)| output.id);
            order.is_empty()
                && union.order.is_empty()
                && outputs.eq(own.iter().map(|column| column.id))
        };
        let last = pipeline
            .nodes
            .pop_if(|node| matches!(&node.operator, Operator::Union(union) if extends(union)));
        let mut union = match last.map(|node| node.operator) {
            Some(Operator::Union(union)) => union,
            _ => {
                let columns =
                    own.iter().map(|column| (self.new_column(&column.name), vec![column.clone()]));
                Union { columns: columns.collect(), others: Vec::new(), order: Vec::new() }
            }
        };
        let renamed = union
            .columns
            .iter()
            .zip(&own)
            .map(|((output, _), own)| Named { id: output.id, ..own.clone() });
        let outputs = Names::new(renamed)?;
        for other in others {
            let (other, names) = self.plan(other)?;
            outputs.require_same(&names, if order.is_empty() { "concat" } else { "merge" })?;
            for ((_, inputs), own) in union.columns.iter_mut().zip(&own) {
                inputs.push(names.get(&own.name)?);
            }
            union.others.push(other);
        }
        union.order = outputs.sort_keys(order)?;
        pipeline.add(Operator::Union(union));
        Ok(outputs)
    }

    fn script(&mut self, pipeline: &mut Pipeline, names: Names, script: &Script) -> Result<Names> {
        let fields = script.columns.iter().flatten();
        let outputs: Vec<_> = fields.map(|field| self.new_column(&field.name)).collect();
        let after = if outputs.is_empty() { names.clone() } else { Names::new(outputs.clone())? };
        pipeline.add(Operator::Script {
            script: script.clone(),
            inputs: names.into_columns(),
            outputs,
        });
        Ok(after)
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
