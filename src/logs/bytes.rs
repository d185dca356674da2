//! From a file's bytes to UTF-8: gzip, and byte-order marks.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;

/// Deflate can reach 1,030, and a log of one line over and over about 400.
const MAX_EXPANSION: u64 = 800;
/// So much may come out of any file, whatever its size.
const FREE_BYTES: u64 = 64 << 20;

/// The text in some bytes. `progress` counts the bytes that have been taken.
pub fn text<'a>(bytes: impl Read + 'a, progress: Arc<AtomicU64>) -> io::Result<impl Read + 'a> {
    let mut bytes = Counted { inner: bytes, own: 0, progress };
    let mut magic = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut magic)?;
    let is_gzip = magic == [0x1f, 0x8b];
    let bytes = Cursor::new(magic).chain(bytes);
    let plain: Box<dyn Read> =
        if is_gzip { Box::new(Expanded { inner: MultiGzDecoder::new(bytes), produced: 0 }) } else { Box::new(bytes) };
    Ok(crate::files::decode(plain))
}

struct Counted<R> {
    inner: R,
    own: u64,
    progress: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.own += length as u64;
        self.progress.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

struct Expanded<R> {
    inner: MultiGzDecoder<io::Chain<Cursor<Vec<u8>>, Counted<R>>>,
    produced: u64,
}

impl<R: Read> Read for Expanded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.produced += length as u64;
        if self.produced > FREE_BYTES.max(MAX_EXPANSION * self.inner.get_ref().get_ref().1.own) {
            return Err(io::Error::other(format!("it expands more than the limit of {MAX_EXPANSION} times")));
        }
        Ok(length)
    }
}
