//! Parquet's schemas. The library relates them to Arrow's, and some leaves are then adjusted.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use parquet::arrow::{
    ArrowSchemaConverter, FieldLevels, ProjectionMask, parquet_to_arrow_field_levels,
    parquet_to_arrow_schema,
};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result as LibraryResult;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};
use spillway_page::{Result, error};

use crate::columnar::{
    INT96, JSON, Kinds, Stored, UUID, children, guarded, is_marked, marked, written,
};

/// A column of the file, with all its parts.
pub struct Root {
    pub field: FieldRef,
    pub levels: FieldLevels,
    /// Its places among the file's leaves, each of which has a chunk in every row group.
    pub leaves: Range<usize>,
}

impl Root {
    /// Each is taken alone, so that one that cannot be read does not stop the others.
    pub fn all(schema: &SchemaDescriptor, kinds: &Kinds) -> Vec<(Stored, Option<Self>)> {
        let mut end = 0;
        let describe = |(at, column): (usize, &TypePtr)| {
            let start = end;
            end += (start..schema.num_columns())
                .take_while(|&leaf| schema.get_column_root_idx(leaf) == at)
                .count();
            let refusal = |cause| error!(BadInput, "its type has no counterpart: {cause}");
            let root = guarded(|| Self::new(schema, column, start..end).map_err(refusal));
            let ty =
                root.as_ref().map_err(Clone::clone).and_then(|root| kinds.type_of(&root.field));
            (
                Stored { name: column.name().to_owned(), nullable: column.is_optional(), ty },
                root.ok(),
            )
        };
        schema.root_schema().get_fields().iter().enumerate().map(describe).collect()
    }

    fn new(
        whole: &SchemaDescriptor,
        column: &TypePtr,
        leaves: Range<usize>,
    ) -> LibraryResult<Self> {
        let root =
            Type::group_type_builder("root").with_fields(vec![map_leaves(column, &mut undecoded)?]);
        let schema = SchemaDescriptor::new(Arc::new(root.build()?));
        let plain = parquet_to_arrow_schema(&schema, None)?;
        let mut stored = whole.columns()[leaves.clone()].iter();
        let fields: Fields =
            plain.fields().iter().map(|field| adjusted(field, &mut stored)).collect();
        let levels = parquet_to_arrow_field_levels(&schema, ProjectionMask::all(), Some(&fields))?;
        let empty = || parquet::errors::ParquetError::General("it has no parts".into());
        Ok(Self { field: fields.first().ok_or_else(empty)?.clone(), levels, leaves })
    }
}

/// The library would let an INT96 beyond the year 2262 wrap around, so it is given bare bytes.
fn undecoded(leaf: &TypePtr) -> LibraryResult<TypePtr> {
    if leaf.get_physical_type() != Physical::INT96 {
        return Ok(leaf.clone());
    }
    let bytes = Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY);
    bytes.with_repetition(leaf.get_basic_info().repetition()).with_length(12).build().map(Arc::new)
}

/// Text is asked for as views, which do not copy a dictionary's value for each row that has it.
fn adjusted<'a>(field: &Field, leaves: &mut impl Iterator<Item = &'a ColumnDescPtr>) -> FieldRef {
    let typed = |data_type| field.clone().with_data_type(data_type);
    Arc::new(match field.data_type() {
        DataType::List(element) => typed(DataType::List(adjusted(element, leaves))),
        DataType::Map(entry, sorted) => typed(DataType::Map(adjusted(entry, leaves), *sorted)),
        DataType::Struct(parts) => {
            typed(DataType::Struct(parts.iter().map(|part| adjusted(part, leaves)).collect()))
        }
        plain => {
            let leaf = leaves.next().expect("both schemas have the same leaves");
            match (plain, leaf.converted_type()) {
                (DataType::Utf8, ConvertedType::JSON) => marked(typed(DataType::Utf8View), JSON),
                (DataType::Utf8, _) | (DataType::Binary, ConvertedType::ENUM) => {
                    typed(DataType::Utf8View)
                }
                (DataType::Binary, _) => typed(DataType::BinaryView),
                _ if leaf.physical_type() == Physical::INT96 => marked(field.clone(), INT96),
                _ if leaf.logical_type_ref() == Some(&LogicalType::Uuid) => {
                    marked(field.clone(), UUID)
                }
                _ => field.clone(),
            }
        }
    })
}

/// The schema to write, in which JSON is called so.
pub fn to_parquet(schema: &Schema) -> Result<TypePtr> {
    let mut are_json = Vec::new();
    for column in schema.fields() {
        list_leaves(column, &mut are_json).map_err(|error| error.in_column(column.name()))?;
    }
    let mut are_json = are_json.into_iter();
    let mut annotated = |leaf: &TypePtr| {
        if are_json.next() != Some(true) {
            return Ok(leaf.clone());
        }
        let json = Type::primitive_type_builder(leaf.name(), Physical::BYTE_ARRAY);
        let json = json.with_repetition(leaf.get_basic_info().repetition());
        json.with_logical_type(Some(LogicalType::Json)).build().map(Arc::new)
    };
    let plain =
        ArrowSchemaConverter::new().schema_root("schema").convert(schema).map_err(written)?;
    map_leaves(&plain.root_schema_ptr(), &mut annotated).map_err(written)
}

fn list_leaves(field: &Field, are_json: &mut Vec<bool>) -> Result<()> {
    match (field.data_type(), children(field.data_type())) {
        (DataType::Struct(_), []) => {
            Err(error!(Type, "Parquet cannot hold a struct or a tuple with no parts"))
        }
        (_, []) => {
            are_json.push(is_marked(field, JSON));
            Ok(())
        }
        (_, parts) => parts.iter().try_for_each(|part| list_leaves(part, are_json)),
    }
}

fn map_leaves(
    ty: &TypePtr,
    map: &mut impl FnMut(&TypePtr) -> LibraryResult<TypePtr>,
) -> LibraryResult<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**ty else { return map(ty) };
    let fields = fields.iter().map(|field| map_leaves(field, map)).collect::<LibraryResult<_>>()?;
    Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}
