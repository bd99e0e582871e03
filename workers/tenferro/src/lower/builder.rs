//! Emits instructions, and the reshapes, transposes and broadcasts that fit an operand to a call.

use std::rc::Rc;

use tenferro_tensor::{DType, Tensor, TensorValue};

use crate::call::{Call, Stack, call, methods::*};
use crate::device::Engine;
use crate::failure::{Failure, Result};
use crate::function::{Action, Function, Instruction, Value};
use crate::host;
use crate::layout::Layout;
use crate::program::Node;

/// A result as the program declares it, with the layout that its readers would like.
pub struct Wanted {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub layout: Layout,
    pub read: bool,
    pub only_contracted: bool,
}

/// A node with its operands as they are held.
pub struct Site<'a> {
    pub node: &'a Node,
    pub operands: Vec<Value>,
    pub results: Vec<Wanted>,
}

#[derive(Default)]
pub struct Builder {
    instructions: Vec<Instruction>,
    slots: usize,
    pub missing_rule: Option<Failure>,
}

/// `Tensor::reshape` always copies. A tensor that nothing else holds can change its shape in place.
fn reshape_concrete(engine: &mut Engine, stack: &mut Stack<Tensor>, shape: &[usize]) -> Result<Tensor> {
    match Rc::try_unwrap(stack.remove(0)) {
        Ok(owned) => {
            let view = TensorValue::from_tensor(owned).reshape_view(shape)?;
            let (group, slot, ..) =
                view.try_into_group_parts().map_err(|_| Failure::error("reshape lost its owner"))?;
            Ok(group.into_tensor(slot).map_err(|(_, error)| error)?)
        }
        Err(shared) => Ok(shared.reshape(shape, engine)?),
    }
}

impl Builder {
    pub fn finish(self, parameters: Vec<Value>, outputs: Vec<Value>, compiled: bool) -> Function {
        Function::new(parameters, self.instructions, outputs, self.slots, compiled, self.missing_rule)
    }

    pub fn value(&mut self, dtype: DType, shape: &[usize], layout: Layout) -> Value {
        self.slots += 1;
        Value { slot: self.slots - 1, dtype, shape: shape.to_vec(), layout }
    }

    pub fn push(&mut self, action: Action, operands: &[&Value], results: &[Value]) {
        self.instructions.push(Instruction::new(action, operands, results));
    }

    /// A call whose result has the dtype of its first operand.
    pub fn emit(&mut self, call: Call, operands: &[&Value], shape: &[usize], layout: Layout) -> Value {
        self.emit_as(operands[0].dtype, call, operands, shape, layout)
    }

    pub fn emit_as(&mut self, dtype: DType, call: Call, operands: &[&Value], shape: &[usize], layout: Layout) -> Value {
        let result = self.value(dtype, shape, layout);
        self.push(Action::Library(call), operands, std::slice::from_ref(&result));
        result
    }

    /// A call that keeps the dtype, shape and layout of its one operand.
    pub fn map(&mut self, call: Call, x: &Value) -> Value {
        self.emit(call, &[x], &x.shape, x.layout.clone())
    }

    pub fn cast(&mut self, x: &Value, dtype: DType) -> Value {
        self.emit_as(dtype, call!(cast(x; dtype)), &[x], &x.shape, x.layout.clone())
    }

    pub fn scalar(&mut self, dtype: DType, number: f64) -> Result<Value> {
        Ok(self.emit_as(dtype, Call::constant(host::scalar(dtype, number)?), &[], &[], Layout::reversed(0)))
    }

    /// The bytes of `x` under another shape and layout.
    pub fn reinterpreted(&mut self, x: &Value, shape: &[usize], layout: Layout) -> Value {
        let stored = layout.arrange(shape);
        if stored == x.stored_shape() {
            return Value { shape: shape.to_vec(), layout, ..x.clone() };
        }
        let concrete = stored.clone();
        let reshape = call!([stored] reshape(x; stored.as_slice()))
            .with_plain(move |engine, stack| reshape_concrete(engine, stack, &concrete));
        self.emit(reshape, &[x], shape, layout)
    }

    pub fn transposed(&mut self, x: &Value, layout: &Layout) -> Value {
        let order = x.layout.positions(layout.axes());
        self.emit(call!([order] transpose(x; &order)), &[x], &x.shape, layout.clone())
    }

    pub fn laid_out(&mut self, x: &Value, layout: &Layout) -> Value {
        if x.layout.same_bytes(layout, &x.shape) {
            self.reinterpreted(x, &x.shape, layout.clone())
        } else {
            self.transposed(x, layout)
        }
    }

    pub fn laid_out_as(&mut self, values: &[Value], models: &[Value]) -> Vec<Value> {
        values.iter().zip(models).map(|(value, model)| self.laid_out(value, &model.layout)).collect()
    }

    /// A row-major reshape, in the layout `wish` unless another one saves a transpose.
    pub fn reshaped(&mut self, x: &Value, shape: &[usize], wish: &Layout) -> Value {
        if let Some(free) = x.layout.reshaped(&x.shape, shape) {
            let layout = if free.same_bytes(wish, shape) { wish.clone() } else { free };
            return self.reinterpreted(x, shape, layout);
        }
        let (before, after) = match wish.reshaped(shape, &x.shape) {
            Some(before) => (before, wish.clone()),
            None => (Layout::reversed(x.rank()), Layout::reversed(shape.len())),
        };
        let source = self.laid_out(x, &before);
        self.reinterpreted(&source, shape, after)
    }

    /// `x` broadcast to `shape` as in NumPy, in `layout`.
    pub fn broadcast(&mut self, x: &Value, shape: &[usize], layout: &Layout) -> Value {
        let x = self.laid_out(x, &layout.of_last(x.rank()));
        if x.shape == shape {
            return x;
        }
        self.emit(broadcast_call(&x, shape, layout), &[&x], shape, layout.clone())
    }

    /// `x` as an operand of an elementwise call with that shape and layout. tenferro broadcasts by the last axes of its
    /// own order, and is left to do so where those are the right ones.
    pub fn aligned(&mut self, x: &Value, shape: &[usize], layout: &Layout) -> Value {
        let x = self.laid_out(x, &layout.of_last(x.rank()));
        let missing = shape.len() - x.rank();
        if layout.axes()[missing..].iter().all(|&axis| axis >= missing) {
            return x;
        }
        // The concrete `broadcast_in_dim` fills a whole tensor, where the implicit broadcast takes a view.
        let padded = layout.arrange(&[vec![1; missing], x.shape.clone()].concat());
        let call =
            broadcast_call(&x, shape, layout).with_plain(move |engine, stack| reshape_concrete(engine, stack, &padded));
        self.emit(call, &[&x], shape, layout.clone())
    }
}

fn broadcast_call(x: &Value, shape: &[usize], layout: &Layout) -> Call {
    let missing = shape.len() - x.rank();
    let places: Vec<_> = x.layout.axes().iter().map(|axis| layout.position(axis + missing)).collect();
    let stored = layout.arrange(shape);
    call!([stored, places] broadcast_in_dim(x; &stored, &places))
}
