//! The parts of dates and times, and the starts of the periods that they fall in.
//!
//! All of it is worked out on seconds since 1970, as a clock in the time zone shows them.

mod zone;

use serde::Deserialize;
use spillway_page::text::time::{first_of_month, to_calendar};
use spillway_page::{Buffer, Column, Result, TimeUnit, Type, error};

use super::kernel::{Nulls, collect, collect_exact, show};
use super::text::take_option;
use super::{Expr, Kind};
pub use zone::Zone;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TimeOperation {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    Truncate,
}

impl TimeOperation {
    /// The method that a user called.
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The operands are the time, the period if it is truncated, and the time zone.
    pub(super) fn call(self, mut operands: Vec<Expr>) -> Result<Expr> {
        let zone = Zone::named(&take_option(&mut operands)?)?;
        let wanted = match self {
            Self::Year => Wanted::Part(Part::Year),
            Self::Month => Wanted::Part(Part::Month),
            Self::Day => Wanted::Part(Part::Day),
            Self::Hour => Wanted::Part(Part::Hour),
            Self::Minute => Wanted::Part(Part::Minute),
            Self::Second => Wanted::Part(Part::Second),
            Self::Truncate => Wanted::Start(Period::named(&take_option(&mut operands)?)?),
        };
        let time = match operands.remove(0) {
            time if time.ty.is_time() => time,
            time if time.ty == Type::Null => time.cast(Type::TIMESTAMP)?,
            other => {
                return Err(error!(
                    Type,
                    "{} needs a date or a timestamp, not {other}",
                    self.name()
                ));
            }
        };
        // A date is the same day everywhere.
        let zone = zone.filter(|_| time.ty != Type::Date);
        let ty = if self == Self::Truncate { time.ty } else { Type::Int };
        Ok(Expr::over(Kind::Time(TimeCall { wanted, zone }), ty, vec![time]))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TimeCall {
    wanted: Wanted,
    /// `None` for UTC.
    zone: Option<Zone>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    Part(Part),
    Start(Period),
}

impl TimeCall {
    /// A period may start before the first time that the type can hold.
    pub fn can_fail(&self) -> bool {
        matches!(self.wanted, Wanted::Start(_))
    }

    /// `times` is the value of `operand`.
    pub fn evaluate(&self, times: &Column, operand: &Expr) -> Result<Column> {
        let instants = to_seconds(times.ints(), operand.ty)?;
        let zoned = self.zone.as_ref().map(|zone| zone.clocks(&instants)).transpose()?;
        let clocks = zoned.as_ref().unwrap_or(&instants);
        let period = match self.wanted {
            Wanted::Part(part) => return part.of(clocks, times.nulls.clone()),
            Wanted::Start(period) => period,
        };
        let mut starts = period.starts(clocks)?;
        if let Some(zone) = &self.zone {
            for (row, start) in starts.iter_mut().enumerate() {
                let offset = clocks[row] - instants[row];
                // An hour that the clocks repeat is two hours, but a day stays one day.
                *start = if period < Period::Day && zone.offset_at(*start - offset) == offset {
                    *start - offset
                } else {
                    zone.first_instant_from(*start)
                };
            }
        }
        from_seconds(&starts, times, operand)
    }
}

fn to_seconds(times: &[i64], ty: Type) -> Result<Buffer<i64>> {
    // Each arm divides by a constant, which is several times faster.
    match ty {
        Type::Timestamp { unit: unit @ TimeUnit::Ms } => map(times, whole_seconds(unit)),
        Type::Timestamp { unit: unit @ TimeUnit::Us } => map(times, whole_seconds(unit)),
        Type::Timestamp { unit: unit @ TimeUnit::Ns } => map(times, whole_seconds(unit)),
        _ => map(times, |days| days * DAY),
    }
}

#[inline(always)]
fn whole_seconds(unit: TimeUnit) -> impl Fn(i64) -> i64 {
    let per_second = unit.per_second();
    move |time| time.div_euclid(per_second)
}

/// The `starts` of the periods of `times`, in the type of those.
fn from_seconds(starts: &[i64], times: &Column, operand: &Expr) -> Result<Column> {
    let (ty, nulls) = (operand.ty, times.nulls.clone());
    let too_early = |row| {
        error!(Overflow, "{} is in a period whose start does not fit {ty}", show(times, ty, row))
            .in_column(&operand.subject())
    };
    if let Type::Timestamp { unit } = ty {
        let per_second = i128::from(unit.per_second());
        let units = starts.iter().map(|&start| Some(i128::from(start) * per_second));
        return collect_exact(units, ty, nulls, too_early);
    }
    collect_exact(starts.iter().map(|start| Some((start / DAY).into())), ty, nulls, too_early)
}

#[inline(always)]
fn map(values: &[i64], each: impl Fn(i64) -> i64) -> Result<Buffer<i64>> {
    Buffer::collect(values.iter().copied().map(each))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl Part {
    fn of(self, clocks: &[i64], nulls: Nulls) -> Result<Column> {
        let dates = clocks.iter().map(|clock| to_calendar(clock.div_euclid(DAY)));
        let clocks = clocks.iter();
        match self {
            Self::Year => collect(dates.map(|(year, _, _)| year), nulls),
            Self::Month => collect(dates.map(|(_, month, _)| month), nulls),
            Self::Day => collect(dates.map(|(_, _, day)| day), nulls),
            Self::Hour => collect(clocks.map(|clock| clock.rem_euclid(DAY) / HOUR), nulls),
            Self::Minute => collect(clocks.map(|clock| clock.rem_euclid(HOUR) / MINUTE), nulls),
            Self::Second => collect(clocks.map(|clock| clock.rem_euclid(MINUTE)), nulls),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Period {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Period {
    fn named(name: &str) -> Result<Self> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
            .map_err(|cause: serde::de::value::Error| error!(Type, "truncate got an {cause}"))
    }

    /// What the clock showed when the period of each of `clocks` began.
    fn starts(self, clocks: &[i64]) -> Result<Buffer<i64>> {
        const A_MONDAY: i64 = 4 * DAY;
        match self {
            Self::Second => map(clocks, |clock| clock),
            Self::Minute => map(clocks, |clock| clock - clock.rem_euclid(MINUTE)),
            Self::Hour => map(clocks, |clock| clock - clock.rem_euclid(HOUR)),
            Self::Day => map(clocks, |clock| clock - clock.rem_euclid(DAY)),
            Self::Week => map(clocks, |clock| clock - (clock - A_MONDAY).rem_euclid(7 * DAY)),
            Self::Month => map(clocks, start_of_months::<1>),
            Self::Quarter => map(clocks, start_of_months::<3>),
            Self::Year => map(clocks, start_of_months::<12>),
        }
    }
}

#[inline(always)]
fn start_of_months<const MONTHS: i64>(clock: i64) -> i64 {
    let (year, month, _) = to_calendar(clock.div_euclid(DAY));
    first_of_month(year, month - (month - 1) % MONTHS) * DAY
}
