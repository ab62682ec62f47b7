//! Bytes that lie in memory, or in a file that a kernel reads for itself.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Memory(&'a [u8]),
    /// `handle` is a descriptor or, on Windows, a handle. Its owner keeps it open for the whole call.
    File {
        handle: isize,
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
        let (handle, offset) = match self {
            Self::Memory(data) => return Ok(&data[at..][..buffer.len()]),
            Self::File { handle, offset, .. } => (handle, offset.saturating_add(at as u64)),
        };
        match read_exact_at(handle, buffer, offset) {
            Ok(()) => Ok(buffer),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(Error::Unreadable(None)),
            Err(error) => Err(Error::Unreadable(error.raw_os_error())),
        }
    }
}

#[cfg(unix)]
fn read_exact_at(handle: isize, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    use std::os::fd::FromRawFd;
    use std::os::unix::fs::FileExt;

    let Ok(fd @ 0..) = handle.try_into() else {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    };
    // SAFETY: the file is only read at an offset, which moves no position, and is never closed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(fd) }).read_exact_at(buffer, offset)
}

/// Windows also moves the file's position, so nothing else may rely on that meanwhile.
#[cfg(windows)]
fn read_exact_at(handle: isize, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    use std::os::windows::io::{FromRawHandle, RawHandle};

    // SAFETY: the file is only read, and is never closed. The system refuses a wrong handle.
    let file = ManuallyDrop::new(unsafe { File::from_raw_handle(handle as RawHandle) });
    while !buffer.is_empty() {
        let read = file.seek_read(buffer, offset)?;
        if read == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        (buffer, offset) = (&mut buffer[read..], offset + read as u64);
    }
    Ok(())
}
