//! Lines of JSON from another program, which must not be able to use up our memory.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// The most bytes in a line, its end included. A text of 1 MiB can grow sixfold in JSON, and a
/// hook can carry a whole file.
pub(crate) const LONGEST: usize = 32 << 20;
/// Once it is parsed, a value of two bytes takes up to a few hundred.
const MOST_VALUES: usize = 1_000_000;

/// The next line with its end, which is empty at the end of input.
///
/// # Errors
/// [`io::ErrorKind::InvalidData`], in words for the sender, if it has 32 MiB or more than a million
/// values. The rest of such a line may be left unread.
pub async fn read(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    from.take(LONGEST as u64).read_until(b'\n', &mut line).await?;
    check(&line).map(|()| line)
}

/// Refuses what [`read`] would.
pub(crate) fn check(json: &[u8]) -> io::Result<()> {
    let limit = if json.len() >= LONGEST {
        format!("{} MiB", LONGEST >> 20)
    } else if json.len() > MOST_VALUES && values(json) > MOST_VALUES {
        format!("{MOST_VALUES} JSON values")
    } else {
        return Ok(());
    };
    let why = format!("a message may have {limit} at most; put the bulk in a file, and name that");
    Err(io::Error::new(io::ErrorKind::InvalidData, why))
}

/// How many values lie inside lists and objects, where an empty one counts as holding one.
fn values(json: &[u8]) -> usize {
    let (mut count, mut in_text, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_text = !in_text,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' | b',' if !in_text => count += 1,
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::random::{check, json};

    #[test]
    fn values_are_counted_as_a_parser_would_whatever_the_texts_hold() {
        fn inside(value: &Value) -> usize {
            let counts = |it| 1 + inside(it);
            match value {
                Value::Array(all) => all.iter().map(counts).sum::<usize>().max(1),
                Value::Object(all) => all.values().map(counts).sum::<usize>().max(1),
                _ => 0,
            }
        }
        check(json(), |value| {
            prop_assert_eq!(values(value.to_string().as_bytes()), inside(&value));
            Ok(())
        });
    }
}
