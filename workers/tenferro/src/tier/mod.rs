//! tenferro's three tiers, and a program made ready to run on one.

mod compiled;
mod eager;
mod plain;
mod point;
pub mod recording;
pub mod timer;
mod traced;

use std::rc::Rc;
use std::time::{Duration, Instant};

use tenferro_ad::EagerTensor;
use tenferro_tensor::Tensor;

use crate::call::Stack;
use crate::derivative::Derivative;
use crate::device::{Device, fetched, placed};
use crate::failure::Result;
use crate::function::{Function, Tier};
use crate::library::Library;
use crate::protocol::Mode;

pub use point::Point;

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

    pub fn mode(&self) -> Mode {
        match self.inputs {
            Inputs::Plain(_) => Mode::Plain,
            Inputs::Compiled(_) => Mode::Compiled,
            Inputs::Eager(_) => Mode::Eager,
        }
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
