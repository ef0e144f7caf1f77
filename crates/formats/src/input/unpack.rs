//! Undoing gzip and zstd. Either may have several members, one after another.

use flate2::{Decompress, FlushDecompress, Status};
use spillway_page::{Buffer, Error, Result, error};
use zstd::stream::raw::{DParameter, Decoder, Operation};

/// The most that a zstd frame's header takes.
pub const HEADER_BYTES: usize = 18;

#[derive(Clone, Copy)]
pub enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of(signature: &[u8]) -> Option<Self> {
        match signature {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // The second kind of frame holds only metadata.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }
}

pub struct Unpacker {
    packing: Packing,
    /// `None` between members.
    member: Option<Member>,
    budget: usize,
    bytes_read: u64,
}

enum Member {
    Gzip(Decompress),
    /// The library allocates its own window, which the untouched buffer counts against the budget.
    Zstd {
        decoder: Decoder<'static>,
        _window: Buffer<u8>,
    },
}

impl Unpacker {
    pub fn new(packing: Packing, budget: usize) -> Self {
        Self { packing, member: None, budget, bytes_read: 0 }
    }

    /// Unpacks what it can, and returns the bytes read and written. With `is_last`, no more follow.
    pub fn run(&mut self, input: &[u8], out: &mut [u8], is_last: bool) -> Result<(usize, usize)> {
        let (read, written, has_ended) = match &mut self.member {
            // Tape archives and some uploads pad a file with zeros.
            None if input.first() == Some(&0) => {
                (input.iter().take_while(|&&byte| byte == 0).count(), 0, true)
            }
            None if input.is_empty() || (input.len() < HEADER_BYTES && !is_last) => {
                return Ok((0, 0));
            }
            None => {
                self.member = Some(self.begin(input)?);
                return self.run(input, out, is_last);
            }
            Some(Member::Gzip(stream)) => {
                let before = (stream.total_in(), stream.total_out());
                let status = stream.decompress(input, out, FlushDecompress::None);
                let (read, written) = (stream.total_in() - before.0, stream.total_out() - before.1);
                let status = status.map_err(|cause| self.damaged(cause))?;
                (read as usize, written as usize, status == Status::StreamEnd)
            }
            Some(Member::Zstd { decoder, .. }) => {
                let step =
                    decoder.run_on_buffers(input, out).map_err(|cause| self.damaged(cause))?;
                (step.bytes_read, step.bytes_written, step.remaining == 0)
            }
        };
        self.bytes_read += read as u64;
        if has_ended {
            self.member = None;
        } else if is_last && read + written == 0 {
            let (name, bytes) = (self.packing.name(), self.bytes_read);
            return Err(error!(BadInput, "the {name} data is cut short, after {bytes} bytes"));
        }
        Ok((read, written))
    }

    fn begin(&self, header: &[u8]) -> Result<Member> {
        const MAX_GZIP_WINDOW_BITS: u8 = 15;
        const MAX_ZSTD_WINDOW_BITS: u32 = 31;
        if let Packing::Gzip = self.packing {
            return Ok(Member::Gzip(Decompress::new_gzip(MAX_GZIP_WINDOW_BITS)));
        }
        let window = zstd_window(header);
        if window > self.budget as u64 / 4 {
            let (needed, budget) = (window.div_ceil(1 << 18), self.budget >> 20);
            return Err(error!(
                Limit,
                "unpacking it needs a memory budget of at least {needed} MiB, and this one is {budget} MiB"
            ));
        }
        let failed = |cause| Error::io("start zstd", cause);
        let mut decoder = Decoder::new().map_err(failed)?;
        decoder.set_parameter(DParameter::WindowLogMax(MAX_ZSTD_WINDOW_BITS)).map_err(failed)?;
        Ok(Member::Zstd { decoder, _window: Buffer::with_capacity(window as usize)? })
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        let (name, bytes) = (self.packing.name(), self.bytes_read);
        error!(BadInput, "the {name} data is damaged, somewhere after byte {bytes}: {cause}")
    }
}

/// How many bytes back a frame may refer (RFC 8878, 3.1.1.1.2). The decoder refuses a bad header.
fn zstd_window(header: &[u8]) -> u64 {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    let content = zstd::zstd_safe::get_frame_content_size(header).ok().flatten();
    match *header {
        [0x28, 0xB5, 0x2F, 0xFD, flags, window, ..] if flags & SINGLE_SEGMENT == 0 => {
            let base = 1 << (10 + (window >> 3));
            (base + base / 8 * u64::from(window & 7)).min(content.unwrap_or(u64::MAX))
        }
        _ => content.unwrap_or(0),
    }
}
