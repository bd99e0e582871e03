//! Tensors as faer's matrices. A vector is a column, and a scalar is 1 × 1.

use std::rc::Rc;

use faer::traits::ComplexField;
use faer::{Mat, MatRef, c64};

use crate::sdk::{Failure, Result, Type};

#[derive(Clone)]
pub enum Storage {
    Real(Rc<Mat<f64>>),
    Complex(Rc<Mat<c64>>),
}

pub trait Element: ComplexField<Real = f64> + Copy + 'static {
    fn store(matrix: Mat<Self>) -> Storage;
    fn stored(storage: &Storage) -> Option<&Mat<Self>>;
}

impl Element for f64 {
    fn store(matrix: Mat<Self>) -> Storage {
        Storage::Real(Rc::new(matrix))
    }

    fn stored(storage: &Storage) -> Option<&Mat<Self>> {
        if let Storage::Real(matrix) = storage { Some(matrix) } else { None }
    }
}

impl Element for c64 {
    fn store(matrix: Mat<Self>) -> Storage {
        Storage::Complex(Rc::new(matrix))
    }

    fn stored(storage: &Storage) -> Option<&Mat<Self>> {
        if let Storage::Complex(matrix) = storage { Some(matrix) } else { None }
    }
}

#[derive(Clone)]
pub struct Tensor {
    storage: Storage,
    rank: usize,
    /// faer's transpose is a view, which its functions read without a copy.
    pub is_transposed: bool,
}

fn in_row_order<T: Element>(matrix: MatRef<'_, T>) -> impl Iterator<Item = T> {
    matrix.row_iter().flat_map(|row| row.iter().copied())
}

impl Tensor {
    pub fn new<T: Element>(matrix: Mat<T>, rank: usize) -> Self {
        Self { storage: T::store(matrix), rank, is_transposed: false }
    }

    pub fn view<T: Element>(&self) -> MatRef<'_, T> {
        let matrix = T::stored(&self.storage).expect("the operands of an op have one dtype");
        if self.is_transposed { matrix.transpose() } else { matrix.as_ref() }
    }

    pub fn transposed(&self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self.clone() }
    }

    pub fn dense(&self) -> Self {
        match self.storage {
            _ if !self.is_transposed => self.clone(),
            Storage::Real(_) => Self::new(self.view::<f64>().to_owned(), self.rank),
            Storage::Complex(_) => Self::new(self.view::<c64>().to_owned(), self.rank),
        }
    }

    /// Single precision would double the time of the build, and no suite needs it of faer.
    pub fn admit(of: &Type) -> Result<()> {
        if !matches!(of.dtype.as_str(), "float64" | "complex128") {
            return Err(Failure::Unsupported(format!("the worker for faer has no {}", of.dtype)));
        }
        if of.shape.len() > 2 {
            return Err(Failure::Unsupported("faer has no tensors of more than two axes".into()));
        }
        Ok(())
    }

    pub fn import(of: &Type, bytes: &[u8]) -> Result<Self> {
        Self::admit(of)?;
        let [rows, columns] = [0, 1].map(|axis| of.shape.get(axis).copied().unwrap_or(1));
        let part = |at: usize| f64::from_le_bytes(bytes.as_chunks().0[at]);
        let complex = |at: usize| c64::new(part(2 * at), part(2 * at + 1));
        Ok(if of.dtype == "float64" {
            Self::new(Mat::from_fn(rows, columns, |i, j| part(i * columns + j)), of.shape.len())
        } else {
            Self::new(Mat::from_fn(rows, columns, |i, j| complex(i * columns + j)), of.shape.len())
        })
    }

    pub fn export(&self) -> (Type, Vec<u8>) {
        let (dtype, (rows, columns), parts): (_, _, Vec<f64>) = match self.storage {
            Storage::Real(_) => ("float64", self.view::<f64>().shape(), in_row_order(self.view::<f64>()).collect()),
            Storage::Complex(_) => {
                let view = self.view::<c64>();
                ("complex128", view.shape(), in_row_order(view).flat_map(|z| [z.re, z.im]).collect())
            }
        };
        let of = Type { dtype: dtype.into(), shape: [rows, columns][..self.rank].to_vec() };
        (of, parts.into_iter().flat_map(f64::to_le_bytes).collect())
    }
}
