//! One call of tenferro, with its arguments bound, in the form that each of the three tiers takes, and as source.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::rc::Rc;

use tenferro_ad::{EagerSession, EagerTensor};
use tenferro_runtime::TracedTensor;
use tenferro_tensor::Tensor;

use crate::device::{Engine, placed};
use crate::failure::{Failure, Result};
use crate::script::Script;

/// The traits that give tensors and sessions the methods that `call!` names.
pub mod methods {
    pub use tenferro_linalg::{EagerSessionLinalgExt as _, TensorLinalgExt as _, TracedTensorLinalgExt as _};
    pub use tenferro_runtime::TensorSessionOpsExt as _;
}

/// Holds a call's operands on the way in and its results on the way out. An operand at its last use is held only here.
pub type Stack<T> = Vec<Rc<T>>;

type PlainForm = dyn Fn(&mut Engine, &mut Stack<Tensor>) -> Result<()>;
type EagerForm = dyn Fn(&mut EagerSession<'_>, &mut Stack<EagerTensor>) -> Result<()>;
type TracedForm = dyn Fn(&mut Stack<TracedTensor>) -> Result<()>;
/// Gives the eager form as an expression in the names of the operands.
type WrittenForm = dyn Fn(&mut Script, &mut Stack<String>) -> Result<String>;

pub struct Call {
    pub plain: Box<PlainForm>,
    pub eager: Box<EagerForm>,
    pub traced: Box<TracedForm>,
    pub written: Box<WrittenForm>,
}

/// What a tenferro function returns: a tensor or a tuple of them.
pub trait Results<T>: Sized {
    fn push_onto(self, stack: &mut Stack<T>);

    fn replace_operands(self, stack: &mut Stack<T>) {
        stack.clear();
        self.push_onto(stack);
    }
}

impl<T> Results<T> for T {
    fn push_onto(self, stack: &mut Stack<T>) {
        stack.push(Rc::new(self));
    }

    /// Takes over the cell of an operand at its last use. An allocation would show beside an op on a 2×2 matrix.
    #[inline(always)]
    fn replace_operands(self, stack: &mut Stack<T>) {
        while let Some(mut operand) = stack.pop() {
            if let Some(cell) = Rc::get_mut(&mut operand) {
                *cell = self;
                stack.clear();
                return stack.push(operand);
            }
        }
        self.push_onto(stack);
    }
}

/// Results that have replaced their operands already.
pub struct Placed<T>(PhantomData<T>);

/// Goes straight from tenferro's `Result` to the stack: each `Result` on the way would copy the tensor's large header.
#[inline(always)]
pub fn place<T, E: Into<Failure>>(
    results: std::result::Result<impl Results<T>, E>,
    stack: &mut Stack<T>,
) -> Result<Placed<T>> {
    match results {
        Ok(results) => results.replace_operands(stack),
        Err(error) => return Err(error.into()),
    }
    Ok(Placed(PhantomData))
}

impl<T> Results<T> for Placed<T> {
    fn push_onto(self, _: &mut Stack<T>) {}

    fn replace_operands(self, _: &mut Stack<T>) {}
}

impl<T> Results<T> for Rc<T> {
    fn push_onto(self, stack: &mut Stack<T>) {
        stack.push(self);
    }
}

impl<T> Results<T> for (T, T) {
    fn push_onto(self, stack: &mut Stack<T>) {
        stack.extend(<[T; 2]>::from(self).map(Rc::new));
    }
}

impl<T> Results<T> for (T, T, T) {
    fn push_onto(self, stack: &mut Stack<T>) {
        stack.extend(<[T; 3]>::from(self).map(Rc::new));
    }
}

impl<T> Results<T> for (T, T, T, T) {
    fn push_onto(self, stack: &mut Stack<T>) {
        stack.extend(<[T; 4]>::from(self).map(Rc::new));
    }
}

impl Call {
    pub fn new<P: Results<Tensor>, E: Results<EagerTensor>, T: Results<TracedTensor>>(
        plain: impl Fn(&mut Engine, &mut Stack<Tensor>) -> Result<P> + 'static,
        eager: impl Fn(&mut EagerSession<'_>, &mut Stack<EagerTensor>) -> Result<E> + 'static,
        traced: impl Fn(&mut Stack<TracedTensor>) -> Result<T> + 'static,
        written: impl Fn(&mut Script, &mut Stack<String>) -> Result<String> + 'static,
    ) -> Self {
        Self {
            written: Box::new(written),
            plain: Box::new(move |engine, stack| plain(engine, stack).map(|out| out.replace_operands(stack))),
            eager: Box::new(move |session, stack| eager(session, stack).map(|out| out.replace_operands(stack))),
            traced: Box::new(move |stack| traced(stack).map(|out| out.replace_operands(stack))),
        }
    }

    /// Takes the concrete tier's form from another call, where that tier has a better way to the same result.
    pub fn with_plain<P: Results<Tensor>>(
        self,
        plain: impl Fn(&mut Engine, &mut Stack<Tensor>) -> Result<P> + 'static,
    ) -> Self {
        Self {
            plain: Box::new(move |engine, stack| plain(engine, stack).map(|out| out.replace_operands(stack))),
            ..self
        }
    }

    /// Returns `tensor`, which each tier wraps once.
    pub fn constant(tensor: Tensor) -> Self {
        let for_script = Rc::new(tensor);
        let (for_plain, plain) = (for_script.clone(), OnceCell::new());
        let (for_eager, eager) = (for_script.clone(), OnceCell::new());
        let (for_traced, traced) = (for_script.clone(), OnceCell::new());
        Self::new(
            move |engine, _| once(&plain, || Ok(Rc::new(placed(engine, for_plain.duplicate()?)?))).cloned(),
            move |session, _| {
                let leaf = || {
                    let tensor = placed(session.backend_session(), for_eager.duplicate()?)?;
                    Ok(Rc::new(session.constant_from(tensor)?))
                };
                once(&eager, leaf).cloned()
            },
            move |_| {
                let leaf = || Ok(Rc::new(TracedTensor::from_tensor_concrete_shape(for_traced.duplicate()?)?));
                once(&traced, leaf).cloned()
            },
            move |script, _| script.constant(&for_script),
        )
    }
}

/// The content of `cell`, which `make` supplies the first time.
pub fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(content) = cell.get() {
        return Ok(content);
    }
    let content = make()?;
    Ok(cell.get_or_init(|| content))
}

pub fn borrowed<T>(tensors: &[Rc<T>]) -> Vec<&T> {
    tensors.iter().map(Rc::as_ref).collect()
}

/// A function that has one name and one order of arguments in all tiers: `call!(name(operands; other arguments))`.
/// A list in front names the variables that each tier needs its own copy of: `call!([axes] reverse(x; &axes))`.
macro_rules! call {
    ($name:ident $arguments:tt) => { call!([] $name $arguments) };
    ([$($owned:ident),*] $name:ident($first:ident $(, $other:ident)* $(; $($argument:expr),+)?)) => {
        $crate::call::Call::new(
            {
                $(let $owned = $owned.clone();)*
                move |engine, stack| {
                    let [$first $(, $other)*] = &stack[..] else { panic!("wrong number of operands") };
                    $crate::call::place($first.$name($($other,)* $($($argument,)+)? engine), stack)
                }
            },
            {
                $(let $owned = $owned.clone();)*
                move |session, stack| {
                    let [$first $(, $other)*] = &stack[..] else { panic!("wrong number of operands") };
                    $crate::call::place(session.$name($first $(, $other)* $($(, $argument)+)?), stack)
                }
            },
            {
                $(let $owned = $owned.clone();)*
                move |stack| {
                    let [$first $(, $other)*] = &stack[..] else { panic!("wrong number of operands") };
                    Ok(tenferro_runtime::TracedTensor::$name($first $(, $other)* $($(, $argument)+)?)?)
                }
            },
            move |_, names| Ok($crate::script::method(stringify!($name), names, &[$($(&$argument),+)?])),
        )
    };
}
pub(crate) use call;
