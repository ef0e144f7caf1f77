//! What reading a file with no schema finds out, for messages and for the command line.

use serde::Serialize;
use spillway_page::{Field, Result, Type};

use super::CsvFile;
use super::cells::Cells;
use super::files::Sheet;
use super::layout::Layout;
use super::values::Evidence;
use crate::Reader;

const KEPT_CHARACTERS: usize = 60;

/// `lib/plan.ts` has its twin.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub delimiter: char,
    /// The lines above the header.
    pub skipped_lines: u64,
    /// The names as the header has them.
    pub header: Vec<String>,
    /// The names by which a schema finds the same columns.
    pub names: Vec<String>,
    pub inferred: Vec<Inferred>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inferred {
    #[serde(flatten)]
    pub field: Field,
    pub odd_cell: Option<OddCell>,
}

/// The cell that makes a column text: the first that no other type holds along with those before.
#[derive(Clone, Debug, Serialize)]
pub struct OddCell {
    pub file: String,
    pub line: u64,
    /// Cut short if it is long.
    pub text: String,
}

impl CsvFile {
    /// Describes the first file of a source that has no schema, and the `wanted` fields, which are
    /// settled.
    pub async fn survey(&self, wanted: &[usize]) -> Result<Survey> {
        let mut inferred = Vec::new();
        for &field in wanted {
            let odd_cell = self.odd_cell(field).await?;
            inferred.push(Inferred { field: self.fields()[field].clone(), odd_cell });
        }
        let Layout { syntax, names, skipped_lines, .. } = &*self.files.first;
        Ok(Survey {
            delimiter: syntax.delimiter.into(),
            skipped_lines: *skipped_lines,
            header: names.written.clone(),
            names: names.unique.clone(),
            inferred,
        })
    }

    /// The cell that made an inferred field text, if it is text. It reads on one lane, and only up
    /// to that cell. Inference itself thus need not keep any order.
    pub async fn odd_cell(&self, field: usize) -> Result<Option<OddCell>> {
        let conventions = &self.files.conventions;
        let (mut evidence, mut found) = (Evidence::new(conventions), None);
        let visit = |sheet: &Sheet, cells: &Cells| {
            let column = sheet.columns[field];
            let texts = cells.column(column, &conventions.nulls)?;
            found = evidence.weigh(&texts, conventions).map(|row| {
                let cell = String::from_utf8_lossy(texts.texts().get(row));
                let text = cell.chars().take(KEPT_CHARACTERS).collect();
                let file = sheet.chunker.file.name.clone();
                OddCell { file, line: cells.line_of(row as u32, column), text }
            });
            Ok(found.is_none())
        };
        if self.fields()[field].ty == Type::String {
            self.files.walk(self.files.all(), visit).await?;
        }
        Ok(found)
    }
}
