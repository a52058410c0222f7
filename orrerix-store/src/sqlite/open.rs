//! Opening the database: refusing one that is not ours to read, and bringing an older one up to date.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_QPSG, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use super::{blame, tables};
use crate::{Error, Result};

/// A released migration is never edited. A database's version is the number that it has had.
const MIGRATIONS: &[M<'_>] = &[M::up(concat!(
    // The bytes of "orrx", which tell our database from any other.
    "PRAGMA application_id = 0x6f727278;",
    include_str!("schema-1.sql")
))];

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"orrx");

/// Up to this size, every page is checked on opening. A larger database would make each start
/// slower than the last, so damage deep inside one is found when it is read.
const CHECKED_BYTES: u64 = 8 << 20;

/// A short log is soon written over in place, which syncs faster than a file that grows.
const SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA journal_mode = WAL;
    PRAGMA wal_autocheckpoint = 250;
    PRAGMA journal_size_limit = 4194304;";

/// How long a host that has just ended may take to let go of the store.
const LETTING_GO: Duration = Duration::from_secs(2);

/// Keeps everyone else from the store in this folder, until the result is dropped.
pub(super) fn claim(data: &Path) -> Result<File> {
    let (path, began) = (data.join("store.lock"), Instant::now());
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
    let file = file.map_err(Error::io("create", &path))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(why)) => return Err(Error::io("lock", &path)(why)),
            Err(TryLockError::WouldBlock) if began.elapsed() > LETTING_GO => {
                return Err(Error::InUse { path: data.to_owned() });
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

/// Its folder must have been [claimed](claim).
pub(super) fn open(path: &Path) -> Result<Connection> {
    let size_of = |path: &Path| fs::metadata(path).map_or(0, |found| found.len());
    let (size, logged) = (size_of(path), size_of(&path.with_extension("db-wal")) > 0);
    if size == 0 && logged {
        // SQLite would delete the log.
        return Err(damaged(path, "it is empty or gone, while its log holds changes"));
    }
    // SQLite gives its other files the permissions of this one.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(Error::io("create", path)(error));
        }
        _ => {}
    }
    let blame = |error| blame(path, error);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags).map_err(blame)?;
    // Closing a database that is refused must not fold its log into it.
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, logged).map_err(blame)?;
    inspect(&db, path, size)?;
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(blame)?;
    db.execute_batch(SETTINGS).map_err(blame)?;
    // Otherwise SQLite compiles some statements anew for each value that is bound to them.
    db.set_db_config(SQLITE_DBCONFIG_ENABLE_QPSG, true).map_err(blame)?;
    db.set_prepared_statement_cache_capacity(32);
    Migrations::from_slice(MIGRATIONS).to_latest(&mut db).map_err(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => blame(err),
        other => damaged(path, other),
    })?;
    Ok(db)
}

/// Only reads.
fn inspect(db: &Connection, path: &Path, size: u64) -> Result<()> {
    let about = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let (application, found, tables): (i32, u32, u32) =
        db.query_row(about, [], |row| row.try_into()).map_err(|error| blame(path, error))?;
    let supported = MIGRATIONS.len() as u32;
    // SQLite takes a file of one byte for an empty one.
    if (application, found, tables) == (0, 0, 0) && size != 1 {
        return Ok(());
    } else if application != APPLICATION_ID {
        return Err(damaged(path, "it is not an orrerix store"));
    } else if found > supported {
        return Err(Error::Newer { path: path.to_owned(), found, supported });
    } else if found == supported {
        tables::ensure_present(db).map_err(|error| damaged(path, error))?;
    }
    if size <= CHECKED_BYTES {
        let checked = db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        let words = checked.map_err(|error| blame(path, error))?;
        if words != "ok" {
            return Err(damaged(path, words.lines().last().unwrap_or_default()));
        }
    }
    Ok(())
}

fn damaged(path: &Path, problem: impl ToString) -> Error {
    Error::Damaged { path: path.to_owned(), problem: problem.to_string() }
}
