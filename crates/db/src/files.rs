//! The files that a query reads, and the one that it writes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::Context;
use spillway_formats::{BadRows, Inputs, NewFile, Opening, Origin, Reader};
use spillway_page::text::list;
use spillway_page::{Result, error};

use crate::exchange::Exchange;
use crate::input::Input;
use crate::plan::{FileOrigin, FileSource, OnBadRow};

pub struct FileInput {
    pub format: &'static str,
    pub inputs: Inputs,
    pub reader: Box<dyn Reader>,
    /// Whether reading it waits on the user's stream or code.
    pub may_stall: bool,
}

impl FileInput {
    pub async fn open(
        context: &Arc<Context>,
        exchange: &Arc<Exchange>,
        source: &FileSource,
    ) -> Result<Self> {
        let origin = match &source.origin {
            FileOrigin::Paths(paths) => Origin::Paths(paths.clone()),
            FileOrigin::Stream { name, inlet } => {
                Origin::Stream { name: name.clone(), inlet: exchange.inlet(*inlet) }
            }
        };
        let bad_rows = match source.on_bad_row {
            OnBadRow::Fail => None,
            OnBadRow::Skip => Some(BadRows::Skip),
            OnBadRow::Report(inlet) => Some(BadRows::Report(exchange.reporter(inlet))),
        };
        let inputs = Inputs::new(context, origin, source.encoding.as_deref())?;
        let may_stall = inputs.is_stream() || matches!(bad_rows, Some(BadRows::Report(_)));
        let opening = Opening { inputs: inputs.clone(), columns: source.columns.clone(), bad_rows };
        let reader = source.format.open(context, opening).await?;
        Ok(Self { format: source.format.name(), inputs, reader, may_stall })
    }
}

pub async fn find_names(context: &Arc<Context>, inputs: &mut [Input]) -> Result<()> {
    for input in inputs {
        if let Input::File(file) = input {
            file.reader.find_names(context).await?;
        }
    }
    Ok(())
}

/// Settles the types of the fields that are read, once the bytes of all passes are in the progress.
pub async fn settle_types(
    context: &Arc<Context>,
    inputs: &mut [Input],
    reads: &[(usize, Vec<usize>)],
    reads_rows: bool,
) -> Result<()> {
    for (source, wanted) in reads {
        let Some(file) = inputs[*source].as_file() else { continue };
        let passes = u64::from(file.reader.needs_pass(wanted)) + u64::from(reads_rows);
        context.progress.total_bytes.fetch_add(passes * file.inputs.bytes().unwrap_or(0), Relaxed);
    }
    for (source, wanted) in reads {
        if let Input::File(file) = &mut inputs[*source] {
            file.reader.settle(context, wanted).await?;
        }
    }
    Ok(())
}

/// Refuses to replace an input of which the query could not write back everything.
pub async fn create_output(
    context: &Arc<Context>,
    path: &str,
    inputs: &[Input],
) -> Result<Arc<NewFile>> {
    let output = NewFile::create(path)?;
    let is_replaced =
        |file: &&FileInput| file.inputs.names().iter().any(|name| output.replaces(name));
    for file in inputs.iter().filter_map(Input::as_file).filter(is_replaced) {
        let lost = list(&file.reader.unread(context).await?);
        if !lost.is_empty() {
            let cause = error!(
                SchemaMismatch,
                "writing over this input would lose what its schema leaves out: {lost}"
            );
            return Err(cause.in_file(path));
        }
    }
    Ok(Arc::new(output))
}
