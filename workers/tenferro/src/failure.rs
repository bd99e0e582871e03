//! The protocol's statuses other than `ok`, and which of them a tenferro error or a panic is.

use std::any::Any;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use tenferro_tensor::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unsupported,
    Refused,
    Error,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub status: Status,
    pub reason: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self { status: Status::Unsupported, reason: reason.into() }
    }

    pub fn error(reason: impl Into<String>) -> Self {
        Self { status: Status::Error, reason: reason.into() }
    }

    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::error(format!("panic: {}", text.unwrap_or("no message")))
    }
}

/// Runs `work`, with a panic as one more way to fail.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Failure::from_panic)?
}

fn kind_of(error: &(dyn Error + 'static)) -> Option<ErrorKind> {
    (error.downcast_ref().map(tenferro_runtime::Error::kind))
        .or_else(|| error.downcast_ref().map(tenferro_tensor::Error::kind))
        .or_else(|| error.downcast_ref().map(tenferro_einsum::Error::kind))
        .or_else(|| error.downcast_ref().map(tenferro_linalg::Error::kind))
}

/// A missing derivative rule arrives wrapped in errors of other kinds, some of private types, so only its words tell.
/// That no reduction takes an empty axis is a documented limit, reported as an invalid argument.
fn says_unsupported(reason: &str) -> bool {
    ["unsupported", "not support", "not implemented", "cannot reduce over zero-length axis"]
        .iter()
        .any(|words| reason.contains(words))
        || (reason.contains("has no") && reason.contains("AD rule"))
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let mut reason = String::new();
        let mut kinds = Vec::new();
        for cause in std::iter::successors(Some(&error as &(dyn Error + 'static)), |&cause| cause.source()) {
            kinds.extend(kind_of(cause));
            let text = cause.to_string();
            if reason.is_empty() {
                reason = text;
            } else if !reason.contains(&text) {
                reason = format!("{reason}: {text}");
            }
        }
        let status = if kinds.contains(&ErrorKind::NumericalFailure) {
            Status::Refused
        } else if kinds.contains(&ErrorKind::Unsupported) || says_unsupported(&reason) {
            Status::Unsupported
        } else {
            Status::Error
        };
        Self { status, reason }
    }
}
