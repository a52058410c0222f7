//! The patch format of OpenAI's models, for which several CLIs have a tool.

use orrerix_engine::FsPath;

/// The lines of a patch that name a file. They count with space around them too.
const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// The files that a patch adds, changes, removes or moves to.
pub(super) fn patched(patch: &str) -> Vec<FsPath> {
    let path = |line: &str| {
        HEADERS.iter().find_map(|header| Some(line.trim().strip_prefix(header)?.trim().into()))
    };
    patch.lines().filter_map(path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_edits_every_file_that_it_names() {
        let patch = "*** Begin Patch\n*** Add File: a b\n+*** Add File: text\n \
                     *** Update File: c\n*** Move to: ../d\n@@\n-x\n*** Delete File: /e\n*** End Patch";
        assert_eq!(patched(patch), ["a b", "c", "../d", "/e"].map(FsPath::from));
    }
}
