//! One request, from its plan to its last row.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use spillway_engine::{Context, Tape, count};
use spillway_formats::csv::{CsvEncoder, CsvFile};
use spillway_formats::frames::FrameEncoder;
use spillway_formats::{NewFile, write};
use spillway_page::record::Layout;
use spillway_page::text::list;
use spillway_page::{Field, Result, Type, error};
use spillway_store::write::{create_index, write_rows};
use spillway_store::{Snapshot, backup, verify};

use crate::exchange::{Event, Exchange};
use crate::explain::{self, Outcome};
use crate::input::Input;
use crate::plan::{Output, Plan, Request, Source, Task};
use crate::planner::{self, Opener, Purpose, Query, Rows};
use crate::tables::{LazyStore, TableInput, bind_target};
use crate::temps::{Temp, TempId, Temps};
use crate::{cursor, inferred_text};

pub struct Execution {
    pub context: Arc<Context>,
    pub exchange: Arc<Exchange>,
    pub store: Arc<LazyStore>,
    /// Taken when the job started, if it uses tables.
    pub snapshot: Option<Arc<Snapshot>>,
    pub temps: Arc<Temps>,
    /// Those of them that it reads, taken at the same time.
    pub pinned: HashMap<TempId, Arc<Temp>>,
}

impl Execution {
    /// Returns the number of rows.
    pub async fn run(self, request: Request) -> Result<u64> {
        match request {
            Request { plan: Some(plan), output: Some(output), .. } => {
                self.run_query(plan, output).await
            }
            Request { task: Some(task), .. } => self.run_task(task).await.map(|()| 0),
            _ => Err(error!(Type, "a request needs a plan and an output, or a task")),
        }
    }

    fn snapshot(&self) -> &Arc<Snapshot> {
        self.snapshot.as_ref().expect("a job that uses tables has a snapshot")
    }

    async fn run_task(mut self, task: Task) -> Result<()> {
        match task {
            Task::Verify => verify(&self.context, self.snapshot()).await,
            Task::Backup(path) => {
                self.store.refuse_as_output(&path)?;
                backup(&self.context, self.snapshot(), &path).await
            }
            Task::CreateIndex { table, index } => {
                self.snapshot = None;
                create_index(&self.context, &self.store.open()?.transaction()?, table, index).await
            }
        }
    }

    async fn open_input(&self, source: &Source) -> Result<Input> {
        Ok(match source {
            Source::Csv(options) => Input::Csv(CsvFile::open(&self.context, options).await?),
            Source::Rows(rows) => Input::Rows(rows.clone()),
            Source::Temp { id, columns } => Input::Temp(self.pinned[id].clone(), columns.clone()),
            Source::Table(table) => Input::Table(TableInput::new(self.snapshot().clone(), table)?),
        })
    }

    async fn run_query(self, plan: Plan, output: Output) -> Result<u64> {
        let mut inputs = Vec::new();
        for source in plan.sources() {
            inputs.push(self.open_input(source).await?);
        }
        if let (Output::Survey(wanted), [Input::Csv(file)]) = (&output, &mut inputs[..]) {
            self.exchange.announce(Event::Survey(file.survey(&self.context, wanted).await?));
            return Ok(0);
        }
        let mut query =
            planner::resolve(&plan, &inputs.iter().map(Input::fields).collect::<Vec<_>>())?;
        // Settled now, so that a bad destination does not wait for a long sort to say so.
        let (mut file, mut target) = (None, None);
        match &output {
            Output::Names => return Ok(announce(&self.exchange, untyped_fields(query))),
            Output::Count => query.outputs.clear(),
            Output::Csv { path: Some(path), .. } => {
                self.store.refuse_as_output(path)?;
                file = Some(create_output(path, &inputs)?);
            }
            Output::Write(output) => {
                let table = self.snapshot().table(output.table)?.clone();
                target = Some((bind_target(&mut query, &mut inputs, &table, output)?, table));
            }
            _ => {}
        }
        // From here only the scans hold the snapshot, and so it goes as soon as they end.
        let Self { context, exchange, store, snapshot, temps, pinned } = self;
        drop((snapshot, pinned));
        let start = Instant::now();
        let purpose = match output {
            Output::Explain { analyze: true } => Purpose::Analyze,
            Output::Explain { .. } => Purpose::Explain,
            _ => Purpose::Run,
        };

        let reads = planner::prune(&mut query);
        infer_types(
            &context,
            &mut inputs,
            reads,
            !matches!(output, Output::Schema) && purpose != Purpose::Explain,
        )
        .await?;
        let bound = planner::bind(
            &query,
            &inputs.iter().map(Input::readable).collect::<Vec<_>>(),
            purpose != Purpose::Run,
        );
        let (physical, fields) = match bound {
            Ok(bound) => bound,
            Err(error) => {
                return Err(inferred_text::explain(error, &context, &query, &inputs).await);
            }
        };
        let may_stall = inputs.iter().any(Input::may_stall) || plan.has_scripts();
        let opener = Opener {
            context: context.clone(),
            inputs: inputs.into(),
            exchange: exchange.clone(),
            purpose,
        };
        let open = async move { opener.open(physical).await };
        match (output, file, target) {
            (Output::Count, ..) => count(&context, open.await?.source).await,
            (Output::Rows, ..) => {
                announce(&exchange, fields.clone());
                write(&context, open.await?.source, FrameEncoder { fields }, exchange).await
            }
            (Output::Csv { style, .. }, file, _) => {
                let encoder = CsvEncoder::new(fields, style)?;
                let Some(file) = file else {
                    return write(&context, open.await?.source, encoder, exchange).await;
                };
                let rows = write(&context, open.await?.source, encoder, file.clone()).await?;
                file.finish().await.map(|()| rows)
            }
            (Output::Cursor { pages }, ..) => {
                announce(&exchange, fields.clone());
                cursor::serve(&context, exchange, (open.await?.source, fields), pages).await
            }
            (Output::Materialize(id), ..) => {
                let layout = Layout::keyless(fields.iter().map(|field| field.ty).collect());
                announce(&exchange, fields);
                let Rows { source, order, .. } = open.await?;
                let tape = Tape::record_lasting(&context, source, layout).await?;
                let rows = tape.rows() as u64;
                temps.add(id, Temp { tape, order });
                Ok(rows)
            }
            (Output::Explain { analyze }, ..) => {
                let Rows { source, shown, .. } = open.await?;
                let rows = count(&context, source).await?;
                let outcome =
                    Outcome { rows, time: start.elapsed(), peak_memory: context.peak_memory() };
                exchange.announce(Event::Plan(explain::tree(shown, analyze.then_some(outcome))));
                Ok(rows)
            }
            (.., Some((change, table))) => {
                let lock = async {
                    exchange.await_lock().await;
                    store.open()?.transaction()
                };
                write_rows(&context, (open.await?.source, may_stall), (&table, change), lock).await
            }
            _ => Ok(announce(&exchange, fields)),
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
    let mut passes = Vec::new();
    for (source, mut wanted) in reads {
        let Some(file) = inputs[source].as_file() else { continue };
        wanted.retain(|&field| file.needs_inferring(field));
        let count = u64::from(!wanted.is_empty()) + u64::from(reads_rows);
        context.progress.total_bytes.fetch_add(count * file.bytes(), Relaxed);
        passes.extend((!wanted.is_empty()).then_some((source, wanted)));
    }
    for (source, wanted) in passes {
        if let Input::Csv(file) = &mut inputs[source] {
            file.infer(context, &wanted).await?;
        }
    }
    Ok(())
}
