//! The lines to and from the editor. The library's own transport would take one of any length.

use std::io;

use agent_client_protocol::Lines;
use futures::{Sink, Stream, sink, stream};
use tokio::io::{AsyncWriteExt, BufReader};

pub(super) fn stdio()
-> Lines<impl Sink<String, Error = io::Error>, impl Stream<Item = io::Result<String>>> {
    let outgoing = sink::unfold(tokio::io::stdout(), |mut out, line: String| async move {
        out.write_all((line + "\n").as_bytes()).await?;
        out.flush().await.map(|()| out)
    });
    let incoming = stream::try_unfold(BufReader::new(tokio::io::stdin()), |mut from| async move {
        let line = orrerix_pty::line::read(&mut from).await?;
        let text = String::from_utf8_lossy(&line).trim_end().to_owned();
        Ok((!line.is_empty()).then_some((text, from)))
    });
    Lines::new(outgoing, incoming)
}
