//! What all the operators of one query share.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::task::Poll;

use async_task::Task;
use serde::Serialize;
use spillway_page::memory::Account;
use spillway_page::padded::PADDING;
use spillway_page::{Disk, Error, Figure, Meter, Result, Spiller, error};

const MIB: usize = 1 << 20;

pub type Work = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// Runs a query's futures, each poll as a step of its memory account.
pub trait Executor: Send + Sync {
    fn spawn(&self, work: Work) -> Task<Result<()>>;
}

/// The sizes that follow from a budget.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub budget: usize,
    /// How many morsels are worked on at once.
    pub lanes: usize,
    /// The size of a morsel: small enough to stay in a core's cache on its way through.
    pub batch_bytes: usize,
    pub page_bytes: usize,
}

impl Sizes {
    /// Records address their bytes with 32 bits, which caps a row whatever the budget.
    pub const LONGEST_ROW: usize = 512 * MIB;

    pub fn new(budget: usize, threads: usize) -> Self {
        let lanes = threads.min(budget / (5 * MIB)).max(1);
        let batch_bytes = (budget / lanes / 128).clamp(64 << 10, 128 << 10);
        let page_bytes = (budget / 1024).next_power_of_two().clamp(16 << 10, 64 << 10);
        Self { budget, lanes, batch_bytes, page_bytes }
    }

    /// What the batches in flight take, at the most that is usual.
    pub(crate) fn scratch_bytes(&self) -> usize {
        self.lanes * self.batch_bytes * 12
    }

    /// How much of a file makes a morsel, so that with its padding it fills a region.
    pub fn chunk_bytes(&self) -> usize {
        self.batch_bytes - 2 * PADDING
    }

    pub fn max_row_bytes(&self) -> usize {
        (self.budget / 4).min(Self::LONGEST_ROW)
    }

    /// The error for a row longer than [`Sizes::max_row_bytes`].
    pub fn oversized_row(&self, bytes: usize) -> Error {
        let (needed, budget) = ((4 * bytes).div_ceil(MIB), self.budget / MIB);
        if bytes > Self::LONGEST_ROW {
            return error!(Limit, "a row of {bytes} bytes is over the limit of 512 MiB");
        }
        error!(
            Limit,
            "a row of {bytes} bytes needs a memory budget of at least {needed} MiB, \
             and this one is {budget} MiB"
        )
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub bytes_read: AtomicU64,
    pub total_bytes: AtomicU64,
    pub rows_read: AtomicU64,
    pub rows_rejected: AtomicU64,
    pub rows_written: AtomicU64,
    pub spilled_bytes: Arc<AtomicU64>,
}

#[derive(Clone)]
pub struct Context {
    pub sizes: Sizes,
    pub progress: Arc<Progress>,
    /// Set in an operator's own copy of the context, while its query is analyzed.
    pub meter: Option<Arc<Meter>>,
    pub(super) morsels: Arc<AtomicU64>,
    disk: Arc<Disk>,
    /// `None` for a small query that runs on its caller's thread, outside the pool.
    scheduled: Option<(Arc<dyn Executor>, Arc<Account>)>,
}

impl Context {
    /// A context for the query whose step is running.
    pub fn new(
        sizes: Sizes,
        progress: Arc<Progress>,
        disk: Arc<Disk>,
        executor: Arc<dyn Executor>,
    ) -> Arc<Self> {
        let scheduled = Some((executor, Account::stepping().expect("a query starts in a step")));
        Arc::new(Self { sizes, progress, meter: None, morsels: Arc::default(), disk, scheduled })
    }

    /// A context for a query of few rows, whose futures the caller polls.
    pub fn inline(budget: usize, disk: Arc<Disk>) -> Arc<Self> {
        let sizes = Sizes { page_bytes: 8 << 10, ..Sizes::new(budget, 1) };
        Arc::new(Self {
            sizes,
            progress: Arc::default(),
            meter: None,
            morsels: Arc::default(),
            disk,
            scheduled: None,
        })
    }

    /// A copy with a meter of its own.
    pub fn metered(&self) -> Arc<Self> {
        Arc::new(Self { meter: Some(Arc::default()), ..self.clone() })
    }

    pub fn count(&self, figure: Figure, amount: usize) {
        self.meter.iter().for_each(|meter| meter.add(figure, amount));
    }

    pub fn peak_memory(&self) -> usize {
        self.scheduled.as_ref().map_or(0, |(_, account)| account.peak())
    }

    pub fn is_inline(&self) -> bool {
        self.scheduled.is_none()
    }

    pub(super) fn held(&self) -> usize {
        self.scheduled.as_ref().map_or(0, |(_, account)| account.held())
    }

    pub(super) fn fair_share(&self) -> usize {
        self.scheduled.as_ref().map_or(self.sizes.budget, |(_, account)| account.fair_share())
    }

    pub fn spiller(&self) -> Spiller {
        Spiller::new(self.disk.clone(), self.progress.spilled_bytes.clone(), self.meter.clone())
    }

    /// Runs `work` for every lane at once. The first failure cancels the others.
    pub(crate) async fn on_each_lane<F>(&self, work: impl Fn(usize) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let Some((executor, _)) = &self.scheduled else { return work(0).await };
        let spawn = |lane| executor.spawn(Box::pin(work(lane))).fallible();
        let mut running: Vec<_> = (0..self.sizes.lanes).map(spawn).collect();
        let mut outcome = Ok(());
        std::future::poll_fn(|waker| {
            running.retain_mut(|task| match Pin::new(task).poll(waker) {
                Poll::Ready(ended) => {
                    // A lane of a query that is being cancelled is dropped, and gives nothing.
                    outcome = outcome.clone().and(
                        ended.unwrap_or_else(|| Err(error!(Closed, "the query was cancelled"))),
                    );
                    false
                }
                Poll::Pending => true,
            });
            if running.is_empty() || outcome.is_err() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        for task in running {
            task.cancel().await;
        }
        outcome
    }
}
