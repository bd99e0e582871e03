//! The messages of `docs/protocol.md`.

use serde::{Deserialize, Serialize};

use crate::program::Program;
use crate::view::View;

pub const VERSION: u32 = 1;

/// A tensor in shared memory.
#[derive(Deserialize, Serialize)]
pub struct SharedTensor {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub offset: u64,
    #[serde(flatten, skip_serializing)]
    pub layout: Option<View>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Eager,
    Compiled,
    Plain,
}

#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
pub enum Request {
    Run(Run),
    Source(Run),
    Timer(Timer),
    Load(Load),
    Time(Time),
    Unload { id: u64 },
}

#[derive(Deserialize)]
pub struct Run {
    pub mode: Mode,
    pub program: Program,
    pub inputs: Vec<SharedTensor>,
    #[serde(default)]
    pub direction: Vec<Option<SharedTensor>>,
    #[serde(default)]
    pub cotangent: Vec<Option<SharedTensor>>,
    pub free: u64,
    pub queries: Vec<Query>,
    /// Only `source` has any.
    #[serde(default)]
    pub assertions: Vec<Assertion>,
}

/// What a script is to require of one element of a result.
#[derive(Clone, Deserialize)]
pub struct Assertion {
    pub result: usize,
    pub shape: Vec<usize>,
    pub index: Vec<usize>,
    pub hermitian: bool,
    pub right: [f64; 2],
    pub tolerance: f64,
}

impl Run {
    /// Only the eager tier has lazy views, and a tensor without axes or elements has but one layout.
    pub fn view_of(&self, tensor: &SharedTensor) -> Option<View> {
        tensor.layout.clone().filter(|_| self.mode == Mode::Eager && tensor.shape.iter().min() > Some(&0))
    }

    /// By input.
    pub fn views(&self) -> Vec<Option<View>> {
        self.inputs.iter().map(|input| self.view_of(input)).collect()
    }
}

/// The nesting alone determines the quantity, so the check's name is not read.
#[derive(Deserialize)]
pub struct Query {
    pub nesting: String,
}

#[derive(Deserialize)]
pub struct Timer {
    pub mode: Mode,
    pub program: Program,
    pub inputs: Vec<SharedTensor>,
}

#[derive(Deserialize)]
pub struct Load {
    pub id: u64,
    pub mode: Mode,
    pub program: Program,
    pub inputs: Vec<SharedTensor>,
}

#[derive(Deserialize)]
pub struct Time {
    pub id: u64,
    #[serde(default)]
    pub warmups: u64,
    pub calls: u64,
    #[serde(default)]
    pub outputs: bool,
    #[serde(default)]
    pub free: u64,
    /// For the timed calls, in place of the loaded ones.
    pub inputs: Option<Vec<SharedTensor>>,
}
