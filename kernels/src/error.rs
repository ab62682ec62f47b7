//! Why a request was not run.

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    /// The arguments are wrong. The text is for the user, so it never holds a key or data.
    Refused(String),
    /// The system is out of memory or threads.
    Exhausted(String),
    /// A file could not be read: the system's error number, or none if it ended too soon.
    Unreadable(Option<i32>),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Return [`Error::Refused`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::Error::Refused(format!($($message)+)))
    };
}
