//! Tells that cells are plain, short numbers, without working out their values.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use spillway_page::Texts;

/// A float keeps this many digits, and so does a safe integer.
const LONGEST: u32 = 15;

/// What a cell may be besides an integer with no plus sign and no leading zero.
#[derive(Clone, Copy)]
pub struct Allowed {
    pub fraction: bool,
    pub blank: bool,
}

pub fn are_short_numbers(texts: &Texts, allowed: Allowed) -> bool {
    dispatch!(Level::new(), simd => match allowed.fraction {
        true => all_are::<_, true>(simd, texts, allowed.blank),
        false => all_are::<_, false>(simd, texts, allowed.blank),
    })
}

/// Works on masks with a bit for each byte of a cell, so that no branch depends on the data.
#[inline(always)]
fn all_are<S: Simd, const FRACTION: bool>(simd: S, texts: &Texts, allows_blank: bool) -> bool {
    let (padded, mut faults) = (texts.data.padded(), 0);
    for span in texts.spans.iter() {
        let text = &padded[span.start as usize..][..17];
        let sign = u32::from(text[0] == b'-');
        let len = span.len.wrapping_sub(sign);
        let magnitude = &text[sign as usize..][..16];
        let (bytes, inside) = (u8x16::from_slice(simd, magnitude), (1 << (len & LONGEST)) - 1);

        let others = (bytes - b'0').simd_gt(9).to_bitmask() as u32 & inside;
        let points = if FRACTION { bytes.simd_eq(b'.').to_bitmask() as u32 & inside } else { 0 };
        let misplaced = others ^ points | points & (points.wrapping_sub(1) | 1);
        // After a zero comes no digit, and minus zero is a float.
        let digit_after = inside & !others & 2 | if FRACTION { 0 } else { sign };
        let after_zero = digit_after * u32::from(magnitude[0] == b'0');
        let fault = misplaced | after_zero | u32::from(len.wrapping_sub(1) >= LONGEST);
        faults |= fault * u32::from(!allows_blank | (span.len != 0));
    }
    faults == 0
}
