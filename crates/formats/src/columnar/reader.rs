//! Binding a query's columns to those of each file.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use spillway_engine::{Context, Sizes, Source};
use spillway_page::text::list;
use spillway_page::{Error, Field, Result, Type, error};

use super::types::converts;
use crate::input::InputFile;
use crate::{Inputs, Opening, Reader, Sieve};

/// One file of either format, whose metadata has been read.
pub trait Container: Sized + Send + 'static {
    fn open(file: Arc<InputFile>, len: u64, sizes: Sizes) -> Result<Self>;

    fn columns(&self) -> &[Stored];

    /// It may be a guess.
    fn rows(&self) -> u64;

    fn scan(self, picks: Vec<Pick>, sieve: Option<Sieve>) -> Box<dyn Source>;
}

/// A column as a file has it.
pub struct Stored {
    pub name: String,
    pub nullable: bool,
    /// An error if it cannot be read, which counts only once a query uses it.
    pub ty: Result<Type>,
}

/// A column that a scan wants.
pub struct Pick {
    pub field: Field,
    /// Its place among the reader's fields, and among the file's columns.
    pub in_reader: usize,
    pub in_file: usize,
}

struct Files<C> {
    context: Arc<Context>,
    inputs: Inputs,
    fields: Arc<[Field]>,
    has_schema: bool,
    estimate: u64,
    /// Why each field cannot be read from the first file, if it cannot.
    refusals: Vec<Result<()>>,
    format: PhantomData<fn() -> C>,
}

async fn open_one<C: Container>(file: Arc<InputFile>, sizes: Sizes) -> Result<C> {
    C::open(file.clone(), file.whole().await?, sizes).map_err(|error| error.in_file(&file.name))
}

pub async fn open<C: Container>(
    context: &Arc<Context>,
    opening: Opening,
) -> Result<Box<dyn Reader>> {
    let Opening { inputs, columns, .. } = opening;
    let first: C = open_one(inputs.open(0).await?, context.sizes).await?;
    let own_field = |Stored { name, nullable, ty }: &Stored| {
        let ty = ty.clone().unwrap_or(Type::Bytes);
        Field {
            name: name.clone(),
            ty,
            nullable: *nullable || ty == Type::Null || inputs.len() > 1,
        }
    };
    let has_schema = columns.is_some();
    let fields = columns.unwrap_or_else(|| first.columns().iter().map(own_field).collect());
    let in_first = |error: Error| error.in_file(&inputs.names()[0]);
    if fields.is_empty() {
        return Err(in_first(error!(BadInput, "the file has no columns")));
    }
    let refusal = |field| Ok(check(find(first.columns(), field)?.1, field).map_err(in_first));
    let refusals = fields.iter().map(refusal).collect::<Result<_>>().map_err(in_first)?;
    Ok(Box::new(Files::<C> {
        context: context.clone(),
        estimate: first.rows().saturating_mul(inputs.len() as u64),
        fields: fields.into(),
        format: PhantomData,
        inputs,
        has_schema,
        refusals,
    }))
}

fn find<'a>(columns: &'a [Stored], field: &Field) -> Result<(usize, &'a Stored)> {
    let mut named = columns.iter().enumerate().filter(|(_, column)| column.name == field.name);
    let error = match (named.next(), named.next()) {
        (Some(only), None) => return Ok(only),
        (Some(_), Some(_)) => error!(BadInput, "the file has this name more than once"),
        (None, _) => {
            let names: Vec<_> = columns.iter().map(|column| &column.name).collect();
            error!(SchemaMismatch, "the file has no such column, only {}", list(&names))
        }
    };
    Err(error.in_column(&field.name))
}

fn check(column: &Stored, Field { name, ty: wanted, .. }: &Field) -> Result<()> {
    match column.ty.clone() {
        Ok(stored) if converts(stored, *wanted) => Ok(()),
        Ok(stored) => {
            Err(error!(SchemaMismatch, "the file has {stored}, which cannot be read as {wanted}"))
        }
        Err(refusal) => Err(refusal),
    }
    .map_err(|error| error.in_column(name))
}

fn others(columns: &[Stored], fields: &[Field]) -> Vec<String> {
    let names = columns.iter().map(|column| &column.name);
    names.filter(|&name| fields.iter().all(|field| field.name != *name)).cloned().collect()
}

fn bind(
    columns: &[Stored],
    fields: &[Field],
    wanted: &[usize],
    has_schema: bool,
) -> Result<Vec<Pick>> {
    if !has_schema && let Some(extra) = others(columns, fields).first() {
        let cause = "the first file has no such column; give a schema to leave it out";
        return Err(error!(SchemaMismatch, "{cause}").in_column(extra));
    }
    let pick = |&in_reader: &usize| {
        let field = fields[in_reader].clone();
        let (in_file, column) = find(columns, &field)?;
        check(column, &field).map(|()| Pick { field, in_reader, in_file })
    };
    wanted.iter().map(pick).collect()
}

#[async_trait]
impl<C: Container> Reader for Files<C> {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimate(&self) -> Option<u64> {
        Some(self.estimate)
    }

    async fn unread(&self, context: &Arc<Context>) -> Result<Vec<String>> {
        let mut unread = BTreeSet::new();
        for index in 0..self.inputs.len() {
            let file: C = open_one(self.inputs.open(index).await?, context.sizes).await?;
            unread.extend(others(file.columns(), &self.fields));
            yield_now().await;
        }
        Ok(unread.into_iter().collect())
    }

    async fn settle(&mut self, _: &Arc<Context>, wanted: &[usize]) -> Result<()> {
        wanted.iter().try_for_each(|&field| self.refusals[field].clone())
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        self.scan_sifted(wanted, None)
    }

    fn scan_sifted(&self, wanted: &[usize], sieve: Option<Sieve>) -> Box<dyn Source> {
        let (fields, wanted) = (self.fields.clone(), Arc::<[usize]>::from(wanted));
        let (sizes, has_schema) = (self.context.sizes, self.has_schema);
        self.inputs.scan(move |input, _| {
            let (fields, wanted, sieve) = (fields.clone(), wanted.clone(), sieve.clone());
            async move {
                let file: C = open_one(input.clone(), sizes).await?;
                let picks = bind(file.columns(), &fields, &wanted, has_schema);
                Ok(file.scan(picks.map_err(|error| error.in_file(&input.name))?, sieve))
            }
        })
    }
}
