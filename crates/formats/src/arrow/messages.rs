//! Finding a file's schema and its messages.

use std::sync::Arc;

use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::{Endianness, Message, MetadataVersion};
use flatbuffers::VerifierOptions;
use spillway_engine::{Sizes, Source};
use spillway_page::{Buffer, Error, Result, error};

use super::body::Layout;
use super::scan::Scan;
use crate::Sieve;
use crate::columnar::{
    Container, KINDS_KEY, Kinds, Pick, Region, Stored, damaged, guarded, must_fit,
};
use crate::input::InputFile;

const MAGIC: &[u8] = b"ARROW1";
const CONTINUATION: u32 = u32::MAX;

pub struct ArrowFile {
    pub(super) input: Arc<InputFile>,
    pub(super) len: u64,
    pub(super) sizes: Sizes,
    pub(super) layouts: Vec<Layout>,
    pub(super) start: Place,
    columns: Vec<Stored>,
}

/// Where the next message is.
#[derive(Clone)]
pub enum Place {
    /// In a stream, each follows the one before.
    At(u64),
    /// A file's footer lists them.
    Listed(std::vec::IntoIter<u64>),
}

/// A message's metadata, and where its body starts.
pub struct Envelope {
    metadata: Buffer<u8>,
    body_start: u64,
}

impl Envelope {
    pub fn message(&self) -> Result<Message<'_>> {
        let message = arrow_ipc::root_as_message_with_opts(&limits(), &self.metadata);
        let message = message.map_err(|_| damaged("a message is malformed"))?;
        match message.version() {
            MetadataVersion::V4 | MetadataVersion::V5 => Ok(message),
            version => Err(error!(BadInput, "Arrow's metadata {version:?} cannot be read")),
        }
    }

    pub fn body(&self) -> Result<std::ops::Range<u64>> {
        let len = u64::try_from(self.message()?.bodyLength()).map_err(damaged)?;
        Ok(self.body_start..self.body_start + len)
    }
}

/// The depth is enough for any type of ours, where a map takes two levels.
fn limits() -> VerifierOptions {
    VerifierOptions { max_depth: 160, max_apparent_size: 64 << 20, ..VerifierOptions::default() }
}

fn cut_short() -> Error {
    error!(BadInput, "the file is cut short")
}

impl Container for ArrowFile {
    fn open(input: Arc<InputFile>, len: u64, sizes: Sizes) -> Result<Self> {
        let mut file =
            Self { input, len, sizes, layouts: vec![], start: Place::At(0), columns: vec![] };
        let start = file.read(0, len.min(8) as usize)?;
        if start.starts_with(MAGIC) {
            file.read_footer()?;
        } else if start.starts_with(&CONTINUATION.to_le_bytes()) {
            let mut place = Place::At(0);
            let first = file.next(&mut place)?.ok_or_else(cut_short)?;
            file.adopt(first.message()?.header_as_schema(), place)?;
        } else if start.starts_with(b"PAR1") {
            return Err(error!(BadInput, "the file is Parquet, not Arrow"));
        } else {
            return Err(error!(
                BadInput,
                "the file is not Arrow, in the file or the stream format"
            ));
        }
        Ok(file)
    }

    fn columns(&self) -> &[Stored] {
        &self.columns
    }

    fn rows(&self) -> u64 {
        const VALUE_BYTES: u64 = 12;
        self.len / VALUE_BYTES / self.columns.len().max(1) as u64
    }

    fn scan(self, picks: Vec<Pick>, _: Option<Sieve>) -> Box<dyn Source> {
        Box::new(Scan { file: self, picks })
    }
}

impl ArrowFile {
    fn read(&self, offset: u64, len: usize) -> Result<Buffer<u8>> {
        if offset.saturating_add(len as u64) > self.len {
            return Err(cut_short());
        }
        Region::Input(self.input.clone(), offset..self.len).copy(0..len)
    }

    fn word(&self, offset: u64) -> Result<u32> {
        Ok(bytemuck::pod_read_unaligned::<u32>(&self.read(offset, 4)?).to_le())
    }

    fn metadata(&self, offset: u64, len: u32) -> Result<Buffer<u8>> {
        if offset + u64::from(len) > self.len {
            return Err(cut_short());
        }
        self.read(offset, must_fit("metadata", len.into(), self.sizes)?)
    }

    fn read_footer(&mut self) -> Result<()> {
        let end = self.len.checked_sub(4 + MAGIC.len() as u64).ok_or_else(cut_short)?;
        if *self.read(end + 4, MAGIC.len())? != *MAGIC {
            return Err(cut_short());
        }
        let (len, malformed) = (self.word(end)?, || damaged("its footer is malformed"));
        let bytes = self.metadata(end.checked_sub(len.into()).ok_or_else(malformed)?, len)?;
        let footer =
            arrow_ipc::root_as_footer_with_opts(&limits(), &bytes).map_err(|_| malformed())?;
        let batches = footer.recordBatches().ok_or_else(malformed)?;
        let blocks = footer.dictionaries().into_iter().flatten().chain(batches);
        let offsets: Vec<_> = blocks.map(|block| block.offset() as u64).collect();
        self.adopt(footer.schema(), Place::Listed(offsets.into_iter()))
    }

    fn adopt(&mut self, stored: Option<arrow_ipc::Schema>, start: Place) -> Result<()> {
        let stored = stored.ok_or_else(|| damaged("it has no schema"))?;
        if stored.endianness() != Endianness::Little {
            return Err(error!(BadInput, "the file is big-endian, which cannot be read"));
        }
        let schema = guarded(|| try_fb_to_schema(stored).map_err(damaged))?;
        let kinds = Kinds::parse(schema.metadata().get(KINDS_KEY).map(String::as_str));
        for (field, stored) in schema.fields().iter().zip(stored.fields().into_iter().flatten()) {
            let (name, nullable) = (field.name().clone(), field.is_nullable());
            self.columns.push(Stored { name, nullable, ty: kinds.type_of(field) });
            self.layouts.push(guarded(|| Ok(Layout::of(field, stored)))?);
        }
        self.start = start;
        Ok(())
    }

    pub(super) fn next(&self, place: &mut Place) -> Result<Option<Envelope>> {
        match place {
            Place::Listed(offsets) => {
                let listed =
                    |offset| self.envelope(offset)?.ok_or_else(|| damaged("a batch is missing"));
                offsets.next().map(listed).transpose()
            }
            Place::At(offset) => {
                let envelope = self.envelope(*offset)?;
                match &envelope {
                    Some(envelope) => *offset = envelope.body()?.end,
                    None if *offset + 8 < self.len => return Err(damaged("bytes follow its end")),
                    None => {}
                }
                Ok(envelope)
            }
        }
    }

    /// `None` is the mark that ends a stream. Without it, a stream could have lost any batches.
    fn envelope(&self, offset: u64) -> Result<Option<Envelope>> {
        if self.word(offset)? != CONTINUATION {
            return Err(damaged(format_args!("no message starts at byte {offset}")));
        }
        let len @ 1.. = self.word(offset + 4)? else { return Ok(None) };
        let metadata = self.metadata(offset + 8, len)?;
        let envelope = Envelope { metadata, body_start: offset + 8 + u64::from(len) };
        if envelope.body()?.end > self.len { Err(cut_short()) } else { Ok(Some(envelope)) }
    }
}
