//! Rust source for a program that needs nothing but tenferro.

use std::fmt::Debug;
use std::rc::Rc;

use num_complex::{Complex32, Complex64};
use tenferro_tensor::{DType, Tensor};

use crate::failure::Result;
use crate::protocol::Assertion;

const NEEDS: &str = "\
// Needs num-complex, and tenferro-ad, -cpu, -einsum, -fft, -linalg, -runtime and -tensor, with the feature `autodiff`
// where they have it. Results are printed in row-major order.";

pub const IMPORTS: &str = "\
#![allow(unused)]
use num_complex::Complex;
use tenferro_ad::{AdContext, EagerRuntime};
use tenferro_einsum::{EagerSessionEinsumExt, EinsumAxis::*, EinsumNotation, EinsumSubscripts};
use tenferro_fft::{EagerSessionFftExt, FftNorm::*};
use tenferro_linalg::EagerSessionLinalgExt;
use tenferro_runtime::{CompareDir::*, DotGeneralConfig, GatherConfig, PadConfig, SliceConfig};
use tenferro_tensor::{DType::*, Tensor};";

pub const RUNTIME: &str = "    let autodiff = AdContext::builder()
        .with_semantic_extension_rules(tenferro_einsum::semantic_ad_rules()?)?
        .with_semantic_extension_rules(tenferro_fft::semantic_ad_rules()?)?
        .with_semantic_extension_rules(tenferro_linalg::semantic_ad_rules()?)?
        .build()?;
    let runtime = EagerRuntime::with_ad_context(&autodiff)?;";

#[derive(Default)]
pub struct Script {
    pub statements: Vec<String>,
    names: usize,
    /// The statements that fill the list `kept` before a timer starts. `None` where nothing is timed.
    preparation: Option<Vec<String>>,
    assertions: Vec<Assertion>,
    /// How many results have been printed.
    results: usize,
}

impl Script {
    pub fn keeping_constants() -> Self {
        Self { preparation: Some(Vec::new()), ..Self::default() }
    }

    pub fn asserting(assertions: &[Assertion]) -> Self {
        Self { assertions: assertions.to_vec(), ..Self::default() }
    }

    pub fn preparation(&self) -> &[String] {
        self.preparation.as_deref().unwrap_or_default()
    }

    /// Evaluates the expression before the timer starts, and returns where its value is.
    pub fn keep(&mut self, expression: &str) -> String {
        let statements = self.preparation.get_or_insert_default();
        statements.push(format!("let made = {expression}; kept.push(made);"));
        format!("kept[{}]", statements.len() - 1)
    }

    pub fn constant(&mut self, tensor: &Tensor) -> Result<String> {
        let expression = format!("session.constant_from({})?", tensor_literal(tensor)?);
        Ok(if self.preparation.is_some() { self.keep(&expression) + ".clone()" } else { expression })
    }

    pub fn fresh_names(&mut self, count: usize) -> Vec<String> {
        self.names += count;
        (self.names - count..self.names).map(|number| format!("v{number}")).collect()
    }

    /// Adds a statement that names each of the `count` results of the expression.
    pub fn bind_all(&mut self, expression: &str, count: usize) -> Vec<String> {
        if is_name(expression) {
            return vec![expression.to_owned()];
        }
        let names = self.fresh_names(count);
        let pattern = if count == 1 { names[0].clone() } else { format!("({})", names.join(", ")) };
        self.statements.push(format!("let {pattern} = {expression};"));
        names
    }

    pub fn bind(&mut self, expression: &str) -> String {
        self.bind_all(expression, 1).remove(0)
    }

    pub fn print(&mut self, name: &str, dtype: DType) {
        let element = element_type(dtype);
        self.statements
            .push(format!(r#"println!("{{:?}}", session.duplicate_value(&{name})?.as_slice::<{element}>()?);"#));
        let parts = if element.starts_with("Complex") { "x.re as f64, x.im as f64" } else { "*x as f64, 0.0" };
        let elements = format!("session.duplicate_value(&{name})?.as_slice::<{element}>()?");
        self.assert_result(|_| format!("{elements}.iter().map(|x| Complex::new({parts})).collect()"));
    }

    pub fn print_absence(&mut self) {
        self.statements.push(r#"println!("tenferro finds no dependence, so this derivative is zero");"#.into());
        self.assert_result(|size| format!("vec![Complex::new(0.0, 0.0); {size}]"));
    }

    /// Adds the assertions on the next result. `elements` gives an expression for them, from their right number.
    fn assert_result(&mut self, elements: impl Fn(usize) -> String) {
        let own: Vec<_> = self.assertions.iter().filter(|each| each.result == self.results).collect();
        self.results += 1;
        let Some(first) = own.first() else { return };
        let size = first.shape.iter().product();
        self.statements.push(format!("let got: Vec<Complex<f64>> = {};", elements(size)));
        self.statements.push(format!("assert_eq!(got.len(), {size});"));
        for each in own {
            let at = |index: &[usize]| index.iter().zip(&each.shape).fold(0, |place, (i, extent)| place * extent + i);
            let mut got = format!("got[{}]", at(&each.index));
            if each.hermitian {
                let mut mirror = each.index.clone();
                mirror.swap(each.index.len() - 2, each.index.len() - 1);
                got = format!("({got} + got[{}].conj()) / 2.0", at(&mirror));
            }
            let ([re, im], tolerance) = (each.right, each.tolerance);
            self.statements.push(format!(
                r#"assert!(({got} - Complex::new({re:?}, {im:?})).norm() <= {tolerance:.2e}, "got {{}}", {got});"#
            ));
        }
    }

    pub fn text(&self) -> String {
        format!(
            "{NEEDS}\n{IMPORTS}\n\npub fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{RUNTIME}\n    \
             runtime.with_eager_session(&mut tenferro_cpu::CpuEngine::serial(), |session| {{\n{}        Ok(())\n    }})\n}}\n",
            indented(&self.statements, 2)
        )
    }
}

pub fn is_name(word: &str) -> bool {
    word.strip_prefix('v').is_some_and(|number| number.parse::<usize>().is_ok())
}

pub fn indented(statements: &[String], depth: usize) -> String {
    let margin = "    ".repeat(depth);
    statements.iter().flat_map(|statement| [&margin, statement, "\n"]).collect()
}

pub fn element_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        DType::I32 => "i32",
        DType::I64 => "i64",
        DType::F32 => "f32",
        DType::F64 => "f64",
        DType::C32 => "Complex<f32>",
        _ => "Complex<f64>",
    }
}

fn with_named_limits(numbers: &str, float: &str) -> String {
    numbers.replace("inf", &format!("{float}::INFINITY")).replace("NaN", &format!("{float}::NAN"))
}

/// An argument of a call: a number, a variant, a list of axes, or a configuration that owns its lists.
pub fn literal(argument: &dyn Debug) -> String {
    let text = format!("{argument:?}");
    if text.starts_with("DotGeneralConfig") {
        text.replace(']', "].as_slice().into()")
    } else if text.contains('{') {
        text.replace('[', "vec![")
    } else {
        let typed = with_named_limits(&text, "f64").replace(']', "_usize][..]");
        typed.replace("[_usize]", "[0_usize; 0]").replacen('[', "&[", 1)
    }
}

pub fn tensor_literal(tensor: &Tensor) -> Result<String> {
    let elements = match tensor.dtype() {
        DType::Bool => format!("{:?}", tensor.as_slice::<bool>()?),
        DType::I32 => format!("{:?}", tensor.as_slice::<i32>()?),
        DType::I64 => format!("{:?}", tensor.as_slice::<i64>()?),
        DType::F32 => with_named_limits(&format!("{:?}", tensor.as_slice::<f32>()?), "f32"),
        DType::F64 => with_named_limits(&format!("{:?}", tensor.as_slice::<f64>()?), "f64"),
        DType::C32 => with_named_limits(&format!("{:?}", tensor.as_slice::<Complex32>()?), "f32"),
        _ => with_named_limits(&format!("{:?}", tensor.as_slice::<Complex64>()?), "f64"),
    };
    let (shape, element) = (tensor.shape(), element_type(tensor.dtype()));
    Ok(format!("Tensor::from_vec_col_major(Vec::<usize>::from({shape:?}), Vec::<{element}>::from({elements}))?"))
}

fn references(names: &[Rc<String>]) -> impl Iterator<Item = String> {
    names.iter().map(|name| format!("&{name}"))
}

pub fn list(names: &[Rc<String>]) -> String {
    format!("&[{}]", references(names).collect::<Vec<_>>().join(", "))
}

/// A call of a method of the eager session.
pub fn method(name: &str, operands: &[Rc<String>], arguments: &[&dyn Debug]) -> String {
    let all: Vec<_> = references(operands).chain(arguments.iter().map(|argument| literal(argument))).collect();
    format!("session.{name}({})?", all.join(", "))
}
