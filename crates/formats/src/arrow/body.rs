//! The arrays in a message's body.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_ipc::RecordBatch;
use arrow_schema::{DataType, FieldRef};
use spillway_page::Result;

use crate::columnar::{Array, Dictionary, Region, damaged};
use crate::input::InputFile;

/// What a field takes of a batch's lists of nodes and of buffers.
pub struct Layout {
    field: FieldRef,
    has_validity: bool,
    buffers: usize,
    has_more_buffers: bool,
    children: Vec<Layout>,
    /// The id of its dictionary, and the layout of the values there.
    dictionary: Option<(i64, Box<Layout>)>,
}

pub type Dictionaries = HashMap<i64, Arc<Dictionary>>;

impl Layout {
    pub fn of(field: &FieldRef, stored: arrow_ipc::Field) -> Self {
        let layout = arrow_data::layout(field.data_type());
        let (mut children, mut dictionary) = (Vec::new(), None);
        if let (DataType::Dictionary(_, values), Some(encoding)) =
            (field.data_type(), stored.dictionary())
        {
            let values = Arc::new(field.as_ref().clone().with_data_type(*values.clone()));
            dictionary = Some((encoding.id(), Box::new(Self::of(&values, stored))));
        } else {
            let fields = match field.data_type() {
                DataType::Union(fields, _) => fields.iter().map(|(_, field)| field).collect(),
                DataType::RunEndEncoded(ends, values) => vec![ends, values],
                DataType::ListView(child) | DataType::LargeListView(child) => vec![child],
                other => crate::columnar::children(other).iter().collect(),
            };
            let stored = |at| stored.children().expect("the fields came from these").get(at);
            children
                .extend(fields.iter().enumerate().map(|(at, field)| Self::of(field, stored(at))));
        }
        Self {
            field: field.clone(),
            has_validity: layout.can_contain_null_mask,
            buffers: layout.buffers.len(),
            has_more_buffers: layout.variadic,
            children,
            dictionary,
        }
    }

    /// The layout of a dictionary's values, if this field or a part of it has that dictionary.
    pub fn of_dictionary(&self, id: i64) -> Option<&Self> {
        match &self.dictionary {
            Some((own, values)) if *own == id => Some(values),
            Some((_, values)) => values.of_dictionary(id),
            None => self.children.iter().find_map(|child| child.of_dictionary(id)),
        }
    }
}

/// Hands out a batch's nodes and buffers to its fields, in order.
pub struct Body<'a> {
    input: &'a Arc<InputFile>,
    range: Range<u64>,
    batch: RecordBatch<'a>,
    dictionaries: &'a Dictionaries,
    nodes: usize,
    buffers: usize,
    counts: usize,
}

impl<'a> Body<'a> {
    pub fn new(
        input: &'a Arc<InputFile>,
        range: Range<u64>,
        batch: RecordBatch<'a>,
        dictionaries: &'a Dictionaries,
    ) -> Self {
        Self { input, range, batch, dictionaries, nodes: 0, buffers: 0, counts: 0 }
    }

    /// The next column. Its buffers are still compressed, if the batch is.
    pub fn column(&mut self, layout: &Layout) -> Result<Array> {
        let array = self.array(layout)?;
        let is_whole = array.len as i64 == self.batch.length();
        if is_whole { Ok(array) } else { Err(damaged("a column and its batch differ in length")) }
    }

    fn array(&mut self, layout: &Layout) -> Result<Array> {
        let node = take(self.batch.nodes(), &mut self.nodes)?;
        let validity = layout.has_validity.then(|| self.buffer()).transpose()?;
        let more = layout
            .has_more_buffers
            .then(|| take(self.batch.variadicBufferCounts(), &mut self.counts));
        let count = layout.buffers.saturating_add(more.transpose()?.unwrap_or(0) as usize);
        let dictionary = layout.dictionary.as_ref().and_then(|(id, _)| self.dictionaries.get(id));
        Ok(Array {
            field: layout.field.clone(),
            len: usize::try_from(node.length()).map_err(damaged)?,
            validity: validity.filter(|_| node.null_count() != 0),
            buffers: (0..count).map(|_| self.buffer()).collect::<Result<_>>()?,
            children: layout
                .children
                .iter()
                .map(|child| self.array(child))
                .collect::<Result<_>>()?,
            dictionary: dictionary.cloned(),
        })
    }

    fn buffer(&mut self) -> Result<Region> {
        let buffer = take(self.batch.buffers(), &mut self.buffers)?;
        let start = self.range.start.saturating_add(buffer.offset() as u64);
        let end = start.saturating_add(buffer.length() as u64);
        if end > self.range.end {
            return Err(damaged("a buffer lies outside its batch"));
        }
        Ok(Region::Input(self.input.clone(), start..end))
    }
}

fn take<'a, T: flatbuffers::Follow<'a> + 'a>(
    items: Option<flatbuffers::Vector<'a, T>>,
    taken: &mut usize,
) -> Result<T::Inner> {
    let items = items.filter(|items| *taken < items.len());
    *taken += 1;
    items
        .map(|items| items.get(*taken - 1))
        .ok_or_else(|| damaged("a batch lacks some of its arrays"))
}
