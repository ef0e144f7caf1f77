//! What the facade may ask of a store. `lib/native.ts` has the twins of these types.

use serde::Deserialize;
use serde_json::{Value, json};
use spillway_engine::Sizes;
use spillway_formats::frames::{Frame, FrameView, parse_texts};
use spillway_page::text::Misfit;
use spillway_page::{Field, Result};
use spillway_store::write::{CallWriter, Change, Kind, Outcome};
use spillway_store::{Store, TableId, TableSpec};

use super::LazyStore;
use crate::plan;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Command {
    Open,
    Begin,
    Commit,
    Rollback,
    Compact,
    Write {
        ops: Vec<WriteOp>,
        /// Whether it is a transaction of its own.
        alone: bool,
    },
    Create(TableSpec),
    AddColumns {
        table: TableId,
        columns: Vec<Field>,
    },
    DropIndex {
        table: TableId,
        name: String,
    },
    Drop(TableId),
}

/// Calls of one kind on one table, whose rows share a frame.
#[derive(Deserialize)]
struct WriteOp {
    table: TableId,
    kind: Kind,
    /// Those of the frame. A null in a serial column asks for its next number.
    fields: Vec<Field>,
    /// The rows of each.
    calls: Vec<usize>,
}

pub fn run(lazy: &LazyStore, command: &str, frames: Vec<Frame>) -> Result<Value> {
    let (store, sizes) = (lazy.open()?, Sizes::new(lazy.pool.budget(), 1));
    // Only the work on pages is a step, so that no query waits for memory while a commit syncs.
    let write = |ops| lazy.pool.open_account().step(|| write(store, ops, frames, sizes))?;
    Ok(match plan::from_json(command)? {
        Command::Open => Value::Null,
        Command::Begin => store.begin()?.into(),
        Command::Commit => store.commit()?.into(),
        Command::Rollback => {
            store.rollback();
            Value::Null
        }
        Command::Compact => store.compact()?.into(),
        Command::Write { ops, alone: false } => report(write(ops)?),
        Command::Write { .. } if !store.begin()? => Value::Null,
        Command::Write { ops, .. } => {
            let outcomes = write(ops).inspect_err(|_| store.rollback())?;
            store.commit().map(|()| report(outcomes))?
        }
        Command::Create(spec) => store.transaction()?.create_table(spec)?.into(),
        Command::AddColumns { table, columns } => {
            store.transaction()?.add_columns(table, columns, &lazy.pool.open_account())?.into()
        }
        Command::DropIndex { table, name } => store.transaction()?.drop_index(table, &name)?.into(),
        Command::Drop(table) => store.transaction()?.drop_table(table)?.into(),
    })
}

fn write(
    store: &Store,
    ops: Vec<WriteOp>,
    frames: Vec<Frame>,
    sizes: Sizes,
) -> Result<Vec<Outcome>> {
    let mut writer = CallWriter::new(&store.transaction()?);
    for (WriteOp { table, kind, fields, calls }, frame) in ops.into_iter().zip(frames) {
        let change = match writer.table(table).and_then(|own| own.definition.positions_of(&fields))
        {
            Ok(columns) => Change { kind, columns, nulls: Vec::new() },
            Err(error) => {
                writer.outcomes.extend(calls.iter().map(|_| Err(error.clone())));
                continue;
            }
        };
        let frame = FrameView::new((*frame).as_ref(), &fields);
        let placed = |Misfit { row, error }| error.at_row(row as u64 + 1);
        writer.run(table, &change, &calls, |rows| {
            frame.text_len(rows.clone(), sizes).map_err(placed)?;
            parse_texts(frame.decode(rows)?, &fields)?.map_err(placed)
        })?;
    }
    writer.finish()
}

fn report(outcomes: Vec<Outcome>) -> Value {
    let results: Vec<_> = outcomes.iter().map(|outcome| *outcome.as_ref().unwrap_or(&0)).collect();
    let errors = outcomes
        .iter()
        .enumerate()
        .filter_map(|(call, outcome)| Some((call, outcome.as_ref().err()?)));
    json!({ "results": results, "errors": errors.collect::<Vec<_>>() })
}
