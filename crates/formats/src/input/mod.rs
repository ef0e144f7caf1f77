//! The bytes that a format reads. Paths, streams, compression and encodings end here.

mod decode;
mod file;
mod pull;
mod scan;
mod unpack;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use encoding_rs::Encoding;
use spillway_engine::{Context, Source};
use spillway_page::{Result, error};

use crate::frames::Inlet;
pub use file::{Bytes, InputFile};

pub enum Origin {
    Paths(Vec<String>),
    Stream { name: String, inlet: Box<dyn Inlet> },
}

/// One input, or a list of paths.
#[derive(Clone)]
pub struct Inputs {
    context: Arc<Context>,
    members: Members,
    encoding: Option<&'static Encoding>,
    keeps: Arc<AtomicBool>,
}

#[derive(Clone)]
enum Members {
    Paths(Arc<[String]>),
    Stream(Arc<InputFile>),
}

impl Inputs {
    /// `encoding` is a label of the Encoding Standard.
    pub fn new(context: &Arc<Context>, origin: Origin, encoding: Option<&str>) -> Result<Self> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| error!(Range, "there is no encoding {label:?}"))
        };
        let (encoding, keeps) = (encoding.map(named).transpose()?, Arc::new(AtomicBool::new(true)));
        let members = match origin {
            Origin::Paths(paths) => Members::Paths(paths.into()),
            Origin::Stream { name, inlet } => Members::Stream(
                InputFile::of_stream(context, name, inlet, encoding, keeps.clone()).into(),
            ),
        };
        Ok(Self { context: context.clone(), members, encoding, keeps })
    }

    /// The paths, or the one name that a stream has in messages.
    pub fn names(&self) -> &[String] {
        match &self.members {
            Members::Paths(paths) => paths,
            Members::Stream(file) => std::slice::from_ref(&file.name),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.names().len()
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.members, Members::Stream(_))
    }

    /// Their length as they are stored, if it is known.
    pub fn bytes(&self) -> Option<u64> {
        let Members::Paths(paths) = &self.members else { return None };
        paths.iter().map(|path| Some(std::fs::metadata(path).ok()?.len())).sum()
    }

    /// Says whether a stream will be read again from its start, as is assumed at first.
    pub fn keep(&self, keeps: bool) {
        self.keeps.store(keeps, Relaxed);
    }

    /// A path is opened anew each time.
    pub(crate) async fn open(&self, index: usize) -> Result<Arc<InputFile>> {
        match &self.members {
            Members::Paths(paths) => {
                InputFile::of_path(&self.context, &paths[index], self.encoding).map(Arc::new)
            }
            Members::Stream(file) => Ok(file.clone()),
        }
    }

    /// The rows of each input in turn. One is opened only when it is reached.
    pub(crate) fn scan<F>(
        &self,
        each: impl Fn(Arc<InputFile>, usize) -> F + Send + 'static,
    ) -> Box<dyn Source>
    where
        F: Future<Output = Result<Box<dyn Source>>> + Send,
    {
        Box::new(scan::InTurn { inputs: self.clone(), each, screens: Vec::new() })
    }
}
