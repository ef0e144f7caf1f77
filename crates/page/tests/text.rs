//! The fast paths for numbers and times agree with the standard library, and read what they write.

mod support;

use proptest::prelude::*;
use spillway_page::text::{MAX_SCALAR_LEN, Scalars, parse_column};
use spillway_page::{Column, TextsBuilder, TimeUnit, Type};
use support::{in_a_step, seeded};

fn parse<T>(text: &str, ty: Type, value: impl FnOnce(&Column) -> T) -> Option<T> {
    in_a_step(|| {
        let mut texts = TextsBuilder::with_capacity(1, text.len()).unwrap();
        texts.push(text.as_bytes()).unwrap();
        parse_column(&Column::new(texts.finish(), None), ty).unwrap().ok().as_ref().map(value)
    })
}

fn show(scalars: Scalars) -> String {
    let mut out = [0; MAX_SCALAR_LEN];
    let len = scalars.put(&mut out, 0);
    String::from_utf8(out[..len].to_vec()).unwrap()
}

fn of_any_length() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(value, shift)| value >> shift)
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn integers_are_written_and_read_as_usual(value in of_any_length()) {
        prop_assert_eq!(show(Scalars::Ints(&[value])), value.to_string());
        prop_assert_eq!(parse(&value.to_string(), Type::BigInt, |column| column.ints()[0]), Some(value));
    }

    #[test]
    fn short_floats_are_read_as_usual(text in "-?[0-9./:]{1,9}") {
        let bits = parse(&text, Type::Float, |column| column.floats()[0].to_bits());
        prop_assert_eq!(bits, text.parse().ok().map(f64::to_bits));
    }

    #[test]
    fn prices_are_written_in_their_shortest_form(units in -9_999_999_999..9_999_999_999i64, decimals in 0..5) {
        let value = units as f64 / 10f64.powi(decimals);
        prop_assert_eq!(show(Scalars::Floats(&[value])), value.to_string());
    }

    #[test]
    fn any_float_comes_back(value in prop::num::f64::ANY.prop_filter("NaN", |value| !value.is_nan())) {
        let bits = parse(&show(Scalars::Floats(&[value])), Type::Float, |column| column.floats()[0].to_bits());
        prop_assert_eq!(bits, Some(value.to_bits()));
    }

    #[test]
    fn any_decimal_comes_back(value in any::<i128>(), shift in 1..128, scale in 0..=38u8) {
        let value = value >> shift;
        let text = show(Scalars::Decimals(&[value], scale));
        prop_assert_eq!(parse(&text, Type::decimal(scale), |column| column.wides()[0]), Some(value));
    }

    #[test]
    fn any_time_comes_back(value in of_any_length(), unit in prop::sample::select(vec![TimeUnit::Us, TimeUnit::Ns])) {
        let text = show(Scalars::Timestamps(&[value], unit));
        prop_assert_eq!(parse(&text, Type::Timestamp { unit }, |column| column.ints()[0]), Some(value));
    }
}
