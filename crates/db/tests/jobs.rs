//! The database as the addon drives it, without Node.

mod support;

use std::fmt::Write;

use serde_json::{Value, json};
use spillway_db::{Code, Database, Event, Location, Options};
use support::{drain, next};
use tempfile::TempDir;

const ROWS: u64 = 1_000_000;

fn lines(numbers: impl Iterator<Item = u64>) -> String {
    numbers.fold("n\n".to_owned(), |mut text, n| {
        writeln!(text, "{n}").unwrap();
        text
    })
}

/// A database, and a request to sort more numbers than it has memory for.
fn large_sort(folder: &TempDir) -> (Database, String) {
    let path = folder.path().join("numbers.csv");
    std::fs::write(&path, lines((0..ROWS).map(|n| n * 7919 % ROWS))).unwrap();
    let csv = json!({ "delimiter": null, "header": true, "skip": 0, "nulls": [] });
    let file =
        json!({ "origin": { "paths": [path] }, "format": { "csv": csv }, "onBadRow": "fail" });
    let order = json!({ "orderBy": [{ "column": "n", "descending": false, "nullsFirst": false }] });
    let output =
        json!({ "file": { "style": { "csv": { "delimiter": ",", "header": true, "null": "" } } } });
    let request =
        json!({ "plan": { "source": { "file": file }, "steps": [order] }, "output": output });
    let options = Options {
        memory: 16 << 20,
        threads: 2,
        location: Location { temp_dir: folder.path().into(), ..Location::default() },
        max_spill: None,
    };
    (Database::new(options), request.to_string())
}

fn assert_failed_and_released(database: &Database, last: Event, code: Code) {
    assert!(matches!(&last, Event::Error(error) if error.code() == code), "{last:?}");
    let stats = database.stats();
    assert_eq!(
        (&stats["memory"]["used"], &stats["activeQueries"]),
        (&Value::from(0), &Value::from(0))
    );
}

#[test]
fn a_job_that_no_one_reads_does_not_hold_up_another() {
    let folder = TempDir::new().unwrap();
    let (database, request) = large_sort(&folder);
    let jobs = [(); 3].map(|()| database.start(&request));
    for job in jobs.iter().rev() {
        let (output, last) = drain(job);
        assert!(matches!(last, Event::Done { rows: ROWS }), "{last:?}");
        assert!(output == lines(0..ROWS));
    }
    assert!(database.stats()["spilledBytes"].as_u64() > Some(0));
}

#[test]
fn a_cancelled_job_ends_once_it_holds_nothing() {
    let folder = TempDir::new().unwrap();
    let (database, request) = large_sort(&folder);
    let job = database.start(&request);
    assert!(matches!(next(&job, Vec::new()).0, Event::Grow(_)));
    job.cancel();
    assert_failed_and_released(&database, drain(&job).1, Code::Closed);
}

#[test]
fn a_closed_database_fails_its_jobs_and_starts_no_more() {
    let folder = TempDir::new().unwrap();
    let (database, request) = large_sort(&folder);
    let running = database.start(&request);
    database.join();
    assert_failed_and_released(&database, drain(&running).1, Code::Closed);
    assert_failed_and_released(&database, drain(&database.start(&request)).1, Code::Closed);
}

#[test]
fn a_panic_on_a_lane_is_an_error() {
    let folder = TempDir::new().unwrap();
    let (database, _) = large_sort(&folder);
    let columns = json!([{ "name": "n", "type": { "kind": "int" }, "nullable": false }]);
    let source = json!({ "rows": { "inlet": 0, "columns": columns, "length": null } });
    let job = database.start(
        &json!({ "plan": { "source": source, "steps": [] }, "output": "count" }).to_string(),
    );
    assert!(matches!(next(&job, Vec::new()).0, Event::Input(0)));
    job.supply(0, Some(Box::new(b"not a frame".to_vec())));
    assert_failed_and_released(&database, drain(&job).1, Code::Internal);
}
