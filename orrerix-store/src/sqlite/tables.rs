//! Reading and writing rows.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use orrerix_engine::driver::{Commit, Cursor, RunFilter};
use orrerix_engine::{Entry, GroupId, Record, RunId, RunSummary};
use rusqlite::types::{FromSqlError, ToSql};
use rusqlite::{Connection, Error, Result, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) fn ensure_present(db: &Connection) -> Result<()> {
    db.prepare("SELECT 1 FROM records, unsettled, journal, runs").map(drop)
}

pub(super) fn has_group(db: &Connection, group: GroupId) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM records WHERE group_id = ?")?.exists([group.0])
}

pub(super) fn commit(db: &Connection, commits: &[Commit]) -> Result<()> {
    let execute = |sql| db.prepare_cached(sql)?.execute([]).map(drop);
    execute("BEGIN IMMEDIATE")?;
    let stored = commits.iter().try_for_each(|commit| write(db, commit));
    stored.and_then(|()| execute("COMMIT")).inspect_err(|_| {
        // After some errors SQLite has rolled back by itself, and then this fails harmlessly.
        let _ = execute("ROLLBACK");
    })
}

/// A row that would stay as it is costs no write.
fn write(db: &Connection, commit: &Commit) -> Result<()> {
    let group = commit.group.0;
    for key in &commit.delete {
        db.prepare_cached("DELETE FROM records WHERE group_id = ? AND key = ?")?
            .execute(params![group, key.to_string()])?;
    }
    for record in &commit.put {
        db.prepare_cached(
            "INSERT INTO records VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET body = excluded.body",
        )?
        .execute(params![group, record.key().to_string(), to_json(record)?])?;
    }
    for entries in commit.journal.chunk_by(|a, b| a.run == b.run) {
        let run = entries[0].run.to_string();
        let last: i64 = db
            .prepare_cached("SELECT coalesce(max(place), 0) FROM journal WHERE run = ?")?
            .query_row([&run], |row| row.get(0))?;
        let mut append = db.prepare_cached("INSERT INTO journal VALUES (?, ?, ?)")?;
        for (entry, place) in entries.iter().zip(last + 1..) {
            append.execute(params![run, place, to_json(entry)?])?;
        }
    }
    for RunSummary { id, project, ended, needs_you } in &commit.runs {
        db.prepare_cached(
            "INSERT INTO runs (id, project, ended, needs_you) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (id) DO UPDATE SET project = ?2, ended = ?3, needs_you = ?4
             WHERE (project, ended, needs_you) <> (?2, ?3, ?4)",
        )?
        .execute(params![
            id.to_string(),
            project.as_os_str().as_bytes(),
            ended,
            needs_you
        ])?;
    }
    db.prepare_cached(if commit.settled {
        "DELETE FROM unsettled WHERE group_id = ?"
    } else {
        "INSERT OR IGNORE INTO unsettled VALUES (?)"
    })?
    .execute([group])
    .map(drop)
}

pub(super) fn records(db: &Connection, group: GroupId) -> Result<Vec<Record>> {
    db.prepare_cached("SELECT body FROM records WHERE group_id = ?")?
        .query_map([group.0], from_json)?
        .collect()
}

pub(super) fn unsettled(db: &Connection) -> Result<Vec<GroupId>> {
    db.prepare_cached("SELECT group_id FROM unsettled")?
        .query_map([], |row| row.get(0).map(GroupId))?
        .collect()
}

pub(super) fn journal(
    db: &Connection,
    run: RunId,
    after: Cursor,
    limit: u32,
) -> Result<Vec<(Cursor, Entry)>> {
    let after = i64::try_from(after.0).unwrap_or(i64::MAX);
    db.prepare_cached(
        "SELECT entry, place FROM journal WHERE run = ? AND place > ? ORDER BY place LIMIT ?",
    )?
    .query_map(params![run.to_string(), after, limit], |row| {
        Ok((Cursor(row.get::<_, i64>(1)?.cast_unsigned()), from_json(row)?))
    })?
    .collect()
}

pub(super) fn runs(db: &Connection, filter: &RunFilter) -> Result<Vec<RunSummary>> {
    let project = filter.project.as_ref().map(|root| root.as_os_str().as_bytes());
    let values: [&dyn ToSql; 3] = [&project, &filter.prefix, &filter.limit.map_or(-1, i64::from)];
    db.prepare_cached(&runs_query(filter))?
        .query_map(values, |row| {
            Ok(RunSummary {
                id: row.get_ref(0)?.as_str()?.parse().map_err(FromSqlError::other)?,
                project: Path::new(OsStr::from_bytes(row.get_ref(1)?.as_blob()?)).into(),
                ended: row.get(2)?,
                needs_you: row.get(3)?,
            })
        })?
        .collect()
}

/// Names the index that holds the fewest rows. Left to itself, SQLite walks a project's whole
/// history to spare itself a sort.
fn runs_query(filter: &RunFilter) -> String {
    let by_prefix = filter.prefix.as_ref().is_some_and(|prefix| !prefix.is_empty());
    let conditions = [
        (filter.unfinished, "runs_unfinished", "NOT ended"),
        (by_prefix, "runs_by_id", "id >= ?2 AND id < ?2 || char(0x10ffff)"),
        (filter.needs_you, "runs_needing_you", "needs_you"),
        (filter.project.is_some(), "runs_by_project", "project = ?1"),
    ];
    let mut sql = "SELECT id, project, ended, needs_you FROM runs".to_owned();
    let mut set = conditions.into_iter().filter(|(set, ..)| *set);
    sql.extend(set.next().map(|(_, index, test)| format!(" INDEXED BY {index} WHERE {test}")));
    sql.extend(set.map(|(.., test)| format!(" AND {test}")));
    sql + " ORDER BY place DESC LIMIT ?3"
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::ToSqlConversionFailure(error.into()))
}

/// Reads the first column.
fn from_json<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    Ok(serde_json::from_slice(row.get_ref(0)?.as_bytes()?).map_err(FromSqlError::other)?)
}

#[cfg(test)]
mod tests {
    use rusqlite::StatementStatus;

    use super::*;

    /// How many instructions SQLite takes to answer, beside this many ended runs.
    fn effort(past_runs: u32, filter: &RunFilter) -> i32 {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(include_str!("schema-1.sql")).unwrap();
        let live = |id| RunSummary {
            id: RunId { group: GroupId(id), number: 1 },
            project: "/p".into(),
            ended: false,
            needs_you: true,
        };
        let past =
            (0..past_runs).map(|id| RunSummary { ended: true, needs_you: false, ..live(id) });
        let mut all = Commit::new(GroupId(0));
        all.runs = [live(u32::MAX)].into_iter().chain(past).collect();
        commit(&db, &[all]).unwrap();
        assert_eq!(runs(&db, filter).unwrap().len(), 1);
        db.prepare_cached(&runs_query(filter)).unwrap().get_status(StatementStatus::VmStep)
    }

    #[test]
    fn finding_runs_costs_the_same_however_many_have_ended() {
        for set in 0..16 {
            let filter = RunFilter {
                project: (set & 1 != 0).then(|| "/p".into()),
                prefix: (set & 2 != 0).then(|| "ff".to_owned()),
                unfinished: set & 4 != 0,
                needs_you: set & 8 != 0,
                limit: Some(1),
            };
            assert_eq!(effort(5, &filter), effort(500, &filter), "{filter:?}");
        }
    }
}
