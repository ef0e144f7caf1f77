//! A file's footer. It grows with the file, so its row groups are decoded one at a time.

use std::ops::Range;
use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};
use spillway_engine::{Sizes, Source};
use spillway_page::{Result, error};

use super::scan::Scan;
use super::schema::Root;
use super::thrift::{FieldHeader, Thrift, list_of_structs, malformed};
use crate::Sieve;
use crate::columnar::{
    Container, KINDS_KEY, Kinds, Pick, Region, Stored, damaged, guarded, must_fit,
};
use crate::input::InputFile;

pub const MAGIC: &[u8] = b"PAR1";
/// The ids of fields: in the footer, in an element of its schema, and in a row group.
const SCHEMA: i16 = 2;
const ROW_GROUPS: i16 = 4;
const CHILDREN: usize = 5;
const GROUP_ROWS: usize = 3;
/// A list or a map takes two levels of a schema. The library's walks of one are recursive.
const MAX_SCHEMA_DEPTH: usize = 2 * 64 + 2;

/// What surrounds a row group in a footer that has only that: a version, no rows, and a list of one.
const AROUND_ONE_GROUP: [&[u8]; 2] = [&[0x15, 0x02, 0x26, 0x00, 0x19, 0x1C], &[0x00]];

pub struct ParquetFile {
    pub(super) input: Arc<InputFile>,
    pub(super) len: u64,
    pub(super) sizes: Sizes,
    /// All but the row groups.
    pub(super) head: ParquetMetaData,
    pub(super) roots: Vec<Option<Root>>,
    /// Where each row group is in the footer.
    pub(super) groups: Vec<Range<usize>>,
    footer: Region,
    columns: Vec<Stored>,
    rows: u64,
}

impl Container for ParquetFile {
    fn open(input: Arc<InputFile>, len: u64, sizes: Sizes) -> Result<Self> {
        let footer = Region::Input(input.clone(), find_footer(&input, len)?);
        let Outline { list, groups, rows } = Outline::of(&footer)?;
        must_fit("a footer", (footer.len() - list.len()) as u64, sizes)?;
        let (before, after) = (footer.read(0..list.start)?, footer.read(list.end..footer.len())?);
        let head = decode([&before, &list_of_structs(0), &after], None)?;
        let about = head.file_metadata();
        // Some old writers leave the file's own count at 0.
        if ![0, rows].contains(&(about.num_rows() as u64)) {
            return Err(damaged("its row groups do not add up to its rows"));
        }
        let note =
            about.key_value_metadata().into_iter().flatten().find(|note| note.key == KINDS_KEY);
        let kinds = Kinds::parse(note.and_then(|note| note.value.as_deref()));
        let (columns, roots) = Root::all(about.schema_descr(), &kinds).into_iter().unzip();
        Ok(Self { input, len, sizes, head, roots, groups, footer, columns, rows })
    }

    fn columns(&self) -> &[Stored] {
        &self.columns
    }

    fn rows(&self) -> u64 {
        self.rows
    }

    fn scan(self, picks: Vec<Pick>, sieve: Option<Sieve>) -> Box<dyn Source> {
        Box::new(Scan { file: self, picks, sieve })
    }
}

impl ParquetFile {
    /// The metadata of a file that would have only this row group.
    pub(super) fn group(&self, index: usize) -> Result<ParquetMetaData> {
        let ([before, after], range) = (AROUND_ONE_GROUP, self.groups[index].clone());
        must_fit("a row group's metadata", range.len() as u64, self.sizes)?;
        let options =
            ParquetMetaDataOptions::new().with_schema(self.head.file_metadata().schema_descr_ptr());
        decode([before, &self.footer.read(range)?, after], Some(&options))
    }

    pub(super) fn root(&self, pick: &Pick) -> &Root {
        self.roots[pick.in_file].as_ref().expect("a column that cannot be read is never picked")
    }
}

fn decode(parts: [&[u8]; 3], options: Option<&ParquetMetaDataOptions>) -> Result<ParquetMetaData> {
    guarded(|| {
        ParquetMetaDataReader::decode_metadata_with_options(&parts.concat(), options)
            .map_err(damaged)
    })
}

fn find_footer(input: &Arc<InputFile>, len: u64) -> Result<Range<u64>> {
    let (all, len) = (Region::Input(input.clone(), 0..len), len as usize);
    let (start, end) = (all.read(0..len.min(4))?, all.read(len.saturating_sub(8)..len)?);
    let cause = match (&start[..], end.split_first_chunk()) {
        (MAGIC, Some((&footer_len, MAGIC))) => {
            let start = (len - 8).checked_sub(u32::from_le_bytes(footer_len) as usize);
            return Ok(start.ok_or_else(malformed)? as u64..len as u64 - 8);
        }
        (MAGIC, _) => "the file is cut short",
        (b"PARE", _) => "the file is encrypted",
        (b"ARRO" | [0xFF, 0xFF, 0xFF, 0xFF], _) => "the file is Arrow, not Parquet",
        _ => "the file is not Parquet",
    };
    Err(error!(BadInput, "{cause}"))
}

/// Where a footer's list of row groups is, and each of them.
#[derive(Default)]
pub struct Outline {
    pub list: Range<usize>,
    groups: Vec<Range<usize>>,
    rows: u64,
}

impl Outline {
    pub fn of(footer: &Region) -> Result<Self> {
        let mut thrift = Thrift::new(footer.clone(), 32 << 10);
        let (mut outline, mut field) = (None, FieldHeader::default());
        while thrift.next_field(&mut field)? {
            match field.id {
                SCHEMA => check_depth(thrift.structs(field)?, &mut thrift)?,
                ROW_GROUPS => outline = Some(Self::of_groups(field, &mut thrift)?),
                _ => thrift.skip(field)?,
            }
        }
        outline.ok_or_else(malformed)
    }

    fn of_groups(field: FieldHeader, thrift: &mut Thrift) -> Result<Self> {
        let (list_start, mut outline) = (thrift.position(), Self::default());
        for _ in 0..thrift.structs(field)? {
            let start = thrift.position();
            let rows = thrift.read_struct()?.optional(GROUP_ROWS);
            let total = rows.and_then(|rows| outline.rows.checked_add(rows.try_into().ok()?));
            outline.rows = total.ok_or_else(malformed)?;
            outline.groups.push(start..thrift.position());
        }
        Ok(Self { list: list_start..thrift.position(), ..outline })
    }
}

/// A schema is a tree, listed parents first.
fn check_depth(elements: u64, thrift: &mut Thrift) -> Result<()> {
    let mut children_left: Vec<i64> = Vec::new();
    for _ in 0..elements {
        children_left.last_mut().into_iter().for_each(|left| *left -= 1);
        children_left.push(thrift.read_struct()?.optional(CHILDREN).unwrap_or(0).max(0));
        if children_left.len() > MAX_SCHEMA_DEPTH {
            return Err(error!(Limit, "a type may have up to 64 levels"));
        }
        while children_left.pop_if(|left| *left == 0).is_some() {}
    }
    Ok(())
}
