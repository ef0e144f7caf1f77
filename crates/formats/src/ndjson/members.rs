//! Cuts lines into the members of their objects, and checks all their syntax on the way.
//!
//! What leads up to a value, such as `,"city":`, is nearly always what followed the same member in
//! the row before. So one comparison usually takes the place of reading and looking up a name.

use fearless_simd::Simd;
use foldhash::HashMap;
use spillway_page::json::{Items, Reader, Start};
use spillway_page::text::excerpt;
use spillway_page::{Buffer, Error, Result, Span, error};

use super::token::{Kind, plain_value, repeats};
use crate::lines::chunk::{BYTE_ORDER_MARK, check_utf8};

/// Past this many lead-ins all are forgotten, since a long line can have any number.
const MAX_LEAD_INS: usize = 1 << 14;
/// The lead-in that stands for the start of a line. As a successor, it means none.
const LINE_START: usize = 0;

/// The text from the end of one value, or the start of a line, to the start of the next.
#[derive(Clone, Copy, Default)]
struct LeadIn {
    span: Span,
    slot: u32,
    /// The lead-in that came after this one when it was last seen.
    successor: u32,
}

pub struct Member {
    /// What [`Splitter::split`] was told for the member's name.
    pub slot: usize,
    pub kind: Kind,
    pub value: Span,
}

pub struct Splitter<'a> {
    padded: &'a [u8],
    is_all_utf8: bool,
    lead_ins: Vec<LeadIn>,
    by_text: HashMap<&'a [u8], usize>,
    name: Buffer<u8>,
}

impl<'a> Splitter<'a> {
    /// Every line of `text` must be ended.
    pub fn new(text: &'a Buffer<u8>) -> Self {
        Self {
            padded: text.padded(),
            is_all_utf8: check_utf8(text).is_ok(),
            lead_ins: vec![LeadIn::default()],
            by_text: HashMap::default(),
            name: Buffer::default(),
        }
    }

    /// Gives `each` the members of a line, and says whether it has an object or is blank.
    /// `slot_of` must always give the same number for a name.
    #[inline(always)]
    pub fn split<S: Simd>(
        &mut self,
        simd: S,
        line: Span,
        slot_of: &mut dyn FnMut(&[u8]) -> Result<usize>,
        mut each: impl FnMut(Member) -> Result<()>,
    ) -> Result<bool> {
        let (padded, end) = (self.padded, line.range().end);
        if !self.is_all_utf8 {
            check_utf8(&padded[line.range()]).map_err(|(_, error)| error)?;
        }
        let (mut at, mut current) = (line.start as usize, LINE_START);
        loop {
            if at + 1 == end && padded[at] == b'}' && current != LINE_START {
                return Ok(true);
            }
            let expected = self.lead_ins[current].successor as usize;
            let known = self.lead_ins[expected].span;
            current = if expected != LINE_START
                && repeats(simd, padded, known.start as usize, at, known.len as usize)
            {
                expected
            } else {
                match self.learn(line, at, current, slot_of)? {
                    Some(lead_in) => lead_in,
                    None => return Ok(!is_blank(&padded[line.range()])),
                }
            };
            let LeadIn { span, slot, .. } = self.lead_ins[current];
            at += span.len as usize;
            let (kind, value) = match plain_value(simd, padded, at) {
                Some((kind, len)) => (kind, Span::new(at, len)),
                None => self.read_value(line, at, current)?,
            };
            each(Member { slot: slot as usize, kind, value })?;
            at = value.range().end;
        }
    }

    /// Reads the lead-in at `at`, and expects it after `previous` from now on. `None` if the line
    /// has no more members.
    #[inline(never)]
    fn learn(
        &mut self,
        line: Span,
        at: usize,
        previous: usize,
        slot_of: &mut dyn FnMut(&[u8]) -> Result<usize>,
    ) -> Result<Option<usize>> {
        let (text, line_start) = (&self.padded[line.range()], line.start as usize);
        let (mut reader, mut members) = match previous {
            LINE_START if is_blank(text) => return Ok(None),
            LINE_START => open_object(text)?,
            _ => (Reader::starting_at(text, at - line_start), Items::of_open_object()),
        };
        if !reader.has_next(&mut members).map_err(|error| explain(error, &reader))? {
            return reader.finish().map(|()| None);
        }
        let name = reader.key().map_err(|error| explain(error, &reader))?;
        let span = Span::new(at, line_start + reader.next_position() - at);

        if self.lead_ins.len() == MAX_LEAD_INS {
            self.by_text.clear();
            self.lead_ins = vec![LeadIn::default()];
        }
        let count = self.lead_ins.len();
        let found = match self.by_text.get(&self.padded[span.range()]) {
            Some(&found) => found,
            None => {
                let slot = slot_of(name.text(&mut self.name)?)? as u32;
                self.lead_ins.push(LeadIn { span, slot, successor: LINE_START as u32 });
                self.by_text.insert(&self.padded[span.range()], count);
                count
            }
        };
        if previous < count {
            self.lead_ins[previous].successor = found as u32;
        }
        Ok(Some(found))
    }

    #[inline(never)]
    fn read_value(&self, line: Span, at: usize, lead_in: usize) -> Result<(Kind, Span)> {
        let line_start = line.start as usize;
        let mut reader = Reader::starting_at(&self.padded[line.range()], at - line_start);
        let start = line_start + reader.next_position();
        match reader.whole_or_non_finite() {
            Ok(b"null") => Ok((Kind::Null, Span::new(start, 4))),
            Ok(value) => Ok((Kind::Other, Span::new(start, value.len()))),
            Err(error) => Err(explain(error, &reader).in_column(&self.written_name(lead_in))),
        }
    }

    fn written_name(&self, lead_in: usize) -> String {
        let text = String::from_utf8_lossy(&self.padded[self.lead_ins[lead_in].span.range()]);
        let quoted = text.trim_matches(|letter| letter != '"');
        quoted[1..quoted.len() - 1].into()
    }
}

/// Files that were joined end to end can have a byte-order mark on any line.
fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}

fn is_blank(line: &[u8]) -> bool {
    without_mark(line).iter().all(|&byte| byte == b' ' || byte == b'\t')
}

fn open_object(line: &[u8]) -> Result<(Reader<'_>, Items)> {
    let mut reader = Reader::starting_at(line, line.len() - without_mark(line).len());
    match reader.start() {
        Ok(Start::Object(members)) => Ok((reader, members)),
        _ => Err(error!(BadInput, "expected a JSON object, found {}", excerpt(line))),
    }
}

#[cold]
fn explain(error: Error, reader: &Reader) -> Error {
    if !reader.is_at_end() {
        return error;
    }
    error!(BadInput, "the line ends before its object does: it is cut short, or spans lines")
}
