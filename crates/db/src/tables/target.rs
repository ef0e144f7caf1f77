//! Matching a query's columns with those of the table that it is written to.

use spillway_page::text::list;
use spillway_page::{Field, Result, error};
use spillway_store::Table;
use spillway_store::write::{Change, Kind};

use crate::input::Input;
use crate::plan::TableOutput;
use crate::planner::Query;

/// Gives the query the table's types. Columns of a schemaless file that reach the table as they are
/// are then parsed as those types, not inferred.
pub fn bind_target(
    query: &mut Query,
    inputs: &mut [Input],
    table: &Table,
    output: &TableOutput,
) -> Result<Change> {
    let (definition, spec) = (&table.definition, &table.definition.spec);
    let mismatch = |name: &str, fault: String| {
        error!(SchemaMismatch, "{:?} {fault}", spec.name).in_column(name)
    };
    let mut columns = Vec::new();
    for column in &query.outputs {
        let untyped =
            query.pipeline.origin(column.id).filter(|&(source, _)| inputs[source].is_untyped());
        let in_any_case = |name: &str| {
            spec.columns.iter().position(|own| own.field.name.to_lowercase() == name.to_lowercase())
        };
        let position = definition
            .position(&column.name)
            .or_else(|| untyped.and_then(|_| in_any_case(&column.name)));
        let Some(position) = position.filter(|position| !columns.contains(position)) else {
            let names: Vec<_> = spec
                .columns
                .iter()
                .map(|own| &own.field.name)
                .filter(|name| !name.starts_with('\0'))
                .collect();
            return Err(mismatch(
                &column.name,
                format!("has no such column, only {}", list(&names)),
            ));
        };
        let field = Field {
            nullable: definition.field(position).nullable || spec.columns[position].serial,
            ..definition.field(position).clone()
        };
        if let Some((source, at)) = untyped
            && let Input::File(file) = &mut inputs[source]
        {
            file.reader.assume(at, &field);
        }
        query.targets.push(field);
        columns.push(position);
    }

    for (position, column) in
        spec.columns.iter().enumerate().filter(|(position, _)| !columns.contains(position))
    {
        let is_required = match output.kind {
            Kind::Insert | Kind::Upsert => !column.field.nullable && !column.serial,
            Kind::Update | Kind::Delete => spec.key.contains(&position),
        };
        if is_required {
            return Err(mismatch(
                &column.field.name,
                "needs this column, and the rows lack it".into(),
            ));
        }
    }
    let nulls = output.nulls.iter().filter_map(|name| definition.position(name)).collect();
    Ok(Change { kind: output.kind, columns, nulls })
}
