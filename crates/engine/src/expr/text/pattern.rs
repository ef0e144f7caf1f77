//! Regular expressions, which take time in proportion to the text whatever they say.
//!
//! `lib/expression/pattern.ts` has turned JavaScript's syntax into that of the regex crate, and
//! has spelled out every class, so no Unicode tables are needed here.

use std::error::Error as _;
use std::fmt;
use std::ops::Range;

use parking_lot::Mutex;
use regex_automata::Input;
use regex_automata::meta::{BuildError, Cache, Regex};
use spillway_page::{Error, Result, error};

/// The automata are on the heap, outside the pool, so they are kept small.
const MAX_PROGRAM_BYTES: usize = 2 << 20;
const MAX_CACHE_BYTES: usize = 512 << 10;

pub struct Pattern {
    source: String,
    regex: Regex,
    /// The states that earlier searches have built. A lane takes one cache for a whole batch.
    caches: Mutex<Vec<Cache>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        let config = Regex::config()
            .nfa_size_limit(Some(MAX_PROGRAM_BYTES))
            .hybrid_cache_capacity(MAX_CACHE_BYTES);
        let regex = Regex::builder().configure(config).build(source).map_err(refusal)?;
        Ok(Self { source: source.to_owned(), regex, caches: Mutex::default() })
    }

    pub fn with_searcher<T>(&self, work: impl FnOnce(&mut Searcher) -> T) -> T {
        let cache = self.caches.lock().pop().unwrap_or_else(|| self.regex.create_cache());
        let mut searcher = Searcher { regex: &self.regex, cache };
        let outcome = work(&mut searcher);
        self.caches.lock().push(searcher.cache);
        outcome
    }
}

/// The facade has checked the syntax, so only a limit can be at fault.
fn refusal(cause: BuildError) -> Error {
    if cause.size_limit().is_some() {
        return error!(Range, "the pattern is too large; use smaller counts in {{…}}");
    }
    let detail = cause.source().map_or_else(|| cause.to_string(), ToString::to_string);
    error!(Range, "the pattern is too complex ({})", detail.lines().last().unwrap_or_default())
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

pub struct Searcher<'a> {
    regex: &'a Regex,
    cache: Cache,
}

impl Searcher<'_> {
    #[inline]
    pub fn is_match(&mut self, text: &[u8]) -> bool {
        self.regex.search_half_with(&mut self.cache, &Input::new(text).earliest(true)).is_some()
    }

    /// The first match that starts at `from` or later.
    #[inline]
    pub fn find(&mut self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let found = self.regex.search_with(&mut self.cache, &Input::new(text).range(from..))?;
        Some(found.range())
    }
}
