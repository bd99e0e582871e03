//! `matmul` and `vecdot`, which are `dot_general` on operands in any layout.

use tenferro_runtime::DotGeneralConfig;

use super::builder::{Builder, Site};
use crate::call::{Call, call, methods::*};
use crate::failure::Result;
use crate::function::Value;
use crate::layout::Layout;
use crate::script::method;

/// An operand, and for each of its axes the axis of the result that it becomes, or `None` for the contracted one.
struct Factor {
    value: Value,
    targets: Vec<Option<usize>>,
}

impl Factor {
    /// Broadcasts axes of size 1 that meet longer ones, which `dot_general` does not do.
    fn new(builder: &mut Builder, x: &Value, targets: Vec<Option<usize>>, result: &[usize], length: usize) -> Self {
        let shape: Vec<_> = targets.iter().map(|target| target.map_or(length, |axis| result[axis])).collect();
        let layout = if x.rank() == shape.len() { x.layout.clone() } else { Layout::reversed(shape.len()) };
        Self { value: builder.broadcast(x, &shape, &layout), targets }
    }

    fn stored_targets(&self) -> Vec<Option<usize>> {
        self.value.layout.arrange(&self.targets)
    }
}

/// The configuration for two factors, and the layout of their product: free axes of each, then the batch.
fn configure(left: &Factor, right: &Factor) -> (DotGeneralConfig, Layout) {
    let (left, right) = (left.stored_targets(), right.stored_targets());
    let axes_of = |own: &[Option<usize>], other: &[Option<usize>], shared: bool| -> Vec<usize> {
        own.iter().flatten().copied().filter(|&axis| other.contains(&Some(axis)) == shared).collect()
    };
    let batch = axes_of(&left, &right, true);
    let place = |own: &[Option<usize>], target| own.iter().position(|&held| held == target);
    let config = DotGeneralConfig {
        lhs_contracting_dims: place(&left, None).into_iter().collect(),
        rhs_contracting_dims: place(&right, None).into_iter().collect(),
        lhs_batch_dims: batch.iter().filter_map(|&axis| place(&left, Some(axis))).collect(),
        rhs_batch_dims: batch.iter().filter_map(|&axis| place(&right, Some(axis))).collect(),
    };
    (config, Layout::new([axes_of(&left, &right, false), axes_of(&right, &left, false), batch].concat()))
}

pub fn matmul(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (a, b, result) = (&site.operands[0], &site.operands[1], &site.results[0]);
    let batch_rank = a.rank().max(b.rank()).saturating_sub(2);
    let batch = |x: &Value| (batch_rank - x.rank().saturating_sub(2)..batch_rank).map(Some);
    let rows = (a.rank() > 1).then_some(Some(batch_rank));
    let columns = (b.rank() > 1).then(|| Some(result.shape.len() - 1));
    let length = a.shape[a.rank() - 1];
    let a = Factor::new(builder, a, batch(a).chain(rows).chain([None]).collect(), &result.shape, length);
    let b = Factor::new(builder, b, batch(b).chain([None]).chain(columns).collect(), &result.shape, length);
    let (left, right) = if configure(&a, &b).1 == result.layout { (a, b) } else { (b, a) };
    let (config, layout) = configure(&left, &right);
    let call = call!([config] dot_general(x, y; config.clone()));
    Ok(builder.emit(call, &[&left.value, &right.value], &result.shape, layout))
}

pub fn vecdot(builder: &mut Builder, site: &Site) -> Result<Value> {
    let (a, b, result) = (&site.operands[0], &site.operands[1], &site.results[0]);
    let rank = a.rank().max(b.rank());
    if rank == 0 {
        return Err(site.node.lacks("of scalars"));
    }
    let axis: usize = site.node.get("dim")?;
    let extent = |x: &Value| (axis + x.rank()).checked_sub(rank).map_or(1, |own| x.shape[own]);
    let length = if extent(a) == 1 { extent(b) } else { extent(a) };
    let targets: Vec<_> = (0..axis).map(Some).chain([None]).chain((axis..rank - 1).map(Some)).collect();
    let [a, b] = [a, b].map(|x| Factor::new(builder, x, targets.clone(), &result.shape, length));
    let (config, layout) = configure(&a, &b);
    let (for_plain, for_eager, for_script) = (config.clone(), config.clone(), config.clone());
    let call = Call::new(
        move |engine, x| Ok(x[0].dot_general_with_conj(&x[1], for_plain.clone(), true, false, engine)?),
        move |session, x| Ok(session.dot_general_with_conj(&x[0], &x[1], for_eager.clone(), true, false)?),
        move |x| Ok(x[0].conj()?.dot_general(&x[1], config.clone())?),
        move |_, x| Ok(method("dot_general_with_conj", x, &[&for_script, &true, &false])),
    );
    Ok(builder.emit(call, &[&a.value, &b.value], &result.shape, layout))
}
