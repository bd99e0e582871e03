// Makes a Rust library a subject of assay: implement `Library`, and call `serve` from `main`.
//
// assay builds a copy of a worker's folder, so a worker includes this file through `ASSAY_WORKERS`. Unlike the SDK for
// C, it leaves the layout of tensors to the library.

mod failure;
mod plan;
mod program;
mod server;

use std::rc::Rc;

pub use failure::{Failure, Result};
pub use program::{Call, Type};
pub use server::serve;

/// One use of an op. It takes the operands, and appends its results.
pub type Kernel<Tensor> = Box<dyn FnMut(&[Rc<Tensor>], &mut Vec<Rc<Tensor>>) -> Result<()>>;

pub trait Library: Sized {
    type Tensor: 'static;

    const NAME: &str;
    /// Absent in a build that assay did not start.
    const VERSION: Option<&str>;
    const OPS: &[&str];
    /// The settings that the worker changed, or chose.
    const SETUP: &[(&str, &str)];

    fn start(threads: usize) -> Self;

    /// Takes compact row-major bytes.
    fn import(of: &Type, bytes: &[u8]) -> Result<Self::Tensor>;

    /// Gives compact row-major bytes, and the type that the tensor really has.
    fn export(tensor: &Self::Tensor) -> (Type, Vec<u8>);

    /// Reads the attributes of an op in `OPS`, outside the timer.
    fn kernel(&self, call: &Call) -> Result<Kernel<Self::Tensor>>;

    /// Finishes an output inside the timer, for a library that has lazy views.
    fn materialise(tensor: Rc<Self::Tensor>) -> Rc<Self::Tensor> {
        tensor
    }
}
