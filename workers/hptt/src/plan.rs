//! Dense tensors, and a plan of HPTT's that permutes them.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::rc::Rc;

// The crate builds and links the library that `plan.cc` calls.
use hptt as _;

use crate::sdk::{Result, Type};

unsafe extern "C" {
    fn assay_hptt_create(
        is_complex: bool,
        is_double: bool,
        order: *const c_int,
        sizes: *const c_int,
        rank: c_int,
        threads: c_int,
    ) -> *mut c_void;
    fn assay_hptt_execute(plan: *mut c_void, source: *const u8, target: *mut u8);
    fn assay_hptt_destroy(plan: *mut c_void);
}

/// HPTT streams its stores only to aligned memory.
const ALIGNMENT: usize = 64;

pub struct Tensor {
    pub of: Rc<Type>,
    room: Box<[MaybeUninit<u8>]>,
    start: usize,
}

impl Tensor {
    /// # Safety
    /// `fill` must write all of the tensor's bytes.
    unsafe fn filled(of: Rc<Type>, fill: impl FnOnce(*mut u8)) -> Result<Self> {
        let mut room = Box::<[u8]>::new_uninit_slice(of.bytes()? + ALIGNMENT);
        let start = room.as_ptr().align_offset(ALIGNMENT);
        fill(room[start..].as_mut_ptr().cast());
        Ok(Self { of, room, start })
    }

    pub fn new(of: &Type, bytes: &[u8]) -> Result<Self> {
        assert_eq!(bytes.len(), of.bytes()?);
        // SAFETY: the lengths are equal.
        unsafe { Self::filled(Rc::new(of.clone()), |target| target.copy_from(bytes.as_ptr(), bytes.len())) }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `filled` has written these.
        unsafe { self.room[self.start..][..self.room.len() - ALIGNMENT].assume_init_ref() }
    }
}

pub struct Plan {
    handle: *mut c_void,
    result: Rc<Type>,
}

impl Plan {
    /// Axis k of the result is axis `order[k]` of the source. HPTT ends the process unless that has axes and elements.
    pub fn new(source: &Type, order: &[usize], threads: usize) -> Result<Self> {
        let narrowed = |numbers: &[usize]| -> Result<Vec<c_int>> {
            numbers.iter().map(|&number| Ok(number.try_into()?)).collect()
        };
        let result = Type { dtype: source.dtype.clone(), shape: order.iter().map(|&at| source.shape[at]).collect() };
        let (order, sizes) = (narrowed(order)?, narrowed(&source.shape)?);
        assert_eq!(order.len(), sizes.len());
        let is_complex = source.dtype.starts_with("complex");
        let is_double = matches!(source.dtype.as_str(), "float64" | "complex128");
        let (rank, threads) = (order.len().try_into()?, threads.try_into()?);
        // SAFETY: both lists have `rank` elements, and HPTT copies them.
        let handle = unsafe { assay_hptt_create(is_complex, is_double, order.as_ptr(), sizes.as_ptr(), rank, threads) };
        Ok(Self { handle, result: Rc::new(result) })
    }

    pub fn execute(&mut self, source: &Tensor) -> Result<Tensor> {
        let source = source.bytes();
        assert_eq!(source.len(), self.result.bytes()?);
        // SAFETY: both tensors have the plan's size, and with a β of zero HPTT writes each element and reads none.
        unsafe {
            Tensor::filled(self.result.clone(), |target| assay_hptt_execute(self.handle, source.as_ptr(), target))
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the handle is this plan's alone.
        unsafe { assay_hptt_destroy(self.handle) }
    }
}
