//! Where a job meets its caller. The caller asks for one event at a time, and never waits for a
//! lock that is held for longer than it takes to move a pointer.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Serialize;
use spillway_formats::frames::{Frame, Inlet};
use spillway_formats::{BadRow, Outlet, Reporter};
use spillway_page::{Error, Field, Result, error};

use crate::cursor::Move;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Schema(Vec<Field>),
    Survey(spillway_formats::csv::Survey),
    /// The answer of `explain`.
    Plan(serde_json::Value),
    /// This inlet wants a frame.
    Input(u32),
    /// An inlet's owner is to take these rows, and then answer as to [`Event::Input`].
    Rejected(u32, Vec<BadRow>),
    /// A write has come to where it needs the open transaction to itself.
    Lock(()),
    /// This many bytes are in the listener's buffer.
    Output(usize),
    /// The next output needs a buffer this large.
    Grow(usize),
    /// `Done` and `Error` come last, once the job holds nothing, and then repeat.
    Done {
        rows: u64,
    },
    Error(Error),
}

impl Event {
    fn is_for_inlet(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Rejected(..))
    }
}

/// One request for an event.
pub trait Listener: Send {
    fn buffer(&mut self) -> &mut [u8];

    fn hear(self: Box<Self>, event: Event);
}

#[derive(Default)]
pub struct Exchange {
    state: Mutex<State>,
    changed: event_listener::Event,
    /// Keeps a buffer that has grown for the output that asked for it.
    sending: async_lock::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Never `Some` while there is an event to give it.
    listener: Option<Box<dyn Listener>>,
    unheard: VecDeque<Event>,
    last: Option<Event>,
    frames: HashMap<u32, Option<Frame>>,
    has_lock: bool,
    next_move: Option<Move>,
    taps: HashMap<u32, Arc<Exchange>>,
}

impl Exchange {
    pub fn listen(&self, listener: Box<dyn Listener>) {
        self.update(|state| state.listener = Some(listener));
    }

    pub fn supply(&self, inlet: u32, frame: Option<Frame>) {
        self.update(|state| drop(state.frames.insert(inlet, frame)));
    }

    pub fn grant_lock(&self) {
        self.update(|state| state.has_lock = true);
    }

    pub async fn await_lock(&self) {
        self.announce(Event::Lock(()));
        self.wait_for(|state| state.has_lock.then_some(())).await;
    }

    pub fn steer(&self, next: Move) {
        self.update(|state| state.next_move = Some(next));
    }

    pub async fn next_move(&self) -> Move {
        self.wait_for(|state| state.next_move.take()).await
    }

    /// Where the script that has this inlet reads its input. It ends with the job, if not before.
    pub fn tap(&self, inlet: u32) -> Arc<Self> {
        let tap = self.state.lock().taps.entry(inlet).or_default().clone();
        if self.state.lock().last.is_some() {
            self.end_taps();
        }
        tap
    }

    /// Passes a request for input to a script that is waiting for rows. Nobody listens to the job
    /// itself while its cursor is idle.
    pub fn ask_through_taps(&self) {
        let mut state = self.state.lock();
        if let Some(at) = state.unheard.iter().position(Event::is_for_inlet)
            && let Some(listener) =
                state.taps.values().find_map(|tap| tap.state.lock().listener.take())
            && let Some(event) = state.unheard.remove(at)
        {
            drop(state);
            listener.hear(event);
        }
    }

    fn end_taps(&self) {
        let taps: Vec<_> = self.state.lock().taps.values().cloned().collect();
        taps.iter().for_each(|tap| tap.end(Event::Error(error!(Closed, "the query has ended"))));
    }

    pub fn announce(&self, event: Event) {
        self.update(|state| state.unheard.push_back(event));
    }

    pub fn end(&self, last: Event) {
        self.update(|state| {
            state
                .unheard
                .retain(|event| !event.is_for_inlet() && !matches!(event, Event::Lock(())));
            state.last.get_or_insert(last);
        });
        self.end_taps();
    }

    pub fn inlet(self: &Arc<Self>, number: u32) -> Box<dyn Inlet> {
        Box::new(NumberedInlet { exchange: self.clone(), number })
    }

    pub fn reporter(self: &Arc<Self>, number: u32) -> Arc<dyn Reporter> {
        Arc::new(NumberedInlet { exchange: self.clone(), number })
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        if state.listener.is_some()
            && let Some(event) = state.unheard.pop_front().or_else(|| state.last.clone())
            && let Some(listener) = state.listener.take()
        {
            drop(state);
            listener.hear(event);
        } else {
            drop(state);
            self.changed.notify(usize::MAX);
        }
    }

    async fn wait_for<T>(&self, take: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.listen();
            if let Some(taken) = take(&mut self.state.lock()) {
                return taken;
            }
            changed.await;
        }
    }
}

#[async_trait]
impl Outlet for Exchange {
    async fn send(&self, bytes: &[u8]) -> Result<()> {
        let _only_sender = self.sending.lock().await;
        loop {
            let mut listener = self.wait_for(|state| state.listener.take()).await;
            if let Some(room) = listener.buffer().get_mut(..bytes.len()) {
                room.copy_from_slice(bytes);
                listener.hear(Event::Output(bytes.len()));
                return Ok(());
            }
            listener.hear(Event::Grow(bytes.len()));
        }
    }
}

struct NumberedInlet {
    exchange: Arc<Exchange>,
    number: u32,
}

impl NumberedInlet {
    async fn ask(&self, request: Event) -> Option<Frame> {
        self.exchange.announce(request);
        self.exchange.ask_through_taps();
        self.exchange.wait_for(|state| state.frames.remove(&self.number)).await
    }
}

#[async_trait]
impl Inlet for NumberedInlet {
    async fn receive(&self) -> Option<Frame> {
        self.ask(Event::Input(self.number)).await
    }
}

#[async_trait]
impl Reporter for NumberedInlet {
    async fn report(&self, rows: Vec<BadRow>) {
        self.ask(Event::Rejected(self.number, rows)).await;
    }
}
