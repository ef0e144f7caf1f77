//! Binding `concat` and `merge`: every input is brought to the same columns and types.

use spillway_engine::expr::unified;
use spillway_page::Result;
use spillway_page::record::Layout;

use super::Binder;
use crate::planner::logical::{Ids, Union};
use crate::planner::physical::Action;
use crate::planner::scope::Slot;

impl Binder<'_> {
    pub(super) fn union(&mut self, union: &Union, needed: &Ids) -> Result<()> {
        let others = union.others.iter().map(|other| self.branch(other));
        let mut others = others.collect::<Result<Vec<_>>>()?;
        let mut inputs: Vec<_> = std::iter::once(&mut *self).chain(&mut others).collect();
        let step = if union.order.is_empty() { "concat" } else { "merge" };
        let (mut outputs, mut slots) = (vec![Vec::new(); inputs.len()], Vec::new());
        for (output, columns) in &union.columns {
            let values =
                inputs.iter().zip(columns).map(|(input, column)| input.scope.column(column));
            let values = unified(step, values.collect())?;
            let nullable = values.iter().any(|value| value.nullable);
            slots.push(Slot { nullable, ..Slot::of(output.id, &values[0]) });
            outputs
                .iter_mut()
                .zip(values)
                .for_each(|(own, value)| own.push((output.id, None, value)));
        }
        let mut key = Vec::new();
        for (input, outputs) in inputs.iter_mut().zip(outputs) {
            input.project(outputs);
            key = input.sort_key(&union.order);
        }
        let others = others.into_iter().map(|other| other.physical).collect();
        let types = self.scope.types();
        self.scope = slots.into_iter().collect();
        if key.is_empty() {
            self.act(Action::Concat(others));
        } else {
            let kept = self.scope.positions_of(needed);
            self.scope = self.scope.narrowed(kept.clone()).collect();
            self.act(Action::Merge { others, layout: Layout::new(types, key, kept) });
        }
        Ok(())
    }
}
