//! redb's failures, as ours.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use spillway_page::{Error, Result, error};

/// Runs a call into redb, which trusts its file and may panic on a damaged one.
pub fn guarded<T>(path: &str, call: impl FnOnce() -> Result<T, redb::Error>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call));
    let outcome = outcome.map_or_else(
        |_| Err(damaged("its structure is invalid")),
        |outcome| outcome.map_err(explain),
    );
    outcome.map_err(|error| error.in_file(path))
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(Corrupt, "the database is damaged: {cause}")
}

fn explain(fault: redb::Error) -> Error {
    use redb::Error::*;
    match fault {
        DatabaseAlreadyOpen | LockProtocolMismatch => {
            error!(
                Locked,
                "the database is open elsewhere; to share it, open it everywhere with the option shared"
            )
        }
        TransactionInProgress => error!(Locked, "the database is in use, and this needs it idle"),
        RepairAborted => error!(
            ReadOnly,
            "the database was not closed cleanly; open it once for writing, to recover it"
        ),
        Io(cause)
            if matches!(
                cause.kind(),
                ErrorKind::UnexpectedEof | ErrorKind::InvalidData | ErrorKind::InvalidInput
            ) =>
        {
            damaged(cause)
        }
        Io(cause) if cause.kind() == ErrorKind::WouldBlock => {
            error!(Locked, "another process is writing to the database")
        }
        Io(cause) => Error::io("read or write the database", cause),
        PreviousIo | DatabaseClosed | Backend(_) | Unsupported => {
            error!(Io, "the database cannot be read or written: {fault}")
        }
        _ => damaged(fault),
    }
}
