//! A node's bytes, which are read where they lie:
//!
//! | header | children | columns | edit entries | separator ends | separators | edits' data |
//!
//! A branch has no columns, and a leaf has no children.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use spillway_page::Buffer;

use super::chunk::partition_point;
use super::{Child, Chunk, Cut, Edit, Effect, KeyRange, RowCopy, Zone};
use crate::cache::Cache;
use crate::file::Extent;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    children: u32,
    columns: u32,
    edits: u32,
    /// The rows in a leaf's chunks.
    stored_rows: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StoredChunk {
    pub extent: Extent,
    pub zone: Zone,
}

/// Positions count from the start of the node. The payload ends where the next edit's key starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key_start: u32,
    payload_start: u32,
    columns: u16,
    effect: i16,
}

pub struct Node {
    bytes: Buffer<u8>,
    header: Header,
    /// The chunks of a leaf that are cached with it.
    chunks: Box<[OnceLock<Chunk>]>,
    rows: Option<RowCopy>,
}

/// A child, and the least key that it may hold. The first child of a branch takes all lesser keys
/// too, so its separator means nothing.
pub type Link<'a> = (&'a [u8], Child);

impl Header {
    fn columns_at(self) -> usize {
        size_of::<Self>() + self.children as usize * size_of::<Child>()
    }

    fn entries_at(self) -> usize {
        self.columns_at() + self.columns as usize * size_of::<StoredChunk>()
    }

    fn separator_ends_at(self) -> usize {
        self.entries_at() + self.edits as usize * size_of::<Entry>()
    }

    fn separators_at(self) -> usize {
        self.separator_ends_at() + self.children as usize * size_of::<u32>()
    }
}

impl Node {
    pub fn new(bytes: Buffer<u8>) -> Self {
        let header: Header = bytemuck::pod_read_unaligned(&bytes[..size_of::<Header>()]);
        Self {
            header,
            bytes,
            chunks: (0..header.columns).map(|_| OnceLock::new()).collect(),
            rows: None,
        }
    }

    /// The same bytes in the cache's memory, if it has room.
    pub fn copy_for(&self, cache: &Cache) -> Option<Self> {
        let mut bytes = cache.room_for(self.bytes.len())?;
        bytes.copy_from_slice(&self.bytes);
        Some(Self::new(bytes))
    }

    /// The node, with what is cached of another that has the same stored rows.
    pub fn with_chunks_of(self, other: &Self) -> Self {
        Self { chunks: other.chunks.clone(), rows: other.rows.clone(), ..self }
    }

    /// The node with a copy of its rows, and what `other` has cached of the `key` columns.
    pub fn with_rows(mut self, rows: RowCopy, other: &Self, key: &[usize]) -> Self {
        key.iter().for_each(|&column| self.chunks[column] = other.chunks[column].clone());
        Self { rows: Some(rows), ..self }
    }

    #[inline(always)]
    pub fn row_copy(&self) -> Option<&RowCopy> {
        self.rows.as_ref()
    }

    #[inline(always)]
    pub fn cached_chunk(&self, column: usize) -> Option<&Chunk> {
        self.chunks.get(column)?.get()
    }

    pub fn cache_chunk(&self, column: usize, chunk: Chunk) {
        self.chunks[column].get_or_init(|| chunk);
    }

    pub fn leaf(stored_rows: usize, columns: &[StoredChunk], edits: &[Edit]) -> Self {
        Self::build(&[], stored_rows, columns, edits)
    }

    pub fn branch(links: &[Link], edits: &[Edit]) -> Self {
        Self::build(links, 0, &[], edits)
    }

    /// What some edits add to a node.
    pub fn weight(edits: &[Edit]) -> usize {
        edits.iter().map(|edit| size_of::<Entry>() + edit.data_len()).sum()
    }

    fn build(links: &[Link], stored_rows: usize, columns: &[StoredChunk], edits: &[Edit]) -> Self {
        let [children, column_count, edit_count, stored_rows] =
            [links.len(), columns.len(), edits.len(), stored_rows].map(|count| count as u32);
        let header = Header { children, columns: column_count, edits: edit_count, stored_rows };
        let data_len = links
            .iter()
            .map(|(key, _)| key.len())
            .chain(edits.iter().map(Edit::data_len))
            .sum::<usize>();
        let mut bytes = Buffer::on_heap(header.separators_at() + data_len);
        let out = &mut bytes[..];
        let mut put = |at: usize, bytes: &[u8]| {
            out[at..at + bytes.len()].copy_from_slice(bytes);
            at + bytes.len()
        };
        put(0, bytemuck::bytes_of(&header));
        put(header.columns_at(), bytemuck::cast_slice(columns));
        let mut data = header.separators_at();
        for (index, (key, child)) in links.iter().enumerate() {
            put(size_of::<Header>() + index * size_of::<Child>(), bytemuck::bytes_of(child));
            data = put(data, key);
            put(
                header.separator_ends_at() + index * size_of::<u32>(),
                &(data as u32).to_le_bytes(),
            );
        }
        for (index, edit) in edits.iter().enumerate() {
            let payload_start = put(data, edit.key);
            let entry = Entry {
                key_start: data as u32,
                payload_start: payload_start as u32,
                columns: edit.columns,
                effect: edit.effect as i16,
            };
            put(header.entries_at() + index * size_of::<Entry>(), bytemuck::bytes_of(&entry));
            data = put(payload_start, edit.payload);
        }
        Self::new(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    fn section<T: Pod>(&self, at: usize, count: u32) -> &[T] {
        bytemuck::cast_slice(&self.bytes[at..at + count as usize * size_of::<T>()])
    }

    #[inline(always)]
    pub fn children(&self) -> &[Child] {
        self.section(size_of::<Header>(), self.header.children)
    }

    #[inline(always)]
    pub fn columns(&self) -> &[StoredChunk] {
        self.section(self.header.columns_at(), self.header.columns)
    }

    #[inline(always)]
    fn entries(&self) -> &[Entry] {
        self.section(self.header.entries_at(), self.header.edits)
    }

    pub fn is_leaf(&self) -> bool {
        self.header.children == 0
    }

    pub fn stored_rows(&self) -> usize {
        self.header.stored_rows as usize
    }

    /// The node's totals, once it is stored at `extent`.
    pub fn as_child(&self, extent: Extent) -> Child {
        let sum = |total: fn(&Child) -> u64| self.children().iter().map(total).sum::<u64>();
        let rows = sum(|child| child.rows) + u64::from(self.header.stored_rows);
        Child {
            extent,
            rows: rows.wrapping_add_signed(self.rows_added(0..self.entries().len())),
            leaves: sum(|child| child.leaves).max(1),
            bytes: sum(|child| child.bytes)
                + self.columns().iter().map(|column| u64::from(column.extent.len)).sum::<u64>(),
        }
    }

    #[inline(always)]
    pub fn separator(&self, child: usize) -> &[u8] {
        let ends: &[u32] = self.section(self.header.separator_ends_at(), self.header.children);
        let start = child
            .checked_sub(1)
            .map_or(self.header.separators_at(), |before| ends[before] as usize);
        &self.bytes[start..ends[child] as usize]
    }

    pub fn links(&self) -> impl Iterator<Item = Link<'_>> {
        self.children().iter().enumerate().map(|(index, &child)| (self.separator(index), child))
    }

    /// The last child whose separator is one that `is_before` accepts, or else the first.
    #[inline(always)]
    pub fn route(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        partition_point(1..self.header.children as usize, |child| is_before(self.separator(child)))
            - 1
    }

    #[inline(always)]
    pub fn edit(&self, index: usize) -> Edit<'_> {
        let entries = self.entries();
        let Entry { key_start, payload_start, columns, effect } = entries[index];
        let end = entries.get(index + 1).map_or(self.bytes.len(), |next| next.key_start as usize);
        let (key, payload) =
            self.bytes[key_start as usize..end].split_at((payload_start - key_start) as usize);
        let effect = [Effect::Delete, Effect::Replace, Effect::Insert][(effect + 1) as usize];
        Edit { key, payload, columns, effect }
    }

    pub fn edits(&self) -> impl ExactSizeIterator<Item = Edit<'_>> + DoubleEndedIterator {
        (0..self.entries().len()).map(|index| self.edit(index))
    }

    pub fn edits_in(&self, range: &KeyRange) -> impl ExactSizeIterator<Item = Edit<'_>> + use<'_> {
        (self.edits_before(&range.start)..self.edits_before(&range.end))
            .map(|index| self.edit(index))
    }

    pub fn edits_before(&self, cut: &Cut) -> usize {
        self.first_edit_not(|key| cut.follows(key))
    }

    #[inline(always)]
    pub fn find_edit(&self, key: &[u8]) -> Option<usize> {
        Some(self.first_edit_not(|other| other < key))
            .filter(|&index| index < self.header.edits as usize && self.edit(index).key == key)
    }

    #[inline(always)]
    fn first_edit_not(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        let bytes = &self.bytes[..];
        self.entries().partition_point(|entry| {
            is_before(&bytes[entry.key_start as usize..entry.payload_start as usize])
        })
    }

    /// What some of the edits do to the number of rows.
    pub fn rows_added(&self, edits: Range<usize>) -> i64 {
        self.entries()[edits].iter().map(|entry| i64::from(entry.effect)).sum()
    }
}
