//! The quick scan. It writes no index, and gives up on anything out of the ordinary.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::{Action, Delegate, EmissionMode, ForDeletionMode};
use gix::index::entry::{Flags, Mode};
use gix::objs::TreeRef;
use gix::objs::tree::{EntryKind, EntryMode, EntryRef};
use gix::status::UntrackedFiles;
use gix::status::index_worktree::Item;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use orrerix_engine::TreeId;

use super::{Reach, Scope};
use crate::files::path_of;
use crate::repo::{Repo, converts};

/// gix holds a file in memory to save it, where git streams a large one.
const LARGEST_FILE: u64 = 32 << 20;

/// Both gix's walk and [`write_tree`] take stack for each folder, and this many bytes hold 256 at most.
const LONGEST_PATH: usize = 512;

type File<'a> = (&'a BStr, EntryMode, ObjectId);

pub(super) fn scan(checkout: &Repo<'_>, scope: &Scope) -> Option<TreeId> {
    if scope.reach == Reach::Tracked || !scope.pinned.is_empty() {
        return None;
    }
    let repo = checkout.native()?;
    let index = repo.try_index().ok()??;
    let has_conversions = |path: &BStr| {
        path.ends_with(b".gitattributes") && {
            // A link may lead to a device that never ends.
            let file = checkout.at.dir.join(path_of(path));
            !file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE)
                || fs::read(file).map_or(true, |text| converts(&text))
        }
    };
    let unusual = Flags::STAGE_MASK | Flags::SKIP_WORKTREE | Flags::INTENT_TO_ADD;
    if index.entries().iter().any(|entry| {
        entry.flags.intersects(unusual)
            || matches!(entry.mode, Mode::COMMIT | Mode::DIR)
            || entry.path(&index).len() > LONGEST_PATH
            || has_conversions(entry.path(&index))
    }) {
        return None;
    }

    let changed = changed_paths(repo, &index)?;
    if changed.keys().any(|path| has_conversions(path.as_ref())) {
        return None;
    }
    let mut files: Vec<File<'_>> = Vec::with_capacity(index.entries().len() + changed.len());
    for entry in index.entries() {
        let path = entry.path(&index);
        if !changed.contains_key(path) && !scope.omits_tracked(path_of(path)) {
            files.push((path, entry.mode.to_tree_entry_mode()?, entry.id));
        }
    }
    let (mut pipeline, _) = repo.filter_pipeline(None).ok()?;
    for (path, state) in &changed {
        let wanted = match state {
            State::Gone => false,
            State::Changed => !scope.omits_tracked(path_of(path)),
            State::Untracked => !scope.omits_untracked(path_of(path)),
        };
        if wanted {
            let on_disk = checkout.at.dir.join(path_of(path)).symlink_metadata().ok()?;
            let valid = gix::validate::path::component;
            let strict = gix::validate::path::component::Options {
                protect_windows: false,
                ..Default::default()
            };
            let link =
                on_disk.is_symlink().then_some(gix::validate::path::component::Mode::Symlink);
            if on_disk.is_dir()
                || on_disk.len() > LARGEST_FILE
                || path.split_str("/").any(|name| valid(name.as_bstr(), link, strict).is_err())
            {
                return None;
            }
            let (id, kind, _) = pipeline.worktree_file_to_object(path.as_ref(), &index).ok()??;
            files.push((path.as_ref(), kind.into(), id));
        }
    }
    files.sort_by_key(|(path, ..)| *path);
    write_tree(repo, &files, 0)?.to_string().parse().ok()
}

enum State {
    Gone,
    Changed,
    Untracked,
}

/// Every path at which the files differ from the index.
fn changed_paths(
    repo: &gix::Repository,
    index: &gix::worktree::Index,
) -> Option<BTreeMap<BString, State>> {
    let status = repo.status(gix::progress::Discard).ok()?;
    let status = status
        .index(index.clone().into())
        .untracked_files(UntrackedFiles::None)
        .index_worktree_submodules(None)
        .index_worktree_rewrites(None);
    // Other threads look at the tracked files meanwhile.
    let tracked = status.into_index_worktree_iter(Vec::<BString>::new()).ok()?;
    let options = repo.dirwalk_options().ok()?.emit_untracked(EmissionMode::Matching);
    let mut walk = Walk(Some(BTreeMap::new()));
    repo.dirwalk(index, None::<&BStr>, &AtomicBool::new(false), options, &mut walk).ok()?;
    let mut changed = walk.0?;
    for item in tracked {
        match item.ok()? {
            Item::Modification { rela_path, status, .. } => match status {
                EntryStatus::Change(Change::Removed) => changed.insert(rela_path, State::Gone),
                EntryStatus::Change(_) => changed.insert(rela_path, State::Changed),
                EntryStatus::NeedsUpdate(_) => None,
                EntryStatus::Conflict { .. } | EntryStatus::IntentToAdd => return None,
            },
            Item::DirectoryContents { .. } | Item::Rewrite { .. } => return None,
        };
    }
    Some(changed)
}

/// The untracked files so far, until the walk meets something that is left to git.
struct Walk(Option<BTreeMap<BString, State>>);

impl Delegate for Walk {
    fn emit(&mut self, entry: gix::dir::EntryRef<'_>, _: Option<Status>) -> Action {
        match (&mut self.0, entry.status, entry.disk_kind) {
            (None, ..) | (_, _, None | Some(Kind::Repository)) => {
                self.0 = None;
                return Action::Break(());
            }
            (Some(found), Status::Untracked, Some(Kind::File | Kind::Symlink)) => {
                found.insert(entry.rela_path.into_owned(), State::Untracked);
            }
            _ => {}
        }
        Action::Continue(())
    }

    fn can_recurse(
        &mut self,
        entry: gix::dir::EntryRef<'_>,
        deletion: Option<ForDeletionMode>,
        is_top: bool,
    ) -> bool {
        let enters =
            entry.status.can_recurse(entry.disk_kind, entry.pathspec_match, deletion, is_top);
        self.0.take_if(|_| enters && entry.rela_path.len() > LONGEST_PATH);
        enters && self.0.is_some()
    }
}

/// Writes the folder of `files`, which are sorted by path and share their first `skip` bytes.
/// That order is also the order of a tree's entries.
fn write_tree(repo: &gix::Repository, files: &[File<'_>], skip: usize) -> Option<ObjectId> {
    let mut entries = Vec::new();
    let mut rest = files;
    while let Some(&(path, mode, id)) = rest.first() {
        let (entry, count) = match path[skip..].find_byte(b'/') {
            None => ((&path[skip..], mode, id), 1),
            Some(length) => {
                let folder = &path[..skip + length + 1];
                let count = rest.partition_point(|(path, ..)| path.starts_with(folder));
                let id = write_tree(repo, &rest[..count], folder.len())?;
                ((&path[skip..skip + length], EntryKind::Tree.into(), id), count)
            }
        };
        entries.push(entry);
        rest = &rest[count..];
    }
    let entries =
        entries.iter().map(|(name, mode, oid)| EntryRef { mode: *mode, filename: name, oid });
    Some(repo.write_object(TreeRef { entries: entries.collect() }).ok()?.detach())
}
