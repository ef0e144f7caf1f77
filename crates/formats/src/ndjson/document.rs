//! Tells one JSON document from NDJSON. It is no bad row to skip, since every row would be one.

use spillway_engine::{Morsel, Sink};
use spillway_page::{Code, Result, error};

use crate::input::InputFile;
use crate::lines::chunk::{BYTE_ORDER_MARK, Chunk, Place, is_line_break};

const HEAD_BYTES: usize = 1024;

/// [`Chunk::claim`], which fails if the input starts as an array or an indented object does.
pub async fn claim_rows(
    file: &InputFile,
    place: &mut Place,
    morsel: &mut Morsel,
    sink: Option<&dyn Sink>,
) -> Result<Option<Chunk>> {
    let is_first = place.offset == 0;
    let claimed = Chunk::claim(file, place, morsel, sink).await;
    match &claimed {
        Ok(Some(chunk)) if is_first => refuse_document(file, &chunk.text)?,
        // A document on one line is soon too long for a row.
        Err(error) if is_first && error.code() == Code::Limit => {
            refuse_document(file, &file.read(0, HEAD_BYTES).await?.data)?;
        }
        _ => {}
    }
    claimed
}

fn refuse_document(file: &InputFile, head: &[u8]) -> Result<()> {
    let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start();
    let Some((opener, rest)) = head.split_first() else { return Ok(()) };
    let (space, rest) = rest.split_at(rest.len() - rest.trim_ascii_start().len());
    let breaks_line = space.iter().copied().any(is_line_break);
    let (what, filter) = match (opener, rest.first()) {
        (b'[', None | Some(b'{' | b']')) => ("a JSON array", ".[]"),
        (b'{', None | Some(b'"')) if breaks_line => ("pretty-printed JSON", "."),
        _ => return Ok(()),
    };
    let cause = error!(
        BadInput,
        "this is {what}, and NDJSON has one whole object on each line; jq -c '{filter}' converts it"
    );
    Err(cause.in_file(&file.name).at_line(1))
}
