//! The views in which an input can reach tenferro.

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Transposed,
    Strided,
    Offset,
}

impl View {
    /// Of the slice along the program's last axis.
    pub fn start_and_step(self) -> (usize, usize) {
        match self {
            Self::Transposed => (0, 1),
            Self::Strided => (0, 2),
            Self::Offset => (1, 1),
        }
    }

    pub fn shape_behind(self, shape: &[usize]) -> Vec<usize> {
        let (start, step) = self.start_and_step();
        let (last, others) = shape.split_last().expect("a view has an axis");
        [others, &[start + step * last]].concat()
    }

    /// The row-major place of each element of the view in the tensor behind it.
    pub fn places(self, shape: &[usize]) -> impl Iterator<Item = usize> {
        let ((start, step), length) = (self.start_and_step(), shape[shape.len() - 1]);
        (0..shape.iter().product()).map(move |at: usize| start * (at / length + 1) + step * at)
    }
}
