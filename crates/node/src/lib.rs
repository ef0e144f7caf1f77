//! The addon. Structured values cross as JSON, and rows as frames. `lib/native.ts` has its types.

mod codec;
mod reader;

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use napi::bindgen_prelude::{Object, Uint8Array};
use napi::{Env, JsDeferred, Result};
use napi_derive::napi;
use serde_json::json;
use spillway_db::{Database, Event, Listener};

use reader::Scratch;

thread_local! {
    /// The databases of this thread's environment, once its cleanup hook is set.
    static DATABASES: RefCell<Option<Vec<Weak<Database>>>> = const { RefCell::new(None) };
}

#[napi(catch_unwind)]
pub fn describe(plan: String) -> String {
    match spillway_db::describe(&plan) {
        Ok(columns) => json!({ "columns": columns }),
        Err(error) => json!({ "error": error }),
    }
    .to_string()
}

#[napi]
pub struct Engine {
    database: Arc<Database>,
    scratch: Scratch,
}

#[napi]
impl Engine {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, options: String) -> Result<Self> {
        let options = serde_json::from_str(&options)
            .map_err(|error| napi::Error::from_reason(error.to_string()))?;
        let database = Arc::new(Database::new(options));
        join_at_exit(env, &database)?;
        Ok(Self { database, scratch: Scratch::default() })
    }

    #[napi(catch_unwind)]
    pub fn stats(&self) -> String {
        self.database.stats().to_string()
    }

    #[napi(catch_unwind)]
    pub fn start(&self, request: String) -> Job {
        Job { job: self.database.start(&request), _database: self.database.clone() }
    }

    #[napi(catch_unwind)]
    pub fn run_inline(&self, request: String) -> Option<String> {
        let (frames, rows) = self.database.run_inline(&request)?;
        self.scratch
            .fill(|out| out.get_mut(..frames.len()).map(|room| room.copy_from_slice(&frames)));
        Some(json!({ "bytes": frames.len(), "rows": rows }).to_string())
    }

    #[napi(catch_unwind)]
    pub fn command<'env>(
        &self,
        env: &'env Env,
        command: String,
        frames: Vec<Uint8Array>,
    ) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        let frames = frames.into_iter().map(|frame| Box::new(frame) as _).collect();
        self.database.command(command, frames, move |outcome| {
            let reply = outcome
                .map_or_else(|error| json!({ "error": error }), |value| json!({ "ok": value }))
                .to_string();
            deferred.resolve(|_| Ok(reply));
        });
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn catalog(&self, in_transaction: bool) -> Result<String> {
        Ok(self.database.catalog(in_transaction).map_err(thrown)?.to_string())
    }

    #[napi(catch_unwind)]
    pub fn drop_temp(&self, id: u32) {
        self.database.drop_temp(id);
    }

    #[napi(catch_unwind)]
    pub fn set_scratch(&self, buffer: Uint8Array) {
        self.scratch.set(buffer);
    }

    #[napi(catch_unwind)]
    pub fn reader<'env>(
        &self,
        env: &'env Env,
        table: u32,
        columns: String,
    ) -> Result<Object<'env>> {
        reader::to_object(
            env,
            self.database.reader(table, &columns).map_err(thrown)?,
            self.scratch.clone(),
        )
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        self.database.close(move || deferred.resolve(|_| Ok(())));
        Ok(promise)
    }
}

/// A synchronous call throws an error whose message is ours, as JSON.
fn thrown(error: spillway_db::Error) -> napi::Error {
    napi::Error::from_reason(json!(error).to_string())
}

/// Engine threads touch JavaScript's buffers, so they must end before a worker's heap does.
fn join_at_exit(env: &Env, database: &Arc<Database>) -> Result<()> {
    if DATABASES.with_borrow(Option::is_none) {
        env.add_env_cleanup_hook((), |()| {
            DATABASES
                .take()
                .iter()
                .flatten()
                .filter_map(Weak::upgrade)
                .for_each(|database| database.join());
        })?;
    }
    DATABASES.with_borrow_mut(|databases| {
        let databases = databases.get_or_insert_default();
        databases.retain(|database| database.strong_count() > 0);
        databases.push(Arc::downgrade(database));
    });
    Ok(())
}

#[napi]
pub struct Job {
    job: spillway_db::Job,
    /// Keeps the database among those that are joined at exit.
    _database: Arc<Database>,
}

#[napi]
impl Job {
    #[napi(catch_unwind)]
    pub fn next<'env>(&self, env: &'env Env, buffer: Uint8Array) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        self.job.next(Box::new(Promised { buffer, deferred }));
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn supply(&self, inlet: u32, frame: Option<Uint8Array>) {
        self.job.supply(inlet, frame.map(|frame| Box::new(frame) as _));
    }

    #[napi(catch_unwind)]
    pub fn grant(&self) {
        self.job.grant();
    }

    #[napi(catch_unwind)]
    pub fn steer(&self, next: String) -> Result<()> {
        self.job.steer(&next).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn tap(&self, inlet: u32) -> Tap {
        Tap { tap: self.job.tap(inlet) }
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.job.cancel();
    }

    #[napi(catch_unwind)]
    pub fn progress(&self) -> String {
        self.job.progress().to_string()
    }
}

#[napi]
pub struct Tap {
    tap: spillway_db::Tap,
}

#[napi]
impl Tap {
    #[napi(catch_unwind)]
    pub fn next<'env>(&self, env: &'env Env, buffer: Uint8Array) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        self.tap.next(Box::new(Promised { buffer, deferred }));
        Ok(promise)
    }
}

type Resolver = Box<dyn FnOnce(Env) -> Result<String> + Send>;

/// A call of `next`. Until it is answered, it keeps the process alive.
struct Promised {
    buffer: Uint8Array,
    deferred: JsDeferred<String, Resolver>,
}

impl Listener for Promised {
    fn buffer(&mut self) -> &mut [u8] {
        // SAFETY: the facade owns the buffer, and leaves it alone until the promise settles.
        unsafe { self.buffer.as_mut() }
    }

    fn hear(self: Box<Self>, event: Event) {
        let (Self { buffer, deferred }, event) = (*self, json!(event).to_string());
        deferred.resolve(Box::new(move |_| {
            // Letting go on the JavaScript thread saves sending it a second message.
            drop(buffer);
            Ok(event)
        }));
    }
}
