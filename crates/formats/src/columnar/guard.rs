//! The errors of both formats, and a guard around libraries that panic on damaged input.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use spillway_engine::Sizes;
use spillway_page::{Error, Result, error};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

#[cold]
pub fn damaged(cause: impl Display) -> Error {
    error!(BadInput, "the file is damaged: {cause}")
}

/// Runs a library's decoder, whose panic is then the file's fault and prints nothing.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                print(info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(damaged("its parts do not agree")))
}

/// Checks the size of something that has to be whole in memory.
pub fn must_fit(what: &str, bytes: u64, sizes: Sizes) -> Result<usize> {
    if bytes <= sizes.max_row_bytes() as u64 {
        return Ok(bytes as usize);
    }
    if bytes > Sizes::LONGEST_ROW as u64 {
        return Err(error!(Limit, "{what} of {bytes} bytes is over the limit of 512 MiB"));
    }
    let (needed, budget) = ((4 * bytes).div_ceil(1 << 20), sizes.budget >> 20);
    Err(error!(
        Limit,
        "{what} of {bytes} bytes needs a memory budget of at least {needed} MiB, \
         and this one is {budget} MiB"
    ))
}

/// Our own error, if a library's holds one.
pub fn own_error(mut cause: &(dyn std::error::Error + 'static)) -> Option<Error> {
    loop {
        if let Some(own) = cause.downcast_ref::<Error>() {
            return Some(own.clone());
        }
        cause = match cause.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref()?,
            None => cause.source()?,
        };
    }
}

/// The error of a library that writes. It is given valid arrays, so only memory should fail it.
#[cold]
pub fn written(cause: impl std::error::Error + 'static) -> Error {
    own_error(&cause).unwrap_or_else(|| error!(Internal, "cannot encode the rows: {cause}"))
}
