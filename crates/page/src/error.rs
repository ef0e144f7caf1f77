//! The one error type: a code, a cause and, where there is one, a place.

use std::fmt;

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    /// Wrong use, which JavaScript sees as a `TypeError`.
    Type,
    /// Wrong use, which JavaScript sees as a `RangeError`.
    Range,
    BadInput,
    SchemaMismatch,
    DuplicateKey,
    Overflow,
    Limit,
    Locked,
    ReadOnly,
    Corrupt,
    Io,
    Closed,
    Internal,
    /// Not a fault: a `limit` has all its rows, and unwinds the operators that feed it.
    Enough,
    /// Not a fault: a read on the caller's thread would have to wait for the disk.
    Uncached,
}

/// Boxed, so that a `Result` stays small in the hot loops.
#[derive(Clone, Debug)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug, Serialize)]
struct Detail {
    code: Code,
    #[serde(skip)]
    cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<String>,
    /// The way to the fault inside a nested value, as JavaScript would write it.
    #[serde(skip)]
    path: String,
}

impl Error {
    #[cold]
    pub fn new(code: Code, cause: impl Into<String>) -> Self {
        let (file, line, row, column, path) = Default::default();
        Self(Box::new(Detail { code, cause: cause.into(), file, line, row, column, path }))
    }

    #[cold]
    pub fn io(doing: impl fmt::Display, error: std::io::Error) -> Self {
        Self::new(Code::Io, format!("cannot {doing}: {error}"))
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file = Some(file.to_string());
        self
    }

    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn at_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    pub fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.to_owned());
        self
    }

    /// Puts a step at the start of the path.
    #[cold]
    pub fn in_item(mut self, index: usize) -> Self {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }

    #[cold]
    pub fn in_field(mut self, name: &str) -> Self {
        let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let step = if is_word { format!(".{name}") } else { format!("[{name:?}]") };
        self.0.path.insert_str(0, &step);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Detail { cause, file, line, row, column, path, .. } = &*self.0;
        let place = [
            file.clone(),
            line.map(|line| format!("line {line}")),
            row.map(|row| format!("row {row}")),
            column.as_ref().map(|column| format!("column {column:?}")),
            (!path.is_empty()).then(|| format!("at {path}")),
        ];
        let place: Vec<_> = place.into_iter().flatten().collect();
        if place.is_empty() {
            f.write_str(cause)
        } else {
            write!(f, "{}: {cause}", place.join(", "))
        }
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct WithMessage<'a> {
            message: String,
            #[serde(flatten)]
            detail: &'a Detail,
        }
        WithMessage { message: self.to_string(), detail: &self.0 }.serialize(serializer)
    }
}

/// Makes an [`Error`] from a [`Code`] and a format string.
#[macro_export]
macro_rules! error {
    ($code:ident, $($cause:tt)+) => {
        $crate::Error::new($crate::Code::$code, format!($($cause)+))
    };
}
