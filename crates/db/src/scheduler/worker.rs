//! The life of one thread. Threads start when there is work for them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, thread};

use async_task::Runnable;
use parking_lot::MutexGuard;
use spillway_page::error;

use super::line::{Query, QueryId};
use super::{Scheduler, State};

/// Lanes often wait a few microseconds for each other, which is less than sleeping costs.
pub const SPIN: Duration = Duration::from_micros(200);
/// With no query, a thread ends after this long, so a database that is never closed leaves nothing.
const IDLE_LIFE: Duration = Duration::from_secs(5);
/// Plans and expressions are walked recursively. Only the part that is used takes memory.
const STACK_BYTES: usize = 32 << 20;

impl Scheduler {
    /// Gets one more thread to look for work, if there can be one.
    pub(super) fn call_thread(self: &Arc<Self>, state: &mut State) {
        let is_answered = self.is_spinning.swap(false, Relaxed) || self.work_added.notify_one();
        if !is_answered && state.live_threads < self.max_threads {
            // If the system refuses, the threads that there are do the work.
            let _ = self.add_thread(state);
        }
    }

    pub(super) fn add_thread(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        let scheduler = self.clone();
        let builder = thread::Builder::new().name("spillway".into()).stack_size(STACK_BYTES);
        state.threads.retain(|thread| !thread.is_finished());
        state.threads.push(builder.spawn(move || scheduler.work())?);
        state.live_threads += 1;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        let mut state = self.state.lock();
        while let Some((id, runnable)) = self.next_step(&mut state) {
            if state.line.peek().is_some() {
                self.call_thread(&mut state);
            }
            self.step(&mut state, id, runnable);
            if let Some(Query { account, outcome, on_end, .. }) = state.line.finish(id) {
                MutexGuard::unlocked(&mut state, || {
                    drop(account);
                    on_end(outcome.unwrap_or_else(|| {
                        Err(error!(Internal, "the query ended with no outcome"))
                    }));
                });
            }
        }
        state.live_threads -= 1;
        if state.is_closed {
            self.work_added.notify_all();
        }
        if state.live_threads == 0 {
            let on_closed = std::mem::take(&mut state.on_closed);
            drop(state);
            self.pool.drop_cache();
            on_closed.into_iter().for_each(|on_closed| on_closed());
        }
    }

    /// Waits for a future to run. `None` ends the thread.
    fn next_step(&self, state: &mut MutexGuard<State>) -> Option<(QueryId, Runnable)> {
        let (mut has_spun, mut has_idled) = (false, false);
        loop {
            if let Some(step) = state.line.pop() {
                return Some(step);
            } else if state.line.queries.is_empty() && (state.is_closed || has_idled) {
                return None;
            } else if !has_spun && !self.is_spinning.swap(true, Relaxed) {
                MutexGuard::unlocked(state, || self.spin());
                has_spun = self.is_spinning.swap(false, Relaxed);
            } else {
                has_idled = self.work_added.wait_for(state, IDLE_LIFE).timed_out();
            }
        }
    }

    fn spin(&self) {
        let start = Instant::now();
        while self.is_spinning.load(Relaxed) && start.elapsed() < SPIN {
            thread::yield_now();
        }
    }

    fn step(&self, state: &mut MutexGuard<State>, id: QueryId, runnable: Runnable) {
        if state.line.query(id).outcome.is_some() {
            return MutexGuard::unlocked(state, || drop(runnable));
        }
        let account = match state.line.query(id).account.clone() {
            Some(account) => account,
            None => {
                let account = MutexGuard::unlocked(state, || self.pool.open_account());
                state.line.query(id).account.insert(account).clone()
            }
        };
        MutexGuard::unlocked(state, move || {
            let mut runnable = Some(runnable);
            // The failure is set before the future is dropped, so that none awaits it in vain.
            if let Err(error) = account.step(|| runnable.take().map(Runnable::run)) {
                self.settle(id, Err(error));
            }
        });
    }
}
