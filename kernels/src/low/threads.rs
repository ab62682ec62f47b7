//! Starting threads without a panic when the system is out of them.

use std::thread::{Builder, Scope, Thread};

use crate::{Error, Result};

pub fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) -> Result<Thread> {
    match Builder::new().spawn_scoped(scope, work) {
        Ok(handle) => Ok(handle.thread().clone()),
        Err(why) => Err(Error::Exhausted(format!("a thread could not be started: {why}"))),
    }
}
