//! An owned stretch of bytes: a region of the pool, or a little of the heap.

use std::sync::Arc;

use super::Account;
use crate::Result;

/// Smaller blocks would waste most of a page. They come from the heap and are not counted: there
/// are a few for each column of a plan, however many rows it reads.
const SMALLEST_POOLED: usize = 2048;

/// Initialised bytes, aligned for any column value.
pub enum Block {
    Heap(Vec<u128>),
    Pooled(Lease),
}

pub struct Lease {
    account: Arc<Account>,
    key: usize,
    address: *mut u8,
    size: usize,
}

// SAFETY: a lease is the only handle to its bytes, as a `Box<[u8]>` is.
unsafe impl Send for Lease {}
// SAFETY: as above; a shared lease only reads.
unsafe impl Sync for Lease {}

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        if bytes < SMALLEST_POOLED {
            return Ok(Self::Heap(vec![0; bytes.div_ceil(size_of::<u128>())]));
        }
        let account = Account::stepping();
        let (key, address, size) = account.allocate(bytes)?;
        Ok(Self::Pooled(Lease { account, key, address, size }))
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice(words),
            // SAFETY: the region stays mapped at this address until the lease drops.
            Self::Pooled(lease) => unsafe { std::slice::from_raw_parts(lease.address, lease.size) },
        }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice_mut(words),
            // SAFETY: as in `bytes`, and `&mut self` makes the access unique.
            Self::Pooled(lease) => unsafe {
                std::slice::from_raw_parts_mut(lease.address, lease.size)
            },
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.account.free(self.key);
    }
}
