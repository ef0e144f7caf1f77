//! Asks a column's cells which of two spellings it has.

use spillway_page::text::number::parse_float;
use spillway_page::text::{DecimalMark, excerpt};
use spillway_page::{Error, Texts, Type, error};

use super::Spelling;

pub struct Poll {
    ty: Type,
    rivals: [Spelling; 2],
    /// For each rival, the cells that it alone can read.
    votes: [usize; 2],
    /// Whether some cell has to wait for the outcome.
    pub is_awaited: bool,
    /// Whether some cell is like `1.234`: plain, and yet another number beside a decimal comma.
    pub has_doubtful_point: bool,
    /// Whether some cell is like `1,234` or `03/04/2031`.
    pub has_other_doubt: bool,
    /// Whether some cell is not blank, and neither rival can read it.
    pub has_strangers: bool,
    /// What to say of the first cell that they read differently.
    pub doubt: Option<Error>,
}

impl Poll {
    /// `None` for a type that has no rival spellings.
    pub fn new(ty: Type) -> Option<Self> {
        Some(Self {
            ty,
            rivals: Spelling::rivals(ty)?,
            votes: [0; 2],
            is_awaited: false,
            has_doubtful_point: false,
            has_other_doubt: false,
            has_strangers: false,
            doubt: None,
        })
    }

    /// Takes in more cells. `place` adds a row's place to an error.
    pub fn ask(&mut self, texts: &Texts, place: impl Fn(usize, Error) -> Error) {
        for (row, text) in texts.iter().map(<[u8]>::trim_ascii).enumerate() {
            if text.iter().all(u8::is_ascii_digit) {
                continue;
            }
            match self.rivals.map(|rival| self.reading(text, rival)) {
                [None, None] => {
                    self.has_strangers = true;
                    continue;
                }
                [Some(_), None] => self.votes[0] += 1,
                [None, Some(_)] => self.votes[1] += 1,
                [first, second] if first == second => continue,
                _ => {
                    let is_plain = self.ty.is_number() && !text.contains(&b',');
                    self.has_doubtful_point |= is_plain;
                    self.has_other_doubt |= !is_plain;
                    self.doubt.get_or_insert_with(|| place(row, ambiguous(text, self.ty)));
                }
            }
            self.is_awaited = self.is_awaited || self.reading(text, Spelling::Open).is_none();
        }
    }

    /// The spelling with the most votes, so that one faulty cell does not outweigh the rest.
    pub fn winner(&self) -> Option<Spelling> {
        let [first, second] = self.votes;
        (first + second > 0).then(|| self.rivals[usize::from(second > first)])
    }

    pub fn finds_decimal_comma(&self) -> bool {
        self.winner() == Some(Spelling::Number(DecimalMark::Comma))
    }

    /// Bits that are equal where two readings are.
    fn reading(&self, text: &[u8], spelling: Spelling) -> Option<u64> {
        if self.ty.is_time() {
            spelling.time(text).map(|time| time.days as u64)
        } else {
            parse_float::<f64>(spelling.number(text)?.text()).map(f64::to_bits)
        }
    }
}

fn ambiguous(text: &[u8], ty: Type) -> Error {
    let (doubt, remedy) = if ty.is_time() {
        ("the day or the month first", "dateFormat to \"DD/MM/YYYY\" or \"MM/DD/YYYY\"")
    } else {
        ("a decimal mark or a thousands separator", "decimal to \".\" or \",\"")
    };
    error!(BadInput, "{} is ambiguous: it may have {doubt}; set {remedy}", excerpt(text))
}
