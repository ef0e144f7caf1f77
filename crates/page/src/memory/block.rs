//! An owned stretch of bytes: a region of the pool, or a little of the heap.

use std::sync::Arc;

use bytemuck::Pod;

use super::Account;
use crate::Result;

/// Smaller blocks would waste most of a page. They come from the heap and are not counted: there
/// are a few for each column of a plan, however many rows it reads.
const SMALLEST_POOLED: usize = 2048;

/// Initialised bytes, aligned for any column value.
pub struct Block {
    address: *mut u8,
    size: usize,
    owner: Owner,
}

enum Owner {
    Heap { _words: Vec<u128> },
    Pool { account: Arc<Account>, key: usize },
}

// SAFETY: a block is the only handle to its bytes, as a `Box<[u8]>` is.
unsafe impl Send for Block {}
// SAFETY: as above; a shared block only reads.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        if bytes < SMALLEST_POOLED {
            return Ok(Self::on_heap(bytes));
        }
        let account = Account::stepping();
        let (key, address, size) = account.allocate(bytes)?;
        Ok(Self { address, size, owner: Owner::Pool { account, key } })
    }

    pub fn on_heap(bytes: usize) -> Self {
        let mut words = vec![0u128; bytes.div_ceil(size_of::<u128>())];
        Self {
            size: size_of_val(&words[..]),
            address: words.as_mut_ptr().cast(),
            owner: Owner::Heap { _words: words },
        }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    /// As many values as fit.
    #[inline(always)]
    pub fn values<T: Pod>(&self) -> &[T] {
        const { assert!(align_of::<T>() <= align_of::<u128>()) };
        // SAFETY: the owner keeps the bytes at this address, which is aligned, and any are a `T`.
        unsafe { std::slice::from_raw_parts(self.address.cast(), self.size / size_of::<T>()) }
    }

    #[inline(always)]
    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        let len = self.values::<T>().len();
        // SAFETY: as in `values`, and `&mut self` makes the access unique.
        unsafe { std::slice::from_raw_parts_mut(self.address.cast(), len) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Owner::Pool { account, key } = &self.owner {
            account.free(*key);
        }
    }
}
