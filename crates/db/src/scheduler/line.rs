//! Whose turn it is.
//!
//! The query at the front of the line has first call on every thread for a slice of time, and then
//! goes to the back. Threads that it leaves idle serve the others, but only those that are in
//! memory or fit there: so queries that do not fit together take turns, and do not thrash.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_task::{Runnable, Task};
use spillway_page::Result;
use spillway_page::memory::Account;

const TIME_SLICE: Duration = Duration::from_millis(5);

pub type QueryId = u64;

pub struct Query {
    /// Opened by the first step, since the caller's thread must not wait for the pool.
    pub account: Option<Arc<Account>>,
    pub root: Option<Task<Result<()>>>,
    /// Once this is set, the query's futures are dropped rather than run.
    pub outcome: Option<Result<u64>>,
    pub live_futures: usize,
    pub on_end: Box<dyn FnOnce(Result<u64>) + Send>,
    ready: VecDeque<Runnable>,
    running: usize,
}

impl Query {
    pub fn new(on_end: Box<dyn FnOnce(Result<u64>) + Send>) -> Self {
        Self {
            account: None,
            root: None,
            outcome: None,
            live_futures: 0,
            on_end,
            ready: VecDeque::new(),
            running: 0,
        }
    }

    fn is_idle(&self) -> bool {
        self.ready.is_empty() && self.running == 0
    }

    fn may_overtake(&self) -> bool {
        self.outcome.is_some() || self.account.as_ref().is_none_or(|account| account.fits())
    }
}

pub struct Line {
    pub queries: HashMap<QueryId, Query>,
    /// The queries that are not idle.
    waiting: VecDeque<QueryId>,
    slice_start: Instant,
}

impl Line {
    pub fn new() -> Self {
        Self { queries: HashMap::new(), waiting: VecDeque::new(), slice_start: Instant::now() }
    }

    pub fn query(&mut self, id: QueryId) -> &mut Query {
        self.queries.get_mut(&id).expect("a query outlives its futures")
    }

    pub fn push(&mut self, id: QueryId, runnable: Runnable) {
        if self.query(id).is_idle() {
            self.waiting.push_back(id);
        }
        self.query(id).ready.push_back(runnable);
    }

    /// The query whose future should run next.
    pub fn peek(&self) -> Option<QueryId> {
        let can_run = |(place, id): &(usize, &QueryId)| {
            let query = &self.queries[id];
            !query.ready.is_empty() && (*place == 0 || query.may_overtake())
        };
        self.waiting.iter().enumerate().find(can_run).map(|(_, &id)| id)
    }

    /// Takes a future to run. [`Line::finish`] must follow.
    pub fn pop(&mut self) -> Option<(QueryId, Runnable)> {
        if self.waiting.len() > 1 && self.slice_start.elapsed() > TIME_SLICE {
            self.waiting.rotate_left(1);
            self.slice_start = Instant::now();
        }
        let id = self.peek()?;
        let query = self.query(id);
        query.running += 1;
        Some((id, query.ready.pop_front()?))
    }

    /// Gives the query if that was the end of it.
    pub fn finish(&mut self, id: QueryId) -> Option<Query> {
        let query = self.query(id);
        query.running -= 1;
        let is_over = query.live_futures == 0;
        if !query.is_idle() {
            return None;
        }
        self.waiting.retain(|&other| other != id);
        is_over.then(|| self.queries.remove(&id))?
    }
}
