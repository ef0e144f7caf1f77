//! One request, from its JSON to its last row.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::{Context, count};
use spillway_formats::csv::{CsvEncoder, CsvFile};
use spillway_formats::frames::FrameEncoder;
use spillway_formats::{NewFile, write};
use spillway_page::text::list;
use spillway_page::{Field, Result, Type, error};

use crate::exchange::{Event, Exchange};
use crate::inferred_text;
use crate::input::Input;
use crate::plan::{self, Output, Request};
use crate::planner::{self, Query};

/// Returns the number of rows.
pub async fn execute(
    context: Arc<Context>,
    request: String,
    exchange: Arc<Exchange>,
) -> Result<u64> {
    let Request { plan, output } = plan::from_json(&request)?;
    let mut inputs = Vec::new();
    for source in plan.sources() {
        inputs.push(Input::open(&context, source, &exchange).await?);
    }
    if let (Output::Survey(wanted), [Input::Csv(file)]) = (&output, &mut inputs[..]) {
        exchange.announce(Event::Survey(file.survey(&context, wanted).await?));
        return Ok(0);
    }
    let mut query = planner::resolve(&plan, &inputs.iter().map(Input::fields).collect::<Vec<_>>())?;
    // Made now, so that a path that cannot be written does not wait for a long sort to say so.
    let mut file = None;
    match &output {
        Output::Names => return Ok(announce(&exchange, untyped_fields(query))),
        Output::Count => query.outputs.clear(),
        Output::Csv { path: Some(path), .. } => file = Some(create_output(path, &inputs)?),
        _ => {}
    }

    let reads = planner::prune(&mut query);
    infer_types(&context, &mut inputs, reads, !matches!(output, Output::Schema)).await?;
    let bound = planner::bind(&query, &inputs.iter().map(Input::readable).collect::<Vec<_>>());
    let (physical, fields) = match bound {
        Ok(bound) => bound,
        Err(error) => return Err(inferred_text::explain(error, &context, &query, &inputs).await),
    };
    let open = physical.open(context.clone(), inputs.into());
    match output {
        Output::Names | Output::Schema | Output::Survey(_) => Ok(announce(&exchange, fields)),
        Output::Count => count(&context, open.await?).await,
        Output::Rows => {
            announce(&exchange, fields.clone());
            write(&context, open.await?, FrameEncoder { fields }, exchange).await
        }
        Output::Csv { style, .. } => {
            let encoder = CsvEncoder::new(fields, style)?;
            let Some(file) = file else {
                return write(&context, open.await?, encoder, exchange).await;
            };
            let rows = write(&context, open.await?, encoder, file.clone()).await?;
            file.finish().await.map(|()| rows)
        }
    }
}

/// Sends the schema, and returns the rows so far.
fn announce(exchange: &Exchange, fields: Vec<Field>) -> u64 {
    exchange.announce(Event::Schema(fields));
    0
}

fn untyped_fields(query: Query) -> Vec<Field> {
    query
        .outputs
        .into_iter()
        .map(|column| Field { name: column.name, ty: Type::String, nullable: true })
        .collect()
}

fn create_output(path: &str, inputs: &[Input]) -> Result<Arc<NewFile>> {
    let output = NewFile::create(path)?;
    let replaced =
        inputs.iter().filter_map(Input::as_file).filter(|input| output.replaces(input.path()));
    match replaced.map(CsvFile::unread).find(|unread| !unread.is_empty()) {
        Some(unread) => {
            let lost = list(&unread);
            Err(error!(
                SchemaMismatch,
                "writing over this input would lose what its schema leaves out: {lost}"
            )
            .in_file(path))
        }
        None => Ok(Arc::new(output)),
    }
}

/// Makes a pass over each file that needs one, once the bytes of all passes are in the progress.
async fn infer_types(
    context: &Arc<Context>,
    inputs: &mut [Input],
    reads: Vec<(usize, Vec<usize>)>,
    reads_rows: bool,
) -> Result<()> {
    let infers = |file: &CsvFile, wanted: &[usize]| !file.has_schema() && !wanted.is_empty();
    for (source, wanted) in &reads {
        if let Some(file) = inputs[*source].as_file() {
            let passes = u64::from(infers(file, wanted)) + u64::from(reads_rows);
            context.progress.total_bytes.fetch_add(passes * file.bytes(), Relaxed);
        }
    }
    for (source, wanted) in reads {
        if let Input::Csv(file) = &mut inputs[source]
            && infers(file, &wanted)
        {
            file.infer(context, &wanted).await?;
        }
    }
    Ok(())
}
