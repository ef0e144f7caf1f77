//! From the bytes that are stored to those that a format reads: unpacked, and then in UTF-8.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use futures_lite::future::yield_now;
use spillway_engine::Context;
use spillway_page::{Buffer, Result, error};

use super::pull::{PIECE_BYTES, Raw};
use super::unpack::{Packing, Unpacker};

/// Enough to tell a compressed file, or a byte-order mark.
pub const SIGNATURE_BYTES: usize = 4;

pub fn is_plain(signature: &[u8], encoding: &'static Encoding) -> bool {
    Packing::of(signature).is_none() && encoding_of(signature, encoding) == UTF_8
}

fn encoding_of(signature: &[u8], given: &'static Encoding) -> &'static Encoding {
    Encoding::for_bom(signature).map_or(given, |(marked, _)| marked)
}

pub struct Decoding {
    context: Arc<Context>,
    raw: Raw,
    encoding: &'static Encoding,
    packed: Step<Unpacker>,
    encoded: Step<Transcoder>,
}

/// A conversion that its first bytes may show to be needless.
struct Step<T> {
    /// `None` until there are enough of them.
    converter: Option<Option<T>>,
    input: Buffer<u8>,
    has_all_input: bool,
}

impl<T> Default for Step<T> {
    fn default() -> Self {
        Self { converter: None, input: Buffer::default(), has_all_input: false }
    }
}

impl<T> Step<T> {
    /// Adds to `out` what `convert` makes of the input, and returns whether it got anywhere.
    fn advance(
        &mut self,
        out: &mut Buffer<u8>,
        choose: impl FnOnce(&[u8]) -> Option<T>,
        convert: impl FnOnce(&mut T, &[u8], &mut [u8], bool) -> Result<(usize, usize)>,
    ) -> Result<bool> {
        if self.converter.is_none() && self.input.len() < SIGNATURE_BYTES && !self.has_all_input {
            return Ok(false);
        }
        let (read, written) = match self.converter.get_or_insert_with(|| choose(&self.input)) {
            None => (self.input.len(), out.extend(&self.input).map(|()| 0)?),
            Some(converter) => {
                let room = &mut out.spare(PIECE_BYTES)?[..PIECE_BYTES];
                convert(converter, &self.input, room, self.has_all_input)?
            }
        };
        out.advance(written);
        self.input.remove_first(read);
        Ok(read + written > 0)
    }
}

impl Decoding {
    pub fn new(context: &Arc<Context>, raw: Raw, encoding: &'static Encoding) -> Self {
        Self {
            context: context.clone(),
            raw,
            encoding,
            packed: Step::default(),
            encoded: Step::default(),
        }
    }

    /// Goes back to the start of a file.
    pub fn restart(&mut self) {
        let Raw::File(file, _) = &self.raw else { panic!("a stream that is read again is kept") };
        *self = Self::new(&self.context, Raw::File(file.clone(), 0), self.encoding);
    }

    pub fn may_pause(&self) -> bool {
        matches!(self.raw, Raw::Stream(_))
    }

    /// Adds some bytes to `out`, unless it returns that there are no more.
    pub async fn pull(&mut self, out: &mut Buffer<u8>) -> Result<bool> {
        let (start, budget, given) = (out.len(), self.context.sizes.budget, self.encoding);
        let unpacker = |signature: &[u8]| Some(Unpacker::new(Packing::of(signature)?, budget));
        let transcoder = |signature: &[u8]| Transcoder::new(encoding_of(signature, given));
        loop {
            let is_transcoding = self.encoded.advance(out, transcoder, Transcoder::run)?;
            if out.len() > start || (self.encoded.has_all_input && !is_transcoding) {
                return Ok(out.len() > start);
            } else if self.packed.advance(&mut self.encoded.input, unpacker, Unpacker::run)? {
                continue;
            } else if self.packed.has_all_input {
                self.encoded.has_all_input = true;
            } else {
                let len = self.raw.pull(&mut self.packed.input).await?;
                self.context.progress.bytes_read.fetch_add(len as u64, Relaxed);
                self.packed.has_all_input = len == 0;
                yield_now().await;
            }
        }
    }
}

struct Transcoder {
    /// `None` once it has had its last byte.
    decoder: Option<Decoder>,
    lines: u64,
}

impl Transcoder {
    fn new(encoding: &'static Encoding) -> Option<Self> {
        (encoding != UTF_8).then(|| Self { decoder: Some(encoding.new_decoder()), lines: 0 })
    }

    fn run(&mut self, input: &[u8], out: &mut [u8], is_last: bool) -> Result<(usize, usize)> {
        let Some(decoder) = &mut self.decoder else { return Ok((0, 0)) };
        let (outcome, read, written) =
            decoder.decode_to_utf8_without_replacement(input, out, is_last);
        self.lines += memchr::memchr_iter(b'\n', &out[..written]).count() as u64;
        match outcome {
            DecoderResult::Malformed(..) => {
                let cause = error!(BadInput, "the text is not valid {}", decoder.encoding().name());
                return Err(cause.at_line(self.lines + 1));
            }
            DecoderResult::InputEmpty if is_last => self.decoder = None,
            _ => {}
        }
        Ok((read, written))
    }
}
