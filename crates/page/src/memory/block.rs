//! An owned stretch of bytes: a region of the pool, or a little of the heap.

use std::sync::Arc;

use bytemuck::Pod;

use super::loan::Loan;
use super::{Account, Pool};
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
    Loan { _loan: Loan, _words: Vec<u128> },
    Slab { _loan: Arc<Loan> },
}

// SAFETY: a block is the only handle to its bytes, as a `Box<[u8]>` is.
unsafe impl Send for Block {}
// SAFETY: as above; a shared block only reads.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        let Some(account) = (bytes >= SMALLEST_POOLED).then(Account::stepping).flatten() else {
            return Ok(Self::on_heap(bytes));
        };
        let (key, address, size) = account.allocate(bytes)?;
        Ok(Self { address, size, owner: Owner::Pool { account, key } })
    }

    pub fn borrow(pool: &Arc<Pool>, bytes: usize) -> Option<Self> {
        /// What a cache takes for an entry, beside its bytes.
        const ENTRY_BYTES: usize = 320;
        let loan = pool.lend(bytes + ENTRY_BYTES, bytes >= SMALLEST_POOLED)?;
        let mut words = Vec::new();
        let (address, size) = match &loan.region {
            Some(region) => (region.address(), region.size()),
            None => zeroed(&mut words, bytes),
        };
        Some(Self { address, size, owner: Owner::Loan { _loan: loan, _words: words } })
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.owner, Owner::Loan { .. } | Owner::Slab { .. })
    }

    pub fn on_heap(bytes: usize) -> Self {
        let mut words = Vec::new();
        let (address, size) = zeroed(&mut words, bytes);
        Self { address, size, owner: Owner::Heap { _words: words } }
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

/// A loan large enough for huge pages, which is cut into blocks and returned with the last of them.
pub struct Slab {
    loan: Arc<Loan>,
    used: usize,
}

impl Slab {
    pub const BYTES: usize = 4 << 20;

    pub fn borrow(pool: &Arc<Pool>) -> Option<Self> {
        Some(Self { loan: Arc::new(pool.lend(Self::BYTES, true)?), used: 0 })
    }

    pub(super) fn cut(&mut self, bytes: usize) -> Option<Block> {
        let (region, size) =
            (self.loan.region.as_ref()?, bytes.next_multiple_of(size_of::<u128>()));
        let address = region.address().wrapping_add(self.used);
        self.used = Some(self.used + size).filter(|&end| end <= region.size())?;
        Some(Block { address, size, owner: Owner::Slab { _loan: self.loan.clone() } })
    }
}

/// Makes `words` at least `bytes` long, and gives their address and size.
fn zeroed(words: &mut Vec<u128>, bytes: usize) -> (*mut u8, usize) {
    // `vec![0; n]` would call `calloc`, which skips the allocator's fast path for small blocks.
    words.resize(bytes.div_ceil(size_of::<u128>()), 0);
    (words.as_mut_ptr().cast(), words.len() * size_of::<u128>())
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Owner::Pool { account, key } = &self.owner {
            account.free(*key);
        }
    }
}
