//! The driver's store: one SQLite database, and a folder of documents for each run.

mod open;
mod tables;

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use orrerix_engine::driver::{Commit, Cursor, PortError, RunFilter, Store};
use orrerix_engine::{Document, Entry, FsPath, GroupId, Record, RunId, RunSummary};
use rusqlite::{Connection, ErrorCode};

use crate::{Error, Result, disk};

/// Keeps groups and journals in `orrerix.db`, and documents in `runs/<run id>/`.
///
/// A commit is one transaction and one sync of the write-ahead log. The work is done on tokio's
/// blocking threads, so a slow disk stalls no other task. Clones share one connection.
#[derive(Debug, Clone)]
pub struct SqliteStore {
    file: FsPath,
    documents: FsPath,
    open: Arc<Mutex<Open>>,
}

#[derive(Debug)]
struct Open {
    db: Connection,
    /// The ids that were given out, which may have no records yet.
    given: BTreeSet<GroupId>,
    /// After `db`, so that it is given up last.
    _claim: File,
}

impl SqliteStore {
    /// Opens the store in a data folder, creating both if need be, and makes the folder private.
    /// A store of an earlier release is migrated. Nobody else can open it until the last clone is
    /// dropped, since a second driver would take the first one's agents for leftovers and end them.
    ///
    /// # Errors
    /// If the folder is another user's, or the store is in use, damaged or of a later release. Such
    /// a store is left exactly as it was.
    pub fn open(data: &Path) -> Result<Self> {
        let data = std::path::absolute(data).map_err(Error::io("find", data))?;
        disk::create_private_dir(&data)?;
        let file = data.join("orrerix.db");
        let claim = open::claim(&data)?;
        let db = open::open(&file)?;
        // Agents read documents by paths whose links are resolved.
        let documents = data.canonicalize().map_err(Error::io("find", &data))?.join("runs");
        let open = Arc::new(Mutex::new(Open { db, given: BTreeSet::new(), _claim: claim }));
        Ok(Self { file: file.into(), documents: documents.into(), open })
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Open) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, PortError> {
        let open = Arc::clone(&self.open);
        let work = move || work(&mut open.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(tokio::task::spawn_blocking(work).await?.map_err(|error| blame(&self.file, error))?)
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn new_group(&self) -> Result<GroupId, PortError> {
        self.with(|open| {
            loop {
                let id = GroupId(fastrand::u32(..));
                if !tables::has_group(&open.db, id)? && open.given.insert(id) {
                    return Ok(id);
                }
            }
        })
        .await
    }

    async fn commit(&self, commits: Vec<Commit>) -> Result<(), PortError> {
        self.with(move |open| tables::commit(&open.db, &commits)).await
    }

    async fn load(&self, group: GroupId) -> Result<Vec<Record>, PortError> {
        self.with(move |open| tables::records(&open.db, group)).await
    }

    async fn unsettled(&self) -> Result<Vec<GroupId>, PortError> {
        self.with(|open| tables::unsettled(&open.db)).await
    }

    async fn runs(&self, filter: RunFilter) -> Result<Vec<RunSummary>, PortError> {
        self.with(move |open| tables::runs(&open.db, &filter)).await
    }

    async fn journal(
        &self,
        run: RunId,
        after: Cursor,
        limit: u32,
    ) -> Result<Vec<(Cursor, Entry)>, PortError> {
        self.with(move |open| tables::journal(&open.db, run, after, limit)).await
    }

    fn documents(&self) -> FsPath {
        self.documents.clone()
    }

    async fn write(&self, document: Document) -> Result<(), PortError> {
        let folder = self.documents.join(document.run.to_string());
        Ok(tokio::task::spawn_blocking(move || write_document(&folder, &document)).await??)
    }
}

fn write_document(folder: &Path, Document { name, text, .. }: &Document) -> Result<()> {
    let file = folder.join(name);
    if Path::new(name).file_name() != Some(name.as_ref()) {
        let cause = io::Error::other("a document's name cannot have a folder in it");
        return Err(Error::io("write", &file)(cause));
    }
    disk::create_dir(folder)?;
    disk::replace(&file, text.as_bytes())
}

/// Tells a database that is damaged from one that could not be used just now.
fn blame(file: &Path, error: rusqlite::Error) -> Error {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType};
    let (path, problem) = (file.to_owned(), error.to_string());
    match (error.sqlite_error_code(), error) {
        (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
        | (_, FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..)) => {
            Error::Damaged { path, problem }
        }
        _ => Error::Database { path, problem },
    }
}
