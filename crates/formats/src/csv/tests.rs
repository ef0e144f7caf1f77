//! Chunks of any size give the cells and the lines that a plain, byte-by-byte reading does.

use futures_lite::future::block_on;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spillway_engine::Context;
use spillway_page::Disk;
use spillway_page::memory::Pool;

use super::cells::Cells;
use super::chunk::{Chunker, Place};
use super::structure::Syntax;
use crate::{Inputs, Origin};

const WIDTH: usize = 2;
const BREAKS: [char; 2] = ['\r', '\n'];

/// A row as it is written, and unless it is bad, its line and its cells.
type Row = (String, Option<(u64, Vec<String>)>);

fn read_plainly(text: &str, syntax: Syntax) -> Vec<Row> {
    let (mut rows, mut rest) = (Vec::new(), text.trim_start_matches(BREAKS));
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let line = 1 + text[..start].replace("\r\n", "\n").matches(BREAKS).count() as u64;
        let cells = take_row(&mut rest, syntax).filter(|cells| cells.len() == WIDTH);
        let written = &text[start..text.len() - rest.len()];
        let is_filling =
            |letter| letter == ',' || letter == ' ' && (syntax.is_padded || cells.is_none());
        if !written.chars().all(is_filling) {
            rows.push((written.to_owned(), cells.map(|cells| (line, cells))));
        }
        rest = rest.trim_start_matches(BREAKS);
    }
    rows
}

/// `None` if its quotes are broken.
fn take_row(rest: &mut &str, syntax: Syntax) -> Option<Vec<String>> {
    let padding: &[char] = if syntax.is_padded { &[' '] } else { &[] };
    let (mut cells, mut is_sound) = (Vec::new(), true);
    loop {
        *rest = rest.trim_start_matches(padding);
        let (plain, after) = rest.split_at(rest.find([',', '\r', '\n']).unwrap_or(rest.len()));
        let quoted = take_quoted(rest, padding);
        is_sound &= quoted.is_some() || !plain.starts_with('"');
        let (cell, after) = quoted.unwrap_or((plain.trim_end_matches(padding).into(), after));
        cells.push(cell);
        *rest = after.strip_prefix(',').unwrap_or(after);
        if !after.starts_with(',') {
            return is_sound.then_some(cells);
        }
    }
}

fn take_quoted<'a>(mut rest: &'a str, padding: &[char]) -> Option<(String, &'a str)> {
    let mut pieces = Vec::new();
    while let Some(quoted) = rest.strip_prefix('"') {
        let piece;
        (piece, rest) = quoted.split_once('"')?;
        pieces.push(piece);
    }
    rest = rest.trim_start_matches(padding);
    let is_ended = rest.is_empty() || rest.starts_with([',', '\r', '\n']);
    (is_ended && !pieces.is_empty()).then(|| (pieces.join("\""), rest))
}

fn read_in_chunks(path: &str, syntax: Syntax, chunk_len: usize) -> Vec<Row> {
    let context = Context::inline(16 << 20, Disk::new(std::env::temp_dir(), None));
    let inputs = Inputs::new(&context, Origin::Paths(vec![path.into()]), None).unwrap();
    let chunker = Chunker { file: block_on(inputs.open(0)).unwrap(), syntax };
    let (mut rows, mut place) = (Vec::new(), Place { offset: 0, line: 1 });
    loop {
        match block_on(chunker.next(place, chunk_len, context.sizes)) {
            Ok(Some(chunk)) => {
                place = chunk.end;
                rows.extend(rows_of(&Cells::new(chunk, WIDTH, syntax).unwrap()));
            }
            Ok(None) => return rows,
            Err(error) => return [rows, vec![(error.to_string(), None)]].concat(),
        }
    }
}

fn rows_of(cells: &Cells) -> Vec<Row> {
    let string = |text: &[u8]| String::from_utf8(text.to_vec()).unwrap();
    let good = (0..cells.rows()).map(|row| {
        let cell = |column| string(cells.texts(column, row..row + 1).unwrap().get(0));
        let read = (cells.line_of(row, 0), (0..WIDTH).map(cell).collect());
        (cells.position(row, 0), (string(&cells.written(row)), Some(read)))
    });
    let flaws = cells.flaws().iter();
    let bad = flaws.map(|flaw| (flaw.position(), (string(&cells.text()[flaw.range()]), None)));
    let mut rows: Vec<_> = good.chain(bad).collect();
    rows.sort();
    rows.into_iter().map(|(_, row)| row).collect()
}

/// The rows before the first bad one, and whether there is one.
fn until_bad(rows: &[Row]) -> (&[Row], bool) {
    let good = rows.iter().take_while(|(_, read)| read.is_some()).count();
    (&rows[..good], good < rows.len())
}

fn csv_text() -> impl Strategy<Value = String> {
    let cell = || {
        let quoted =
            || "[a, \"\r\n]{0,30}".prop_map(|text| format!("\"{}\"", text.replace('"', "\"\"")));
        prop_oneof![
            30 => "([aé ][a\" ]{0,30})?",
            30 => quoted(),
            2 => (" {0,70}", quoted(), " {0,70}").prop_map(|parts| <[String; 3]>::from(parts).concat()),
            3 => "[a, \"\r\n]{0,6}",
        ]
    };
    let row = (cell(), cell(), "[\r\n]{1,3}").prop_map(|(a, b, end)| format!("{a},{b}{end}"));
    (vec(row, 0..20), any::<bool>()).prop_map(|(rows, is_ended)| {
        let text = rows.concat();
        if is_ended { text } else { text.trim_end_matches(BREAKS).to_owned() }
    })
}

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn chunks_of_any_size_read_alike(text in csv_text(), chunk_len in 1..400usize, is_padded: bool, is_tolerant: bool) {
        let syntax = Syntax { delimiter: b',', is_padded, skips_blank_lines: true, skips_empty_rows: true, is_tolerant };
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &text).unwrap();
        let account = Pool::new(16 << 20, Disk::new(std::env::temp_dir(), None)).open_account();
        let found = account.step(|| read_in_chunks(file.path().to_str().unwrap(), syntax, chunk_len)).unwrap();
        let expected = read_plainly(&text, syntax);
        if is_tolerant {
            prop_assert_eq!(found, expected);
        } else {
            prop_assert_eq!(until_bad(&found), until_bad(&expected));
        }
    }
}
