//! NDJSON inputs whose columns are known.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_engine::{Context, Source};
use spillway_page::{Field, Result};

use super::guess::Trial;
use super::infer::{self, Evidence};
use super::scan::{Layout, Scan};
use crate::{BadRows, Guess, Inputs, Opening, Reader};

/// A guess at the bytes of a value and what surrounds its name.
const MEMBER_BYTES: usize = 14;

pub struct NdjsonReader {
    inputs: Inputs,
    bad_rows: Option<BadRows>,
    fields: Vec<Field>,
    basis: Basis,
}

/// Where the fields come from.
enum Basis {
    Schema,
    /// There are none yet. Any row can bring another, so finding them is a pass.
    Unknown,
    Head(Evidence),
    Trial(Arc<Trial>),
    Whole {
        rows: u64,
    },
}

impl NdjsonReader {
    pub fn new(Opening { inputs, columns, bad_rows }: Opening) -> Self {
        let basis = if columns.is_some() { Basis::Schema } else { Basis::Unknown };
        Self { inputs, bad_rows, fields: columns.unwrap_or_default(), basis }
    }
}

#[async_trait]
impl Reader for NdjsonReader {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    async fn find_names(&mut self, context: &Arc<Context>) -> Result<()> {
        if self.is_untyped() {
            let all = infer::of_all(context, &self.inputs, self.bad_rows.is_some()).await?;
            (self.fields, self.basis) = (all.columns(), Basis::Whole { rows: all.rows });
        }
        Ok(())
    }

    async fn guess_names(&mut self, context: &Arc<Context>) -> Result<()> {
        if self.is_untyped() {
            let head = infer::of_head(context, &self.inputs).await?;
            (self.fields, self.basis) = (head.columns(), Basis::Head(head));
        }
        Ok(())
    }

    fn needs_pass(&self, _wanted: &[usize]) -> bool {
        matches!(self.basis, Basis::Unknown | Basis::Head(_))
    }

    async fn guess(&mut self, wanted: &[usize]) -> Result<Option<Box<dyn Guess>>> {
        let Basis::Head(head) = &mut self.basis else { return Ok(None) };
        let trial = Arc::new(Trial {
            inputs: self.inputs.clone(),
            head: std::mem::take(head),
            wanted: wanted.to_vec(),
            is_complete: false.into(),
        });
        self.basis = Basis::Trial(trial.clone());
        Ok(Some(Box::new(trial)))
    }

    fn estimate(&self) -> Option<u64> {
        let row_bytes: usize =
            self.fields.iter().map(|field| field.name.len() + MEMBER_BYTES).sum();
        match self.basis {
            Basis::Whole { rows } => Some(rows),
            _ => self.inputs.bytes()?.checked_div(row_bytes as u64),
        }
    }

    async fn unread(&self, context: &Arc<Context>) -> Result<Vec<String>> {
        if self.is_untyped() {
            return Ok(Vec::new());
        }
        let all = infer::of_all(context, &self.inputs, self.bad_rows.is_some()).await?.columns();
        let is_unread = |name: &String| self.fields.iter().all(|field| field.name != *name);
        Ok(all.into_iter().map(|field| field.name).filter(is_unread).collect())
    }

    fn is_untyped(&self) -> bool {
        !matches!(self.basis, Basis::Schema)
    }

    fn assume(&mut self, field: usize, like: &Field) {
        (self.fields[field].ty, self.fields[field].nullable) = (like.ty, like.nullable);
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        let (checked, trial) = match &self.basis {
            Basis::Schema if self.bad_rows.is_some() => ((0..self.fields.len()).collect(), None),
            Basis::Trial(trial) => (trial.wanted.clone(), Some(trial.clone())),
            _ => (Vec::new(), None),
        };
        let others = checked.into_iter().filter(|field| !wanted.contains(field));
        let columns = (wanted.iter().copied().chain(others).collect(), wanted.len());
        let layout = Arc::new(Layout::new(&self.fields, columns, self.bad_rows.clone(), trial));
        let count = self.inputs.len();
        self.inputs.scan(move |file, index| {
            let (layout, is_last) = (layout.clone(), index + 1 == count);
            let scan = Scan { file, layout, is_last, screens: Vec::new() };
            std::future::ready(Ok(Box::new(scan) as Box<dyn Source>))
        })
    }
}
