//! The mode `compiled`: graphs are traced, compiled and prepared once, and called from concrete code.

use std::rc::Rc;

use tenferro_runtime::{ExecutionEngine, Prepared};
use tenferro_tensor::{Tensor, TensorRead};

use super::traced::{Graph, Source, Traced, leaf};
use super::{Point, Tier};
use crate::call::{Call, Stack, once};
use crate::derivative::{Derivative, differentiate, seeded};
use crate::failure::Result;
use crate::function::{Function, Gradient};
use crate::library::Library;

pub struct Executable {
    sources: Vec<Source>,
    prepared: Prepared,
}

impl Executable {
    fn prepare(library: &Library, graph: Graph) -> Result<Self> {
        let prepared = library.runtime.prepare(&graph.compiled, &[], &[library.engine.target()])?;
        Ok(Self { sources: graph.sources, prepared })
    }

    fn run(&self, library: &mut Library, arguments: &[Rc<Tensor>]) -> Result<Stack<Tensor>> {
        let mut inputs = Vec::with_capacity(self.sources.len());
        for source in &self.sources {
            inputs.push(match source {
                Source::Argument(position) => TensorRead::from_tensor(&arguments[*position]),
                Source::Constant(leaf) => leaf.attached_value().expect("a constant has a value").tensor_read()?,
            });
        }
        let outputs = library.runtime.run(&mut [&mut library.engine], &self.prepared, &inputs)?;
        outputs.into_iter().map(|output| Ok(Rc::new(output.into_tensor(&mut library.engine)?))).collect()
    }
}

/// Runs the functions that are not marked `compiled` on the concrete tier.
pub struct Host<'a>(pub &'a mut Library);

impl Tier for Host<'_> {
    type Tensor = Tensor;

    fn apply(&mut self, call: &Call, stack: &mut Stack<Tensor>) -> Result<()> {
        (call.plain)(&mut self.0.engine, stack)
    }

    fn value_and_grad(&mut self, gradient: &Gradient, arguments: Stack<Tensor>) -> Result<Stack<Tensor>> {
        let compile = || Executable::prepare(self.0, Traced(&self.0.autodiff).gradient_graph(gradient)?);
        once(&gradient.executable, compile)?.run(self.0, &arguments)
    }

    fn interprets(&self, function: &Function) -> bool {
        !function.compiled
    }

    fn invoke(&mut self, function: &Function, arguments: Stack<Tensor>) -> Result<Stack<Tensor>> {
        if self.interprets(function) {
            return function.interpret(self, arguments);
        }
        let compile = || Executable::prepare(self.0, Traced(&self.0.autodiff).function_graph(function)?);
        once(&function.executable, compile)?.run(self.0, &arguments)
    }
}

pub fn derivative(
    library: &mut Library,
    function: &Function,
    point: Point,
    nesting: &str,
) -> Result<Vec<Derivative<Tensor>>> {
    let seeds = |seeds: Vec<Option<Tensor>>| -> Result<Vec<_>> {
        seeds.into_iter().map(|seed| seed.map(leaf).transpose()).collect()
    };
    let mut tier = Traced(&library.autodiff);
    let inputs = point.inputs.into_iter().map(leaf).collect::<Result<Vec<_>>>()?;
    let leaves = seeded(&inputs, seeds(point.directions)?);
    let outputs = seeded(&tier.invoke(function, inputs)?, seeds(point.cotangents)?);
    let derivatives = differentiate(&mut tier, nesting, &leaves, &outputs)?;

    let present: Vec<_> = derivatives.iter().flatten().cloned().collect();
    if present.is_empty() {
        return Ok(vec![None; derivatives.len()]);
    }
    let mut tensors = Executable::prepare(library, Graph::compile(&[], &present)?)?.run(library, &[])?.into_iter();
    Ok(derivatives.iter().map(|derivative| derivative.as_ref().and_then(|_| tensors.next())).collect())
}
