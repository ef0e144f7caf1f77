//! Whichever write or sync fails, and whenever the power is cut, the file holds exactly the commits
//! up to some point, which include all that were acknowledged.

mod support;

use std::io;
use std::path::Path;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use spillway_db::{Code, Database, Event, KeyValue, Location, Medium, Options, Result};
use tempfile::TempDir;

/// The rows of each commit: enough in all to move edits down and to split leaves and branches.
const COMMITS: [usize; 6] = [1, 2500, 3, 4000, 40, 2500];

#[derive(Clone, Debug)]
enum Access {
    Write(usize, Vec<u8>),
    Resize(usize),
    Sync,
    /// Not the file's doing: a commit was acknowledged.
    Acknowledged,
}

/// Records each access, and fails those whose numbers are in `failing`.
#[derive(Debug, Default)]
struct Disk {
    accesses: Mutex<Vec<Access>>,
    failing: std::ops::Range<usize>,
}

impl Disk {
    fn record(&self, access: Access) -> io::Result<()> {
        let mut accesses = self.accesses.lock().unwrap();
        accesses.push(access);
        if self.failing.contains(&(accesses.len() - 1)) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }
}

impl Medium for Disk {
    fn before_write(&self, offset: u64, bytes: Option<&[u8]>) -> io::Result<()> {
        self.record(bytes.map_or(Access::Resize(offset as usize), |bytes| {
            Access::Write(offset as usize, bytes.to_vec())
        }))
    }

    fn before_sync(&self) -> io::Result<()> {
        self.record(Access::Sync)
    }
}

fn open(path: &Path, medium: Option<Arc<dyn Medium>>) -> Database {
    let location = Location {
        path: path.to_str().map(Into::into),
        temp_dir: path.with_file_name(""),
        create: true,
        medium,
        ..Location::default()
    };
    Database::new(Options { memory: 16 << 20, threads: 1, max_spill: None, location })
}

fn command(database: &Database, command: Value, frame: Option<Vec<u8>>) -> Result<Value> {
    let (reply, replies) = channel();
    let frames = frame.into_iter().map(|frame| Box::new(frame) as _).collect();
    database.command(command.to_string(), frames, move |outcome| reply.send(outcome).unwrap());
    replies.recv().unwrap()
}

fn assert_done(database: &Database, request: Value) {
    let (_, last) = support::drain(&database.start(&request.to_string()));
    assert!(matches!(last, Event::Done { .. }), "{last:?}");
}

fn fields() -> [Value; 3] {
    ["commit", "row", "value"]
        .map(|name| json!({ "name": name, "type": { "kind": "int" }, "nullable": false }))
}

fn table_of(database: &Database) -> Result<u32> {
    Ok(database.catalog(false)?[0]["id"].as_u64().unwrap() as u32)
}

/// A file with an empty table, keyed by commit and row, and an index that scatters the rows.
fn first_image(path: &Path) -> Vec<u8> {
    let database = open(path, None);
    command(&database, json!("begin"), None).unwrap();
    let table = command(
        &database,
        json!({ "create": { "name": "t", "kind": "table", "columns": fields(), "key": [0, 1] } }),
        None,
    )
    .unwrap();
    let index = json!({ "name": "byValue", "on": [2], "unique": false });
    assert_done(
        &database,
        json!({ "task": { "createIndex": { "table": table, "index": index } }, "transaction": true }),
    );
    command(&database, json!("commit"), None).unwrap();
    database.join();
    std::fs::read(path).unwrap()
}

fn insert(database: &Database, commit: usize) -> Result<()> {
    let rows = COMMITS[commit];
    let columns: [&dyn Fn(usize) -> usize; 3] =
        [&|_| commit, &|row| row, &|row| row * 7919 % 10_007];
    let values = columns
        .into_iter()
        .flat_map(|column| (0..rows).map(column))
        .flat_map(|value| (value as f64).to_le_bytes());
    let frame = [0, rows as u32].into_iter().flat_map(u32::to_le_bytes).chain(values).collect();
    command(database, json!("open"), None)?;
    let op = json!({ "table": table_of(database)?, "kind": "insert", "fields": fields(), "calls": [rows] });
    let report =
        command(database, json!({ "write": { "ops": [op], "alone": true } }), Some(frame))?;
    assert_eq!(report["errors"], json!([]));
    Ok(())
}

/// Which commits the file has. Each must be whole, and the file sound.
fn commits_in(path: &Path) -> Vec<bool> {
    let database = open(path, None);
    command(&database, json!("open"), None).unwrap();
    assert_done(&database, json!({ "task": "verify" }));
    let reader = database.reader(table_of(&database).unwrap(), "[]").unwrap();
    let is_there = |(commit, &rows): (usize, &usize)| {
        let mut prefix = Vec::new();
        reader.append_key(&mut prefix, 0, KeyValue::Number(commit as f64)).unwrap();
        let found = reader.count(&prefix, false).unwrap() as usize;
        assert!(found == 0 || found == rows, "commit {commit} has {found} of {rows} rows");
        found > 0
    };
    let commits = COMMITS.iter().enumerate().map(is_there).collect();
    database.join();
    commits
}

/// Tries every commit, and gives those that were acknowledged.
fn run_workload(path: &Path, disk: &Arc<Disk>) -> Vec<bool> {
    let database = open(path, Some(disk.clone()));
    let attempt = |commit| match insert(&database, commit) {
        Ok(()) => {
            disk.accesses.lock().unwrap().push(Access::Acknowledged);
            true
        }
        Err(error) => {
            assert_eq!(error.code(), Code::Io, "{error}");
            false
        }
    };
    let acknowledged = (0..COMMITS.len()).map(attempt).collect();
    database.join();
    acknowledged
}

/// A path, a file to start from, and all that the workload does to it when nothing fails.
fn rehearsal(folder: &TempDir) -> (std::path::PathBuf, Vec<u8>, Vec<Access>) {
    let (path, disk) = (folder.path().join("test.db"), Arc::<Disk>::default());
    let image = first_image(&path);
    assert!(run_workload(&path, &disk).iter().all(|&acknowledged| acknowledged));
    let accesses = disk.accesses.lock().unwrap().clone();
    (path, image, accesses)
}

#[test]
fn a_failed_write_or_sync_loses_nothing_that_was_acknowledged() {
    let folder = TempDir::new().unwrap();
    let (path, image, accesses) = rehearsal(&folder);
    for first in 0..accesses.len() {
        for failing in [first..first + 1, first..usize::MAX] {
            std::fs::write(&path, &image).unwrap();
            let acknowledged = run_workload(
                &path,
                &Arc::new(Disk { failing: failing.clone(), ..Disk::default() }),
            );
            let present = commits_in(&path);
            assert!(
                acknowledged
                    .iter()
                    .zip(&present)
                    .all(|(acknowledged, present)| present >= acknowledged),
                "{failing:?}"
            );
            let failures = acknowledged.iter().filter(|&&acknowledged| !acknowledged).count();
            assert!(
                failing.len() > 1 || failures <= 1,
                "the database did not go on working after {failing:?}"
            );
        }
    }
}

#[test]
fn a_power_cut_loses_nothing_that_was_acknowledged() {
    let folder = TempDir::new().unwrap();
    let (path, image, accesses) = rehearsal(&folder);
    for cut in 0..=accesses.len() {
        let done = &accesses[..cut];
        let synced = done.iter().rposition(|access| matches!(access, Access::Sync)).unwrap_or(0);
        let acknowledged =
            done.iter().filter(|access| matches!(access, Access::Acknowledged)).count();
        // Of the writes since the last sync, all reach the disk, or every second, or every third.
        for stride in 1..=3 {
            let mut file = image.clone();
            for (number, access) in done.iter().enumerate() {
                match access {
                    Access::Resize(len) => file.resize(*len, 0),
                    Access::Write(offset, bytes)
                        if number < synced || (cut - 1 - number) % stride == 0 =>
                    {
                        file[*offset..][..bytes.len()].copy_from_slice(bytes);
                    }
                    _ => {}
                }
            }
            std::fs::write(&path, file).unwrap();
            let present = commits_in(&path);
            let count = present.iter().take_while(|&&present| present).count();
            assert!(
                count >= acknowledged && !present[count..].contains(&true),
                "{present:?} after a cut at {cut}"
            );
        }
    }
}
