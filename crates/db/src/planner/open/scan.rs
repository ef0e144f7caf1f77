//! Opening a plan's source.

use spillway_engine::expr::Expr;
use spillway_engine::{Source, once, project};
use spillway_formats::frames::frame_source;
use spillway_page::Result;
use spillway_page::record::KeyPart;
use spillway_store::read::{Lookup, Path};

use super::{Opener, Operator, Purpose, Rows};
use crate::input::Input;
use crate::planner::label::listed;
use crate::planner::physical::{Action, Label, Physical};
use crate::tables::TableInput;

impl Opener {
    pub(super) async fn scan(&self, plan: &mut Physical) -> Result<Rows> {
        let (operator, wanted) = (self.operator(), &plan.wanted);
        let (mut rows, algorithm, name) = match &self.inputs[plan.source] {
            Input::Table(input) => return self.scan_table(operator, input, plan).await,
            Input::File(file) => {
                file.inputs.keep(false);
                let sieve = std::mem::take(&mut plan.demand).into_sieve();
                let rows =
                    Rows::new(file.reader.scan_sifted(wanted, sieve), file.reader.estimate());
                (rows, file.format, listed(file.inputs.names()))
            }
            Input::Rows(source) => {
                let inlet = self.exchange.inlet(source.inlet);
                (
                    Rows::new(
                        frame_source(inlet, source.columns.clone(), wanted.clone()),
                        source.length,
                    ),
                    "rows",
                    "objects".into(),
                )
            }
            Input::Temp(temp, fields) => {
                let picked =
                    wanted.iter().map(|&at| (None, Expr::column(at, "", fields[at].ty, true)));
                let rows = Rows::new(
                    project(temp.tape.play(), picked.collect()),
                    Some(temp.tape.rows() as u64),
                );
                (
                    Rows { order: Rows::order_among(&temp.order, wanted), ..rows },
                    "temp",
                    "materialized rows".into(),
                )
            }
        };
        rows.algorithm = Some(algorithm);
        Ok(self.scanned(operator, rows, plan, || name))
    }

    async fn scan_table(
        &self,
        operator: Operator,
        input: &TableInput,
        plan: &mut Physical,
    ) -> Result<Rows> {
        let filters = plan.actions.iter().map_while(|(action, _)| match action {
            Action::Filter(condition) => Some(condition.clone()),
            _ => None,
        });
        let (context, wanted) = (&operator.opener.context, input.stored(&plan.wanted));
        let demand = std::mem::take(&mut plan.demand);
        let needs_order = demand.needs_order;
        let (view, path, is_presorted) =
            demand.choose(&self.context, input, &wanted, filters.collect()).await?;
        let key = input.table.definition.spec.key.iter().copied().map(KeyPart::ascending);
        let order = Rows::order_among(
            &key.filter(|_| needs_order && !is_presorted).collect::<Vec<_>>(),
            &wanted,
        );
        let source = match self.purpose {
            Purpose::Explain => once(None),
            _ => view.open(context, path.clone(), wanted, needs_order).await?,
        };
        let rows = Rows { order, is_presorted, ..Rows::new(source, Some(path.rows)) };
        Ok(self.scanned_table(operator, rows, plan, (input, &path)))
    }

    /// The rows of a plan on a table that have one of `keys`, which ascend without repeats.
    pub(super) async fn seek(
        &self,
        mut plan: Physical,
        lookup: &Lookup,
        keys: (Box<dyn Source>, u64),
    ) -> Result<Rows> {
        let input = self.looked_up(&plan);
        let (operator, count) = (self.operator(), keys.1);
        let view = std::mem::take(&mut plan.demand).into_view(&self.context, input)?;
        let (source, path) =
            view.seek(&operator.opener.context, lookup, keys, input.stored(&plan.wanted)).await?;
        let rows =
            self.scanned_table(operator, Rows::new(source, Some(count)), &plan, (input, &path));
        self.clone().apply_all(rows, plan.actions).await
    }

    fn scanned_table(
        &self,
        operator: Operator,
        mut rows: Rows,
        plan: &Physical,
        (input, path): (&TableInput, &Path),
    ) -> Rows {
        let (name, index) = (&input.table.definition.spec.name, path.index(&input.table));
        rows.algorithm = Some(match index {
            Some(_) => "index",
            None if path.is_whole(&input.table) => "table",
            None => "key",
        });
        self.scanned(operator, rows, plan, || {
            index.map_or_else(|| name.clone(), |index| format!("{name} by {index}"))
        })
    }

    fn scanned(
        &self,
        operator: Operator,
        mut rows: Rows,
        plan: &Physical,
        name: impl FnOnce() -> String,
    ) -> Rows {
        if self.purpose == Purpose::Run {
            return rows;
        }
        rows.source = self.unless_explaining(|| rows.source);
        let fields = self.inputs[plan.source].fields();
        let detail =
            format!("{} [{}]", name(), listed(plan.wanted.iter().map(|&at| &fields[at].name)));
        operator.show(rows, Label { operator: "scan", detail })
    }
}
