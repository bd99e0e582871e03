//! Where each axis of a program's value lies in the column-major tensor that holds it.

/// The program's axes in tenferro's order, fastest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout(Vec<usize>);

impl Layout {
    pub fn new(axes: impl IntoIterator<Item = usize>) -> Self {
        Self(axes.into_iter().collect())
    }

    /// The same bytes as the row-major value.
    pub fn reversed(rank: usize) -> Self {
        Self::new((0..rank).rev())
    }

    /// Rows, columns, then the batch: what tenferro's linear algebra takes. `reversed` holds the transposed matrices.
    pub fn matrices(rank: usize) -> Self {
        let mut layout = Self::reversed(rank);
        if rank >= 2 {
            layout.0.swap(0, 1);
        }
        layout
    }

    pub fn axes(&self) -> &[usize] {
        &self.0
    }

    /// tenferro's number for one of the program's axes.
    pub fn position(&self, axis: usize) -> usize {
        self.0.iter().position(|&held| held == axis).expect("assay has validated every axis")
    }

    pub fn positions(&self, axes: &[usize]) -> Vec<usize> {
        axes.iter().map(|&axis| self.position(axis)).collect()
    }

    /// Puts a list with an entry per axis, such as a shape, in tenferro's order.
    pub fn arrange<T: Copy>(&self, per_axis: &[T]) -> Vec<T> {
        self.0.iter().map(|&axis| per_axis[axis]).collect()
    }

    /// The layout that is left when `dropped` axes go and the others close ranks.
    pub fn without(&self, dropped: &[usize]) -> Self {
        let kept = self.0.iter().filter(|axis| !dropped.contains(axis));
        Self::new(kept.map(|&axis| axis - dropped.iter().filter(|&&gone| gone < axis).count()))
    }

    /// The layout of an operand that broadcasts to this one from a lower rank.
    pub fn of_last(&self, rank: usize) -> Self {
        self.without(&Vec::from_iter(0..self.0.len() - rank))
    }

    /// Whether both layouts put the elements of `shape` in one order.
    pub fn same_bytes(&self, other: &Self, shape: &[usize]) -> bool {
        let moves = |axis: &&usize| shape[**axis] != 1;
        self.0.iter().filter(moves).eq(other.0.iter().filter(moves))
    }

    /// The distance in elements between neighbours along each of the program's axes.
    pub fn strides(&self, shape: &[usize]) -> Vec<usize> {
        let mut strides = vec![0; shape.len()];
        let mut stride = 1;
        for &axis in &self.0 {
            strides[axis] = stride;
            stride *= shape[axis];
        }
        strides
    }

    /// The layout in which a row-major reshape from `from` to `to` moves no element, if there is one.
    pub fn reshaped(&self, from: &[usize], to: &[usize]) -> Option<Self> {
        if from.contains(&0) || self.same_bytes(&Self::reversed(from.len()), from) {
            return Some(Self::reversed(to.len()));
        }
        // A run is a stretch of adjacent axes that is row-major within itself: (length, stride of its last axis).
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for (&size, stride) in from.iter().zip(self.strides(from)).filter(|(size, _)| **size != 1) {
            match runs.last_mut() {
                Some(run) if run.1 == size * stride => *run = (run.0 * size, stride),
                _ => runs.push((size, stride)),
            }
        }
        let mut strides = vec![usize::MAX; to.len()];
        for (axis, &size) in to.iter().enumerate().rev().filter(|(_, size)| **size != 1) {
            let (length, stride) = runs.pop().filter(|(length, _)| length % size == 0)?;
            strides[axis] = stride;
            if length > size {
                runs.push((length / size, stride * size));
            }
        }
        let mut layout = Self::reversed(to.len());
        layout.0.sort_by_key(|&axis| strides[axis]);
        Some(layout)
    }
}

#[cfg(test)]
mod tests {
    use super::Layout;

    /// The place in memory of each element, in row-major order.
    fn places(layout: &Layout, shape: &[usize]) -> Vec<usize> {
        shape.iter().zip(layout.strides(shape)).fold(vec![0], |places, (&size, stride)| {
            places.iter().flat_map(|place| (0..size).map(move |index| place + index * stride)).collect()
        })
    }

    fn all_layouts(rank: usize) -> Vec<Layout> {
        let digits = |code: usize| Layout::new((0..rank).map(|digit| code / rank.pow(digit as u32) % rank));
        let uses_every_axis = |layout: &Layout| (0..rank).all(|axis| layout.axes().contains(&axis));
        (0..rank.pow(rank as u32)).map(digits).filter(uses_every_axis).collect()
    }

    #[test]
    fn a_reshape_is_free_exactly_where_some_layout_keeps_every_element_in_place() {
        let shapes: [&[usize]; 8] =
            [&[24], &[4, 6], &[6, 4], &[2, 3, 4], &[2, 2, 6], &[4, 1, 6], &[2, 2, 3, 2], &[1, 12, 2, 1]];
        for (from, to) in shapes.iter().flat_map(|from| shapes.iter().map(move |to| (from, to))) {
            for layout in all_layouts(from.len()) {
                let keeps_places = |result: &Layout| places(result, to) == places(&layout, from);
                match layout.reshaped(from, to) {
                    Some(result) => assert!(keeps_places(&result), "{layout:?} {from:?} {to:?}"),
                    None => assert!(!all_layouts(to.len()).iter().any(keeps_places), "{layout:?} {from:?} {to:?}"),
                }
            }
        }
    }
}
