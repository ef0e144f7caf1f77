//! A query of a few cached rows runs on its caller's thread, since handing it to another would cost
//! more than all its work. It has the same plan and operators as any other.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use spillway_engine::{Context, count};
use spillway_formats::frames::FrameEncoder;
use spillway_formats::{Outlet, write};
use spillway_page::{Code, Error, Result, error};

use crate::input::Input;
use crate::plan::{Output, Request, Source};
use crate::planner::{self, Opener, Purpose};
use crate::tables::{Clerk, TableInput};

/// Gives the frames and the number of rows. After any error, the query is to be run as a job.
pub async fn run_inline(
    context: Arc<Context>,
    clerk: &Clerk,
    request: Request,
) -> Result<(Vec<u8>, u64)> {
    let (Some(plan), Some(output @ (Output::Rows | Output::Count))) =
        (&request.plan, &request.output)
    else {
        return Err(error!(Type, "only rows and counts are given inline"));
    };
    let [Source::Table(source)] = plan.sources()[..] else {
        return Err(error!(Type, "only one table is read inline"));
    };
    if plan.has_scripts() {
        return Err(error!(Type, "JavaScript cannot be run inline"));
    }
    let input =
        Input::Table(TableInput::new(clerk.store.open()?.snapshot(request.transaction)?, source)?);
    let mut query = planner::resolve(plan, &[input.fields()])?;
    if matches!(output, Output::Count) {
        query.outputs.clear();
    }
    planner::prune(&mut query);
    let (physical, fields) = planner::bind(&query, &[input.readable()], false)?;
    let outcome = async {
        let opener = Opener {
            context: context.clone(),
            inputs: Arc::new([input]),
            exchange: Arc::default(),
            purpose: Purpose::Run,
        };
        let rows = opener.open(physical).await?.source;
        if matches!(output, Output::Count) {
            return Ok((Vec::new(), count(&context, rows).await?));
        }
        let frames = Arc::new(Collected::default());
        let count = write(&context, rows, FrameEncoder { fields }, frames.clone()).await?;
        Ok((std::mem::take(&mut *frames.0.lock()), count))
    };
    outcome.await.inspect_err(|error: &Error| {
        if error.code() == Code::Uncached {
            clerk.note_miss(source.id);
        }
    })
}

#[derive(Default)]
struct Collected(Mutex<Vec<u8>>);

#[async_trait]
impl Outlet for Collected {
    async fn send(&self, bytes: &[u8]) -> Result<()> {
        self.0.lock().extend_from_slice(bytes);
        Ok(())
    }
}
