//! The views in which an input or a cotangent can reach tenferro.

use serde::Deserialize;

#[derive(Clone, Deserialize, PartialEq)]
#[serde(tag = "layout", rename_all = "lowercase")]
pub enum View {
    Transposed,
    Strided,
    Offset,
    Expanded { axes: Vec<usize> },
}

impl View {
    /// Of the slice along the program's last axis.
    pub fn start_and_step(&self) -> (usize, usize) {
        match self {
            Self::Transposed | Self::Expanded { .. } => (0, 1),
            Self::Strided => (0, 2),
            Self::Offset => (1, 1),
        }
    }

    pub fn shape_behind(&self, shape: &[usize]) -> Vec<usize> {
        if let Self::Expanded { axes } = self {
            return shape.iter().enumerate().map(|(axis, &size)| if axes.contains(&axis) { 1 } else { size }).collect();
        }
        let (start, step) = self.start_and_step();
        let (last, others) = shape.split_last().expect("a view has an axis");
        [others, &[start + step * last]].concat()
    }

    /// The row-major place of each element of the view in the tensor behind it.
    pub fn places(&self, shape: &[usize]) -> impl Iterator<Item = usize> {
        let ((start, step), behind) = (self.start_and_step(), self.shape_behind(shape));
        (0..shape.iter().product()).map(move |mut at: usize| {
            let (mut place, mut stride) = (start, 1);
            for axis in (0..shape.len()).rev() {
                let step = if axis + 1 == shape.len() { step } else { 1 };
                place += stride * step * (at % shape[axis] % behind[axis]);
                (at, stride) = (at / shape[axis], stride * behind[axis]);
            }
            place
        })
    }
}
