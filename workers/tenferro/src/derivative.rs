//! Nests forward and reverse mode as a query asks.
//!
//! tenferro's complex convention is the protocol's: its VJP with seed w is ∇ Re Σ conj(w)·f. Nothing is converted.

use std::rc::Rc;

use crate::failure::{Failure, Result};

/// `None` where tenferro reports that nothing depends on the input.
pub type Derivative<T> = Option<Rc<T>>;

/// A leaf or an output, with its direction or cotangent.
pub struct Seeded<T> {
    pub tensor: Rc<T>,
    pub seed: Rc<T>,
}

pub trait Autodiff<T> {
    fn jvp(&mut self, output: &T, leaves: &[Seeded<T>]) -> Result<Derivative<T>>;
    fn vjp(&mut self, output: &T, cotangent: &T, leaves: &[Seeded<T>]) -> Result<Vec<Derivative<T>>>;
    fn add(&mut self, left: &T, right: &T) -> Result<T>;

    fn accumulate(&mut self, sum: Derivative<T>, term: Derivative<T>) -> Result<Derivative<T>> {
        Ok(match (sum, term) {
            (Some(sum), Some(term)) => Some(Rc::new(self.add(&sum, &term)?)),
            (sum, term) => sum.or(term),
        })
    }
}

/// Pairs tensors with their seeds, and leaves out those that have none.
pub fn seeded<T>(tensors: &[Rc<T>], seeds: Vec<Option<Rc<T>>>) -> Vec<Seeded<T>> {
    tensors
        .iter()
        .zip(seeds)
        .filter_map(|(tensor, seed)| Some(Seeded { tensor: tensor.clone(), seed: seed? }))
        .collect()
}

/// One derivative per output if `nesting` is all forward, and otherwise one per leaf.
pub fn differentiate<T>(
    autodiff: &mut impl Autodiff<T>,
    nesting: &str,
    leaves: &[Seeded<T>],
    outputs: &[Seeded<T>],
) -> Result<Vec<Derivative<T>>> {
    let mut quantities: Vec<_> = outputs.iter().map(|output| Some(output.tensor.clone())).collect();
    let mut seeds = outputs;
    for mode in nesting.chars().rev() {
        match mode {
            'f' => {
                for quantity in &mut quantities {
                    if let Some(inner) = quantity.take() {
                        *quantity = autodiff.jvp(&inner, leaves)?;
                    }
                }
            }
            'r' => {
                let mut gradients = vec![None; leaves.len()];
                for (quantity, seeded) in quantities.iter().zip(seeds) {
                    let Some(inner) = quantity else { continue };
                    for (sum, term) in gradients.iter_mut().zip(autodiff.vjp(inner, &seeded.seed, leaves)?) {
                        *sum = autodiff.accumulate(sum.take(), term)?;
                    }
                }
                quantities = gradients;
                seeds = leaves;
            }
            _ => return Err(Failure::error(format!("unknown nesting {nesting}"))),
        }
    }
    Ok(quantities)
}
