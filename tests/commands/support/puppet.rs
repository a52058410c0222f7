//! The test's end of `puppet.bash`.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use super::PATIENCE;

/// An agent in a pane.
pub(crate) struct Agent {
    pub(crate) run: String,
    pub(super) role: String,
    line: BufReader<TcpStream>,
}

/// Where a test's agents announce themselves.
pub(super) struct Stage {
    pub(super) port: u16,
    arrivals: mpsc::Receiver<Agent>,
}

impl Stage {
    pub(super) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (arrive, arrivals) = mpsc::channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                stream.set_read_timeout(Some(PATIENCE)).unwrap();
                stream.set_nodelay(true).unwrap();
                let mut line = BufReader::new(stream);
                let Some((run, role)) = receive(&mut line) else { continue };
                if arrive.send(Agent { run, role, line }).is_err() {
                    return;
                }
            }
        });
        Self { port, arrivals }
    }

    #[track_caller]
    pub(super) fn any(&self, awaited: &str) -> Agent {
        self.arrivals.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no {awaited} opened"))
    }

    #[track_caller]
    pub(super) fn next(&self, role: &str) -> Agent {
        let agent = self.any(role);
        assert_eq!(agent.role, role);
        agent
    }
}

/// The first word and the rest of the next answer, unless the agent has gone.
fn receive(line: &mut BufReader<TcpStream>) -> Option<(String, String)> {
    let mut answer = Vec::new();
    match line.read_until(0, &mut answer) {
        Err(why) if why.kind() == std::io::ErrorKind::WouldBlock => {
            panic!("the agent does not answer")
        }
        _ => answer.pop().filter(|end| *end == 0)?,
    };
    let answer = String::from_utf8_lossy(&answer);
    answer.split_once(' ').map(|(first, rest)| (first.to_owned(), rest.to_owned()))
}

impl Agent {
    fn ask(&mut self, request: &str) -> Option<(i32, String)> {
        self.line.get_mut().write_all(format!("{request}\0").as_bytes()).ok()?;
        receive(&mut self.line).map(|(code, output)| (code.parse().unwrap(), output))
    }

    /// Runs shell text in the pane, and gives its exit code and all that it printed.
    #[track_caller]
    pub(crate) fn try_sh(&mut self, request: &str) -> (i32, String) {
        self.ask(request).expect("the agent has gone")
    }

    #[track_caller]
    pub(crate) fn sh(&mut self, request: &str) -> String {
        let (code, output) = self.try_sh(request);
        assert_eq!(code, 0, "{request}: {output}");
        output
    }

    /// The next paste that is followed by Enter.
    #[track_caller]
    pub(crate) fn brief(&mut self) -> String {
        let typed = self.sh(r"typed_until $'\e[201~\r'");
        let pasted = typed.rsplit_once("\x1b[200~").expect("a paste").1;
        pasted.trim_end_matches("\x1b[201~\r").replace('\r', "\n")
    }

    /// Reports. The pane may be closed for it before the answer is out.
    #[track_caller]
    pub(crate) fn report(&mut self, outcome: &str, summary: &str) {
        let request = format!("orrerix report {outcome} {}", shlex::try_quote(summary).unwrap());
        if let Some((code, output)) = self.ask(&request) {
            assert!(code == 0 || code > 128, "{output}");
        }
    }

    /// Takes a brief, runs shell text and reports `done`. Gives the brief.
    #[track_caller]
    pub(crate) fn work(&mut self, request: &str) -> String {
        let brief = self.brief();
        self.sh(request);
        self.report("done", "It is done.");
        brief
    }

    /// Takes a brief and reports. Gives the brief.
    #[track_caller]
    pub(crate) fn answer(&mut self, outcome: &str, summary: &str) -> String {
        let brief = self.brief();
        self.report(outcome, summary);
        brief
    }

    /// Waits until its program has ended.
    #[track_caller]
    pub(crate) fn ends(mut self) {
        assert_eq!(receive(&mut self.line), None);
    }
}
