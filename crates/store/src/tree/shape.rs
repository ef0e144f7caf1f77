//! The columns of a tree's rows.

use std::sync::atomic::AtomicBool;

use spillway_page::record::{KeyPart, Layout, key};
use spillway_page::{Batch, Buffer, Result, Type};

pub struct Shape {
    pub types: Vec<Type>,
    /// The columns that order the rows. No two rows agree on them all.
    pub key: Vec<usize>,
    /// How an edit holds a row.
    pub layout: Layout,
    pub keys_only: Layout,
    /// Whether rows have been read one by one, which decides the form that they are read ahead in.
    pub is_looked_up: AtomicBool,
}

impl Shape {
    pub fn new(types: Vec<Type>, key: Vec<usize>) -> Self {
        let layout = Layout::new(
            types.clone(),
            key.iter().copied().map(KeyPart::ascending).collect(),
            (0..types.len()).collect(),
        );
        Self { types, key, keys_only: layout.keys_only(), layout, is_looked_up: false.into() }
    }

    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.types.len()).collect()
    }

    /// The first `parts` columns of a row's key.
    pub fn key_prefix(&self, rows: &Batch, row: usize, parts: usize) -> Vec<u8> {
        let mut prefix = Vec::new();
        for &column in &self.key[..parts] {
            key::append(&mut prefix, rows.columns[column].cell(row), self.types[column]);
        }
        prefix
    }

    /// Whether two rows agree on the first `parts` columns of the key, with no null among them.
    #[inline]
    pub fn clash(
        &self,
        parts: usize,
        (a, row): (&Batch, usize),
        (b, other): (&Batch, usize),
    ) -> bool {
        self.key[..parts].iter().rev().all(|&column| {
            let cell = a.columns[column].cell(row);
            cell == b.columns[column].cell(other) && !cell.is_null()
        })
    }

    /// The rows in key order, which keeps equal keys in theirs.
    pub fn order_of(&self, rows: &Batch) -> Result<Buffer<u32>> {
        let (keys, mut order) =
            (self.keys_only.encode(rows)?, Buffer::collect(0..rows.rows as u32)?);
        let keys = keys.view();
        order.sort_by_key(|&row| keys.key(row as usize));
        Ok(order)
    }

    pub fn key_of(&self, rows: &Batch, row: usize) -> Vec<u8> {
        self.key_prefix(rows, row, self.key.len())
    }
}
