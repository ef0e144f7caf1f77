//! One budget and one set of threads, and the jobs that share them.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use spillway_engine::{Context, Progress, Sizes};
use spillway_formats::frames::Frame;
use spillway_page::Disk;
use spillway_page::memory::{Account, Pool};

use crate::exchange::{Event, Exchange, Listener};
use crate::execute::execute;
use crate::scheduler::{QueryId, Scheduler};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    pub memory: usize,
    pub threads: usize,
    pub temp_dir: PathBuf,
    pub max_spill: Option<u64>,
}

/// No method blocks, except [`Database::join`].
pub struct Database {
    sizes: Sizes,
    disk: Arc<Disk>,
    pool: Arc<Pool>,
    scheduler: Arc<Scheduler>,
}

impl Database {
    pub fn new(options: Options) -> Self {
        let sizes = Sizes::new(options.memory, options.threads);
        let disk = Disk::new(options.temp_dir, options.max_spill);
        let pool = Pool::new(options.memory, disk.clone());
        Self { sizes, disk, scheduler: Scheduler::new(pool.clone(), sizes.lanes), pool }
    }

    pub fn stats(&self) -> Value {
        json!({
            "memory": { "budget": self.pool.budget(), "used": self.pool.used(), "peak": self.pool.peak() },
            "spilledBytes": self.disk.spilled_bytes(),
            "activeQueries": self.scheduler.active_queries(),
        })
    }

    /// Starts a request, which is JSON. Every failure comes as the job's last event.
    pub fn start(&self, request: String) -> Job {
        let (exchange, progress) = (Arc::<Exchange>::default(), Arc::<Progress>::default());
        let run = {
            let (sizes, disk, exchange, progress) =
                (self.sizes, self.disk.clone(), exchange.clone(), progress.clone());
            move |executor| {
                execute(
                    Context::new(sizes, progress, Account::stepping(), disk, executor),
                    request,
                    exchange,
                )
            }
        };
        let on_end = {
            let exchange = exchange.clone();
            move |outcome: Result<_, _>| {
                exchange.end(outcome.map_or_else(Event::Error, |rows| Event::Done { rows }))
            }
        };
        let id = self
            .scheduler
            .start(run, on_end)
            .map_err(|error| exchange.end(Event::Error(error)))
            .ok();
        Job { scheduler: self.scheduler.clone(), id, exchange, progress }
    }

    /// Fails the running jobs, and calls `on_closed` once all is released.
    pub fn close(&self, on_closed: impl FnOnce() + Send + 'static) {
        self.scheduler.close(on_closed);
    }

    /// Closes, and blocks until the threads have ended.
    pub fn join(&self) {
        self.scheduler.join();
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
