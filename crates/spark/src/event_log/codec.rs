//! The codecs of event logs. Spark's lz4 and snappy are in the framings of their Java libraries, not the standard ones.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use super::LogError;

const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const LZ4: &[u8] = b"LZ4Block";
const SNAPPY: &[u8] = b"\x82SNAPPY\0";
/// Each codec that is refused, with its extension and its first bytes. Spark itself writes only the first.
const REFUSED: [(&str, &str, &[u8]); 7] = [
    ("lzf", ".lzf", b"ZV"),
    ("gzip", ".gz", b"\x1f\x8b"),
    ("zip", ".zip", b"PK\x03\x04"),
    ("bzip2", ".bz2", b"BZh"),
    ("xz", ".xz", b"\xfd7zXZ"),
    ("the standard framing of lz4", ".lz4f", b"\x04\x22\x4d\x18"),
    ("the standard framing of snappy", ".sz", b"\xff\x06\0\0sNaP"),
];
/// The largest block of lz4-java. It also bounds snappy's blocks and zstd's window, which a file could make very large.
const BLOCK_BYTES_LOG: u32 = 25;
const BUFFER_BYTES: usize = 256 << 10;

/// The first bytes decide, since a log is often renamed when it is downloaded.
pub fn decoded<'a>(name: &str, mut source: impl Read + Send + 'a) -> Result<Box<dyn Read + Send + 'a>, LogError> {
    let mut start = Vec::new();
    source.by_ref().take(LZ4.len() as u64).read_to_end(&mut start).map_err(LogError::Unreadable)?;
    let name = name.strip_suffix(super::layout::IN_PROGRESS).unwrap_or(name);
    let source = BufReader::with_capacity(BUFFER_BYTES, io::Cursor::new(start.clone()).chain(source));
    // A file may be cut short even within these bytes.
    let has = |magic: &[u8]| !start.is_empty() && start.iter().zip(magic).all(|(one, other)| one == other);
    if has(ZSTD) {
        let mut decoder = zstd::Decoder::with_buffer(source).map_err(LogError::Unreadable)?;
        decoder.window_log_max(BLOCK_BYTES_LOG).map_err(LogError::Unreadable)?;
        return Ok(Box::new(decoder));
    }
    if has(LZ4) || has(SNAPPY) {
        let next = if has(LZ4) { lz4_block } else { snappy_block };
        return Ok(Box::new(Blocks { source, next, packed: Vec::new(), block: Vec::new(), used: 0 }));
    }
    match REFUSED.into_iter().find(|(_, extension, magic)| name.ends_with(extension) || start.starts_with(magic)) {
        Some((codec, ..)) => Err(LogError::Codec(codec)),
        None => Ok(Box::new(source)),
    }
}

/// Decodes the next block into the last argument, with the one before as room to work in.
type NextBlock = fn(&mut dyn Read, &mut Vec<u8>, &mut Vec<u8>) -> io::Result<()>;

struct Blocks<R> {
    source: R,
    next: NextBlock,
    packed: Vec<u8>,
    block: Vec<u8>,
    used: usize,
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.used == self.block.len() && !self.source.fill_buf()?.is_empty() {
            self.block.clear();
            self.used = 0;
            (self.next)(&mut self.source, &mut self.packed, &mut self.block)?;
        }
        let length = (&self.block[self.used..]).read(buffer)?;
        self.used += length;
        Ok(length)
    }
}

fn damaged(codec: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("a block of {codec} is damaged"))
}

fn bytes<const N: usize>(source: &mut dyn Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn sized<'a>(buffer: &'a mut Vec<u8>, length: usize, codec: &str) -> io::Result<&'a mut [u8]> {
    // A block that does not compress is a little larger than its content.
    if length > 2 << BLOCK_BYTES_LOG {
        return Err(damaged(codec));
    }
    buffer.resize(length, 0);
    Ok(buffer)
}

/// A block has the magic bytes, a method, two lengths and a checksum. An empty one ends the stream.
fn lz4_block(source: &mut dyn Read, packed: &mut Vec<u8>, block: &mut Vec<u8>) -> io::Result<()> {
    const STORED: u8 = 0x10;
    const CHECKSUM_SEED: u32 = 0x9747_b28c;
    const CHECKSUM_BITS: u32 = 0x0fff_ffff;
    let (magic, [method]) = (bytes::<8>(source)?, bytes(source)?);
    let mut number = || bytes(source).map(u32::from_le_bytes);
    let (packed_length, length, checksum) = (number()? as usize, number()? as usize, number()?);
    if magic != LZ4 {
        return Err(damaged("lz4"));
    }
    source.read_exact(sized(packed, packed_length, "lz4")?)?;
    let made = match method & 0xf0 {
        STORED => {
            block.clone_from(packed);
            Ok(packed_length)
        }
        _ => lz4_flex::block::decompress_into(packed, sized(block, length, "lz4")?),
    };
    let is_sound = length == 0 || twox_hash::XxHash32::oneshot(CHECKSUM_SEED, block) & CHECKSUM_BITS == checksum;
    if made.is_ok_and(|made| made == length) && is_sound { Ok(()) } else { Err(damaged("lz4")) }
}

/// A block is its length and raw snappy. The stream's header comes in place of one, and again wherever streams were joined.
fn snappy_block(source: &mut dyn Read, packed: &mut Vec<u8>, block: &mut Vec<u8>) -> io::Result<()> {
    let length = bytes::<4>(source)?;
    if SNAPPY.starts_with(&length) {
        return bytes::<12>(source).map(drop);
    }
    source.read_exact(sized(packed, u32::from_be_bytes(length) as usize, "snappy")?)?;
    let length = snap::raw::decompress_len(packed).map_err(|_| damaged("snappy"))?;
    let made = snap::raw::Decoder::new().decompress(packed, sized(block, length, "snappy")?);
    made.map(drop).map_err(|_| damaged("snappy"))
}
