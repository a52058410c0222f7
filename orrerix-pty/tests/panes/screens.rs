//! Viewers, sizes and the terminal's own replies.

use orrerix_pty::Size;

use crate::rig::{RAW, Rig};

crate::trials![
    a_query_is_answered_once_however_many_watch,
    an_update_that_never_ends_is_shown,
    a_viewer_that_lags_gets_the_last_screen_and_then_none,
    a_program_learns_of_a_new_size,
];

async fn a_query_is_answered_once_however_many_watch() {
    for count in 0..3 {
        let rig = Rig::new();
        // The reply to a second query marks the end of all replies to the first.
        let script = format!(
            r"{RAW} printf '\033['; dd bs=1 count=1 >/dev/null 2>&1; printf '6n\033[5n'
            dd bs=1 count=10 >replies 2>/dev/null"
        );
        let mut pane = rig.custom(&script, None).await;
        for _ in 0..count {
            let mut viewer = rig.terminals.watch(pane.id).unwrap();
            tokio::spawn(async move { while viewer.next().await.is_some() {} });
        }
        let mut viewer = rig.terminals.watch(pane.id).unwrap();
        while !viewer.next().await.unwrap().modes.bracketed_paste {}
        drop(viewer);
        pane.keys("x");
        pane.exited().await;
        assert_eq!(rig.read("replies"), "\x1b[1;1R\x1b[0n");
    }
}

async fn an_update_that_never_ends_is_shown() {
    let rig = Rig::new();
    rig.custom(r"printf '\033[?2026hheld back'; read a", None).await.shows("held back").await;
}

async fn a_viewer_that_lags_gets_the_last_screen_and_then_none() {
    let rig = Rig::new();
    let mut pane = rig.custom("read a; seq 5000; printf end", None).await;
    let mut viewer = rig.terminals.watch(pane.id).unwrap();
    pane.keys("\r");
    pane.exited().await;
    assert_eq!(viewer.next().await.unwrap().rows.last().unwrap()[0].text, "end");
    assert_eq!(viewer.next().await, None);
}

async fn a_program_learns_of_a_new_size() {
    let rig = Rig::new();
    let pane = rig.custom("while stty size; do read a; done", None).await;
    assert_eq!(pane.shows("45 140").await.size, Size::default());
    rig.terminals.resize(pane.id, Size { cols: 0, rows: 30 });
    pane.keys("\r");
    assert_eq!(pane.shows("30 20").await.size, Size { cols: 20, rows: 30 });
}
