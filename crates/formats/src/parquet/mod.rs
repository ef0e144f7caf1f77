//! Parquet. The `parquet` crate decodes and encodes the values. Finding pages and unpacking them is
//! done here, so that each size is checked before it is trusted, and pages are in pool memory.

mod assembly;
mod codec;
mod column;
mod encoding;
mod footer;
mod group;
mod lengths;
mod need;
mod pages;
mod pooled;
mod scan;
mod schema;
mod stash;
mod statistics;
mod thrift;
mod writer;

pub(crate) use footer::ParquetFile;
pub(crate) use writer::ParquetWriter;
