use proptest::test_runner::{Config, RngSeed};
use spillway_page::Disk;
use spillway_page::memory::Pool;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Runs `work` where it can make buffers.
pub fn in_a_step<T>(work: impl FnOnce() -> T) -> T {
    let pool = Pool::new(16 << 20, Disk::new(std::env::temp_dir(), None));
    pool.open_account().step(work).unwrap()
}
