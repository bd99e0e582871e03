//! The protocol's statuses other than `ok`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;

#[derive(Debug, Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "lowercase")]
pub enum Failure {
    Unsupported(String),
    #[allow(dead_code, reason = "a library may accept all values")]
    Refused(String),
    Error(String),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(error.to_string())
    }
}

pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Failure::Error(format!("panic: {}", text.unwrap_or("no message")))
    })?
}
