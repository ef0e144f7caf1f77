//! The second pass, from the result back to the sources: what nothing needs is dropped.

use super::logical::{Ids, Join, Named, Operator, Pipeline, Query, Union};
use crate::plan::Term;

/// Returns each source that is read, with its fields that are.
pub fn prune(query: &mut Query) -> Vec<(usize, Vec<usize>)> {
    let mut reads = Vec::new();
    prune_pipeline(
        &mut query.pipeline,
        query.outputs.iter().map(|column| column.id).collect(),
        &mut reads,
    );
    reads
}

fn prune_pipeline(pipeline: &mut Pipeline, mut needed: Ids, reads: &mut Vec<(usize, Vec<usize>)>) {
    for node in pipeline.nodes.iter_mut().rev() {
        node.needed = needed.clone();
        match &mut node.operator {
            Operator::Filter(condition) => {
                needed.extend(condition.columns().map(|column| column.id))
            }
            Operator::Compute(columns) => prune_computed(columns, &mut needed),
            // Rows that have no columns have no order.
            Operator::Sort { keys, .. } if needed.is_empty() => keys.clear(),
            Operator::Sort { keys, .. } => needed.extend(keys.iter().map(|key| key.column.id)),
            Operator::Limit(_) => {}
            Operator::Join(join) => {
                let Join { right, right_ids, on, condition, .. } = &mut **join;
                let terms = on.iter().flatten().chain(&*condition);
                needed.extend(terms.flat_map(Term::columns).map(|column| column.id));
                prune_pipeline(
                    right,
                    needed.extract_if(|id| right_ids.contains(id)).collect(),
                    reads,
                );
            }
            Operator::Union(Union { others, columns, order }) => {
                needed.extend(order.iter().map(|key| key.column.id));
                columns.retain(|(output, _)| needed.contains(&output.id));
                let of_input =
                    |at: usize| columns.iter().map(|(_, inputs)| inputs[at].id).collect();
                for (at, other) in others.iter_mut().enumerate() {
                    prune_pipeline(other, of_input(at + 1), reads);
                }
                needed = of_input(0);
            }
            Operator::Distinct { keys, .. } => needed.extend(keys.iter().map(|key| key.id)),
            Operator::Top { keys, order, .. } => {
                let ordering = order.iter().map(|key| &key.column);
                needed.extend(keys.iter().chain(ordering).map(|column| column.id));
            }
            Operator::Explode { list, .. } => needed.extend([list.id]),
            Operator::Script { inputs, .. } => needed.extend(inputs.iter().map(|column| column.id)),
            Operator::Aggregate { keys, columns } => {
                prune_computed(columns, &mut needed);
                needed.extend(keys.iter().map(|key| key.id));
            }
        }
    }
    pipeline.nodes.retain(|node| match &node.operator {
        Operator::Compute(columns) => !columns.is_empty(),
        Operator::Sort { keys, .. } => !keys.is_empty(),
        _ => true,
    });
    pipeline.fields.retain(|(_, id)| needed.contains(id));
    reads.push((pipeline.source, pipeline.fields.iter().map(|&(field, _)| field).collect()));
}

fn prune_computed(columns: &mut Vec<(Named, Term<Named>)>, needed: &mut Ids) {
    columns.retain(|(column, _)| needed.remove(&column.id));
    needed.extend(columns.iter().flat_map(|(_, term)| term.columns()).map(|column| column.id));
}
