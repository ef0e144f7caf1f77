//! The type rules of nested values and JSON.

use spillway_page::text::list;
use spillway_page::{Batch, Result, Type, error};

use super::Nested;
use super::convert::{self, is_composite};
use crate::expr::exact::outdoes_floats;
use crate::expr::literal::Constant;
use crate::expr::{Expr, Kind, Operation, common_type};

impl Expr {
    /// A tuple, which is never null itself.
    pub fn tuple(parts: Vec<Self>) -> Self {
        let types: Vec<_> = parts.iter().map(|part| (part.ty, part.nullable)).collect();
        Self { nullable: false, ..Self::nested(Nested::Tuple, Type::tuple(&types), parts) }
    }

    /// A part of a tuple or a struct.
    pub fn part(self, index: usize) -> Self {
        let part = &self.ty.parts()[index];
        Self::nested(Nested::Part(index), part.ty, vec![self]).or_null_if(part.nullable)
    }

    /// What to sort, group, join or compare by in its place: itself, unless equal values of its type
    /// can have different bytes. The value cannot be had back from that.
    pub fn key_form(self) -> Self {
        if self.ty.is_own_key() {
            self
        } else {
            Self::nested(Nested::KeyForm, Type::Bytes, vec![self])
        }
    }

    fn nested(step: Nested, ty: Type, operands: Vec<Self>) -> Self {
        Self::over(Kind::Nested(step), ty, operands)
    }

    fn or_null_if(self, may_be_null: bool) -> Self {
        Self { nullable: self.nullable || may_be_null, ..self }
    }

    pub(in crate::expr) fn nested_call(operation: Operation, operands: Vec<Self>) -> Result<Self> {
        use Operation::*;
        let mut operands = operands.into_iter();
        let whole = operands.next().unwrap_or_else(Self::null);
        let (argument, ty) = (operands.next().unwrap_or_else(Self::null), whole.ty);
        let lookup = |step, ty, operands| Self::nested(step, ty, operands).or_null_if(true);
        Ok(match (operation, ty) {
            (_, Type::Null) => whole,
            (Field, Type::Struct { .. }) => whole.field(&argument)?,
            (At, Type::Tuple { .. }) => whole.tuple_at(&argument)?,
            (At, Type::List { parts }) => {
                lookup(Nested::At, parts[0].ty, vec![whole, argument.index()?])
            }
            (Get, Type::Map { parts }) => {
                lookup(Nested::Get, parts[1].ty, whole.with_sought(argument, operation)?)
            }
            (Includes, Type::List { .. }) => whole.includes(argument)?,
            (Length, Type::List { .. } | Type::Map { .. }) => {
                Self::nested(Nested::Length, Type::Int, vec![whole])
            }
            (Length, Type::Json) => lookup(Nested::JsonLength, Type::Int, vec![whole]),
            (At, Type::Json) => lookup(Nested::JsonAt, ty, vec![whole, argument.index()?]),
            (Field | Get, Type::Json) => match argument.ty {
                Type::String | Type::Null => lookup(Nested::JsonMember, ty, vec![whole, argument]),
                _ => return Err(error!(Type, "{operation} needs a string, not {argument}")),
            },
            _ => {
                let wanted = match operation {
                    Field => "a struct or JSON",
                    At => "a list, a tuple or JSON",
                    Get => "a map or JSON",
                    Length => "a string, a list, a map or JSON",
                    _ => "a string or a list",
                };
                return Err(error!(Type, "{operation} needs {wanted}, not {whole}"));
            }
        })
    }

    fn null() -> Self {
        Self::constant(Constant::Null, Type::Null)
    }

    fn field(self, name: &Self) -> Result<Self> {
        let Some(Constant::Text(wanted)) = name.as_constant() else {
            return Err(error!(Type, "field needs a name, not {name}"));
        };
        let names: Vec<_> = self.ty.parts().iter().map(|part| &part.name).collect();
        match names.iter().position(|name| name.as_bytes() == wanted) {
            Some(index) => Ok(self.part(index)),
            None => {
                let (name, subject) = (String::from_utf8_lossy(wanted), self.subject());
                Err(error!(Type, "{subject:?} has no field {name:?}, only {}", list(&names)))
            }
        }
    }

    fn tuple_at(self, index: &Self) -> Result<Self> {
        let (Some(&Constant::Int(index)), true) = (index.as_constant(), index.ty.is_integer())
        else {
            return Err(error!(Type, "at needs a constant whole number for a tuple, not {index}"));
        };
        let len = self.ty.parts().len() as i64;
        let is_in_range = (-len..len).contains(&index);
        Ok(if is_in_range { self.part(index.rem_euclid(len) as usize) } else { Self::null() })
    }

    fn index(self) -> Result<Self> {
        if self.ty.is_integer() || self.ty == Type::Null {
            return Ok(self);
        }
        Err(error!(Type, "at needs a whole number, not {self}"))
    }

    fn includes(self, wanted: Self) -> Result<Self> {
        let operands = self.with_sought(wanted.clone(), Operation::Includes)?;
        let nullable = operands[0].nullable;
        Self { nullable, ..Self::nested(Nested::Includes, Type::Boolean, operands) }
            .null_with(wanted)
    }

    /// A list or a map, and a value as it would be stored among the elements or the keys. The value
    /// is null where they could have no equal of it.
    fn with_sought(self, value: Self, operation: Operation) -> Result<Vec<Self>> {
        let among = self.ty.parts()[0].ty;
        let value = value.rounded_to(among).adapted_to(among);
        let refused = || error!(Type, "{operation} cannot look for {value} in {self}");
        let value = match common_type(value.ty, among).ok_or_else(refused)? {
            _ if among == Type::Null => Self::null(),
            _ if convert::fits_as_is(value.ty, among) => value,
            common if among.is_nested() => {
                let mut parts = self.ty.parts().to_vec();
                parts[0].ty = common;
                let widened = self.ty.with_parts(parts);
                return Ok(vec![self.cast(widened)?, value.cast(common)?]);
            }
            _ if !among.is_float() => {
                Self::over(Kind::EqualOrNull, among, vec![value]).or_null_if(true)
            }
            _ if outdoes_floats(value.ty) => Self::over(Kind::Unrounded, Type::Float, vec![value]),
            _ => value.cast(Type::Float)?,
        };
        Ok(vec![self, value])
    }

    /// The value, but null wherever `other` is.
    pub(crate) fn null_with(self, other: Self) -> Result<Self> {
        if !other.nullable {
            return Ok(self);
        }
        let is_null = Self::call(Operation::IsNull, vec![other])?;
        Self::call(Operation::When, vec![is_null, Self::null(), self])
    }

    /// The key form of the value in the type `common`. That of a constant is a constant.
    pub(in crate::expr) fn key_form_in(self, common: Type) -> Result<Self> {
        let is_constant = self.as_constant().is_some();
        let key = self.cast(common)?.key_form();
        if is_constant { key.into_constant() } else { Ok(key) }
    }

    /// What a literal means beside a nested value or JSON, if it spells a value of that type.
    pub(in crate::expr) fn read_as(&self, ty: Type) -> Option<Self> {
        let value = self.as_constant()?.repeat(self.ty, 1).ok()?;
        let converted = match self.ty {
            from if is_composite(from) => convert::cast(&value, from, ty),
            from if from != Type::Null && ty == Type::Json => {
                convert::scalars_to_json(&value, from)
            }
            _ => return None,
        };
        Some(Self::constant(converted.ok()?.cell(0).into(), ty))
    }

    fn into_constant(self) -> Result<Self> {
        let value = self.evaluate(&Batch { rows: 1, columns: Vec::new() })?;
        Ok(Self::constant(value.cell(0).into(), self.ty))
    }
}
