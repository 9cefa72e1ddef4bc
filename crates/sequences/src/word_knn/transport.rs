//! The transportation problem, solved exactly by successive shortest paths.
//!
//! Prices `u` and `v` keep `cost[i][j] - u[i] - v[j] ≥ 0` throughout, so `Σ supply·u + Σ demand·v` is always a lower
//! bound. It starts at or above the relaxed Word Mover's Distance and rises to the least cost.

/// The least cost of moving `supply` to `demand`, which have equal sums, or `None` once it is known to pass `limit`.
/// `costs` has a row for each supply.
pub(super) fn least_cost(supply: &[u64], demand: &[u64], costs: &[f64], limit: f64) -> Option<f64> {
    let width = demand.len();
    if width == 0 {
        return Some(0.0);
    }
    let mut v = vec![f64::INFINITY; width];
    for row in costs.chunks(width) {
        v.iter_mut().zip(row).for_each(|(least, &cost)| *least = cost.min(*least));
    }
    let slack = |row: &[f64]| row.iter().zip(&v).map(|(cost, v)| cost - v).fold(f64::INFINITY, f64::min);
    let u: Vec<f64> = costs.chunks(width).map(slack).collect();
    let worth = |masses: &[u64], prices: &[f64]| masses.iter().zip(prices).map(|(&a, b)| a as f64 * b).sum::<f64>();
    let passes = |u: &[f64], v: &[f64]| worth(supply, u) + worth(demand, v) > limit;
    if passes(&u, &v) {
        return None;
    }

    let mut plan = TransportPlan {
        costs,
        flows: vec![0; costs.len()],
        wanted: demand.into(),
        sources: vec![None; u.len()],
        sinks: vec![Sink::default(); width],
        u,
        v,
    };
    let mut order: Vec<usize> = (0..supply.len()).collect();
    // The large supplies raise the bound soonest.
    order.sort_by_key(|&source| std::cmp::Reverse(supply[source]));
    for source in order {
        let mut left = supply[source];
        while left > 0 {
            let sink = plan.search(source);
            if passes(&plan.u, &plan.v) {
                return None;
            }
            left -= plan.send(source, sink, left);
        }
    }
    Some(worth(&plan.flows, costs))
}

struct TransportPlan<'a> {
    costs: &'a [f64],
    flows: Vec<u64>,
    /// The demand that is not yet met.
    wanted: Vec<u64>,
    u: Vec<f64>,
    v: Vec<f64>,
    /// For a source that the last search reached, its distance and the sink that it was reached from.
    sources: Vec<Option<(f64, usize)>>,
    sinks: Vec<Sink>,
}

#[derive(Clone, Copy, Default)]
struct Sink {
    distance: f64,
    from: usize,
    settled: bool,
}

impl TransportPlan<'_> {
    /// Dijkstra's search from `start` to the nearest sink that wants more. The prices then make that path free.
    fn search(&mut self, start: usize) -> usize {
        let width = self.sinks.len();
        self.sources.fill(None);
        self.sinks.fill(Sink { distance: f64::INFINITY, from: start, settled: false });
        self.reach(start, 0.0, 0);
        let (end, length) = loop {
            let open = self.sinks.iter().enumerate().filter(|(_, sink)| !sink.settled);
            let (nearest, &Sink { distance, .. }) =
                open.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance)).expect("supply and demand are equal");
            if self.wanted[nearest] > 0 {
                break (nearest, distance);
            }
            self.sinks[nearest].settled = true;
            for source in 0..self.sources.len() {
                if self.flows[source * width + nearest] > 0 && self.sources[source].is_none() {
                    self.reach(source, distance, nearest);
                }
            }
        };
        for (u, reached) in self.u.iter_mut().zip(&self.sources) {
            *u += reached.map_or(0.0, |(distance, _)| length - distance);
        }
        for (v, sink) in self.v.iter_mut().zip(&self.sinks).filter(|(_, sink)| sink.settled) {
            *v -= length - sink.distance;
        }
        end
    }

    fn reach(&mut self, source: usize, distance: f64, from: usize) {
        self.sources[source] = Some((distance, from));
        let costs = &self.costs[source * self.sinks.len()..];
        for ((sink, cost), v) in self.sinks.iter_mut().zip(costs).zip(&self.v) {
            let through = distance - self.u[source] + cost - v;
            if through < sink.distance && !sink.settled {
                (sink.distance, sink.from) = (through, source);
            }
        }
    }

    /// Sends as much of `most` as the last search's path takes, and returns how much that is.
    fn send(&mut self, start: usize, end: usize, most: u64) -> u64 {
        let (width, sinks, sources) = (self.sinks.len(), &self.sinks, &self.sources);
        // Each sink on the path gains from one source, which gives that much less to the sink before.
        let before = |&sink: &usize| Some(sources[sinks[sink].from].filter(|_| sinks[sink].from != start)?.1);
        let path =
            || std::iter::successors(Some(end), before).map(|sink| (sinks[sink].from * width, sink, before(&sink)));
        let undone = path().filter_map(|(row, _, before)| Some(self.flows[row + before?]));
        let amount = undone.fold(most.min(self.wanted[end]), u64::min);
        for (row, sink, before) in path() {
            self.flows[row + sink] += amount;
            before.inspect(|before| self.flows[row + before] -= amount);
        }
        self.wanted[end] -= amount;
        amount
    }
}

#[test]
fn the_cost_is_the_least_over_all_ways_to_pair_the_units() {
    use rand::RngExt;
    fn best(from: &[usize], to: &[usize], costs: &[f64]) -> f64 {
        let Some((first, rest)) = from.split_first() else { return 0.0 };
        let pair = |at: usize| costs[first * 4 + to[at]] + best(rest, &[&to[..at], &to[at + 1..]].concat(), costs);
        (0..to.len()).map(pair).fold(f64::INFINITY, f64::min)
    }
    let mut rng = kinless_core::Seed(0).rng();
    for _ in 0..200 {
        let [from, to] = [3, 4].map(|places| Vec::from_iter((0..6).map(|_| rng.random_range(0..places))));
        let costs: Vec<f64> = (0..12).map(|_| f64::from(rng.random_range(0..9_u8))).collect();
        let masses = |units: &[usize], places| {
            Vec::from_iter((0..places).map(|place| units.iter().filter(|&&unit| unit == place).count() as u64))
        };
        let (supply, demand, least) = (masses(&from, 3), masses(&to, 4), best(&from, &to, &costs));
        assert_eq!(least_cost(&supply, &demand, &costs, least), Some(least));
        assert_eq!(least_cost(&supply, &demand, &costs, least - 0.5).filter(|_| least > 0.0), None);
    }
}
