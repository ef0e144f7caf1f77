//! A plan whose columns have ids, and the rules for where a filter or a limit may go in it.

use std::ops::Range;

use foldhash::HashSet;
use spillway_engine::expr::{Literal, Operation};
use spillway_engine::join::JoinKind;
use spillway_page::Field;

use crate::plan::{Algorithm, Script, SortKey, Term};

/// Unique in a query.
pub type Id = usize;
pub type Ids = HashSet<Id>;

/// A column, under the name that it has at some step.
#[derive(Clone)]
pub struct Named {
    pub id: Id,
    pub name: String,
}

pub struct Query {
    pub pipeline: Pipeline,
    pub outputs: Vec<Named>,
    /// For each output, the column of a table that it is written to. Empty for other results.
    pub targets: Vec<Field>,
}

pub struct Pipeline {
    /// An index into [`Plan::sources`](crate::plan::Plan::sources).
    pub source: usize,
    /// The source's fields that are read, and the id of each.
    pub fields: Vec<(usize, Id)>,
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub operator: Operator,
    /// The columns that later nodes need. Pruning fills it.
    pub needed: Ids,
}

pub enum Operator {
    Filter(Term<Named>),
    /// Adds columns.
    Compute(Vec<(Named, Term<Named>)>),
    /// `after` has become a filter already, and is kept only to tell where in a tree to start.
    Sort {
        keys: Vec<SortKey<Named>>,
        after: Vec<(Named, Literal)>,
    },
    Limit(Window),
    Join(Box<Join>),
    Union(Union),
    /// One whole row for each value of the keys.
    Distinct {
        keys: Vec<Named>,
        keeps_last: bool,
    },
    Top {
        keys: Vec<Named>,
        order: Vec<SortKey<Named>>,
        count: usize,
    },
    Explode {
        list: Named,
        element: Named,
    },
    /// `outputs` is empty for a filter.
    Script {
        script: Script,
        inputs: Vec<Named>,
        outputs: Vec<Named>,
    },
    Aggregate {
        keys: Vec<Named>,
        columns: Vec<(Named, Term<Named>)>,
    },
}

pub struct Join {
    pub right: Pipeline,
    pub right_ids: Range<Id>,
    /// Pairs of a left and a right value that must be equal.
    pub on: Vec<[Term<Named>; 2]>,
    /// What else must hold.
    pub condition: Option<Term<Named>>,
    pub kind: JoinKind,
    pub using: Option<Algorithm>,
    pub block_pages: Option<usize>,
}

/// The pipeline's own rows and then those of others, or all of them merged in an order.
pub struct Union {
    pub others: Vec<Pipeline>,
    /// Each output, and its column in each input.
    pub columns: Vec<(Named, Vec<Named>)>,
    /// Over the outputs.
    pub order: Vec<SortKey<Named>>,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub skip: u64,
    pub take: Option<u64>,
}

impl Window {
    /// How many rows of the input it reaches.
    pub fn end(self) -> Option<u64> {
        self.take.map(|take| take.saturating_add(self.skip))
    }

    fn then(self, next: Self) -> Self {
        let left = self.take.map(|take| take.saturating_sub(next.skip));
        Self {
            skip: self.skip.saturating_add(next.skip),
            take: left.into_iter().chain(next.take).min(),
        }
    }
}

impl Pipeline {
    /// The source and the field that a column is, unless it is computed.
    pub fn origin(&self, id: Id) -> Option<(usize, usize)> {
        let in_joined = |node: &Node| {
            if let Operator::Join(join) = &node.operator { join.right.origin(id) } else { None }
        };
        let own =
            self.fields.iter().find(|&&(_, own)| own == id).map(|&(field, _)| (self.source, field));
        own.or_else(|| self.nodes.iter().find_map(in_joined))
    }

    /// The field of the pipeline's own source that a column is.
    pub fn field_of(&self, column: &Named) -> Option<usize> {
        self.fields.iter().find(|&&(_, id)| id == column.id).map(|&(field, _)| field)
    }

    pub fn add(&mut self, operator: Operator) {
        self.insert(self.nodes.len(), operator);
    }

    fn insert(&mut self, at: usize, operator: Operator) {
        self.nodes.insert(at, Node { operator, needed: Ids::default() });
    }

    /// Goes before any computing, and so straight after a sort that it can make a top-k.
    pub fn add_limit(&mut self, window: Window) {
        let computing = self
            .nodes
            .iter()
            .rev()
            .take_while(|node| matches!(node.operator, Operator::Compute(_)));
        let at = self.nodes.len() - computing.count();
        match self.nodes[..at].last_mut().map(|node| &mut node.operator) {
            Some(Operator::Limit(earlier)) => *earlier = earlier.then(window),
            _ => self.insert(at, Operator::Limit(window)),
        }
    }

    /// Puts each part of an `and` as early as it can go.
    pub fn add_filter(&mut self, condition: Term<Named>) {
        /// Each part becomes an operator, and a long chain of those would be a deep stack.
        const MAX_PARTS: usize = 8;
        match condition {
            Term::Call(Operation::And, parts) if parts.len() <= MAX_PARTS => {
                parts.into_iter().for_each(|part| self.place_filter(part));
            }
            whole => self.place_filter(whole),
        }
    }

    fn place_filter(&mut self, condition: Term<Named>) {
        let used: Ids = condition.columns().map(|column| column.id).collect();
        // A condition that can fail must not see rows that were to be removed before it.
        let is_harmless = !condition.can_fail();
        let mut at = self.nodes.len();
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            match &mut node.operator {
                Operator::Filter(_) if is_harmless => continue,
                Operator::Sort { .. } => {}
                Operator::Compute(columns)
                    if columns.iter().all(|(column, _)| !used.contains(&column.id)) => {}
                Operator::Explode { element, .. } if is_harmless && !used.contains(&element.id) => {
                }
                Operator::Join(join) if is_harmless => {
                    let Join { right, right_ids, kind, .. } = &mut **join;
                    let from_right = used.iter().filter(|id| right_ids.contains(id)).count();
                    if from_right > 0 && from_right == used.len() && !kind.keeps_unmatched_left() {
                        return right.place_filter(condition);
                    } else if from_right > 0 || kind.keeps_unmatched_right() {
                        break;
                    }
                }
                _ => break,
            }
            at = index;
        }
        while self.nodes.get(at).is_some_and(|node| matches!(node.operator, Operator::Filter(_))) {
            at += 1;
        }
        self.insert(at, Operator::Filter(condition));
    }
}
