//! A plan that is ready to run. Its columns are positions in batches.

use spillway_engine::aggregate::{Fold, Whole};
use spillway_engine::expr::Expr;
use spillway_engine::join::Join;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Field, Type};
use spillway_store::read::Lookup;

use super::access::Demand;
pub use super::label::Label;
use super::logical::Window;
use crate::plan::{Algorithm, Script};

pub struct Physical {
    /// An index into the query's inputs.
    pub(super) source: usize,
    /// The source's fields that are read.
    pub(super) wanted: Vec<usize>,
    /// Used if the source is a table.
    pub(super) demand: Demand,
    /// `explain` shows the actions since the last label as one operator.
    pub(super) actions: Vec<(Action, Option<Label>)>,
}

pub enum Action {
    Filter(Expr),
    Project(Vec<(Option<String>, Expr)>),
    Sort {
        layout: Layout,
        top: Option<u64>,
    },
    Limit(Window),
    Join(Box<JoinAction>),
    Concat(Vec<Physical>),
    Merge {
        others: Vec<Physical>,
        layout: Layout,
    },
    Aggregate {
        types: Vec<Type>,
        folds: Vec<Fold>,
    },
    Number,
    Annotate {
        keys: Vec<usize>,
        operand: (Whole, usize),
    },
    Shortlist {
        types: Vec<Type>,
        keys: Vec<usize>,
        order: Vec<KeyPart>,
        count: usize,
    },
    FirstOfEach {
        keys: Vec<usize>,
        count: usize,
    },
    Explode {
        list: (usize, Type),
        kept: Vec<usize>,
    },
    /// `fields` are those of its input, and `wanted` those of its output that are read.
    Script {
        script: Script,
        fields: Vec<Field>,
        wanted: Vec<usize>,
    },
}

pub struct JoinAction {
    pub join: Join,
    pub right: Physical,
    pub using: Option<Algorithm>,
    pub block_pages: Option<usize>,
    /// A tree of the right side's table, and for each of its columns which of the keys it is.
    pub lookup: Option<(Lookup, Vec<usize>)>,
}
