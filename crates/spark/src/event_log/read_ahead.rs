//! Fetches and decodes a file on a thread of its own, while the caller parses it.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, Scope};

const CHUNK_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 2;

/// A few chunks go round between the two threads.
pub struct ReadAhead {
    filled: Receiver<io::Result<Vec<u8>>>,
    emptied: Sender<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl ReadAhead {
    /// The thread ends with the source, at its first error, or once this is dropped.
    pub fn start<'a>(scope: &'a Scope<'a, '_>, mut source: impl Read + Send + 'a) -> io::Result<Self> {
        let ((sender, filled), (emptied, to_fill)) = (channel(), channel::<Vec<u8>>());
        Builder::new().spawn_scoped(scope, move || {
            for mut chunk in to_fill {
                chunk.clear();
                // What came before an error is in the chunk, and counts.
                let read = source.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
                if sender.send(Ok(chunk)).is_err() || !matches!(read, Ok(CHUNK_BYTES)) {
                    return read.err().into_iter().for_each(|error| _ = sender.send(Err(error)));
                }
            }
        })?;
        (0..CHUNKS_AHEAD).for_each(|_| _ = emptied.send(Vec::with_capacity(CHUNK_BYTES)));
        Ok(Self { filled, emptied, current: Cursor::new(Vec::with_capacity(CHUNK_BYTES)) })
    }
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.fill_buf()?.is_empty()
            && let Ok(chunk) = self.filled.recv()
        {
            _ = self.emptied.send(std::mem::replace(&mut self.current, Cursor::new(chunk?)).into_inner());
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.current.consume(amount);
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}
