//! One request, from its plan to its last row.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use futures_lite::future::{Boxed, FutureExt, ready};
use spillway_engine::{Context, Tape, count};
use spillway_formats::frames::FrameEncoder;
use spillway_formats::{NewFile, Target, write};
use spillway_page::record::Layout;
use spillway_page::{Field, Result, Type, error};
use spillway_store::write::{create_index, write_rows};
use spillway_store::{Snapshot, backup, verify};

use crate::exchange::{Event, Exchange};
use crate::explain::{self, Outcome};
use crate::files::{FileInput, create_output, find_names, settle_types};
use crate::guess::Guessing;
use crate::input::Input;
use crate::plan::{Output, Plan, Request, Source, Task};
use crate::planner::{self, Opener, Physical, Purpose, Query, Rows};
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
            Source::File(file) => {
                Input::File(FileInput::open(&self.context, &self.exchange, file).await?)
            }
            Source::Rows(rows) => Input::Rows(rows.clone()),
            Source::Temp { id, columns } => Input::Temp(self.pinned[id].clone(), columns.clone()),
            Source::Table(table) => Input::Table(TableInput::new(self.snapshot().clone(), table)?),
        })
    }

    async fn survey(&self, inputs: &mut [Input], names: &[String]) -> Result<()> {
        let fields = inputs[0].fields();
        let wanted = (0..fields.len()).filter(|&at| names.contains(&fields[at].name));
        let reads = [(0, wanted.collect())];
        settle_types(&self.context, inputs, &reads, false).await?;
        let file = inputs[0].as_file().and_then(|file| file.reader.as_csv());
        let file = file.ok_or_else(|| error!(Type, "only a CSV file has a survey"))?;
        self.exchange.announce(Event::Survey(file.survey(&reads[0].1).await?));
        Ok(())
    }

    async fn run_query(self, plan: Plan, output: Output) -> Result<u64> {
        let mut inputs = Vec::new();
        for source in plan.sources() {
            inputs.push(self.open_input(source).await?);
        }
        if let Output::Survey(names) = &output {
            return self.survey(&mut inputs, names).await.map(|()| 0);
        }
        // Made now, so that a bad destination does not wait for a long sort to say so.
        let mut file = None;
        if let Output::File { path: Some(path), .. } = &output {
            self.store.refuse_as_output(path)?;
            file = Some(create_output(&self.context, path, &inputs).await?);
        }
        if let Output::Count | Output::Rows | Output::File { .. } = output {
            let Self { context, exchange, .. } = &self;
            let only_counts = matches!(output, Output::Count);
            let guessing = Guessing { context, exchange, plan: &plan, only_counts };
            if let Some((rows, fields)) = guessing.open(&inputs).await? {
                return deliver(
                    (self.context, self.exchange),
                    (output, file),
                    fields,
                    ready(Ok(rows)).boxed(),
                )
                .await;
            }
        }
        find_names(&self.context, &mut inputs).await?;
        let mut query =
            planner::resolve(&plan, &inputs.iter().map(Input::fields).collect::<Vec<_>>())?;
        let mut target = None;
        match &output {
            Output::Names => return Ok(announce(&self.exchange, untyped_fields(query))),
            Output::Count => query.outputs.clear(),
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
        let reads_rows = !matches!(output, Output::Schema) && purpose != Purpose::Explain;
        let may_stall = inputs.iter().any(Input::may_stall) || plan.has_scripts();
        settle_types(&context, &mut inputs, &reads, reads_rows).await?;
        let (physical, fields) = bind(&query, &inputs, purpose).await?;
        let opener = Opener {
            context: context.clone(),
            inputs: inputs.into(),
            exchange: exchange.clone(),
            purpose,
        };
        let opened = async move { opener.open(physical).await }.boxed();
        match (output, target) {
            (output @ (Output::Count | Output::Rows | Output::File { .. }), _) => {
                deliver((context, exchange), (output, file), fields, opened).await
            }
            (Output::Cursor { pages }, _) => {
                announce(&exchange, fields.clone());
                cursor::serve(&context, exchange, (opened.await?.source, fields), pages).await
            }
            (Output::Materialize(id), _) => {
                let layout = Layout::keyless(fields.iter().map(|field| field.ty).collect());
                announce(&exchange, fields);
                let Rows { source, order, .. } = opened.await?;
                let tape = Tape::record_lasting(&context, source, layout).await?;
                let rows = tape.rows() as u64;
                temps.add(id, Temp { tape, order });
                Ok(rows)
            }
            (Output::Explain { analyze }, _) => {
                let Rows { source, shown, .. } = opened.await?;
                let rows = count(&context, source).await?;
                let outcome =
                    Outcome { rows, time: start.elapsed(), peak_memory: context.peak_memory() };
                exchange.announce(Event::Plan(explain::tree(shown, analyze.then_some(outcome))));
                Ok(rows)
            }
            (_, Some((change, table))) => {
                let lock = async {
                    exchange.await_lock().await;
                    store.open()?.transaction()
                };
                write_rows(&context, (opened.await?.source, may_stall), (&table, change), lock)
                    .await
            }
            _ => Ok(announce(&exchange, fields)),
        }
    }
}

/// Gives the rows as a file or a stream of bytes, as frames, or as their number.
async fn deliver(
    (context, exchange): (Arc<Context>, Arc<Exchange>),
    (output, file): (Output, Option<Arc<NewFile>>),
    fields: Vec<Field>,
    opened: Boxed<Result<Rows>>,
) -> Result<u64> {
    let source = async { Ok(opened.await?.source) };
    match (output, file) {
        (Output::File { compression, style, .. }, None) => {
            style.write(Target { context, outlet: exchange, compression }, fields, source).await
        }
        (Output::File { compression, style, .. }, Some(file)) => {
            let target = Target { context, outlet: file.clone(), compression };
            let rows = style.write(target, fields, source).await?;
            file.finish().await.map(|()| rows)
        }
        (Output::Rows, _) => {
            announce(&exchange, fields.clone());
            write(&context, source.await?, FrameEncoder { fields }, exchange).await
        }
        _ => count(&context, source.await?).await,
    }
}

async fn bind(query: &Query, inputs: &[Input], purpose: Purpose) -> Result<(Physical, Vec<Field>)> {
    let sources: Vec<_> = inputs.iter().map(Input::readable).collect();
    match planner::bind(query, &sources, purpose != Purpose::Run) {
        Err(error) => Err(inferred_text::explain(error, query, inputs).await),
        bound => bound,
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
