//! Tensors outside tenferro: row-major bytes, in shared memory or in a program's constant.
//!
//! Layouts are converted here and not by tenferro, so that a fault in its `transpose` cannot spoil every other check.

use std::fs::File;
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, bytes_of, cast_slice, pod_read_unaligned};
use num_complex::{Complex32, Complex64};
use serde_json::Value;
use tenferro_tensor::{DType, Tensor, TensorScalar};

use crate::failure::{Failure, Result};
use crate::layout::Layout;
use crate::program::real_number;
use crate::protocol::SharedTensor;
use crate::view::View;

/// The protocol's name, tenferro's, and the size in bytes.
const DTYPES: [(&str, DType, usize); 7] = [
    ("bool", DType::Bool, 1),
    ("int32", DType::I32, 4),
    ("int64", DType::I64, 8),
    ("float32", DType::F32, 4),
    ("float64", DType::F64, 8),
    ("complex64", DType::C32, 8),
    ("complex128", DType::C64, 16),
];
const RESULT_ALIGNMENT: u64 = 64;

pub fn dtype_named(name: &str) -> Result<DType> {
    let entry = DTYPES.iter().find(|entry| entry.0 == name);
    entry.map(|entry| entry.1).ok_or_else(|| Failure::unsupported(format!("tenferro has no dtype {name}")))
}

fn name_and_size(dtype: DType) -> (&'static str, usize) {
    let entry = DTYPES.iter().find(|entry| entry.1 == dtype).expect("no program makes an external dtype");
    (entry.0, entry.2)
}

pub struct HostTensor {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl HostTensor {
    pub fn zeros(dtype: DType, shape: &[usize]) -> Self {
        let length = shape.iter().product::<usize>() * name_and_size(dtype).1;
        Self { dtype, shape: shape.to_vec(), bytes: vec![0; length] }
    }

    /// Reads `data` as a case file writes it.
    pub fn from_json(dtype: DType, shape: &[usize], data: &[Value]) -> Result<Self> {
        let mut bytes = Vec::new();
        for element in data {
            let (real, imaginary) = match element.as_array().map(Vec::as_slice) {
                Some([real, imaginary]) => (real_number(real)?, real_number(imaginary)?),
                _ => (real_number(element)?, 0.0),
            };
            match dtype {
                DType::Bool => bytes.push(u8::from(real != 0.0)),
                DType::I32 => bytes.extend(bytes_of(&(real as i32))),
                DType::I64 => bytes.extend(bytes_of(&element.as_i64().unwrap_or(real as i64))),
                DType::F32 => bytes.extend(bytes_of(&(real as f32))),
                DType::F64 => bytes.extend(bytes_of(&real)),
                DType::C32 => bytes.extend(bytes_of(&[real as f32, imaginary as f32])),
                _ => bytes.extend(bytes_of(&[real, imaginary])),
            }
        }
        Ok(Self { dtype, shape: shape.to_vec(), bytes })
    }

    pub fn from_tensor(tensor: &Tensor, layout: &Layout) -> Result<Self> {
        let dtype = tensor.dtype();
        let stored = match dtype {
            DType::Bool => cast_slice(tensor.as_slice::<bool>()?),
            DType::I32 => cast_slice(tensor.as_slice::<i32>()?),
            DType::I64 => cast_slice(tensor.as_slice::<i64>()?),
            DType::F32 => cast_slice(tensor.as_slice::<f32>()?),
            DType::F64 => cast_slice(tensor.as_slice::<f64>()?),
            DType::C32 => cast_slice(tensor.as_slice::<Complex32>()?),
            _ => cast_slice(tensor.as_slice::<Complex64>()?),
        };
        // A result of an unexpected rank is still reported, for assay to judge.
        let rank = tensor.shape().len();
        let reversed = Layout::reversed(rank);
        let layout = if layout.axes().len() == rank { layout } else { &reversed };
        let shape: Vec<_> = (0..rank).map(|axis| tensor.shape()[layout.position(axis)]).collect();
        let bytes = rearranged(stored, dtype, &shape, layout, &reversed);
        Ok(Self { dtype, shape, bytes })
    }

    /// The tensor of which this one is that view, with zeros elsewhere.
    pub fn behind(self, view: Option<&View>) -> Self {
        let Some(view) = view else { return self };
        let (mut whole, size) = (Self::zeros(self.dtype, &view.shape_behind(&self.shape)), name_and_size(self.dtype).1);
        for (element, place) in self.bytes.chunks_exact(size).zip(view.places(&self.shape)) {
            whole.bytes[place * size..][..size].copy_from_slice(element);
        }
        whole
    }

    /// The inverse of `behind`. A tensor of another shape stays as it is, for assay to judge.
    pub fn seen_through(self, view: Option<&View>, shape: &[usize]) -> Self {
        let Some(view) = view.filter(|view| view.shape_behind(shape) == self.shape) else { return self };
        let size = name_and_size(self.dtype).1;
        let bytes = view.places(shape).flat_map(|place| &self.bytes[place * size..][..size]).copied().collect();
        Self { dtype: self.dtype, shape: shape.to_vec(), bytes }
    }

    pub fn to_tensor(&self, layout: &Layout) -> Result<Tensor> {
        fn typed<T: Pod + TensorScalar>(shape: Vec<usize>, bytes: &[u8]) -> tenferro_tensor::Result<Tensor> {
            Tensor::from_vec_col_major(shape, bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned::<T>).collect())
        }
        let bytes = rearranged(&self.bytes, self.dtype, &self.shape, &Layout::reversed(self.shape.len()), layout);
        let shape = layout.arrange(&self.shape);
        Ok(match self.dtype {
            DType::Bool => Tensor::from_vec_col_major(shape, bytes.iter().map(|&byte| byte != 0).collect()),
            DType::I32 => typed::<i32>(shape, &bytes),
            DType::I64 => typed::<i64>(shape, &bytes),
            DType::F32 => typed::<f32>(shape, &bytes),
            DType::F64 => typed::<f64>(shape, &bytes),
            DType::C32 => typed::<Complex32>(shape, &bytes),
            _ => typed::<Complex64>(shape, &bytes),
        }?)
    }
}

fn rearranged(bytes: &[u8], dtype: DType, shape: &[usize], from: &Layout, to: &Layout) -> Vec<u8> {
    if from.same_bytes(to, shape) {
        return bytes.to_vec();
    }
    let size = name_and_size(dtype).1;
    let (extents, strides) = (to.arrange(shape), to.arrange(&from.strides(shape)));
    let mut result = Vec::with_capacity(bytes.len());
    for element in 0..bytes.len() / size {
        let (mut rest, mut source) = (element, 0);
        for (extent, stride) in extents.iter().zip(&strides) {
            source += rest % extent * stride;
            rest /= extent;
        }
        result.extend_from_slice(&bytes[source * size..][..size]);
    }
    result
}

pub struct SharedMemory(pub File);

impl SharedMemory {
    pub fn read(&self, shared: &SharedTensor) -> Result<HostTensor> {
        let mut tensor = HostTensor::zeros(dtype_named(&shared.dtype)?, &shared.shape);
        self.0.read_exact_at(&mut tensor.bytes, shared.offset)?;
        Ok(tensor)
    }

    /// Writes at `free` or just after it, and moves `free` on.
    pub fn write(&self, tensor: HostTensor, free: &mut u64) -> Result<SharedTensor> {
        let offset = free.next_multiple_of(RESULT_ALIGNMENT);
        self.0.write_all_at(&tensor.bytes, offset)?;
        *free = offset + tensor.bytes.len() as u64;
        Ok(SharedTensor { dtype: name_and_size(tensor.dtype).0.into(), shape: tensor.shape, offset, layout: None })
    }
}

/// Zeros with `shape` in tenferro's own order.
pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let reversed: Vec<_> = shape.iter().rev().copied().collect();
    HostTensor::zeros(dtype, &reversed).to_tensor(&Layout::reversed(shape.len()))
}

pub fn scalar(dtype: DType, value: f64) -> Result<Tensor> {
    // As text, because JSON has no number for an infinity.
    HostTensor::from_json(dtype, &[], &[value.to_string().into()])?.to_tensor(&Layout::reversed(0))
}
