//! Chunks of any size give the cells and the lines that a plain, byte-by-byte reading does.

use futures_lite::future::block_on;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spillway_engine::Context;
use spillway_page::Disk;
use spillway_page::memory::Pool;

use super::cells::Cells;
use super::chunk::{Chunker, Place, Read};
use crate::{Inputs, Origin};

const WIDTH: usize = 2;

/// The rows before the first bad one, each with its line, and whether there is a bad one.
type Reading = (Vec<(u64, Vec<String>)>, bool);

fn read_plainly(text: &str) -> Reading {
    let (mut rows, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(['\r', '\n']);
        if rest.is_empty() {
            return (rows, false);
        }
        let before = text[..text.len() - rest.len()].replace("\r\n", "\n");
        let line = 1 + before.matches(['\r', '\n']).count() as u64;
        match take_row(&mut rest).filter(|cells| cells.len() == WIDTH) {
            Some(cells) => rows.push((line, cells)),
            None => return (rows, true),
        }
    }
}

fn take_row(rest: &mut &str) -> Option<Vec<String>> {
    let mut cells = Vec::new();
    loop {
        let mut pieces = Vec::new();
        while let Some(quoted) = rest.strip_prefix('"') {
            let (piece, after) = quoted.split_once('"')?;
            pieces.push(piece);
            *rest = after;
        }
        let (plain, after) = rest.split_at(rest.find([',', '\r', '\n']).unwrap_or(rest.len()));
        if !pieces.is_empty() && !plain.is_empty() {
            return None;
        }
        cells.push(pieces.join("\"") + plain);
        *rest = after.strip_prefix(',').unwrap_or(after);
        if !after.starts_with(',') {
            return Some(cells);
        }
    }
}

fn read_in_chunks(path: &str, chunk_len: usize) -> Reading {
    let context = Context::inline(16 << 20, Disk::new(std::env::temp_dir(), None));
    let inputs = Inputs::new(&context, Origin::Paths(vec![path.into()]), None).unwrap();
    let (file, file_len) = (block_on(inputs.open(0)).unwrap(), inputs.bytes().unwrap());
    let chunker = Chunker { file, delimiter: b',', skips_blank_lines: true };
    let (mut rows, mut place) = (Vec::new(), Place { offset: 0, line: 1 });
    while place.offset < file_len {
        let mut lens = chunk_len..=chunk_len + file_len as usize;
        let Some(chunk) = lens.find_map(|len| match block_on(chunker.read(place, len)).unwrap() {
            Read::Rows(chunk) => Some(chunk),
            _ => None,
        }) else {
            return (rows, true);
        };
        place = chunk.end;
        let cells = Cells::new(chunk, WIDTH).unwrap();
        for row in 0..cells.rows as u32 {
            let cell = |column| {
                String::from_utf8(cells.texts(column, row..row + 1).unwrap().get(0).to_vec())
                    .unwrap()
            };
            rows.push((cells.line_of(row as usize, 0), (0..WIDTH).map(cell).collect()));
        }
        if cells.fault.is_some() {
            return (rows, true);
        }
    }
    (rows, false)
}

fn csv_text() -> impl Strategy<Value = String> {
    let cell = || {
        prop_oneof![
            60 => "([aé][a\" ]{0,30})?",
            60 => "[a,\"\r\n]{0,30}".prop_map(|text| format!("\"{}\"", text.replace('"', "\"\""))),
            1 => "[a,\"\r\n]{0,6}",
        ]
    };
    let row = (cell(), cell(), "[\r\n]{1,3}").prop_map(|(a, b, end)| format!("{a},{b}{end}"));
    (vec(row, 0..20), any::<bool>()).prop_map(|(rows, is_ended)| {
        let text = rows.concat();
        if is_ended { text } else { text.trim_end_matches(['\r', '\n']).to_owned() }
    })
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn chunks_of_any_size_read_alike(text in csv_text(), chunk_len in 1..400usize) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &text).unwrap();
        let account = Pool::new(16 << 20, Disk::new(std::env::temp_dir(), None)).open_account();
        let reading = account.step(|| read_in_chunks(file.path().to_str().unwrap(), chunk_len)).unwrap();
        prop_assert_eq!(reading, read_plainly(&text));
    }
}
