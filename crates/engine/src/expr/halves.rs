//! A decimal as two halves of 64 bits, which can each be summed over any number of rows. So whether
//! a sum of large decimals overflows depends on its total alone, not on the order of its rows.

use spillway_page::{Column, Result, Type, error};

use super::exact::nearest_float;
use super::kernel::{collect, collect_exact};
use super::{Expr, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    High,
    Low,
}

impl Half {
    fn of(self, value: i128) -> i128 {
        match self {
            Self::High => value >> 64,
            Self::Low => (value as u64).into(),
        }
    }

    pub(super) fn take(self, column: &Column) -> Result<Column> {
        collect(column.wides().iter().map(|&value| self.of(value)), column.nulls.clone())
    }
}

impl Expr {
    pub(crate) fn summand(self) -> Self {
        Self::over(Kind::Summand, Type::decimal(0), vec![self])
    }

    pub(crate) fn half(self, half: Half) -> Self {
        Self::over(Kind::Half(half), Type::decimal(0), vec![self])
    }

    /// The decimal whose halves have these sums.
    pub(crate) fn from_halves(ty: Type, high: Self, low: Self) -> Self {
        Self::over(Kind::Whole, ty, vec![high, low])
    }

    /// The nearest float to that decimal, which then may have any number of digits.
    pub(crate) fn float_from_halves(scale: u8, high: Self, low: Self) -> Self {
        Self::over(Kind::NearWhole(scale), Type::Float, vec![high, low])
    }
}

fn whole_of(high: i128, low: i128) -> Option<i128> {
    let high = i64::try_from(high + Half::High.of(low)).ok()?;
    Some(i128::from(high) << 64 | Half::Low.of(low))
}

pub fn join_as_floats(high: &Column, low: &Column, scale: u8) -> Result<Column> {
    let nearest = nearest_float(scale);
    let values = high.wides().iter().zip(low.wides()).map(|(&high, &low)| {
        // Past 128 bits, the low half is far below a float's last digit.
        let huge = || nearest(high + Half::High.of(low)) * 2f64.powi(64);
        whole_of(high, low).map_or_else(huge, &nearest)
    });
    collect(values, high.nulls.clone())
}

pub fn join(high: &Column, low: &Column, whole: &Expr) -> Result<Column> {
    let values = high.wides().iter().zip(low.wides()).map(|(&high, &low)| whole_of(high, low));
    let overflow =
        |_| error!(Overflow, "the sum has more than 38 digits").in_column(&whole.subject());
    collect_exact(values, whole.ty, high.nulls.clone(), overflow)
}
