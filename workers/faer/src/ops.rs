//! faer's function for each op.

use std::fmt::Debug;
use std::rc::Rc;

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::traits::math_utils::{abs, real};
use faer::{ColRef, Mat, MatRef, Side};

use crate::sdk::{Call, Failure, Kernel, Result};
use crate::tensor::{Element, Tensor};

pub const NAMES: &[&str] = &[
    "abs",
    "add",
    "cholesky",
    "conj",
    "contiguous",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "matmul",
    "neg",
    "permute",
    "qr",
    "solve",
    "solve_triangular",
    "sub",
    "svd",
    "svdvals",
    "transpose",
];

fn returning<const N: usize>(
    function: impl Fn(&[Rc<Tensor>]) -> Result<[Tensor; N]> + 'static,
) -> Result<Kernel<Tensor>> {
    Ok(Box::new(move |operands, results| {
        results.extend(function(operands)?.map(Rc::new));
        Ok(())
    }))
}

fn unary<T: Element, const N: usize>(
    function: impl Fn(MatRef<'_, T>) -> Result<[Tensor; N]> + 'static,
) -> Result<Kernel<Tensor>> {
    returning(move |operands| function(operands[0].view()))
}

fn binary<T: Element>(
    rank: usize,
    function: impl Fn(MatRef<'_, T>, MatRef<'_, T>) -> Mat<T> + 'static,
) -> Result<Kernel<Tensor>> {
    returning(move |operands| Ok([Tensor::new(function(operands[0].view(), operands[1].view()), rank)]))
}

/// Each error of a factorisation is about the values: a pivot that is not positive, or no convergence.
fn refusal(error: impl Debug) -> Failure {
    Failure::Refused(format!("{error:?}"))
}

fn matrix<T: Element>(elements: Mat<T>) -> Tensor {
    Tensor::new(elements, 2)
}

fn vector(elements: &[f64]) -> Tensor {
    Tensor::new(ColRef::from_slice(elements).as_mat().to_owned(), 1)
}

/// faer keeps the real values of a complex matrix as complex numbers.
fn real_parts<T: Element>(values: ColRef<'_, T>) -> Tensor {
    Tensor::new(values.as_mat().map(real), 1)
}

fn side(call: &Call) -> Result<Side> {
    Ok(if call.get::<String>("UPLO")? == "L" { Side::Lower } else { Side::Upper })
}

fn sum_or_difference<T: Element>(call: &Call, rank: usize) -> Result<Kernel<Tensor>> {
    call.require(call.get::<f64>("alpha").is_ok_and(|alpha| alpha == 1.0), "with an alpha")?;
    call.require(call.operands[0].shape == call.operands[1].shape, "that broadcasts")?;
    if call.op == "add" { binary::<T>(rank, |a, b| a + b) } else { binary::<T>(rank, |a, b| a - b) }
}

fn solve<T: Element>(call: &Call, rank: usize) -> Result<Kernel<Tensor>> {
    if call.get("left")? {
        return binary::<T>(rank, |a, b| a.partial_piv_lu().solve(b));
    }
    call.require(rank == 2, "of a row vector")?;
    binary::<T>(rank, |a, b| a.partial_piv_lu().rsolve(b))
}

fn solve_triangular<T: Element>(call: &Call, rank: usize) -> Result<Kernel<Tensor>> {
    call.require(call.get("left")?, "from the right")?;
    let form = (call.get("upper")?, call.get("unitriangular")?);
    binary::<T>(rank, move |a, b| {
        let mut x = b.to_owned();
        match form {
            (false, false) => a.solve_lower_triangular_in_place(&mut x),
            (false, true) => a.solve_unit_lower_triangular_in_place(&mut x),
            (true, false) => a.solve_upper_triangular_in_place(&mut x),
            (true, true) => a.solve_unit_upper_triangular_in_place(&mut x),
        }
        x
    })
}

fn qr<T: Element>(call: &Call) -> Result<Kernel<Tensor>> {
    let is_complete = call.get::<String>("mode")? == "complete";
    call.require(is_complete || call.get::<String>("mode")? == "reduced", "in this mode")?;
    unary::<T, _>(move |a| {
        let qr = a.qr();
        let q = if is_complete { qr.compute_Q() } else { qr.compute_thin_Q() };
        let mut r = qr.thin_R().to_owned();
        // faer does not store the rows of zeros below the triangle.
        r.resize_with(q.ncols(), a.ncols(), |_, _| T::zero_impl());
        Ok([matrix(q), matrix(r)])
    })
}

pub fn kernel<T: Element>(call: &Call) -> Result<Kernel<Tensor>> {
    let rank = call.results[0].shape.len();
    match call.op {
        "abs" => unary::<T, _>(move |a| Ok([Tensor::new(a.map(abs), rank)])),
        "conj" => unary::<T, _>(move |a| Ok([Tensor::new::<T>(a.conjugate().to_owned(), rank)])),
        "neg" => unary::<T, _>(move |a| Ok([Tensor::new::<T>(-a, rank)])),
        "add" | "sub" => sum_or_difference::<T>(call, rank),
        "contiguous" => returning(|operands| Ok([operands[0].dense()])),
        "permute" | "transpose" if call.permutation()? == [1, 0] => {
            returning(|operands| Ok([operands[0].transposed()]))
        }
        "permute" | "transpose" => returning(|operands| Ok([Tensor::clone(&operands[0])])),
        "matmul" if call.operands[0].shape.len() == 1 => binary::<T>(rank, |a, b| b.transpose() * a),
        "matmul" => binary::<T>(rank, |a, b| a * b),
        "solve" => solve::<T>(call, rank),
        "solve_triangular" => solve_triangular::<T>(call, rank),
        "inv" => unary::<T, _>(|a| Ok([matrix(a.partial_piv_lu().inverse())])),
        "det" => unary::<T, _>(|a| Ok([Tensor::new::<T>(Mat::full(1, 1, a.determinant()), 0)])),
        "qr" => qr::<T>(call),
        "cholesky" if call.get("upper")? => {
            unary::<T, _>(|a| Ok([matrix::<T>(a.llt(Side::Upper).map_err(refusal)?.L().adjoint().to_owned())]))
        }
        "cholesky" => unary::<T, _>(|a| Ok([matrix(a.llt(Side::Lower).map_err(refusal)?.L().to_owned())])),
        "svdvals" => unary::<T, _>(|a| Ok([vector(&a.singular_values().map_err(refusal)?)])),
        "svd" => {
            let is_full: bool = call.get("full_matrices")?;
            unary::<T, _>(move |a| {
                let svd = if is_full { a.svd() } else { a.thin_svd() }.map_err(refusal)?;
                let vh = matrix::<T>(svd.V().adjoint().to_owned());
                Ok([matrix(svd.U().to_owned()), real_parts(svd.S().column_vector()), vh])
            })
        }
        "eigvalsh" => {
            let side = side(call)?;
            unary::<T, _>(move |a| Ok([vector(&a.self_adjoint_eigenvalues(side).map_err(refusal)?)]))
        }
        "eigh" => {
            let side = side(call)?;
            unary::<T, _>(move |a| {
                let eigen = a.self_adjoint_eigen(side).map_err(refusal)?;
                Ok([real_parts(eigen.S().column_vector()), matrix(eigen.U().to_owned())])
            })
        }
        op => unreachable!("{op} is not in NAMES"),
    }
}
