//! Materialized queries. They are all on disk, so they take none of the budget while they wait.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use spillway_engine::Tape;
use spillway_page::record::KeyPart;
use spillway_page::{Result, error};

use crate::plan::{Plan, Source};

pub type TempId = u32;

pub struct Temp {
    pub tape: Tape,
    /// What its rows are known to be sorted by.
    pub order: Vec<KeyPart>,
}

#[derive(Default)]
pub struct Temps(Mutex<HashMap<TempId, Arc<Temp>>>);

impl Temps {
    pub fn add(&self, id: TempId, temp: Temp) {
        self.0.lock().insert(id, Arc::new(temp));
    }

    /// The queries that are reading it go on.
    pub fn remove(&self, id: TempId) {
        self.0.lock().remove(&id);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Those that a plan reads.
    pub fn pin(&self, plan: &Plan) -> Result<HashMap<TempId, Arc<Temp>>> {
        let ids = plan.sources().into_iter().filter_map(|source| match source {
            Source::Temp { id, .. } => Some(*id),
            _ => None,
        });
        let pinned = |id| Some((id, self.0.lock().get(&id)?.clone()));
        ids.map(pinned)
            .collect::<Option<_>>()
            .ok_or_else(|| error!(Closed, "the temporary table is closed"))
    }
}
