//! The budget holds, and a query that is between steps makes way for another.

use std::sync::Arc;

use spillway_page::memory::Pool;
use spillway_page::{Buffer, Code, Disk};

const MIB: usize = 1 << 20;

fn pool(max_spill: Option<u64>) -> (Arc<Pool>, Arc<Disk>) {
    let disk = Disk::new(std::env::temp_dir(), max_spill);
    (Pool::new(4 * MIB, disk.clone()), disk)
}

#[test]
fn a_parked_query_finds_its_buffers_as_it_left_them() {
    let (pool, disk) = pool(None);
    let (first, second) = (pool.open_account(), pool.open_account());
    let sevens = first.step(|| Buffer::filled(7u8, 3 * MIB)).unwrap().unwrap();
    let nines = second.step(|| Buffer::filled(9u8, 3 * MIB)).unwrap().unwrap();
    assert!(disk.spilled_bytes() >= 3 * MIB as u64);

    assert!(first.step(|| sevens.iter().all(|&byte| byte == 7)).unwrap());
    assert!(second.step(|| nines.iter().all(|&byte| byte == 9)).unwrap());
    assert!(pool.peak() <= pool.budget());
    drop((sevens, nines));
    assert_eq!(pool.used(), 0);
}

#[test]
fn one_query_cannot_have_more_than_the_budget() {
    let (pool, _) = pool(None);
    let refused = pool.open_account().step(|| Buffer::<u8>::stale(5 * MIB).map(drop)).unwrap();
    assert_eq!(refused.unwrap_err().code(), Code::Limit);
}

#[test]
fn a_query_that_cannot_be_parked_is_unharmed() {
    let (pool, _) = pool(Some(0));
    let (first, second) = (pool.open_account(), pool.open_account());
    let sevens = first.step(|| Buffer::filled(7u8, 3 * MIB)).unwrap().unwrap();
    let refused = second.step(|| Buffer::<u8>::stale(3 * MIB).map(drop)).unwrap();
    assert_eq!(refused.unwrap_err().code(), Code::Limit);
    assert!(first.step(|| sevens.iter().all(|&byte| byte == 7)).unwrap());
}
