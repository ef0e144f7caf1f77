//! The names of a file's columns, and which column each field of a schema is.

use std::collections::{HashMap, HashSet};

use spillway_page::text::list;
use spillway_page::{Error, Field, Result, error};

pub struct Names {
    /// As the header has them.
    pub written: Vec<String>,
    /// The same, except that a column that shares its name goes by its number.
    pub unique: Vec<String>,
}

impl Names {
    pub fn numbered(columns: usize) -> Self {
        Self::of_header((0..columns).map(numbered).collect())
    }

    pub fn of_header(written: Vec<String>) -> Self {
        let columns = columns_by(&written, str::to_owned);
        let name = |(column, name): (usize, &String)| {
            // A spreadsheet leaves nameless columns at the right. Only the first can go by "".
            if columns[name].len() == 1 || (name.is_empty() && columns[name][0] == column) {
                return name.clone();
            }
            let mut name = numbered(column);
            while columns.contains_key(&name) {
                name.push('_');
            }
            name
        };
        Self { unique: written.iter().enumerate().map(name).collect(), written }
    }

    /// What a query with no schema calls the columns. A repeated name is kept once, so that using
    /// it is refused for what it is, by [`Names::require_unrepeated`].
    pub fn offered(&self) -> impl Iterator<Item = &String> {
        let mut seen = HashSet::new();
        let pairs = self.written.iter().zip(&self.unique);
        pairs.map(move |(written, unique)| if seen.insert(written) { written } else { unique })
    }

    pub fn have(header: &[String], fields: &[Field]) -> bool {
        header.len() >= fields.len()
            && Self::of_header(header.to_vec()).bind_by_name(fields).is_ok()
    }

    /// The names of the other columns.
    pub fn besides(&self, columns: &[usize]) -> Vec<String> {
        let columns: HashSet<_> = columns.iter().collect();
        let others = (0..self.unique.len()).filter(|column| !columns.contains(column));
        others.map(|column| self.unique[column].clone()).collect()
    }

    pub fn require_unrepeated(&self, column: usize) -> Result<()> {
        let name = &self.written[column];
        if name.is_empty() || *name == self.unique[column] { Ok(()) } else { Err(repeated(name)) }
    }

    /// The column that has each field's name, exactly or else in another letter case.
    pub fn bind_by_name(&self, fields: &[Field]) -> Result<Vec<usize>> {
        let fold = |name: &str| name.trim().to_lowercase();
        let (exact, folded) =
            (columns_by(&self.unique, str::to_owned), columns_by(&self.written, fold));
        let find = |Field { name, .. }: &Field| match exact
            .get(name)
            .or_else(|| folded.get(&fold(name)))
            .map(Vec::as_slice)
        {
            Some(&[column]) => Ok(column),
            Some(_) => Err(repeated(name)),
            None => {
                let names = list(&self.unique);
                let hint = "if that is a title above the header, set skip to pass over it";
                let cause = format!("the header has no such column, only {names}; {hint}");
                Err(error!(SchemaMismatch, "{cause}").in_column(name))
            }
        };
        fields.iter().map(find).collect()
    }

    pub fn bind_by_position(&self, fields: &[Field]) -> Result<Vec<usize>> {
        if let Some(moved) = reordered_by_javascript(fields) {
            return Err(error!(
                Type,
                "with no header a schema binds by position, which JavaScript does not keep for a \
                 name like {:?}; use another name, and then rename it",
                moved.name
            ));
        }
        match fields.get(self.unique.len()) {
            Some(extra) => {
                Err(error!(SchemaMismatch, "the file has only {} columns", self.unique.len())
                    .in_column(&extra.name))
            }
            None => Ok((0..fields.len()).collect()),
        }
    }
}

fn numbered(column: usize) -> String {
    format!("column{}", column + 1)
}

fn columns_by(names: &[String], key: impl Fn(&str) -> String) -> HashMap<String, Vec<usize>> {
    let mut columns = HashMap::<_, Vec<_>>::new();
    for (column, name) in names.iter().enumerate() {
        columns.entry(key(name)).or_default().push(column);
    }
    columns
}

fn repeated(name: &str) -> Error {
    error!(BadInput, "the header has this name more than once").in_column(name)
}

/// An object lists its integer keys first, whatever order they were written in. That does no harm
/// to a lone key, or to keys that are the positions themselves.
fn reordered_by_javascript(fields: &[Field]) -> Option<&Field> {
    let integer =
        |field: &Field| field.name.parse().ok().filter(|n: &u32| n.to_string() == field.name);
    let counts_from =
        |first| fields.iter().zip(first..).all(|(field, n)| integer(field) == Some(n));
    let is_harmless = fields.len() == 1 || counts_from(0) || counts_from(1);
    fields.iter().find(|field| integer(field).is_some()).filter(|_| !is_harmless)
}
