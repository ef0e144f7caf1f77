//! A query as the facade wrote it. `lib/plan.ts` is its twin.

use std::num::NonZero;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use spillway_engine::aggregate::Function;
use spillway_engine::expr::{Literal, Operation};
use spillway_engine::join::JoinKind;
use spillway_formats::{Compression, Format, Style};
use spillway_page::record::KeyPart;
use spillway_page::{Field, Result, Type, error};
use spillway_store::write::Kind;
use spillway_store::{IndexSpec, TableId};

use crate::temps::TempId;

/// The facade limits how deep a plan is, to far more than JSON usually may be.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|cause| error!(Type, "the query cannot be read: {cause}"))
}

#[derive(Deserialize)]
pub struct Request {
    /// A plan and its output, or else a task.
    pub plan: Option<Plan>,
    pub output: Option<Output>,
    pub task: Option<Task>,
    /// Whether it reads the open transaction, or else the last commit.
    #[serde(default)]
    pub transaction: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    Verify,
    Backup(String),
    CreateIndex { table: TableId, index: IndexSpec },
}

impl Request {
    pub fn uses_tables(&self) -> bool {
        let reads_one =
            |plan: &Plan| plan.sources().iter().any(|source| matches!(source, Source::Table(_)));
        self.plan.as_ref().is_none_or(reads_one) || matches!(self.output, Some(Output::Write(_)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    Names,
    Schema,
    /// What the source, a CSV file, is like, with the types of these columns.
    Survey(Vec<String>),
    Count,
    Rows,
    Write(TableOutput),
    /// Becomes the temporary table of this id.
    Materialize(TempId),
    Cursor {
        /// Cuts a table into blocks of so many leaves.
        pages: Option<NonZero<u64>>,
    },
    Explain {
        analyze: bool,
    },
    File {
        /// `None` sends the bytes to the listener.
        path: Option<String>,
        compression: Option<Compression>,
        style: Style,
    },
}

#[derive(Deserialize)]
pub struct TableOutput {
    pub table: TableId,
    pub kind: Kind,
    /// The columns that become null if the plan lacks them.
    pub nulls: Vec<String>,
}

#[derive(Deserialize)]
pub struct Plan {
    pub source: Source,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    File(FileSource),
    Rows(RowsSource),
    Table(TableSource),
    Temp { id: TempId, columns: Vec<Field> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileSource {
    pub origin: FileOrigin,
    pub format: Format,
    /// `None` leaves them to the file.
    pub columns: Option<Vec<Field>>,
    pub encoding: Option<String>,
    pub on_bad_row: OnBadRow,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileOrigin {
    Paths(Vec<String>),
    Stream { name: String, inlet: u32 },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnBadRow {
    Fail,
    Skip,
    /// Sends them to this inlet's owner.
    Report(u32),
}

#[derive(Deserialize)]
pub struct TableSource {
    pub id: TableId,
    pub columns: Vec<Field>,
}

#[derive(Clone, Deserialize)]
pub struct RowsSource {
    pub inlet: u32,
    pub columns: Vec<Field>,
    pub length: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Where(Term),
    Select(Vec<(String, Term)>),
    Derive(Vec<(String, Term)>),
    Rename(Vec<(String, String)>),
    Omit(Vec<String>),
    OrderBy(Vec<SortKey>),
    /// A value for each key of the sort before it, and then for any columns that break its ties.
    After(Vec<(String, Literal)>),
    Limit(u64),
    Offset(u64),
    Join(Join),
    Concat(Plan),
    Merge {
        others: Vec<Plan>,
        order: Vec<SortKey>,
    },
    #[serde(rename_all = "camelCase")]
    Distinct {
        /// `None` is all the columns.
        keys: Option<Vec<String>>,
        keeps_last: bool,
    },
    Top {
        keys: Vec<String>,
        order: Vec<SortKey>,
        count: usize,
    },
    Explode(String),
    Script(Script),
    Aggregate {
        keys: Vec<String>,
        columns: Vec<(String, Term)>,
    },
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SortKey<C = String> {
    pub column: C,
    pub descending: bool,
    pub nulls_first: bool,
}

impl<C> SortKey<C> {
    /// The same direction, for the column at a position.
    pub fn part(&self, column: usize) -> KeyPart {
        KeyPart { column, descending: self.descending, nulls_first: self.nulls_first }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Join {
    pub right: Plan,
    pub on: Vec<(String, String)>,
    /// Its columns' names start with `l.` or `r.`.
    pub condition: Option<Term>,
    pub kind: JoinKind,
    pub suffix: Option<String>,
    pub using: Option<Algorithm>,
    pub block_pages: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    Hash,
    SortMerge,
    Index,
    NestedLoop,
    PageNestedLoop,
    BlockNestedLoop,
}

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hash => "hash",
            Self::SortMerge => "sort-merge",
            Self::Index => "index",
            Self::NestedLoop => "nested-loop",
            Self::PageNestedLoop => "page-nested-loop",
            Self::BlockNestedLoop => "block-nested-loop",
        }
    }

    pub fn needs_keys(self) -> bool {
        matches!(self, Self::Hash | Self::SortMerge | Self::Index)
    }
}

/// A step that JavaScript runs.
#[derive(Clone, Deserialize)]
pub struct Script {
    pub inlet: u32,
    pub name: String,
    /// What it gives, or `None` if it only tells which rows to keep.
    pub columns: Option<Vec<Field>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Aggregate {
    CountDistinct,
    Quantile,
    List,
    #[serde(untagged)]
    Folded(Function),
}

/// An expression that has no types yet, and whose columns are named by a `C`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Term<C = String> {
    Column(C),
    Literal(Literal),
    Call(Operation, Vec<Self>),
    In(Box<Self>, Vec<Literal>),
    Cast(Box<Self>, Type),
    Aggregate(Aggregate, Vec<Self>),
}

impl Plan {
    /// This plan and all those inside it, each before its own.
    fn plans(&self) -> Vec<&Self> {
        let inner = self.steps.iter().flat_map(|step| match step {
            Step::Join(Join { right: plan, .. }) | Step::Concat(plan) => std::slice::from_ref(plan),
            Step::Merge { others, .. } => others,
            _ => &[],
        });
        std::iter::once(self).chain(inner.flat_map(Self::plans)).collect()
    }

    pub fn sources(&self) -> Vec<&Source> {
        self.plans().into_iter().map(|plan| &plan.source).collect()
    }

    pub fn has_scripts(&self) -> bool {
        self.plans().iter().flat_map(|plan| &plan.steps).any(|step| matches!(step, Step::Script(_)))
    }
}

impl Source {
    /// `None` if they have to be inferred.
    pub fn fields(&self) -> Option<&[Field]> {
        match self {
            Self::File(file) => file.columns.as_deref(),
            Self::Rows(RowsSource { columns, .. })
            | Self::Table(TableSource { columns, .. })
            | Self::Temp { columns, .. } => Some(columns),
        }
    }
}

impl<C> Term<C> {
    pub fn map_columns<D>(&self, map: &impl Fn(&C) -> Result<D>) -> Result<Term<D>> {
        let boxed = |operand: &Self| operand.map_columns(map).map(Box::new);
        let all = |operands: &[Self]| {
            operands.iter().map(|operand| operand.map_columns(map)).collect::<Result<_>>()
        };
        Ok(match self {
            Self::Column(column) => Term::Column(map(column)?),
            Self::Literal(literal) => Term::Literal(literal.clone()),
            Self::Call(operation, operands) => Term::Call(*operation, all(operands)?),
            Self::In(operand, literals) => Term::In(boxed(operand)?, literals.clone()),
            Self::Cast(operand, ty) => Term::Cast(boxed(operand)?, *ty),
            Self::Aggregate(function, operands) => Term::Aggregate(*function, all(operands)?),
        })
    }

    /// This term and all those inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            match part {
                Self::Call(_, operands) | Self::Aggregate(_, operands) => pending.extend(operands),
                Self::In(operand, _) | Self::Cast(operand, _) => pending.push(operand),
                _ => {}
            }
            Some(part)
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = &C> {
        self.parts()
            .filter_map(|part| if let Self::Column(column) = part { Some(column) } else { None })
    }

    /// Joins conditions with `and`.
    pub fn all(mut conditions: Vec<Self>) -> Option<Self> {
        if conditions.len() > 1 {
            Some(Self::Call(Operation::And, conditions))
        } else {
            conditions.pop()
        }
    }

    /// Whether some values make it an error.
    pub fn can_fail(&self) -> bool {
        self.parts().any(|part| match part {
            Self::Call(operation, _) => operation.can_fail(),
            other => matches!(other, Self::Cast(..)),
        })
    }
}
