//! One pass from a source to a sink: its memory, and the lanes that drive it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_lite::future::yield_now;
use parking_lot::{Mutex, MutexGuard};
use spillway_page::{Code, Result};

use super::morsel::Turns;
use super::{Context, Morsel, Sizes};

/// The least that an operator gets on each lane, whatever else is running.
const MIN_LANE_PORTION: usize = 384 << 10;
/// Records address their bytes with 32 bits.
const MAX_LANE_PORTION: usize = 1 << 30;
/// A row is in memory this many times on its way through a stage.
const COPIES_OF_A_ROW: usize = 4;

/// A source as lanes see it: one lane at a time claims a piece, and all process theirs at once.
pub trait Producer: Send + Sync + 'static {
    /// How far the source has been claimed.
    type Cursor: Send;
    type Piece: Send;
    /// Whether the pieces have an order that sinks must keep.
    const ORDERED: bool;

    fn claim(
        &self,
        cursor: &mut Self::Cursor,
        morsel: &mut Morsel,
    ) -> impl Future<Output = Result<Option<Self::Piece>>> + Send;

    fn process(
        &self,
        piece: Self::Piece,
        morsel: &Morsel,
    ) -> impl Future<Output = Result<()>> + Send;
}

pub struct Stage {
    pub context: Arc<Context>,
    pub sizes: Sizes,
    holders: usize,
    /// What earlier stages left in memory: at most half of the query's share.
    inherited: usize,
    /// The size of the large piece that is passing through, or 0.
    wide: Arc<AtomicUsize>,
    /// What the source holds beside its morsels.
    pub(super) set_aside: Arc<AtomicUsize>,
}

impl Stage {
    /// A stage whose free memory is divided among `holders` operators.
    pub fn new(context: &Arc<Context>, holders: usize) -> Arc<Self> {
        let (sizes, inherited) = (context.sizes, context.held());
        Arc::new(Self {
            context: context.clone(),
            sizes,
            holders: holders.max(1),
            inherited,
            wide: Arc::default(),
            set_aside: Arc::default(),
        })
    }

    /// The same stage, as an operator with its own copy of the context sees it.
    pub(super) fn under(&self, context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self {
            context,
            wide: self.wide.clone(),
            set_aside: self.set_aside.clone(),
            ..*self
        })
    }

    /// What each operator may hold on each lane. It changes as other queries come and go.
    pub fn lane_portion(&self) -> usize {
        let beside_wide =
            self.sizes.budget.saturating_sub(COPIES_OF_A_ROW * self.wide.load(Relaxed));
        let share = self.context.fair_share().min(beside_wide);
        let taken = self.inherited + self.set_aside.load(Relaxed) + self.sizes.scratch_bytes();
        let free = share.saturating_sub(taken);
        (free / self.holders / self.sizes.lanes).clamp(MIN_LANE_PORTION, MAX_LANE_PORTION)
    }

    /// What the sink may leave in memory for later stages.
    pub fn keepable(&self) -> usize {
        let share = self.context.fair_share().max(self.sizes.lanes * MIN_LANE_PORTION);
        (share / 2).saturating_sub(self.inherited)
    }

    /// Whether a piece this large on every lane would overrun the unplanned quarter of the budget.
    pub(super) fn is_wide(&self, bytes: usize) -> bool {
        bytes * COPIES_OF_A_ROW * self.sizes.lanes > self.sizes.budget / 4
    }

    pub(super) fn widen(&self, bytes: usize) {
        self.wide.fetch_max(bytes, Relaxed);
    }

    /// Runs a producer to its end on all lanes.
    pub async fn drive<P: Producer>(
        self: &Arc<Self>,
        producer: Arc<P>,
        cursor: P::Cursor,
    ) -> Result<()> {
        let feed = Arc::new(async_lock::Mutex::new(Feed { cursor: Some(cursor), tickets: 0 }));
        let turns = Arc::<Turns>::default();
        let lane = |lane| {
            let stage = self.clone();
            let morsel = Morsel {
                stage,
                lane,
                index: 0,
                ticket: 0,
                turns: turns.clone(),
                ordered: P::ORDERED,
                alone: false,
            };
            run_lane(producer.clone(), feed.clone(), morsel)
        };
        self.context.on_each_lane(lane).await
    }
}

struct Feed<C> {
    /// `None` once the source has ended or failed.
    cursor: Option<C>,
    tickets: u64,
}

async fn run_lane<P: Producer>(
    producer: Arc<P>,
    feed: Arc<async_lock::Mutex<Feed<P::Cursor>>>,
    mut morsel: Morsel,
) -> Result<()> {
    let error = loop {
        let mut feed = feed.lock().await;
        (morsel.ticket, morsel.alone) = (feed.tickets, false);
        morsel.index = morsel.stage.context.morsels.fetch_add(1, Relaxed);
        feed.tickets += 1;
        let Some(mut cursor) = feed.cursor.take() else { return Ok(()) };
        let piece = match producer.claim(&mut cursor, &mut morsel).await {
            Ok(Some(piece)) => piece,
            Ok(None) => break None,
            Err(error) => break Some(error),
        };
        feed.cursor = Some(cursor);
        let others_kept_out = morsel.alone.then_some(feed);
        if let Err(error) = producer.process(piece, &morsel).await {
            break Some(error);
        }
        if morsel.alone {
            morsel.stage.wide.store(0, Relaxed);
        }
        morsel.turns.finish(morsel.ticket);
        drop(others_kept_out);
        yield_now().await;
    };
    let Some(error) = error else { return Ok(()) };
    // The fault reported is the first in source order, and none if a limit is met before it.
    if error.code() != Code::Enough {
        morsel.turn().await;
    }
    Err(error)
}

/// A sink's state for each lane. The locks are never contended.
pub struct PerLane<T>(Vec<Mutex<T>>);

impl<T> PerLane<T> {
    pub fn new(sizes: Sizes, make: impl Fn() -> T) -> Self {
        Self((0..sizes.lanes).map(|_| Mutex::new(make())).collect())
    }

    pub fn get(&self, lane: usize) -> MutexGuard<'_, T> {
        self.0[lane].lock()
    }

    pub fn iter(&self) -> impl Iterator<Item = MutexGuard<'_, T>> {
        self.0.iter().map(Mutex::lock)
    }
}
