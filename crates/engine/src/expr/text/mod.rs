//! Operations on strings. They do what JavaScript's methods do, but count in code points.

mod case;
mod concat;
mod cut;
mod pattern;
mod search;
mod split;

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use spillway_page::{Batch, Column, Result, Texts, Type, error};

use super::kernel::any_null;
use super::{Expr, Kind};
use pattern::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TextOperation {
    Lower,
    Upper,
    Trim,
    Length,
    Slice,
    Concat,
    Includes,
    StartsWith,
    EndsWith,
    Matches,
    Split,
    SplitByPattern,
}

impl TextOperation {
    /// The method that a user called.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Upper => "upper",
            Self::Trim => "trim",
            Self::Length => "length",
            Self::Slice => "slice",
            Self::Concat => "concat",
            Self::Includes => "includes",
            Self::StartsWith => "startsWith",
            Self::EndsWith => "endsWith",
            Self::Matches => "matches",
            Self::Split | Self::SplitByPattern => "split",
        }
    }

    pub(super) fn call(self, mut operands: Vec<Expr>) -> Result<Expr> {
        let pattern = match self {
            Self::Matches | Self::SplitByPattern => {
                Some(Arc::new(Pattern::new(&take_option(&mut operands)?)?))
            }
            _ => None,
        };
        let checked = operands.into_iter().enumerate().map(|(at, operand)| match self {
            Self::Slice if at > 0 => self.position(operand),
            _ => self.string(operand),
        });
        let ty = match self {
            Self::Lower | Self::Upper | Self::Trim | Self::Slice | Self::Concat => Type::String,
            Self::Length => Type::Int,
            Self::Includes | Self::StartsWith | Self::EndsWith | Self::Matches => Type::Boolean,
            Self::Split | Self::SplitByPattern => Type::list(Type::String, false),
        };
        let kind = Kind::Text(TextCall { operation: self, pattern });
        Ok(Expr::over(kind, ty, checked.collect::<Result<_>>()?))
    }

    fn string(self, operand: Expr) -> Result<Expr> {
        match operand.ty {
            Type::String | Type::Null => operand.cast(Type::String),
            _ => Err(error!(Type, "{} needs a string, not {operand}", self.name())),
        }
    }

    fn position(self, operand: Expr) -> Result<Expr> {
        match operand.ty {
            ty if ty.is_integer() || ty == Type::Null => Ok(operand),
            _ => Err(error!(Type, "{} needs whole numbers, not {operand}", self.name())),
        }
    }
}

/// Removes the last operand, a literal string that says how the operation is done.
pub(super) fn take_option(operands: &mut Vec<Expr>) -> Result<String> {
    let option = operands.pop();
    let text = option.as_ref().and_then(Expr::as_text);
    text.map(|text| as_str(text).to_owned()).ok_or_else(|| error!(Type, "expected a plain string"))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TextCall {
    pub operation: TextOperation,
    pattern: Option<Arc<Pattern>>,
}

impl TextCall {
    pub fn evaluate(&self, operands: &[Expr], batch: &Batch) -> Result<Column> {
        use TextOperation::*;
        let columns = operands.iter().map(|operand| operand.evaluate(batch));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let nulls = any_null(&columns)?;
        let (texts, other) = (columns[0].texts(), || columns[1].texts());
        match self.operation {
            Lower => Ok(Column::new(case::convert::<case::Lower>(texts)?, nulls)),
            Upper => Ok(Column::new(case::convert::<case::Upper>(texts)?, nulls)),
            Trim => cut::trim(texts, nulls),
            Length => cut::length(texts, nulls),
            Slice => cut::slice(texts, columns[1].ints(), columns.get(2).map(Column::ints), nulls),
            Concat => concat::concat(&columns, nulls),
            Includes => match operands[1].as_text() {
                Some(needle) => search::includes_constant(texts, needle, nulls),
                None => search::includes(texts, other(), nulls),
            },
            StartsWith => search::starts_with(texts, other(), nulls),
            EndsWith => search::ends_with(texts, other(), nulls),
            Matches => search::matches(texts, self.pattern(), nulls),
            Split => match operands[1].as_text() {
                Some(separator) => split::by_constant(texts, separator, nulls),
                None => split::by_column(texts, other(), nulls),
            },
            SplitByPattern => split::by_pattern(texts, self.pattern(), nulls),
        }
    }

    fn pattern(&self) -> &Pattern {
        self.pattern.as_ref().expect("the operation was made with a pattern")
    }
}

fn as_str(text: &[u8]) -> &str {
    simdutf8::basic::from_utf8(text).expect("strings are checked as they come in")
}

/// The stretch of their data that holds all the texts, if they lie so close that reading it whole
/// is faster than reading each.
fn dense_range(texts: &Texts) -> Option<Range<usize>> {
    /// About what a vector loop reads in the time that it takes to start on a text.
    const GAP_PER_ROW: usize = 96;
    let (mut start, mut end) = (u32::MAX, 0);
    for span in texts.spans.iter() {
        start = start.min(if span.len == 0 { u32::MAX } else { span.start });
        end = end.max(span.start + span.len);
    }
    let range = start.min(end) as usize..end as usize;
    (range.len() <= texts.total_len() + GAP_PER_ROW * texts.spans.len()).then_some(range)
}

/// Whether every code point is one byte.
fn is_ascii(texts: &Texts) -> bool {
    dense_range(texts).is_some_and(|range| texts.data[range].is_ascii())
        || texts.iter().all(<[u8]>::is_ascii)
}

fn starts_code_point(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// Where each code point starts.
fn code_point_starts(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    (0..text.len()).filter(|&at| starts_code_point(text[at]))
}
