//! Reviews as documents. Of two things, the old one always comes first.
//!
//! Two runs become a [`Review`] (`runs`), which no longer needs its timelines, so that a folder of
//! them can be written as one document (`write`). Two logs are written as they stand (`logs`), and
//! so are two versions of a file (`files`).

mod files;
mod finding;
mod json;
mod logs;
mod parts;
mod runs;
mod write;

pub use files::{ChangedFile, write_check, write_file_diff, write_patch};
pub use finding::{Depth, Review};
pub use logs::{LogNotes, write_logs};
pub use runs::review_runs;
pub use write::write_review;
