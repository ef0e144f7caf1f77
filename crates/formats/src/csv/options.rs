//! What the caller says of a file. What it leaves out is found from the file.

use serde::Deserialize;
use spillway_page::Field;
use spillway_page::text::DecimalMark;

use super::structure::Syntax;

/// `lib/plan.ts` has its twin.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CsvOptions {
    /// ASCII.
    pub delimiter: Option<char>,
    pub header: bool,
    pub skip: Option<u64>,
    pub trim: Option<bool>,
    pub skip_empty_rows: Option<bool>,
    pub nulls: Option<Vec<String>>,
    pub decimal: Option<DecimalMark>,
    pub date_format: Option<String>,
    pub time_zone: Option<String>,
    /// For the command line, which orders by a cell's value and writes its text. The last fields of
    /// the schema are the values of these others, which then keep even the words of `nulls`.
    pub twins: Option<Vec<usize>>,
}

impl CsvOptions {
    /// The fields that the file has a column for each of.
    pub(super) fn without_twins<'a>(&self, fields: &'a [Field]) -> &'a [Field] {
        &fields[..fields.len() - self.twins.as_ref().map_or(0, Vec::len)]
    }

    /// The rules for looking at the top of a file.
    pub(super) fn first_syntax(&self, delimiter: u8) -> Syntax {
        Syntax {
            delimiter,
            is_padded: self.trim.unwrap_or(self.header),
            skips_blank_lines: true,
            skips_empty_rows: false,
            is_tolerant: false,
        }
    }
}
