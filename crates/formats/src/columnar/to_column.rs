//! Arrays into columns. The parts of a nested array are converted first, and then put together.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::DataType;
use spillway_page::nested::{KeyForms, append};
use spillway_page::{
    Buffer, Cell, Column, Error, Field, NO_ROW, NullFlags, Result, TextsBuilder, Type, Values,
    error,
};

use super::{Array, damaged, must_fit};

pub type Nulls = Option<Arc<Buffer<u8>>>;

/// One column of some stored rows, any range of which can be converted.
pub trait Cells: Send + Sync {
    /// About the bytes that [`Cells::column`] would take.
    fn weigh(&self, rows: &Range<usize>, ty: Type) -> Result<usize>;

    fn column(&self, rows: &Range<usize>, field: &Field) -> Result<Column, Fault>;
}

/// An error, and the row that has it among those asked for, if it is one value's.
pub struct Fault {
    pub row: Option<usize>,
    pub error: Error,
}

impl Fault {
    pub fn at(row: usize, error: Error) -> Self {
        Self { row: Some(row), error }
    }

    /// The error with its place. `first_row` counts from 0, and messages from 1.
    pub fn placed(self, first_row: u64, column: &str) -> Error {
        let error = self.error.in_column(column);
        match self.row {
            Some(row) => error.at_row(first_row + row as u64 + 1),
            None => error,
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { row: None, error }
    }
}

impl Cells for Array {
    fn weigh(&self, rows: &Range<usize>, ty: Type) -> Result<usize> {
        self.weight(rows, ty)
    }

    fn column(&self, rows: &Range<usize>, field: &Field) -> Result<Column, Fault> {
        self.part(rows, field, None)
    }
}

impl Array {
    /// `hidden` marks the rows that lie under a null of the parent. They become null too.
    fn part(&self, rows: &Range<usize>, field: &Field, hidden: Nulls) -> Result<Column, Fault> {
        let column = self.convert(rows, field.ty, hidden.clone())?;
        if !field.nullable && column.nulls.is_some() {
            let (nulls, hidden) = (column.null_flags(), NullFlags::of(&hidden));
            if let Some(row) = (0..rows.len()).find(|&row| nulls.at(row) && !hidden.at(row)) {
                let ty = field.ty;
                return Err(Fault::at(
                    row,
                    error!(BadInput, "null does not fit {ty}, which is not nullable"),
                ));
            }
        }
        Ok(column)
    }

    fn convert(&self, rows: &Range<usize>, ty: Type, hidden: Nulls) -> Result<Column, Fault> {
        self.check(rows)?;
        match self.field.data_type() {
            DataType::Null => Ok(Column::all_null(ty, rows.len())?),
            DataType::Dictionary(..) => self.looked_up(rows, ty, hidden),
            DataType::Struct(_) => self.records(rows, ty, self.nulls(rows, hidden)?),
            _ if ty.is_nested() => self.lists(rows, ty, self.nulls(rows, hidden)?),
            _ if ty.is_text() => self.texts(rows, ty, self.nulls(rows, hidden)?),
            _ => self.numbers(rows, ty, self.nulls(rows, hidden)?),
        }
    }

    pub(super) fn nulls(&self, rows: &Range<usize>, hidden: Nulls) -> Result<Nulls> {
        let Some(validity) = &self.validity else { return Ok(hidden) };
        let mut nulls = validity.bits(rows, false)?;
        if let Some(hidden) = hidden {
            nulls.iter_mut().zip(hidden.iter()).for_each(|(null, hidden)| *null |= hidden);
        }
        Ok(nulls.contains(&1).then(|| Arc::new(nulls)))
    }

    /// The children of a struct array, in the order of a struct or a tuple that they were bound to.
    pub(super) fn parts_for(&self, ty: Type) -> impl Iterator<Item = (&Self, &'static Field)> {
        ty.parts().iter().enumerate().map(move |(at, part)| {
            let is_named = |child: &&Self| *child.field.name() == part.name;
            let in_place = &self.children[at];
            let is_moved = matches!(ty, Type::Struct { .. }) && !is_named(&in_place);
            let moved = is_moved.then(|| self.children.iter().find(is_named)).flatten();
            (moved.unwrap_or(in_place), part)
        })
    }

    /// What the child of a list or a map array is read as.
    pub(super) fn element_field(&self, ty: Type) -> Field {
        match ty {
            Type::Map { parts } => Field::unnamed(Type::Tuple { parts }, false),
            _ => ty.parts()[0].clone(),
        }
    }

    fn records(&self, rows: &Range<usize>, ty: Type, nulls: Nulls) -> Result<Column, Fault> {
        let convert = |(at, (child, part)): (usize, (&Self, &Field))| {
            child.part(rows, part, nulls.clone()).map_err(|Fault { row, error }| {
                let is_named = matches!(ty, Type::Struct { .. });
                Fault {
                    row,
                    error: if is_named { error.in_field(&part.name) } else { error.in_item(at) },
                }
            })
        };
        let parts: Vec<_> =
            self.parts_for(ty).enumerate().map(convert).collect::<Result<_, _>>()?;
        assemble(rows.len(), nulls, |row, out| {
            let mut parts = parts.iter().zip(ty.parts());
            parts.try_for_each(|(column, part)| append(out, column.cell(row), part.ty))
        })
    }

    fn lists(&self, rows: &Range<usize>, ty: Type, nulls: Nulls) -> Result<Column, Fault> {
        let (offsets, element) = (self.offsets(rows)?, self.element_field(ty));
        let inner = offsets[0]..offsets[rows.len()];
        let of_row = |row: usize| offsets[row] - inner.start..offsets[row + 1] - inner.start;
        let mut hidden = None;
        if let Some(nulls) = &nulls {
            let mut flags = Buffer::stale(inner.len())?;
            nulls.iter().enumerate().for_each(|(row, &is_null)| flags[of_row(row)].fill(is_null));
            hidden = flags.contains(&1).then(|| Arc::new(flags));
        }
        let elements = self.children[0].part(&inner, &element, hidden).map_err(|fault| {
            let Some(at) = fault.row else { return fault };
            let row = offsets.partition_point(|&start| start <= inner.start + at) - 1;
            Fault::at(row, fault.error.in_item(at - of_row(row).start))
        })?;
        let Type::Map { parts } = ty else {
            return assemble(rows.len(), nulls, |row, out| {
                of_row(row).try_for_each(|at| append(out, elements.cell(at), element.ty))
            });
        };
        let (mut forms, mut room) = (KeyForms::default(), Buffer::default());
        assemble(rows.len(), nulls, |row, out| {
            let start = out.len();
            of_row(row).try_for_each(|at| out.extend(elements.texts().get(at)))?;
            if forms.repeats_key(&out[start..], parts[0].ty, &mut room)? {
                return Err(error!(BadInput, "a map has two keys that are equal"));
            }
            Ok(())
        })
    }

    pub(super) fn looked_up(
        &self,
        rows: &Range<usize>,
        ty: Type,
        hidden: Nulls,
    ) -> Result<Column, Fault> {
        let (DataType::Dictionary(key_type, _), Some(dictionary)) =
            (self.field.data_type(), &self.dictionary)
        else {
            return Err(damaged("a dictionary is missing").into());
        };
        let values = dictionary.values(ty)?;
        let nulls = self.nulls(rows, hidden)?;
        let keys: Values = self.stored(key_type, rows, &nulls)?;
        let keys = Column::new(keys, nulls);
        let place = |row| {
            let key = match keys.cell(row) {
                Cell::Int(key) => key.into(),
                Cell::Wide(key) => key,
                _ => return Ok(NO_ROW),
            };
            let key = u32::try_from(key).ok().filter(|&key| (key as usize) < values.rows());
            key.ok_or_else(|| damaged("a key is not in its dictionary"))
        };
        Ok(values.take_or_null(&Buffer::try_collect((0..rows.len()).map(place))?)?)
    }
}

impl super::Dictionary {
    fn values(&self, ty: Type) -> Result<Column> {
        if let Some((_, values)) = self.converted.get().filter(|(known, _)| *known == ty) {
            return Ok(values.clone());
        }
        let (mut columns, mut bytes) = (vec![Column::all_null(ty, 0)?], 0u64);
        for part in &self.parts {
            bytes = bytes.saturating_add(part.weight(&(0..part.len), ty)? as u64);
            must_fit("a dictionary", bytes, self.sizes)?;
            columns.push(part.convert(&(0..part.len), ty, None).map_err(|fault| fault.error)?);
        }
        let values = match &columns[..] {
            [_, only] => only.clone(),
            _ => Column::concat(&columns.iter().collect::<Vec<_>>())?,
        };
        self.converted.get_or_init(|| (ty, values.clone()));
        Ok(values)
    }
}

/// Makes nested values. `put` adds the elements of a row that is not null.
fn assemble(
    rows: usize,
    nulls: Nulls,
    mut put: impl FnMut(usize, &mut Buffer<u8>) -> Result<()>,
) -> Result<Column, Fault> {
    let (mut values, flags) =
        (TextsBuilder::with_capacity(rows, 16 * rows)?, NullFlags::of(&nulls));
    for row in 0..rows {
        let outcome = values.push_by(|out| if flags.at(row) { Ok(()) } else { put(row, out) });
        outcome.map_err(|error| Fault::at(row, error))?;
    }
    Ok(Column::new(values.finish(), nulls))
}
