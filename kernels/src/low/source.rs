//! Bytes that lie in memory, or in a file that a kernel reads for itself.

use std::fs::File;
use std::io::ErrorKind;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::fs::FileExt;

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Memory(&'a [u8]),
    /// Its owner keeps the descriptor open for the whole call.
    File {
        fd: RawFd,
        offset: u64,
        size: usize,
    },
}

impl<'a> Source<'a> {
    pub fn size(self) -> usize {
        match self {
            Self::Memory(data) => data.len(),
            Self::File { size, .. } => size,
        }
    }

    /// As many bytes as `buffer` holds, from `at`. Those of a file are read into it.
    pub fn read<'b>(self, at: usize, buffer: &'b mut [u8]) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        let (fd, offset) = match self {
            Self::Memory(data) => return Ok(&data[at..][..buffer.len()]),
            Self::File { fd: ..0, .. } => return Err(Error::Unreadable(Some(libc::EBADF))),
            Self::File { fd, offset, .. } => (fd, offset.saturating_add(at as u64)),
        };
        // SAFETY: the file is only read at an offset, which moves no position, and is never closed.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
        match file.read_exact_at(buffer, offset) {
            Ok(()) => Ok(buffer),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(Error::Unreadable(None)),
            Err(error) => Err(Error::Unreadable(error.raw_os_error())),
        }
    }
}
