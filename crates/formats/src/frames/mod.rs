//! Frames carry rows to and from JavaScript, as arrays that it can view without copying.
//! `lib/frames/layout.ts` gives their bytes.

mod decode;
mod encode;
mod row;
mod source;

use spillway_page::{TimeUnit, Type};

pub use decode::{FrameView, parse_texts};
pub use encode::FrameEncoder;
pub use row::RowFrame;
pub use source::{Frame, Inlet, frame_source};

/// Each section of a frame is padded to a multiple of this.
const ALIGNMENT: usize = 8;

/// How a column's text is encoded. `BYTES` is also ASCII.
const BYTES: u32 = 0;
const UTF16: u32 = 1;
const UTF8: u32 = 2;

/// Whether values of a type cross as text or bytes, rather than as eight bytes each.
fn crosses_as_text(ty: Type) -> bool {
    ty.is_text()
        || matches!(
            ty,
            Type::Decimal { .. }
                | Type::Date
                | Type::Timestamp { unit: TimeUnit::Us | TimeUnit::Ns }
        )
}
