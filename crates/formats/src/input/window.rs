//! The stretch of a stream that can still be read. Its end is in memory, and the rest on disk.

use std::sync::Arc;

use encoding_rs::Encoding;
use futures_lite::future::yield_now;
use spillway_engine::Context;
use spillway_page::{Buffer, Error, Result, SpillFile, Spiller};

use super::Bytes;
use super::decode::Decoding;
use super::pull::Raw;

const MAX_HELD_BYTES: usize = 384 << 10;

pub struct Window {
    context: Arc<Context>,
    source: Decoding,
    stretch: Stretch,
    /// A failure is given again, so that no reader can take it for the end.
    failure: Option<Error>,
}

#[derive(Default)]
struct Stretch {
    start: u64,
    /// A file that runs up to `held`, and the offset at which it begins.
    stored: Option<(Spiller, Arc<SpillFile>, u64)>,
    held_from: u64,
    held: Buffer<u8>,
    /// How far any read has gone.
    seen: u64,
    has_ended: bool,
}

impl Window {
    pub fn new(context: &Arc<Context>, raw: Raw, encoding: &'static Encoding) -> Self {
        let source = Decoding::new(context, raw, encoding);
        Self { context: context.clone(), source, stretch: Stretch::default(), failure: None }
    }

    pub fn forget_before(&mut self, offset: u64) {
        let stretch = &mut self.stretch;
        stretch.start = stretch.start.max(offset.min(stretch.end()));
        if let Some(forgotten) = stretch.start.checked_sub(stretch.held_from) {
            stretch.held.remove_first(forgotten as usize);
            (stretch.stored, stretch.held_from) = (None, stretch.start);
        }
    }

    /// Unless it `waits`, it stops asking a stream once it has any bytes that are new.
    pub async fn read(&mut self, offset: u64, len: usize, waits: bool) -> Result<Bytes> {
        if offset < self.stretch.start {
            self.source.restart();
            self.stretch = Stretch::default();
        }
        let mut wanted = offset + len as u64;
        if !waits && self.source.may_pause() {
            wanted = wanted.min(self.stretch.seen.max(offset) + 1);
        }
        self.extend_to(wanted).await?;
        self.stretch.copy(offset, len)
    }

    /// A file that has all the bytes, and their number.
    pub async fn store_all(&mut self) -> Result<(Arc<SpillFile>, u64)> {
        self.extend_to(u64::MAX).await?;
        Ok((self.stretch.store(&self.context)?, self.stretch.end()))
    }

    async fn extend_to(&mut self, end: u64) -> Result<()> {
        while self.stretch.end() < end && !self.stretch.has_ended {
            if let Some(failure) = &self.failure {
                return Err(failure.clone());
            }
            self.failure = self.extend().await.err();
            yield_now().await;
        }
        Ok(())
    }

    async fn extend(&mut self) -> Result<()> {
        if self.stretch.held.len() > MAX_HELD_BYTES {
            self.stretch.store(&self.context)?;
        }
        self.stretch.has_ended = !self.source.pull(&mut self.stretch.held).await?;
        Ok(())
    }
}

impl Stretch {
    fn end(&self) -> u64 {
        self.held_from + self.held.len() as u64
    }

    fn store(&mut self, context: &Context) -> Result<Arc<SpillFile>> {
        let (mut spiller, from) = match self.stored.take() {
            Some((spiller, _, from)) => (spiller, from),
            None => (context.spiller(), self.held_from),
        };
        let file = spiller.append(&self.held)?;
        (self.stored, self.held_from) = (Some((spiller, file.clone(), from)), self.end());
        self.held.truncate(0);
        Ok(file)
    }

    fn copy(&mut self, offset: u64, len: usize) -> Result<Bytes> {
        let mut data = Buffer::stale(self.end().saturating_sub(offset).min(len as u64) as usize)?;
        let end = offset + data.len() as u64;
        let (early, late) =
            data.split_at_mut(self.held_from.clamp(offset, end).abs_diff(offset) as usize);
        if let Some((_, file, from)) = &self.stored {
            file.read(offset - from, early)?;
        }
        let held_end = (end.min(self.end()).saturating_sub(self.held_from)) as usize;
        late.copy_from_slice(&self.held[held_end - late.len()..held_end]);
        self.seen = self.seen.max(end);
        Ok(Bytes { data, is_last: self.has_ended && end >= self.end() })
    }
}
