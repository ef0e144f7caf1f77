//! Reads and copies of a fixed width, which may run past the value that they are for.
//!
//! Short values of mixed lengths make an exact copy mispredict. Every [`Buffer`](crate::Buffer)
//! ends in [`PADDING`] spare bytes, so these take a whole word instead, still bounds-checked.

/// Bytes that can be read or overwritten past the end of any buffer.
pub const PADDING: usize = 64;

#[inline(always)]
pub fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the slice has N bytes")
}

#[inline(always)]
pub fn store<const N: usize>(bytes: &mut [u8], at: usize, word: [u8; N]) {
    bytes[at..at + N].copy_from_slice(&word);
}

/// Copies `len` bytes, and may overwrite some that follow them.
#[inline(always)]
pub fn copy(to: &mut [u8], at: usize, from: &[u8], start: usize, len: usize) {
    if len <= PADDING {
        store::<PADDING>(to, at, load(from, start));
    } else {
        to[at..at + len].copy_from_slice(&from[start..start + len]);
    }
}

/// Whether the `len` bytes at each place are the same.
#[inline(always)]
pub fn equal(a: &[u8], a_start: usize, b: &[u8], b_start: usize, len: usize) -> bool {
    let word = |bytes, at| u128::from_le_bytes(load(bytes, at));
    if len <= 32 {
        let same =
            |at| (word(a, a_start + at) ^ word(b, b_start + at)).trailing_zeros() as usize / 8;
        let first = same(0);
        first >= len || (first == 16 && first + same(16) >= len)
    } else {
        a[a_start..a_start + len] == b[b_start..b_start + len]
    }
}

/// Starts to bring `items[index]` into the cache.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint; it reads nothing and cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
