//! Putting values together and taking them apart. Elements that are passed over are not decoded.

use spillway_page::nested::{Cursor, ElementsBuilder, KeyForms, append, count};
use spillway_page::{Buffer, Cell, Column, ColumnBuilder, Result, TextsBuilder, Type, json};

pub fn tuple(parts: &[Column], ty: Type, rows: usize) -> Result<Column> {
    const USUAL_ELEMENT_BYTES: usize = 9;
    let mut tuples = TextsBuilder::with_capacity(rows, rows * parts.len() * USUAL_ELEMENT_BYTES)?;
    for row in 0..rows {
        tuples.push_by(|out| {
            let mut parts = parts.iter().zip(ty.parts());
            parts.try_for_each(|(column, part)| append(out, column.cell(row), part.ty))
        })?;
    }
    Ok(Column::new(tuples.finish(), None))
}

/// A column of the element that `find` gives for each row. A null has no elements.
#[inline(always)]
fn pick<'a>(
    values: &'a Column,
    ty: Type,
    mut find: impl FnMut(usize, Cursor<'a>) -> Result<Option<&'a [u8]>>,
) -> Result<Column> {
    let mut elements = ElementsBuilder::new(ty, values.rows())?;
    for (row, value) in values.texts().iter().enumerate() {
        elements.push(find(row, Cursor(value))?)?;
    }
    Ok(elements.finish())
}

/// A column of what `compute` gives for each value that is not null.
#[inline(always)]
fn map_present<'a>(
    values: &'a Column,
    ty: Type,
    mut compute: impl FnMut(usize, &'a [u8]) -> Result<Option<Cell<'a>>>,
) -> Result<Column> {
    let (nulls, mut results) = (values.null_flags(), ColumnBuilder::new(ty, values.rows())?);
    for (row, value) in values.texts().iter().enumerate() {
        let result = if nulls.at(row) { None } else { compute(row, value)? };
        results.push(result.unwrap_or(Cell::Null))?;
    }
    Ok(results.finish())
}

/// What an index means. A negative one counts from the end.
#[inline(always)]
fn position(index: Cell, length: impl FnOnce() -> Result<usize>) -> Result<Option<usize>> {
    Ok(match index {
        Cell::Int(index @ 0..) => Some(index as usize),
        Cell::Int(index) => length()?.checked_add_signed(index as isize),
        _ => None,
    })
}

pub fn part(values: &Column, index: usize, part_type: Type) -> Result<Column> {
    pick(values, part_type, |_, elements| elements.nth(index))
}

pub fn at(lists: &Column, indexes: &Column, element_type: Type) -> Result<Column> {
    pick(lists, element_type, |row, elements| {
        position(indexes.cell(row), || count(elements.0))?.map_or(Ok(None), |at| elements.nth(at))
    })
}

pub fn length(values: &Column, ty: Type) -> Result<Column> {
    let elements_each = ty.parts().len();
    map_present(values, Type::Int, |_, value| {
        Ok(Some(Cell::Int((count(value)? / elements_each) as i64)))
    })
}

/// False where the wanted value is null.
pub fn includes(lists: &Column, list_type: Type, wanted: &Column) -> Result<Column> {
    let mut search = Search::new(list_type);
    map_present(lists, Type::Boolean, |row, list| {
        Ok(Some(Cell::Int(search.after(wanted.cell(row), Cursor(list))?.is_some().into())))
    })
}

pub fn get(maps: &Column, map_type: Type, keys: &Column) -> Result<Column> {
    let mut search = Search::new(map_type);
    pick(maps, map_type.parts()[1].ty, |row, entries| {
        search.after(keys.cell(row), entries)?.map_or(Ok(None), |mut rest| rest.element())
    })
}

/// Looks among a list's elements or a map's keys, by comparing bytes.
struct Search {
    ty: Type,
    is_map: bool,
    /// Whether equal values can have different bytes.
    needs_key_forms: bool,
    forms: KeyForms,
    wanted: Buffer<u8>,
    room: Buffer<u8>,
}

impl Search {
    fn new(collection: Type) -> Self {
        let (ty, is_map) = (collection.parts()[0].ty, matches!(collection, Type::Map { .. }));
        let (forms, wanted, room) = Default::default();
        Self { ty, is_map, needs_key_forms: ty.is_float() || !ty.is_own_key(), forms, wanted, room }
    }

    /// What follows the first match. Null matches nothing.
    #[inline(always)]
    fn after<'a>(&mut self, wanted: Cell, mut rest: Cursor<'a>) -> Result<Option<Cursor<'a>>> {
        if wanted.is_null() {
            return Ok(None);
        }
        self.wanted.truncate(0);
        append(&mut self.wanted, wanted, self.ty)?;
        if self.needs_key_forms {
            self.room.truncate(0);
            self.forms.put_element(&mut self.room, &mut Cursor(&self.wanted), self.ty)?;
            std::mem::swap(&mut self.room, &mut self.wanted);
        }
        while let Some(mut element) = rest.element()? {
            if self.needs_key_forms {
                self.room.truncate(0);
                self.forms.put_element(&mut self.room, &mut Cursor(element), self.ty)?;
                element = &self.room;
            }
            if element == &self.wanted[..] {
                return Ok(Some(rest));
            }
            if self.is_map {
                rest.element()?;
            }
        }
        Ok(None)
    }
}

fn json_cell(json: Option<&[u8]>) -> Option<Cell<'_>> {
    json.filter(|&json| json != b"null").map(Cell::Text)
}

pub fn json_length(values: &Column) -> Result<Column> {
    map_present(values, Type::Int, |_, value| {
        Ok(json::length(value)?.map(|length| Cell::Int(length as i64)))
    })
}

pub fn json_at(values: &Column, indexes: &Column) -> Result<Column> {
    map_present(values, Type::Json, |row, value| {
        let at = position(indexes.cell(row), || Ok(json::length(value)?.unwrap_or(0)))?;
        at.map_or(Ok(None), |at| json::item(value, at).map(json_cell))
    })
}

pub fn json_member(values: &Column, names: &Column) -> Result<Column> {
    map_present(values, Type::Json, |row, value| match names.cell(row) {
        Cell::Text(name) => json::member(value, name).map(json_cell),
        _ => Ok(None),
    })
}
