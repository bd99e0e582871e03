//! A program as assay sends it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Result};

#[derive(Deserialize)]
pub struct Program {
    pub functions: Vec<Function>,
}

#[derive(Deserialize)]
pub struct Function {
    pub values: Vec<Type>,
    pub nodes: Vec<Node>,
    pub outputs: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Node {
    pub op: String,
    #[serde(rename = "in")]
    pub operands: Vec<usize>,
    #[serde(rename = "out")]
    pub results: Vec<usize>,
    #[serde(default)]
    pub attrs: Value,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Type {
    pub dtype: String,
    pub shape: Vec<usize>,
}

impl Type {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Every library of this SDK computes in single or double precision alone.
    pub fn bytes(&self) -> Result<usize> {
        match self.dtype.as_str() {
            "float32" => Ok(4 * self.size()),
            "float64" | "complex64" => Ok(8 * self.size()),
            "complex128" => Ok(16 * self.size()),
            other => Err(Failure::Unsupported(format!("the library has no {other}"))),
        }
    }
}

/// A node with the types of its values.
pub struct Call<'a> {
    pub op: &'a str,
    pub operands: Vec<&'a Type>,
    pub results: Vec<&'a Type>,
    attributes: &'a Value,
}

impl<'a> Call<'a> {
    pub fn new(node: &'a Node, function: &'a Function) -> Self {
        let types = |numbers: &[usize]| numbers.iter().map(|&number| &function.values[number]).collect();
        Self { op: &node.op, operands: types(&node.operands), results: types(&node.results), attributes: &node.attrs }
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(&self.attributes[name])
            .map_err(|error| Failure::Error(format!("attribute {name} of {}: {error}", self.op)))
    }

    /// `otherwise` describes the form of the op that the library lacks.
    pub fn require(&self, condition: bool, otherwise: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(Failure::Unsupported(format!("the worker has no {} {otherwise}", self.op))) }
    }

    /// For `permute` and `transpose`: the operand's axis that each axis of the result is.
    pub fn permutation(&self) -> Result<Vec<usize>> {
        if self.op == "permute" {
            return self.get("dims");
        }
        let mut axes: Vec<_> = (0..self.operands[0].shape.len()).collect();
        if !axes.is_empty() {
            axes.swap(self.get("dim0")?, self.get("dim1")?);
        }
        Ok(axes)
    }

    /// The elements of a `constant`.
    pub fn constant_bytes(&self) -> Result<Vec<u8>> {
        let of = self.results[0];
        let mut bytes = Vec::with_capacity(of.bytes()?);
        for element in self.get::<Vec<Value>>("data")? {
            for part in element.as_array().map_or(std::slice::from_ref(&element), Vec::as_slice) {
                // JSON holds a number that is not finite as text.
                let number = part.as_f64().map_or_else(|| part.as_str().unwrap_or_default().parse(), Ok)?;
                match of.dtype.as_str() {
                    "float32" | "complex64" => bytes.extend((number as f32).to_le_bytes()),
                    _ => bytes.extend(number.to_le_bytes()),
                }
            }
        }
        Ok(bytes)
    }
}
