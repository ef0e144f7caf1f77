//! NDJSON inputs whose columns are known.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Context, Source};
use spillway_page::{Field, Result};

use super::infer;
use super::scan::{Layout, Scan};
use crate::{BadRows, Inputs, Opening, Reader};

/// A guess at the bytes of a value and what surrounds its name.
const MEMBER_BYTES: usize = 14;

pub struct NdjsonReader {
    inputs: Inputs,
    bad_rows: Option<BadRows>,
    fields: Vec<Field>,
    /// The number of rows, which is known if the fields were inferred.
    rows: Option<u64>,
}

impl NdjsonReader {
    /// With no schema it reads all the input, since any row can bring another column.
    pub async fn open(context: &Arc<Context>, opening: Opening) -> Result<Self> {
        let Opening { inputs, columns, bad_rows } = opening;
        if let Some(fields) = columns {
            return Ok(Self { inputs, bad_rows, fields, rows: None });
        }
        context.progress.total_bytes.fetch_add(inputs.bytes().unwrap_or(0), Relaxed);
        let (fields, rows) = infer::columns(context, &inputs, bad_rows.is_some()).await?;
        Ok(Self { inputs, bad_rows, fields, rows: Some(rows) })
    }
}

#[async_trait]
impl Reader for NdjsonReader {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimate(&self) -> Option<u64> {
        let row_bytes: usize =
            self.fields.iter().map(|field| field.name.len() + MEMBER_BYTES).sum();
        self.rows.or_else(|| self.inputs.bytes()?.checked_div(row_bytes as u64))
    }

    async fn unread(&self, context: &Arc<Context>) -> Result<Vec<String>> {
        if self.is_untyped() {
            return Ok(Vec::new());
        }
        context.progress.total_bytes.fetch_add(self.inputs.bytes().unwrap_or(0), Relaxed);
        let (all, _) = infer::columns(context, &self.inputs, self.bad_rows.is_some()).await?;
        let is_unread = |name: &String| self.fields.iter().all(|field| field.name != *name);
        Ok(all.into_iter().map(|field| field.name).filter(is_unread).collect())
    }

    fn is_untyped(&self) -> bool {
        self.rows.is_some()
    }

    fn assume(&mut self, field: usize, like: &Field) {
        (self.fields[field].ty, self.fields[field].nullable) = (like.ty, like.nullable);
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        let checks_all = self.bad_rows.is_some() && !self.is_untyped();
        let others = (0..self.fields.len()).filter(|field| checks_all && !wanted.contains(field));
        let fields = wanted.iter().copied().chain(others).map(|field| self.fields[field].clone());
        let layout = Arc::new(Layout::new(fields.collect(), wanted.len(), self.bad_rows.clone()));
        self.inputs.scan(move |file, _| {
            let scan = Scan { file, layout: layout.clone(), screens: Vec::new() };
            std::future::ready(Ok(Box::new(scan) as Box<dyn Source>))
        })
    }
}
