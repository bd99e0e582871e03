//! The traced tier, which builds a graph and computes nothing. tenferro has no loop or call op, so both are unrolled.

use std::collections::HashMap;
use std::rc::Rc;

use tenferro_ad::AdContext;
use tenferro_runtime::program::{SemanticOpRef, SemanticProgram};
use tenferro_runtime::{CompiledGraph, GraphCompiler, TracedTensor, extension};
use tenferro_tensor::Tensor;

use super::Tier;
use crate::call::{Call, Stack, borrowed, once};
use crate::derivative::{Autodiff, Derivative, Seeded};
use crate::failure::{Failure, Result};
use crate::function::{Function, Gradient};
use crate::host::zeros;

pub struct Traced<'a>(pub &'a AdContext);

pub fn leaf(tensor: Tensor) -> Result<Rc<TracedTensor>> {
    Ok(Rc::new(TracedTensor::from_tensor_concrete_shape(tensor)?))
}

/// Where an input of a compiled graph comes from.
pub enum Source<T> {
    Argument(usize),
    Constant(Rc<T>),
}

pub struct Graph {
    pub compiled: CompiledGraph,
    pub sources: Vec<Source<TracedTensor>>,
}

impl Graph {
    pub fn compile(parameters: &[Rc<TracedTensor>], outputs: &[Rc<TracedTensor>]) -> Result<Self> {
        let compiled = GraphCompiler::new().compile_many(&borrowed(outputs))?;
        let keys: Vec<_> = parameters.iter().map(|parameter| parameter.input_key()).collect();
        let mut sources = Vec::new();
        for (key, (_, bound)) in compiled.input_keys().iter().zip(compiled.bindings().iter()) {
            sources.push(match keys.iter().position(|candidate| candidate.as_ref() == Some(key)) {
                Some(position) => Source::Argument(position),
                None => Source::Constant(leaf(bound.tensor_read()?.tensor_view().duplicate()?)?),
            });
        }
        Ok(Self { compiled, sources })
    }

    /// Compiles what `trace` makes of the parameters of `function`.
    fn over_parameters(
        function: &Function,
        trace: impl FnOnce(&[Rc<TracedTensor>]) -> Result<Stack<TracedTensor>>,
    ) -> Result<Self> {
        // `compile_many` takes no unbound placeholder. Each run overrides these zeros.
        let placeholders = function.parameters.iter().map(|value| leaf(zeros(value.dtype, &value.stored_shape())?));
        let parameters = placeholders.collect::<Result<Vec<_>>>()?;
        Self::compile(&parameters, &trace(&parameters)?)
    }
}

/// Appends the operations of `program` to the graph of `inputs`, and returns its outputs.
pub fn inline(program: &SemanticProgram, inputs: Stack<TracedTensor>) -> Result<Stack<TracedTensor>> {
    let mut values: HashMap<_, _> = program.inputs().iter().copied().zip(inputs).collect();
    for operation in program.operations() {
        let operands: Vec<_> = operation.inputs().iter().map(|input| values[input].as_ref()).collect();
        let results = match operation.op() {
            SemanticOpRef::Core(op) => extension::apply_standard_op(op.into(), &operands)?,
            SemanticOpRef::Extension(op) => extension::apply(op.clone_arc(), &operands)?,
            other => return Err(Failure::unsupported(format!("the worker cannot inline {other:?}"))),
        };
        values.extend(operation.outputs().iter().copied().zip(results.into_iter().map(Rc::new)));
    }
    Ok(program.outputs().iter().map(|output| values[output].clone()).collect())
}

impl Traced<'_> {
    pub fn function_graph(&mut self, function: &Function) -> Result<Graph> {
        Graph::over_parameters(function, |parameters| function.interpret(self, parameters.to_vec()))
    }

    pub fn gradient_graph(&mut self, gradient: &Gradient) -> Result<Graph> {
        Graph::over_parameters(&gradient.function, |parameters| {
            let mut results = gradient.function.interpret(self, parameters.to_vec())?;
            let leaves: Vec<_> = gradient.wrt.iter().map(|&position| parameters[position].as_ref()).collect();
            let one = leaf(crate::host::scalar(results[0].dtype(), 1.0)?)?;
            for (derivative, wrt) in self.0.vjp_many(&results[0], &leaves, &one)?.into_iter().zip(leaves) {
                results.push(match derivative {
                    Some(derivative) => Rc::new(derivative),
                    None => leaf(zeros(wrt.dtype(), &wrt.concrete_shape()?)?)?,
                });
            }
            Ok(results)
        })
    }
}

impl Tier for Traced<'_> {
    type Tensor = TracedTensor;

    fn apply(&mut self, call: &Call, stack: &mut Stack<TracedTensor>) -> Result<()> {
        (call.traced)(stack)
    }

    /// tenferro differentiates by leaves only, so the gradient is built on leaves of its own and then inlined.
    fn value_and_grad(&mut self, gradient: &Gradient, arguments: Stack<TracedTensor>) -> Result<Stack<TracedTensor>> {
        let graph = once(&gradient.graph, || self.gradient_graph(gradient))?;
        let inputs = graph.sources.iter().map(|source| match source {
            Source::Argument(position) => arguments[*position].clone(),
            Source::Constant(constant) => constant.clone(),
        });
        inline(graph.compiled.program(), inputs.collect())
    }
}

impl Autodiff<TracedTensor> for Traced<'_> {
    fn jvp(&mut self, output: &TracedTensor, leaves: &[Seeded<TracedTensor>]) -> Result<Derivative<TracedTensor>> {
        let pairs: Vec<_> = leaves.iter().map(|leaf| (leaf.tensor.as_ref(), leaf.seed.as_ref())).collect();
        Ok(self.0.jvp_many(output, &pairs)?.map(Rc::new))
    }

    fn vjp(
        &mut self,
        output: &TracedTensor,
        cotangent: &TracedTensor,
        leaves: &[Seeded<TracedTensor>],
    ) -> Result<Vec<Derivative<TracedTensor>>> {
        let leaves: Vec<_> = leaves.iter().map(|leaf| leaf.tensor.as_ref()).collect();
        Ok(self.0.vjp_many(output, &leaves, cotangent)?.into_iter().map(|gradient| gradient.map(Rc::new)).collect())
    }

    fn add(&mut self, left: &TracedTensor, right: &TracedTensor) -> Result<TracedTensor> {
        Ok(left.add(right)?)
    }
}
