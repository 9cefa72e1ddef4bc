//! A table on the page.

use maud::{Output, ToHtml, html};

use super::{Column, Gauge, Table};

impl ToHtml for Gauge {
    fn append_html_to(&self, output: &mut Output) {
        let span = |from: f64, to: f64| format!("left:{:.1}%;width:{:.1}%", 100.0 * from, 100.0 * (to - from));
        output.push(html! { span aria-hidden="true" {
            @match *self {
                Self::Bar(share) => { i.track {} i.bar style=(span(0.0, share)) {} }
                Self::Whisker { low, value, high, zero } => {
                    @if let Some(zero) = zero { i.zero style=(span(zero, zero)) {} }
                    i.whisker style=(span(low, high)) {}
                    i.dot style=(span(value, value)) {}
                }
            }
        } });
    }
}

impl ToHtml for Table {
    fn append_html_to(&self, output: &mut Output) {
        let gauged: Vec<bool> =
            self.columns.iter().map(|it| it.cells.iter().any(|cell| cell.gauge.is_some())).collect();
        let longest_tail =
            |column: &Column| column.cells.iter().map(|cell| cell.tail().chars().count()).max().unwrap_or(0);
        let longest_tails: Vec<usize> = self.columns.iter().map(longest_tail).collect();
        let columns = || self.columns.iter().zip(gauged.iter().copied());
        let cell = |column: &Column, row: usize, longest: usize| {
            let (cell, tail) = (&column.cells[row], column.cells[row].tail());
            html! { td.number[column.numeric] {
                @if cell.bold { b { (cell.text) } } @else { (cell.text) }
                // Equal room for the intervals keeps the figures under each other.
                @if column.numeric && longest > 0 {
                    " " small style={ "--letters:" (longest) } { (tail) }
                } @else if !tail.is_empty() {
                    " " small { (tail) }
                }
            } }
        };
        output.push(html! { @if self.rows() > 0 { figure.table {
            div.scroll { table {
                thead { tr { @for (column, gauged) in columns() {
                    th.number[column.numeric] scope="col" title=(column.meaning) { (column.heading) }
                    @if gauged { td.gauge {} }
                } } }
                tbody { @for row in 0..self.rows() {
                    tr.reference[row >= self.results()] data-entry=[self.entries.get(row)] {
                        @for ((column, gauged), &longest) in columns().zip(&longest_tails) {
                            (cell(column, row, longest))
                            @if gauged { td.gauge { @if let Some(gauge) = column.cells[row].gauge { (gauge) } } }
                        }
                    }
                } }
            } }
            figcaption {
                (self.caption.text(""))
                dl.glossary { @for (headings, meaning) in self.glossary() { div { dt { (headings) } " " dd { (meaning) } } } }
            }
        } } });
    }
}
