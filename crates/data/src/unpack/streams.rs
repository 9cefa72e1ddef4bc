//! Readers that undo gzip, zlib and UTF-16.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::check_expansion;

/// Whether `start` is one of the four headers that zlib writes.
pub fn is_zlib(start: &[u8]) -> bool {
    matches!(start, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..])
}

/// `stored`, out of any gzip stream.
pub fn gunzipped<'a>(mut stored: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    if !stored.fill_buf()?.starts_with(b"\x1f\x8b\x08") {
        return Ok(Box::new(stored));
    }
    let decoder = MultiGzDecoder::new(BufReader::with_capacity(1 << 15, Counted(stored, 0)));
    Ok(Box::new(Expanding { format: "gzip", decoder: Counted(decoder, 0), consumed: |it| it.get_ref().get_ref().1 }))
}

/// `stored`, out of any gzip or zlib stream. It is not for text, which may start as zlib does: `x^2`.
pub fn inflated<'a>(mut stored: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    if !is_zlib(stored.fill_buf()?) {
        return gunzipped(stored);
    }
    let decoder = Counted(ZlibDecoder::new(stored), 0);
    Ok(Box::new(Expanding { format: "zlib", consumed: ZlibDecoder::total_in, decoder }))
}

/// Text as UTF-8, if it has a byte-order mark.
pub fn as_utf8(text: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text)
}

struct Counted<R>(R, u64);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1 += read as u64)
    }
}

/// A decoder that stops as soon as it passes the limit for compressed data.
struct Expanding<D> {
    format: &'static str,
    decoder: Counted<D>,
    consumed: fn(&D) -> u64,
}

impl<D: Read> Read for Expanding<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_expansion((self.consumed)(&self.decoder.0), self.decoder.1)?;
        let damaged = |cause| io::Error::other(format!("the {} data is cut short or damaged: {cause}", self.format));
        self.decoder.read(buffer).map_err(damaged)
    }
}
