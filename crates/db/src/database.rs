//! One budget and one set of threads, and the jobs that share them.

use std::sync::Arc;

use futures_lite::future::block_on;
use serde::Deserialize;
use serde_json::{Value, json};
use spillway_engine::{Context, Progress, Sizes};
use spillway_formats::frames::Frame;
use spillway_page::memory::Pool;
use spillway_page::{Disk, Result};
use spillway_store::{Location, Store, TableId};

use crate::exchange::{Event, Exchange, Listener};
use crate::execute::Execution;
use crate::inline::run_inline;
use crate::plan::{self, Request};
use crate::scheduler::{QueryId, Scheduler};
use crate::tables::{Clerk, LazyStore, Reader};
use crate::temps::{TempId, Temps};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    pub memory: usize,
    pub threads: usize,
    pub max_spill: Option<u64>,
    #[serde(flatten)]
    pub location: Location,
}

/// No method waits for a query or a writer, except [`Database::join`].
pub struct Database {
    sizes: Sizes,
    disk: Arc<Disk>,
    pool: Arc<Pool>,
    scheduler: Arc<Scheduler>,
    store: Arc<LazyStore>,
    clerk: Arc<Clerk>,
    temps: Arc<Temps>,
}

impl Database {
    pub fn new(options: Options) -> Self {
        let sizes = Sizes::new(options.memory, options.threads);
        let disk = Disk::new(options.location.temp_dir.clone(), options.max_spill);
        let pool = Pool::new(options.memory, disk.clone());
        let (scheduler, store) = (
            Scheduler::new(pool.clone(), sizes.lanes),
            LazyStore::new(pool.clone(), options.location),
        );
        Self {
            sizes,
            disk,
            pool,
            scheduler,
            clerk: Clerk::new(store.clone()),
            store,
            temps: Arc::default(),
        }
    }

    pub fn stats(&self) -> Value {
        let pool = &self.pool;
        json!({
            "memory": { "budget": pool.budget(), "used": pool.used(), "cached": pool.lent(), "peak": pool.peak() },
            "spilledBytes": self.disk.spilled_bytes(),
            "activeQueries": self.scheduler.active_queries(),
            "oldestSnapshotMs": self.store.if_open().map(Store::oldest_snapshot).unwrap_or_default().as_secs_f64() * 1e3,
        })
    }

    /// Starts a request, which is JSON. Every failure comes as the job's last event.
    pub fn start(&self, request: &str) -> Job {
        let (exchange, progress) = (Arc::<Exchange>::default(), Arc::<Progress>::default());
        let id = self.schedule(request, exchange.clone(), progress.clone());
        let id = id.map_err(|error| exchange.end(Event::Error(error))).ok();
        Job { scheduler: self.scheduler.clone(), id, exchange, progress }
    }

    fn schedule(
        &self,
        request: &str,
        exchange: Arc<Exchange>,
        progress: Arc<Progress>,
    ) -> Result<QueryId> {
        let request: Request = plan::from_json(request)?;
        let snapshot = request
            .uses_tables()
            .then(|| self.store.open()?.pin(request.transaction))
            .transpose()?;
        let pinned =
            request.plan.as_ref().map(|plan| self.temps.pin(plan)).transpose()?.unwrap_or_default();
        let temps = self.temps.clone();
        let (sizes, disk, store, listeners) =
            (self.sizes, self.disk.clone(), self.store.clone(), exchange.clone());
        self.scheduler.start(
            move |executor| {
                Execution {
                    context: Context::new(sizes, progress, disk, executor),
                    exchange,
                    store,
                    snapshot,
                    temps,
                    pinned,
                }
                .run(request)
            },
            move |outcome| {
                listeners.end(outcome.map_or_else(Event::Error, |rows| Event::Done { rows }))
            },
        )
    }

    /// Runs a request at once if it needs only a few cached rows, and gives their frames and number.
    pub fn run_inline(&self, request: &str) -> Option<(Vec<u8>, u64)> {
        let context = Context::inline(self.sizes.budget, self.disk.clone());
        block_on(run_inline(context, &self.clerk, plan::from_json(request).ok()?)).ok()
    }

    /// Runs a command, which is JSON, on the store's thread.
    pub fn command(
        &self,
        command: String,
        frames: Vec<Frame>,
        reply: impl FnOnce(Result<Value>) + Send + 'static,
    ) {
        self.clerk.command(command, frames, reply);
    }

    pub fn drop_temp(&self, id: TempId) {
        self.temps.remove(id);
    }

    pub fn catalog(&self, in_transaction: bool) -> Result<Value> {
        let Some(store) = self.store.if_open() else { return Ok(json!([])) };
        Ok(store.snapshot(in_transaction)?.tables().map(|table| table.describe()).collect())
    }

    /// `columns` lists fields, as JSON.
    pub fn reader(&self, table: TableId, columns: &str) -> Result<Reader> {
        Reader::new(self.clerk.clone(), table, plan::from_json(columns)?)
    }

    /// Fails the running jobs, finishes the commands, and calls `on_closed` once all is released.
    pub fn close(&self, on_closed: impl FnOnce() + Send + 'static) {
        let (clerk, temps) = (self.clerk.clone(), self.temps.clone());
        self.scheduler.close(move || {
            temps.clear();
            clerk.close(on_closed)
        });
    }

    /// Closes, and blocks until the threads have ended.
    pub fn join(&self) {
        self.close(|| {});
        self.scheduler.join();
        self.clerk.join();
    }
}

/// One run of a query. Dropping it cancels it.
pub struct Job {
    scheduler: Arc<Scheduler>,
    /// `None` if it could not start.
    id: Option<QueryId>,
    exchange: Arc<Exchange>,
    progress: Arc<Progress>,
}

impl Job {
    /// Asks for the next event. There is one request at a time.
    pub fn next(&self, listener: Box<dyn Listener>) {
        self.exchange.listen(listener);
    }

    /// Answers an [`Event::Input`].
    pub fn supply(&self, inlet: u32, frame: Option<Frame>) {
        self.exchange.supply(inlet, frame);
    }

    /// Answers an [`Event::Lock`].
    pub fn grant(&self) {
        self.exchange.grant_lock();
    }

    /// Moves a cursor. `next` is a move's name.
    pub fn steer(&self, next: &str) -> Result<()> {
        plan::from_json(&json!(next).to_string()).map(|next| self.exchange.steer(next))
    }

    /// The input of the script that has this inlet.
    pub fn tap(&self, inlet: u32) -> Tap {
        Tap { rows: self.exchange.tap(inlet), job: self.exchange.clone() }
    }

    pub fn cancel(&self) {
        if let Some(id) = self.id {
            self.scheduler.cancel(id);
        }
    }

    pub fn progress(&self) -> Value {
        json!(self.progress)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Gives rows by the same events as a job.
pub struct Tap {
    rows: Arc<Exchange>,
    job: Arc<Exchange>,
}

impl Tap {
    pub fn next(&self, listener: Box<dyn Listener>) {
        self.rows.listen(listener);
        self.job.ask_through_taps();
    }
}
