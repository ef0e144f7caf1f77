//! Keys sort as their values do, and records give their values back, also through a run.

mod support;

use std::cmp::Ordering;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Batch, Buffer, Column, Disk, RunWriter, Spiller, TextsBuilder, Type, Values};
use support::{in_a_step, seeded};

const TYPES: [Type; 4] = [Type::String, Type::BigInt, Type::Float, Type::decimal(0)];

/// A value of each of [`TYPES`]. The float is its bits.
type Row = (Option<Vec<u8>>, Option<i64>, Option<u64>, Option<i128>);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let byte = prop::sample::select(vec![0, 1, 2, b'a', 0xFE, 0xFF]);
    let text = (prop::sample::select(vec![0, 15, 16, 300]), vec(byte, 0..3))
        .prop_map(|(shared, tail)| [vec![b'p'; shared], tail].concat());
    let int = (any::<i64>(), 0..64).prop_map(|(value, shift)| value >> shift);
    let wide = (any::<i128>(), 0..128).prop_map(|(value, shift)| value >> shift);
    let float = prop::num::f64::ANY
        .prop_map(|value| if value.is_nan() { f64::NAN } else { value }.to_bits());
    use prop::option::of;
    vec((of(text), of(int), of(float), of(wide)), 1..30)
}

fn batch_of(rows: &[Row]) -> Batch {
    fn column<T: bytemuck::Pod>(values: Vec<Option<T>>) -> Column
    where
        Values: From<Buffer<T>>,
    {
        let nulls = Buffer::collect(values.iter().map(|value| value.is_none().into())).unwrap();
        Column::with_flags(
            Buffer::collect(values.iter().map(|value| value.unwrap_or(T::zeroed()))).unwrap(),
            nulls,
        )
    }
    let mut texts = TextsBuilder::with_capacity(0, 0).unwrap();
    rows.iter().for_each(|row| texts.push(row.0.as_deref().unwrap_or_default()).unwrap());
    let columns = vec![
        Column::with_flags(
            texts.finish(),
            Buffer::collect(rows.iter().map(|row| row.0.is_none().into())).unwrap(),
        ),
        column(rows.iter().map(|row| row.1).collect()),
        column(rows.iter().map(|row| row.2.map(f64::from_bits)).collect()),
        column(rows.iter().map(|row| row.3).collect()),
    ];
    Batch { rows: rows.len(), columns }
}

fn rows_of(Batch { rows, columns }: &Batch) -> Vec<Row> {
    let row = |row| {
        let is_present = |column: usize| !columns[column].null_flags().at(row);
        (
            is_present(0).then(|| columns[0].texts().get(row).to_vec()),
            is_present(1).then(|| columns[1].ints()[row]),
            is_present(2).then(|| columns[2].floats()[row].to_bits()),
            is_present(3).then(|| columns[3].wides()[row]),
        )
    };
    (0..*rows).map(row).collect()
}

fn compare(part: KeyPart, a: &Row, b: &Row) -> Ordering {
    fn by<T>(
        part: KeyPart,
        a: &Option<T>,
        b: &Option<T>,
        compare: impl Fn(&T, &T) -> Ordering,
    ) -> Ordering {
        match (a, b) {
            (Some(a), Some(b)) if part.descending => compare(b, a),
            (Some(a), Some(b)) => compare(a, b),
            _ if part.nulls_first => a.is_some().cmp(&b.is_some()),
            _ => a.is_none().cmp(&b.is_none()),
        }
    }
    let floats = |a: &u64, b: &u64| {
        let (a, b) = (f64::from_bits(*a), f64::from_bits(*b));
        a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
    };
    match part.column {
        0 => by(part, &a.0, &b.0, Ord::cmp),
        1 => by(part, &a.1, &b.1, Ord::cmp),
        2 => by(part, &a.2, &b.2, floats),
        _ => by(part, &a.3, &b.3, Ord::cmp),
    }
}

fn key() -> impl Strategy<Value = Vec<KeyPart>> {
    let part = |(column, descending, nulls_first)| KeyPart { column, descending, nulls_first };
    vec((0..TYPES.len(), any::<bool>(), any::<bool>()).prop_map(part), 0..4)
}

fn layout(key: &[KeyPart]) -> Layout {
    Layout::new(TYPES.to_vec(), key.to_vec(), (0..TYPES.len()).collect())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn keys_compare_as_their_values_do(rows in rows(), key in key()) {
        in_a_step(|| {
            let records = layout(&key).encode(&batch_of(&rows)).unwrap();
            for (a, b) in (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let parts = key.iter().map(|&part| compare(part, &rows[a], &rows[b]));
                let expected = parts.fold(Ordering::Equal, Ordering::then);
                assert_eq!(records.view().key(a).cmp(records.view().key(b)), expected);
            }
        });
    }

    #[test]
    fn records_come_back_from_a_run(rows in rows(), key in key(), spill_at in 0..40usize) {
        in_a_step(|| {
            let records = layout(&key).encode(&batch_of(&rows)).unwrap();
            let mut spiller = Spiller::new(Disk::new(std::env::temp_dir(), None), Arc::default(), None);
            // Pages this small leave some records too large for one.
            let mut writer = RunWriter::new(512);
            for row in 0..rows.len() {
                if row == spill_at {
                    writer.spill(&mut spiller).unwrap();
                }
                writer.push(records.view(), row, &mut spiller).unwrap();
            }
            let (mut run, mut read) = (writer.finish(&mut spiller).unwrap(), Vec::new());
            assert_eq!(run.is_in_memory(), spill_at >= rows.len());
            while let Some(page) = run.read(1000).unwrap() {
                read.extend(rows_of(&layout(&key).decode_all(&page.finish()).unwrap()));
            }
            assert_eq!(read, rows);
        });
    }
}
