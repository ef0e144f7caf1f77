//! Time zones, from rules that are built in, so that no result depends on the host.
//!
//! An *instant* is seconds since 1970 in UTC, and a *clock* is the same in the zone.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use spillway_page::text::excerpt;
use spillway_page::text::time::DAYS_IN_400_YEARS;
use spillway_page::{Buffer, Result, error};

use super::{DAY, map};

/// The calendar repeats after this long, weekdays included. So do a zone's rules, before its first
/// change and after its last.
const CYCLE: i64 = DAYS_IN_400_YEARS * DAY;
/// Jiff's years end at 9999, and ours do not. Times farther from 1970 are moved by whole cycles.
const NEAR: i64 = 10 * CYCLE;

#[derive(Clone, Debug, PartialEq)]
pub struct Zone(TimeZone);

impl Zone {
    /// `None` for UTC, which needs no rules.
    pub fn named(name: &str) -> Result<Option<Self>> {
        if name == "UTC" {
            return Ok(None);
        }
        match TimeZoneDatabase::bundled().get(name) {
            Ok(zone) if !zone.is_unknown() => Ok(Some(Self(zone))),
            _ => Err(error!(
                Range,
                "timeZone must be an IANA name such as \"Europe/Oslo\", not {}",
                excerpt(name.as_bytes())
            )),
        }
    }

    pub fn clocks(&self, instants: &[i64]) -> Result<Buffer<i64>> {
        map(instants, |instant| instant + self.offset_at(instant))
    }

    /// How many seconds the clock is ahead of UTC.
    pub fn offset_at(&self, instant: i64) -> i64 {
        seconds(self.0.to_offset(nearby(instant)))
    }

    /// The first instant at which the clock shows this time, or else the one at which it skips it.
    pub fn first_instant_from(&self, clock: i64) -> i64 {
        match self.0.to_ambiguous_timestamp(Offset::UTC.to_datetime(nearby(clock))).offset() {
            AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Fold { before: offset, .. } => clock - seconds(offset),
            AmbiguousOffset::Gap { after, .. } => {
                let before_gap = clock - seconds(after);
                let moved = nearby(before_gap);
                let gap = self.0.following(moved).next().expect("a gap is a transition");
                before_gap + (gap.timestamp().as_second() - moved.as_second())
            }
        }
    }
}

fn seconds(offset: Offset) -> i64 {
    offset.seconds().into()
}

/// A time at which the same rules hold.
#[inline(always)]
fn nearby(time: i64) -> Timestamp {
    let near = if time.abs() <= NEAR { time } else { time.signum() * NEAR + time % CYCLE };
    Timestamp::from_second(near).expect("4,400 years from 1970 are in range")
}
