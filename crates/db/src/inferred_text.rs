//! A column that is text for the sake of one cell fails a query far from the cause, so the error
//! is made to name that cell.

use spillway_page::{Code, Error, Type, error};

use crate::input::Input;
use crate::planner::{self, Query, Readable};

/// Adds the cell to an error that binding gave, if an inferred text column is to blame for it.
pub async fn explain(error: Error, query: &Query, inputs: &[Input]) -> Error {
    let Some((input, field)) = culprit(&error, query, inputs) else { return error };
    let Some(file) = inputs[input].as_file().and_then(|file| file.reader.as_csv()) else {
        return error;
    };
    let Ok(Some(cell)) = file.odd_cell(field).await else { return error };
    let (name, path) = (&inputs[input].fields()[field].name, cell.file);
    error!(
        Type,
        "{error}; {name:?} is text because line {} of {path} has {:?}", cell.line, cell.text
    )
}

/// The input and the field without whose type there would not be this error. Finding it by trial
/// follows a column through any renaming and computing.
fn culprit(error: &Error, query: &Query, inputs: &[Input]) -> Option<(usize, usize)> {
    let mut suspects = Vec::new();
    for (at, input) in inputs.iter().enumerate() {
        if error.code() == Code::Type && input.is_untyped() {
            let fields = input.fields().iter().enumerate();
            suspects.extend(fields.filter(|(_, f)| f.ty == Type::String).map(|(f, _)| (at, f)));
        }
    }
    let persists_without_those_up_to = |last: &(usize, usize)| {
        let mut fields: Vec<_> = inputs.iter().map(|input| input.fields().to_vec()).collect();
        for &(input, field) in suspects.iter().take_while(|&suspect| suspect <= last) {
            fields[input][field].ty = Type::Null;
        }
        let sources: Vec<_> = inputs
            .iter()
            .zip(&fields)
            .map(|(input, fields)| Readable { fields, ..input.readable() })
            .collect();
        planner::bind(query, &sources, false)
            .is_err_and(|other| other.to_string() == error.to_string())
    };
    suspects.get(suspects.partition_point(persists_without_those_up_to)).copied()
}
