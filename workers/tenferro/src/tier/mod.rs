//! tenferro's three tiers, and a program made ready to run on one.

pub mod compiled;
pub mod eager;
mod plain;
pub mod recording;
pub mod timer;
pub mod traced;

use std::rc::Rc;
use std::time::{Duration, Instant};

use tenferro_ad::EagerTensor;
use tenferro_tensor::Tensor;

use crate::call::{Call, Stack};
use crate::derivative::Derivative;
use crate::device::{Device, fetched, placed};
use crate::failure::Result;
use crate::function::{Function, Gradient};
use crate::library::Library;
use crate::protocol::Mode;

pub trait Tier: Sized {
    type Tensor;

    fn apply(&mut self, call: &Call, stack: &mut Stack<Self::Tensor>) -> Result<()>;

    fn value_and_grad(&mut self, gradient: &Gradient, arguments: Stack<Self::Tensor>) -> Result<Stack<Self::Tensor>>;

    fn invoke(&mut self, function: &Function, arguments: Stack<Self::Tensor>) -> Result<Stack<Self::Tensor>> {
        function.interpret(self, arguments)
    }

    fn repeat(&mut self, body: &Function, count: u64, state: Stack<Self::Tensor>) -> Result<Stack<Self::Tensor>> {
        body.repeat(self, count, state)
    }

    /// Whether `invoke` runs the function's instructions one by one.
    fn interprets(&self, _function: &Function) -> bool {
        true
    }

    /// Finishes whatever work an output still stands for.
    fn materialise(&mut self, _output: &Self::Tensor) -> Result<Option<Tensor>> {
        Ok(None)
    }
}

/// The point of a derivative and its seeds, in the layouts of the function's parameters and outputs.
pub struct Point {
    pub inputs: Vec<Tensor>,
    pub directions: Vec<Option<Tensor>>,
    pub cotangents: Vec<Option<Tensor>>,
    /// By output, the function that makes its cotangent a view. Outside the eager tier each is the identity.
    pub viewers: Vec<Rc<Function>>,
}

type Seeds<T> = Vec<Option<Rc<T>>>;

fn viewed<T: Tier>(tier: &mut T, seeds: Seeds<T::Tensor>, viewers: &[Rc<Function>]) -> Result<Seeds<T::Tensor>> {
    let pairs = seeds.into_iter().zip(viewers);
    pairs.map(|(seed, viewer)| seed.map(|seed| Ok(tier.invoke(viewer, vec![seed])?.remove(0))).transpose()).collect()
}

pub fn derivative(
    library: &mut Library,
    mode: Mode,
    function: &Function,
    point: Point,
    nesting: &str,
) -> Result<Vec<Derivative<Tensor>>> {
    let derivatives = match mode {
        Mode::Eager => eager::derivative(library, function, point, nesting),
        Mode::Compiled => compiled::derivative(library, function, point, nesting),
        Mode::Plain => Err(plain::no_derivatives()),
    }?;
    derivatives.into_iter().map(|each| each.map(|tensor| fetched(&mut library.engine, tensor)).transpose()).collect()
}

enum Inputs {
    Plain(Stack<Tensor>),
    Compiled(Stack<Tensor>),
    Eager(Stack<EagerTensor>),
}

/// A function with its inputs, held as one tier holds them.
pub struct Loaded {
    pub function: Rc<Function>,
    inputs: Inputs,
}

impl Loaded {
    pub fn new(library: &mut Library, mode: Mode, function: Rc<Function>, inputs: Vec<Tensor>) -> Result<Self> {
        let inputs = inputs.into_iter().map(|tensor| placed(&mut library.engine, tensor));
        let inputs = inputs.collect::<Result<Vec<_>>>()?.into_iter();
        let inputs = match mode {
            Mode::Plain => Inputs::Plain(inputs.map(Rc::new).collect()),
            Mode::Compiled => Inputs::Compiled(inputs.map(Rc::new).collect()),
            Mode::Eager => {
                Inputs::Eager(eager::with_tier(library, |tier| inputs.map(|tensor| tier.constant(tensor)).collect())?)
            }
        };
        Ok(Self { function, inputs })
    }

    /// Returns the time of the calls after the warm-ups, and the outputs of the last.
    pub fn run(&self, library: &mut Library, warmups: u64, calls: u64) -> Result<(Duration, Stack<Tensor>)> {
        let wait = library.engine.waiter();
        match &self.inputs {
            Inputs::Plain(inputs) => self.timed(&mut plain::Plain(&mut library.engine), inputs, warmups, calls, &wait),
            Inputs::Compiled(inputs) => self.timed(&mut compiled::Host(library), inputs, warmups, calls, &wait),
            Inputs::Eager(inputs) => eager::with_tier(library, |tier| {
                let (elapsed, outputs) = self.timed(tier, inputs, warmups, calls, &wait)?;
                Ok((elapsed, outputs.iter().map(|output| tier.read_out(output)).collect::<Result<_>>()?))
            }),
        }
    }

    fn timed<T: Tier>(
        &self,
        tier: &mut T,
        inputs: &[Rc<T::Tensor>],
        warmups: u64,
        calls: u64,
        wait: &impl Fn() -> Result<()>,
    ) -> Result<(Duration, Stack<T::Tensor>)> {
        let mut outputs = Vec::new();
        let mut start = Instant::now();
        for call in 0..warmups + calls {
            if call == warmups {
                start = Instant::now();
            }
            // Dropped first, so that the call can take their buffers from the pool.
            outputs.clear();
            outputs = tier.invoke(&self.function, inputs.to_vec())?;
            for output in &outputs {
                std::hint::black_box(tier.materialise(output)?);
            }
            wait()?;
        }
        Ok((start.elapsed(), outputs))
    }
}
