//! The engine's threads, which run the futures of all queries as short steps.

mod line;
mod worker;

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::JoinHandle;

use async_task::{ScheduleInfo, Task, WithInfo};
use futures_lite::FutureExt;
use parking_lot::{Condvar, Mutex};
use spillway_engine::{Executor, Work};
use spillway_page::memory::Pool;
use spillway_page::{Error, Result, error};

pub use line::QueryId;
use line::{Line, Query};
pub use worker::SPIN;

pub struct Scheduler {
    pool: Arc<Pool>,
    max_threads: usize,
    state: Mutex<State>,
    work_added: Condvar,
    /// Whether a thread is watching for work without sleeping. Clearing it calls that thread.
    is_spinning: AtomicBool,
}

struct State {
    line: Line,
    next_id: QueryId,
    threads: Vec<JoinHandle<()>>,
    live_threads: usize,
    is_closed: bool,
    on_closed: Vec<Box<dyn FnOnce() + Send>>,
}

impl Scheduler {
    pub fn new(pool: Arc<Pool>, max_threads: usize) -> Arc<Self> {
        let state = State {
            line: Line::new(),
            next_id: 0,
            threads: Vec::new(),
            live_threads: 0,
            is_closed: false,
            on_closed: Vec::new(),
        };
        Arc::new(Self {
            pool,
            max_threads,
            state: Mutex::new(state),
            work_added: Condvar::new(),
            is_spinning: false.into(),
        })
    }

    pub fn active_queries(&self) -> usize {
        self.state.lock().line.queries.len()
    }

    /// Starts a query. `on_end` is called once it holds nothing, or not at all if this fails.
    pub fn start<F>(
        self: &Arc<Self>,
        run: impl FnOnce(Arc<dyn Executor>) -> F + Send + 'static,
        on_end: impl FnOnce(Result<u64>) + Send + 'static,
    ) -> Result<QueryId>
    where
        F: Future<Output = Result<u64>> + Send,
    {
        let mut state = self.state.lock();
        if state.is_closed {
            return Err(closed());
        } else if state.live_threads == 0 {
            self.add_thread(&mut state).map_err(|error| Error::io("start a thread", error))?;
        }
        let id = state.next_id;
        state.next_id += 1;
        state.line.queries.insert(id, Query::new(Box::new(on_end)));
        drop(state);

        let handle = Arc::new(Handle { scheduler: self.clone(), id });
        let executor = handle.clone();
        let root = handle.spawn(Box::pin(async move {
            let outcome = catching_panics(async { run(executor.clone()).await }).await;
            executor.scheduler.settle(id, outcome);
            Ok(())
        }));
        let mut state = self.state.lock();
        match state.line.queries.get_mut(&id).filter(|query| query.outcome.is_none()) {
            Some(query) => query.root = Some(root),
            None => drop(state),
        }
        Ok(id)
    }

    pub fn cancel(&self, id: QueryId) {
        self.settle(id, Err(error!(Closed, "the query was cancelled")));
    }

    /// Gives a query its outcome, and has its futures dropped. The first failure counts, unless the
    /// work was finished all the same.
    fn settle(&self, id: QueryId, outcome: Result<u64>) {
        let root = self.state.lock().line.queries.get_mut(&id).and_then(|query| {
            if query.outcome.is_none() || outcome.is_ok() {
                query.outcome = Some(outcome);
            }
            query.root.take()
        });
        // This schedules the root one last time, and so needs the lock.
        drop(root);
    }

    /// Fails all queries, and calls `on_closed` once they have ended.
    pub fn close(&self, on_closed: impl FnOnce() + Send + 'static) {
        let mut state = self.state.lock();
        state.is_closed = true;
        if state.live_threads == 0 {
            drop(state);
            return on_closed();
        }
        state.on_closed.push(Box::new(on_closed));
        let running: Vec<_> = state.line.queries.keys().copied().collect();
        drop(state);
        running.into_iter().for_each(|id| self.settle(id, Err(closed())));
        self.work_added.notify_all();
    }

    /// Blocks until the threads have ended, after [`Scheduler::close`].
    pub fn join(&self) {
        let take_thread = || self.state.lock().threads.pop();
        while let Some(thread) = take_thread() {
            // Its panic, if any, has been printed, and there is no one left to tell.
            let _ = thread.join();
        }
    }
}

pub fn closed() -> Error {
    error!(Closed, "the database is closed")
}

pub fn panicked(panic: &(dyn Any + Send)) -> Error {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    error!(Internal, "a bug in Spillway: {}", message.unwrap_or("a panic"))
}

async fn catching_panics<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(panicked(&*panic)))
}

/// One query's way to the threads.
#[derive(Clone)]
struct Handle {
    scheduler: Arc<Scheduler>,
    id: QueryId,
}

/// Counts a future until it is dropped.
struct Live(Handle);

impl Drop for Live {
    fn drop(&mut self) {
        self.0.scheduler.state.lock().line.query(self.0.id).live_futures -= 1;
    }
}

impl Executor for Handle {
    fn spawn(&self, work: Work) -> Task<Result<()>> {
        self.scheduler.state.lock().line.query(self.id).live_futures += 1;
        let (live, Self { scheduler, id }) = (Live(self.clone()), self.clone());
        let future = async move {
            let _live = live;
            catching_panics(work).await
        };
        let schedule = move |runnable, info: ScheduleInfo| {
            let mut state = scheduler.state.lock();
            state.line.push(id, runnable);
            // A future that yields leaves its own thread free to take it again.
            if !info.woken_while_running {
                scheduler.call_thread(&mut state);
            }
        };
        let (runnable, task) = async_task::spawn(future, WithInfo(schedule));
        runnable.schedule();
        task
    }
}
