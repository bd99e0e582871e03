//! A program as assay sends it.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::failure::{Failure, Result};

#[derive(Deserialize)]
pub struct Program {
    pub functions: Vec<Definition>,
}

#[derive(Deserialize, PartialEq)]
pub struct Definition {
    pub parameters: usize,
    #[serde(default)]
    pub compiled: bool,
    pub values: Vec<Type>,
    pub nodes: Vec<Node>,
    pub outputs: Vec<usize>,
}

#[derive(Deserialize, PartialEq)]
pub struct Type {
    pub dtype: String,
    pub shape: Vec<usize>,
}

#[derive(Deserialize, PartialEq)]
pub struct Node {
    pub op: String,
    #[serde(rename = "in")]
    pub operands: Vec<usize>,
    #[serde(rename = "out")]
    pub results: Vec<usize>,
    #[serde(default)]
    attrs: Map<String, Value>,
}

/// A real number, which JSON holds as a string when it is not finite.
pub fn real_number(value: &Value) -> Result<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::Bool(flag) => Some(f64::from(*flag)),
        Value::String(text) => text.parse().ok(),
        _ => None,
    }
    .ok_or_else(|| Failure::error(format!("{value} is not a real number")))
}

impl Node {
    pub fn raw(&self, name: &str) -> Result<&Value> {
        self.attrs.get(name).ok_or_else(|| Failure::error(format!("{} lacks the attribute {name}", self.op)))
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(self.raw(name)?)
            .map_err(|error| Failure::error(format!("attribute {name} of {}: {error}", self.op)))
    }

    pub fn is(&self, name: &str, text: &str) -> bool {
        self.attrs.get(name).is_some_and(|value| value == text)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        real_number(self.raw(name)?)
    }

    pub fn optional_number(&self, name: &str) -> Result<Option<f64>> {
        self.attrs.get(name).filter(|value| !value.is_null()).map(real_number).transpose()
    }

    /// The answer where tenferro has this op, but not in the form that `what` describes.
    pub fn lacks(&self, what: &str) -> Failure {
        Failure::unsupported(format!("tenferro has no {} {what}", self.op))
    }
}
