//! Casts to and from nested types and JSON. Those that change any bytes go through JSON text, so
//! they keep a value or fail, as reading a file does.

use std::mem::discriminant;

use spillway_page::nested::{Dialect, ElementsBuilder, Parser, Printer, append};
use spillway_page::text::{format_column, parse_column};
use spillway_page::{Buffer, Cell, Column, Field, Result, TextsBuilder, Type, json};

use crate::expr::exact::outdoes_floats;

pub fn is_composite(ty: Type) -> bool {
    ty.is_nested() || ty == Type::Json
}

/// The parts of two nested types side by side, if the types differ in nothing but those of parts.
fn paired(a: Type, b: Type) -> Option<impl Iterator<Item = (&'static Field, &'static Field)>> {
    let names = |ty: Type| ty.parts().iter().map(|part| &part.name);
    let is_alike = a.is_nested() && discriminant(&a) == discriminant(&b) && names(a).eq(names(b));
    is_alike.then(|| a.parts().iter().zip(b.parts()))
}

/// The nested type that holds the values of both without rounding, if there is one.
pub fn common_type(a: Type, b: Type) -> Option<Type> {
    let common = |(a, b): (&Field, &Field)| {
        let ty = crate::expr::common_type(a.ty, b.ty)?;
        let would_round = ty.is_float() && (outdoes_floats(a.ty) || outdoes_floats(b.ty));
        (!would_round).then(|| Field {
            name: a.name.clone(),
            ty,
            nullable: a.nullable || b.nullable,
        })
    };
    Some(a.with_parts(paired(a, b)?.map(common).collect::<Option<_>>()?))
}

/// Whether every value of `from` is, with the same bytes, a value of `to`.
pub fn fits_as_is(from: Type, to: Type) -> bool {
    let fits = |(from, to): (&Field, &Field)| {
        (to.nullable || !from.nullable) && fits_as_is(from.ty, to.ty)
    };
    match (from, to) {
        (Type::Null, _) | (Type::Float32, Type::Float) => true,
        _ if from.exact_scale().is_some() && from.exact_scale() == to.exact_scale() => {
            from.range().1 <= to.range().1
        }
        _ => from == to || paired(from, to).is_some_and(|mut parts| parts.all(fits)),
    }
}

/// The type whose text has all the digits of each `float32`, as a cast to another number needs.
fn with_wide_floats(ty: Type) -> Type {
    let widened = |part: &Field| Field { ty: with_wide_floats(part.ty), ..part.clone() };
    if ty == Type::Float32 {
        Type::Float
    } else {
        ty.with_parts(ty.parts().iter().map(widened).collect())
    }
}

/// One of the types is nested or JSON, and `from` is not string.
pub fn cast(column: &Column, from: Type, to: Type) -> Result<Column> {
    let parsed = |texts: &Column| parse_column(texts, to)?.map_err(|misfit| misfit.error);
    match (from, to) {
        _ if fits_as_is(from, to) => Ok(column.clone()),
        (Type::Json, Type::String) => unquoted(column),
        (Type::Json, _) if to.is_nested() => parsed(column),
        (Type::Json, _) => json_to_scalars(column, to),
        (_, Type::Json) if !from.is_nested() => scalars_to_json(column, from),
        (_, Type::Json | Type::String) => format_column(column, from),
        _ => parsed(&format_column(column, with_wide_floats(from))?),
    }
}

/// A JSON string gives what it holds, and any other value its text.
fn unquoted(column: &Column) -> Result<Column> {
    let (values, mut room) = (column.texts(), Buffer::default());
    let mut strings = TextsBuilder::with_capacity(column.rows(), values.total_len())?;
    for value in values.iter() {
        match value.starts_with(b"\"").then(|| json::Reader::new(value).start()).transpose()? {
            Some(json::Start::String(string)) => strings.push(string.text(&mut room)?)?,
            _ => strings.push(value)?,
        }
    }
    Ok(Column::new(strings.finish(), column.nulls.clone()))
}

fn json_to_scalars(column: &Column, ty: Type) -> Result<Column> {
    let (mut parser, mut element) = (Parser::new(Dialect::Plain), Buffer::default());
    let (part, mut scalars) = (Field::unnamed(ty, true), ElementsBuilder::new(ty, column.rows())?);
    for row in 0..column.rows() {
        element.truncate(0);
        let json = if let Cell::Text(json) = column.cell(row) { json } else { b"null" };
        parser.parse_element(&mut element, json, &part)?;
        scalars.push(Some(&element))?;
    }
    Ok(scalars.finish())
}

pub fn scalars_to_json(column: &Column, ty: Type) -> Result<Column> {
    let (mut printer, mut element) = (Printer::new(Dialect::Plain), Buffer::default());
    let (part, mut texts) =
        (Field::unnamed(ty, false), TextsBuilder::with_capacity(column.rows(), 0)?);
    for row in 0..column.rows() {
        texts.push_by(|out| match column.cell(row) {
            Cell::Null => Ok(()),
            scalar => {
                element.truncate(0);
                append(&mut element, scalar, ty)?;
                printer.print_element(out, &element, &part)
            }
        })?;
    }
    Ok(Column::new(texts.finish(), column.nulls.clone()))
}
