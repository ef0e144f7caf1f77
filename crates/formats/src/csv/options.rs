//! What the caller says of a file. What it leaves out is found from the file.

use serde::Deserialize;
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
}

impl CsvOptions {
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
