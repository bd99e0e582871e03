//! Ops that move, pick or repeat elements.

use tenferro_runtime::{GatherConfig, PadConfig, SliceConfig, TracedTensor};
use tenferro_tensor::Tensor;

use super::builder::{Builder, Site};
use crate::call::{Call, borrowed, call, methods::*};
use crate::failure::Result;
use crate::function::Value;
use crate::host::HostTensor;
use crate::layout::Layout;
use crate::script::{list, method};

pub fn constant(builder: &mut Builder, site: &Site) -> Result<Value> {
    let result = &site.results[0];
    let data: Vec<_> = site.node.get("data")?;
    let tensor = HostTensor::from_json(result.dtype, &result.shape, &data)?.to_tensor(&result.layout)?;
    Ok(builder.emit_as(result.dtype, Call::constant(tensor), &[], &result.shape, result.layout.clone()))
}

pub fn reshape(builder: &mut Builder, site: &Site) -> Result<Value> {
    Ok(builder.reshaped(&site.operands[0], &site.results[0].shape, &site.results[0].layout))
}

pub fn permute(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (x, result) = (&site.operands[0], &site.results[0]);
    let mut order: Vec<usize> = (0..x.rank()).collect();
    if site.node.op == "permute" {
        order = site.node.get("dims")?;
    } else if x.rank() > 0 {
        order.swap(site.node.get("dim0")?, site.node.get("dim1")?);
    }
    let layout = Layout::new(Layout::new(order).positions(x.layout.axes()));
    let renamed = Value { shape: result.shape.clone(), layout, ..x.clone() };
    // A tenferro program would name other axes in the contraction, and not transpose its operand.
    if result.only_contracted || renamed.layout == result.layout {
        return Ok(renamed);
    }
    Ok(builder.transposed(&renamed, &result.layout))
}

pub fn contiguous(builder: &mut Builder, site: &Site) -> Result<Value> {
    let x = &site.operands[0];
    Ok(builder.laid_out(x, &Layout::reversed(x.rank())))
}

pub fn broadcast_to(builder: &mut Builder, site: &Site) -> Result<Value> {
    Ok(builder.broadcast(&site.operands[0], &site.results[0].shape, &site.results[0].layout))
}

/// tenferro cannot differentiate a slice of an extent that it knows only as min(m, n), as in the factors of an SVD.
/// A reshape to the same shape states the extents and moves nothing.
fn slice_call(config: SliceConfig, stored: Vec<usize>) -> Call {
    let (for_plain, for_eager, for_script, shape) = (config.clone(), config.clone(), config.clone(), stored.clone());
    Call::new(
        move |engine, x| Ok(x[0].slice(for_plain.clone(), engine)?),
        move |session, x| {
            let stated = x[0].tracks_grad().then(|| session.reshape(&x[0], x[0].shape())).transpose()?;
            Ok(session.slice(stated.as_ref().unwrap_or(&x[0]), for_eager.clone())?)
        },
        move |x| Ok(x[0].reshape(stored.as_slice())?.slice(config.clone())?),
        move |script, x| {
            let stated = script.bind(&method("reshape", x, &[&shape]));
            Ok(method("slice", &[stated.into()], &[&for_script]))
        },
    )
}

pub fn sliced(builder: &mut Builder, x: &Value, starts: &[usize], limits: &[usize], steps: &[usize]) -> Value {
    let shape: Vec<_> = (0..x.rank()).map(|axis| (limits[axis] - starts[axis]).div_ceil(steps[axis])).collect();
    let [starts, limits, strides] = [starts, limits, steps].map(|per_axis| x.layout.arrange(per_axis));
    builder.emit(slice_call(SliceConfig { starts, limits, strides }, x.stored_shape()), &[x], &shape, x.layout.clone())
}

pub fn slice(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (node, x) = (site.node, &site.operands[0]);
    let axis: usize = node.get("dim")?;
    let (mut starts, mut limits, mut steps) = (vec![0; x.rank()], x.shape.clone(), vec![1; x.rank()]);
    let start: isize = node.get("start")?;
    starts[axis] = if start < 0 { x.shape[axis] - start.unsigned_abs() } else { start.unsigned_abs() };
    if node.op == "narrow" {
        limits[axis] = starts[axis] + node.get::<usize>("length")?;
    } else {
        (limits[axis], steps[axis]) = (node.get("end")?, node.get("step")?);
    }
    Ok(sliced(builder, x, &starts, &limits, &steps))
}

pub fn flip(builder: &mut Builder, site: &Site) -> Result<Value> {
    let x = &site.operands[0];
    let mut axes: Vec<usize> = site.node.get("dims")?;
    axes.truncate(x.rank());
    let positions = x.layout.positions(&axes);
    Ok(builder.map(call!([positions] reverse(x; &positions)), x))
}

pub fn padded(builder: &mut Builder, x: &Value, before: &[i64], after: &[i64], shape: &[usize]) -> Value {
    let config = PadConfig {
        edge_padding_low: x.layout.arrange(before),
        edge_padding_high: x.layout.arrange(after),
        interior_padding: vec![0; x.rank()],
    };
    builder.emit(call!([config] pad(x; config.clone())), &[x], shape, x.layout.clone())
}

pub fn pad(builder: &mut Builder, site: &Site) -> Result<Value> {
    let x = &site.operands[0];
    let (mut before, mut after) = (vec![0; x.rank()], vec![0; x.rank()]);
    for (axis, pair) in (0..x.rank()).rev().zip(site.node.get::<Vec<i64>>("pad")?.chunks(2)) {
        (before[axis], after[axis]) = (pair[0], pair[1]);
    }
    Ok(padded(builder, x, &before, &after, &site.results[0].shape))
}

/// Emits `call` on all operands, in the layout of the first.
fn join(builder: &mut Builder, site: &Site, call: Call, layout: Layout) -> Value {
    let parts: Vec<_> = site.operands.iter().map(|part| builder.laid_out(part, &site.operands[0].layout)).collect();
    builder.emit(call, &parts.iter().collect::<Vec<_>>(), &site.results[0].shape, layout)
}

pub fn cat(builder: &mut Builder, site: &Site) -> Result<Value> {
    let layout = site.operands[0].layout.clone();
    let axis = layout.position(site.node.get("dim")?);
    let call = Call::new(
        move |engine, parts| Ok(Tensor::concatenate(&borrowed(parts), axis, engine)?),
        move |session, parts| Ok(session.concatenate(&borrowed(parts), axis)?),
        move |parts| Ok(TracedTensor::concatenate(&borrowed(parts), axis)?),
        move |_, parts| Ok(format!("session.concatenate({}, {axis})?", list(parts))),
    );
    Ok(join(builder, site, call, layout))
}

pub fn stack(builder: &mut Builder, site: &Site) -> Result<Value> {
    let new_axis: usize = site.node.get("dim")?;
    let position = site.results[0].layout.position(new_axis);
    let mut axes: Vec<_> =
        site.operands[0].layout.axes().iter().map(|&old| old + usize::from(old >= new_axis)).collect();
    axes.insert(position, new_axis);
    let call = Call::new(
        move |engine, parts| Ok(Tensor::stack(&borrowed(parts), position as isize, engine)?),
        move |session, parts| Ok(session.stack(&borrowed(parts), position as isize)?),
        move |parts| Ok(TracedTensor::stack(&borrowed(parts), position as isize)?),
        move |_, parts| Ok(format!("session.stack({}, {position})?", list(parts))),
    );
    Ok(join(builder, site, call, Layout::new(axes)))
}

pub fn diagonal(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (x, result) = (&site.operands[0], &site.results[0]);
    let pair: [usize; 2] = [site.node.get("dim1")?, site.node.get("dim2")?];
    let [kept, removed] = pair.map(|axis| x.layout.position(axis));
    // tenferro leaves the diagonal where the first axis was. The program has it last.
    let mut axes = x.layout.without(&pair).axes().to_vec();
    axes.insert(kept - usize::from(removed < kept), result.shape.len() - 1);
    Ok(builder.emit(call!(extract_diag(x; kept, removed)), &[x], &result.shape, Layout::new(axes)))
}

pub fn diag_embed(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (x, result) = (&site.operands[0], &site.results[0]);
    let pair: [usize; 2] = [site.node.get("dim1")?, site.node.get("dim2")?];
    let [earlier, later] = [pair[0].min(pair[1]), pair[0].max(pair[1])];
    let renumbered: Vec<_> = (0..=x.rank()).filter(|axis| !pair.contains(axis)).chain([later]).collect();
    let position = x.layout.position(x.rank() - 1);
    let mut axes = x.layout.arrange(&renumbered);
    axes.insert(position + 1, earlier);
    Ok(builder.emit(call!(embed_diag(x; position, position + 1)), &[x], &result.shape, Layout::new(axes)))
}

pub fn triangle(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (mut x, mut lower, mut offset) = (site.operands[0].clone(), site.node.op == "tril", site.node.get("diagonal")?);
    if x.layout == Layout::reversed(x.rank()) {
        (lower, offset) = (!lower, i64::saturating_neg(offset));
    } else {
        x = builder.laid_out(&x, &Layout::matrices(x.rank()));
    }
    Ok(builder.map(if lower { call!(tril(x; offset)) } else { call!(triu(x; offset)) }, &x))
}

pub fn gather(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (mut x, index) = (site.operands[0].clone(), &site.operands[1]);
    if x.rank() == 0 || x.rank() != index.rank() {
        return Err(site.node.lacks("of a scalar"));
    }
    // Along the other axes PyTorch reads as far as the index reaches, and tenferro reads all.
    let axis: usize = site.node.get("dim")?;
    let mut reach = index.shape.clone();
    reach[axis] = x.shape[axis];
    if reach != x.shape {
        x = sliced(builder, &x, &vec![0; x.rank()], &reach, &vec![1; x.rank()]);
    }
    let index = builder.laid_out(index, &x.layout);
    let position = x.layout.position(axis);
    Ok(builder.emit(call!(take_along_axis(x, index; position)), &[&x, &index], &index.shape, x.layout.clone()))
}

/// tenferro's `index_select` is this `gather`, but takes its positions from the host and not from a tensor.
pub fn index_select(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (x, index) = (&site.operands[0], &site.operands[1]);
    if x.rank() == 0 {
        return Err(site.node.lacks("of a scalar"));
    }
    let position = x.layout.position(site.node.get("dim")?);
    let mut slice_sizes = x.stored_shape();
    slice_sizes[position] = 1;
    let config = GatherConfig {
        offset_dims: (0..x.rank()).filter(|&other| other != position).collect(),
        collapsed_slice_dims: vec![position],
        start_index_map: vec![position],
        index_vector_dim: 1,
        slice_sizes,
    };
    let column = builder.reinterpreted(index, &[index.shape.iter().product(), 1], Layout::matrices(2));
    let call = call!([config] gather(x, index; config.clone()));
    Ok(builder.emit(call, &[x, &column], &site.results[0].shape, x.layout.clone()))
}
