//! The thread that runs a store's commands, in order. Commits wait for the disk, so they have a
//! thread of their own: they neither hold up queries nor queue behind them. When it is idle, it
//! reads ahead.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;
use spillway_formats::frames::Frame;
use spillway_page::{Error, Result};
use spillway_store::{Store, TableId};

use super::{LazyStore, commands};
use crate::scheduler::{SPIN, closed, panicked};

type Errand = Box<dyn FnOnce(&LazyStore) + Send>;

pub struct Clerk {
    pub store: Arc<LazyStore>,
    desk: Mutex<Desk>,
}

#[derive(Default)]
struct Desk {
    /// The thread starts with the first errand, and ends when this is dropped.
    errands: Option<Sender<Errand>>,
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
}

impl Clerk {
    pub fn new(store: Arc<LazyStore>) -> Arc<Self> {
        Arc::new(Self { store, desk: Mutex::default() })
    }

    /// Runs a command, which is JSON, after those before it.
    pub fn command(
        &self,
        command: String,
        frames: Vec<Frame>,
        reply: impl FnOnce(Result<Value>) + Send + 'static,
    ) {
        let errands = match self.errands() {
            Ok(errands) => errands,
            Err(error) => return reply(Err(error)),
        };
        let errand = move |store: &LazyStore| {
            let outcome = catch_unwind(AssertUnwindSafe(|| commands::run(store, &command, frames)));
            reply(outcome.unwrap_or_else(|panic| {
                store.if_open().inspect(|store| store.rollback());
                Err(panicked(&*panic))
            }));
        };
        errands.send(Box::new(errand)).expect("the thread outlives its senders");
    }

    /// Notes a read that the cache could not answer, which may start some reading ahead.
    #[cold]
    pub fn note_miss(&self, table: TableId) {
        if self.store.if_open().is_some_and(|store| store.note_miss(table))
            && let Ok(errands) = self.errands()
        {
            errands.send(Box::new(|_| {})).expect("the thread outlives its senders");
        }
    }

    fn errands(&self) -> Result<Sender<Errand>> {
        let mut desk = self.desk.lock();
        if desk.is_closed {
            return Err(closed());
        } else if let Some(errands) = &desk.errands {
            return Ok(errands.clone());
        }
        let ((errands, received), store) = (channel(), self.store.clone());
        let thread = thread::Builder::new()
            .name("spillway-store".into())
            .spawn(move || work(&store, &received));
        desk.thread = Some(thread.map_err(|error| Error::io("start a thread", error))?);
        Ok(desk.errands.insert(errands).clone())
    }

    /// Closes the store once the commands before have run.
    pub fn close(&self, on_closed: impl FnOnce() + Send + 'static) {
        let close = move |store: &LazyStore| {
            // Every commit is on disk already. If this fails, the next open recovers the file.
            let _ = store.if_open().map(|store| store.close());
            store.pool.drop_cache();
            on_closed();
        };
        let mut desk = self.desk.lock();
        desk.is_closed = true;
        match desk.errands.take() {
            Some(errands) => {
                errands.send(Box::new(close)).expect("the thread outlives its senders")
            }
            None => close(&self.store),
        }
    }

    /// Blocks until the thread has ended, after [`Clerk::close`].
    pub fn join(&self) {
        let thread = self.desk.lock().thread.take();
        // Its panics are caught, and there is no one left to tell of them.
        let _ = thread.map(JoinHandle::join);
    }
}

fn work(store: &LazyStore, errands: &Receiver<Errand>) {
    let mut idle_since = Instant::now();
    loop {
        let errand = match errands.try_recv() {
            Err(TryRecvError::Empty) if store.if_open().is_some_and(Store::read_ahead) => continue,
            Err(TryRecvError::Empty) if idle_since.elapsed() < SPIN => {
                thread::yield_now();
                continue;
            }
            received => received.or_else(|_| errands.recv()),
        };
        let Ok(errand) = errand else { return };
        errand(store);
        idle_since = Instant::now();
    }
}
