//! Times a key from the terminal to a pane's program, and its echo back, in the terminal UI and in
//! tmux: beside a quiet pane, and beside one that prints as fast as it can. Both have a window of
//! 200 by 50 with the two panes side by side. With the quiet pane it also counts what each writes
//! while nothing happens.
//!
//! `cargo bench -p orrerix-bin --bench echo`, with tmux on the PATH
//!
//! This program is also what runs in the panes.

#![allow(clippy::print_stdout, reason = "a benchmark prints")]

use std::error::Error;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use pty_process::blocking::Pty;
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, OptionalActions};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 3;
const KEYS: usize = 100;
/// About as fast as a key repeats.
const BETWEEN_KEYS: Duration = Duration::from_millis(30);
const IDLE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(30);
const READY: &str = "¤";
/// The keys that are pressed in turn, and what each is echoed as. Nothing else prints these.
const ECHOES: [(u8, &str); 2] = [(1, "§"), (5, "¶")];

fn main() -> Result {
    match std::env::var("ORRERIX_STEP").as_deref() {
        Ok("typist") => echo(false),
        Ok(_) => echo(std::env::var_os("FLOOD").is_some_and(|flood| flood == "true")),
        Err(_) => measure(),
    }
}

fn echo(floods: bool) -> Result {
    let mut modes = termios::tcgetattr(io::stdin())?;
    modes.make_raw();
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
    let mut out = io::stdout().lock();
    write!(out, "\x1b[?2004hready {READY}").and_then(|()| out.flush())?;
    if floods {
        let line = |n: usize| {
            let (color, words) = (n % 200, "some words ".repeat(n % 7));
            format!("\x1b[38;5;{color}m{n:6}\x1b[0m \x1b[1mCompiling\x1b[0m {words}\r\n")
        };
        let lines: String = (0..997).map(line).collect();
        loop {
            out.write_all(lines.as_bytes())?;
        }
    }
    for key in io::stdin().lock().bytes() {
        let key = key?;
        if let Some((_, echo)) = ECHOES.iter().find(|(pressed, _)| *pressed == key) {
            write!(out, "\r{echo}").and_then(|()| out.flush())?;
        }
    }
    Ok(())
}

/// Reads until `text` comes or `time` is over, and gives how many bytes came, and whether it did.
fn read(pty: &mut Pty, text: Option<&str>, time: Duration) -> Result<(usize, bool)> {
    let (end, mut bytes, mut count) = (Instant::now() + time, vec![0; 1 << 16], 0);
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        if rustix::event::poll(&mut [PollFd::new(&*pty, PollFlags::IN)], Some(&left.try_into()?))?
            == 0
        {
            break;
        }
        let more = pty.read(&mut bytes)?;
        count += more;
        // The last byte alone tells an echo, also one that is split between two reads.
        if text
            .and_then(|text| text.bytes().last())
            .is_some_and(|last| bytes[..more].contains(&last))
        {
            return Ok((count, true));
        }
    }
    Ok((count, false))
}

#[derive(Default)]
struct Figures {
    times: Vec<Duration>,
    idle_bytes: usize,
}

/// Runs shell text in a terminal, and types into it. `stop` ends all that it started.
fn round(dir: &Path, floods: bool, [start, stop]: [&str; 2], figures: &mut Figures) -> Result {
    let (mut pty, pts) = pty_process::blocking::open()?;
    pty.resize(pty_process::Size::new(50, 200))?;
    let program = std::env::current_exe()?;
    let env = [
        ("ORRERIX", env!("CARGO_BIN_EXE_orrerix")),
        ("ORRERIX_HOME", dir.to_str().ok_or("the path is not text")?),
        ("PANE", program.to_str().ok_or("the path is not text")?),
        ("FLOOD", if floods { "true" } else { "false" }),
        ("TERM", "xterm-256color"),
    ];
    let shell = pty_process::blocking::Command::new("sh").args(["-ec", start]).envs(env);
    let mut child = shell
        .env_remove("TMUX")
        .env_remove("NO_COLOR")
        .current_dir(dir.join("project"))
        .spawn(pts)?;
    let typed = type_keys(&mut pty, floods, figures);
    drop(pty);
    Command::new("sh").args(["-c", stop]).envs(env).current_dir(dir.join("project")).output()?;
    child.wait()?;
    typed
}

fn type_keys(pty: &mut Pty, floods: bool, figures: &mut Figures) -> Result {
    if !read(pty, Some(READY), PATIENCE)?.1 {
        return Err("the panes did not come up".into());
    }
    read(pty, None, IDLE)?;
    for (key, echo) in ECHOES.into_iter().cycle().take(KEYS) {
        let start = Instant::now();
        pty.write_all(&[key])?;
        if !read(pty, Some(echo), PATIENCE)?.1 {
            return Err("a key got no echo".into());
        }
        figures.times.push(start.elapsed());
        read(pty, None, BETWEEN_KEYS)?;
    }
    if !floods {
        figures.idle_bytes += read(pty, None, IDLE)?.0;
    }
    Ok(())
}

fn measure() -> Result {
    let scratch = tempfile::tempdir()?;
    let dir = scratch.path();
    fs::create_dir(dir.join("project"))?;
    let settings = "[notify]\ndesktop = false\n[defaults]\ncli = 'bench'\n[cli.bench]\ncommand";
    fs::write(dir.join("config.toml"), format!("{settings} = [{:?}]\n", std::env::current_exe()?))?;
    let steps =
        "[[steps]]\nid = 'typist'\ntask = 'Echo'\n[[steps]]\nid = 'other'\ntask = 'Print'\n";
    fs::write(dir.join("two.toml"), steps)?;
    let orrerix = [
        r#""$ORRERIX" workflow run ../two.toml --detach >/dev/null 2>&1
           until "$ORRERIX" screen --role typist | grep -q ready; do sleep 0.1; done
           exec "$ORRERIX" attach --role typist"#,
        r#""$ORRERIX" stop; "$ORRERIX" daemon stop"#,
    ];
    let tmux = [
        r#"exec tmux -u -S ../tmux -f /dev/null new-session 'ORRERIX_STEP=typist exec "$PANE"' \; \
           set status-interval 0 \; split-window -dh 'ORRERIX_STEP=other exec "$PANE"'"#,
        "tmux -S ../tmux kill-server",
    ];
    let version = String::from_utf8(Command::new("tmux").arg("-V").output()?.stdout)?;
    for floods in [false, true] {
        let mut both =
            [("orrerix", orrerix), (version.trim(), tmux)].map(|it| (it, Figures::default()));
        for _ in 0..ROUNDS {
            both.iter_mut()
                .try_for_each(|((_, lines), figures)| round(dir, floods, *lines, figures))?;
        }
        println!("Key to echo, beside a {} pane", if floods { "flooding" } else { "quiet" });
        for ((name, _), Figures { mut times, idle_bytes }) in both {
            times.sort_unstable();
            let at = |percent: usize| times[times.len() * percent / 100].as_secs_f64() * 1e3;
            let idle =
                if floods { String::new() } else { format!("; {idle_bytes} bytes while idle") };
            println!(
                "  {name:10} median {:6.2} ms, 99th percentile {:6.2} ms, of {}{idle}",
                at(50),
                at(99),
                times.len()
            );
        }
    }
    Ok(())
}
