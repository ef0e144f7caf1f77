//! Saves the pass that infers a file's types, where the query reads all of it before its first row.
//!
//! The types are guessed from the first rows, and the query's own pass checks them. No row goes out
//! until they are confirmed, so a wrong guess costs only time.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::Context;
use spillway_formats::Guess;
use spillway_page::{Error, Field, Result, error};

use crate::exchange::Exchange;
use crate::files::FileInput;
use crate::input::Input;
use crate::plan::{OnBadRow, Plan, Source};
use crate::planner::{self, Opener, Purpose, Rows};

/// A pass over less takes too little time to be worth saving.
const MIN_BYTES: u64 = 4 << 20;

pub struct Guessing<'a> {
    pub context: &'a Arc<Context>,
    pub exchange: &'a Arc<Exchange>,
    pub plan: &'a Plan,
    pub only_counts: bool,
}

impl Guessing<'_> {
    /// The query's rows, or `None` if it has to start again with `inputs`, which are left as they are.
    pub async fn open(&self, inputs: &[Input]) -> Result<Option<(Rows, Vec<Field>)>> {
        if !inputs.iter().filter_map(Input::as_file).any(is_worthwhile)
            || !self.can_start_again(inputs)
        {
            return Ok(None);
        }
        let mut guesses = Vec::new();
        match self.attempt(&mut guesses).await {
            Ok(opened) => Ok(Some(opened)),
            Err(error) if !guesses.is_empty() && guesses.iter().all(|g| g.is_confirmed()) => {
                Err(error)
            }
            // Any other failure may come of a wrong type. If not, it will come again.
            Err(_) => {
                let progress = &self.context.progress;
                progress.total_bytes.store(progress.bytes_read.load(Relaxed), Relaxed);
                progress.rows_read.store(0, Relaxed);
                Ok(None)
            }
        }
    }

    /// Whether a second run would be the same, and the first would leave no trace.
    fn can_start_again(&self, inputs: &[Input]) -> bool {
        let is_strict = |source: &Source| matches!(source, Source::File(file) if matches!(file.on_bad_row, OnBadRow::Fail));
        !self.plan.has_scripts()
            && self.plan.sources().into_iter().all(is_strict)
            && !inputs.iter().any(Input::may_stall)
    }

    async fn attempt(&self, guesses: &mut Vec<Box<dyn Guess>>) -> Result<(Rows, Vec<Field>)> {
        let Self { context, exchange, .. } = *self;
        let mut files = Vec::new();
        for source in self.plan.sources() {
            let Source::File(file) = source else { unreachable!("all the sources are files") };
            let mut file = FileInput::open(context, exchange, file).await?;
            file.reader.guess_names(context).await?;
            files.push(file);
        }
        let fields: Vec<_> = files.iter().map(|file| file.reader.fields()).collect();
        let mut query = planner::resolve(self.plan, &fields)?;
        if self.only_counts {
            query.outputs.clear();
        }
        for (source, wanted) in &planner::prune(&mut query) {
            let FileInput { inputs, reader, .. } = &mut files[*source];
            context.progress.total_bytes.fetch_add(inputs.bytes().unwrap_or(0), Relaxed);
            if reader.needs_pass(wanted) {
                guesses.push(reader.guess(wanted).await?.ok_or_else(no_guess)?);
            } else {
                reader.settle(context, wanted).await?;
            }
        }
        if guesses.is_empty() {
            return Err(no_guess());
        }
        let inputs: Vec<_> = files.into_iter().map(Input::File).collect();
        let readable: Vec<_> = inputs.iter().map(Input::readable).collect();
        let (physical, fields) = planner::bind(&query, &readable, false)?;
        let (context, exchange) = (context.clone(), exchange.clone());
        let opener = Opener { context, inputs: inputs.into(), exchange, purpose: Purpose::Run };
        let rows = opener.open(physical).await?;
        for guess in guesses {
            if !guess.is_confirmed() {
                guess.confirm(self.context).await?;
            }
        }
        Ok((rows, fields))
    }
}

fn is_worthwhile(FileInput { inputs, reader, .. }: &FileInput) -> bool {
    inputs.bytes() >= Some(MIN_BYTES)
        && reader.needs_pass(&Vec::from_iter(0..reader.fields().len()))
}

fn no_guess() -> Error {
    error!(Internal, "there is no guess")
}
