//! Differential evolution. Each trial is a member of the population, moved towards the best one
//! and along the difference of two others. It replaces that member if it does better, so no
//! trial waits for a generation to end.

use std::collections::HashMap;
use tunerd::{Ledger, Outcome, Point, Space, Status, Strategy, options, random};

tunerd::export!(Evolution);

/// How often a trial that is invalid or already tried is bred again.
const ATTEMPTS: usize = 20;

struct Member {
    /// In the unit cube, where ranges, lists and permutations all look alike.
    position: Vec<f64>,
    loss: f64,
}

struct Evolution {
    space: Space,
    ledger: Ledger,
    size: usize,
    weight: f64,
    crossover: f64,
    hint: Option<Point>,
    /// The best comes first.
    population: Vec<Member>,
    /// The position that each pending trial competes with.
    parents: HashMap<Point, Vec<f64>>,
}

impl Evolution {
    fn pick(&self) -> &[f64] {
        &self.population[random::below(self.size)].position
    }

    fn breed(&self, parent: &[f64]) -> Point {
        let (best, a, b) = (&self.population[0].position, self.pick(), self.pick());
        let mut child = parent.to_vec();
        for (i, x) in child.iter_mut().enumerate() {
            if random::unit() < self.crossover {
                *x += self.weight * (best[i] - *x + a[i] - b[i]);
            }
        }
        self.space.decode(&child)
    }
}

impl Strategy for Evolution {
    fn start(space: Space) -> Self {
        let best_hint = tunerd::hints()
            .filter(|hint| hint.source == 0)
            .filter_map(|hint| Some((hint.loss?, hint.point)))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            ledger: Ledger::new(&space),
            space,
            size: options::count("population", 12, 4..=10_000),
            weight: options::number("weight", 0.7, 0.0..=2.0),
            crossover: options::number("crossover", 0.8, 0.0..=1.0),
            hint: best_hint.map(|(_, point)| point),
            population: Vec::new(),
            parents: HashMap::new(),
        }
    }

    fn ask(&mut self) -> Option<Point> {
        if let Some(hint) = self.hint.take().filter(|hint| self.ledger.take(hint)) {
            return Some(hint);
        }
        if self.population.len() < self.size {
            return self.ledger.take_random();
        }
        for _ in 0..ATTEMPTS {
            let parent = self.pick().to_vec();
            let child = self.breed(&parent);
            if self.ledger.take(&child) {
                self.parents.insert(child.clone(), parent);
                return Some(child);
            }
        }
        // The population has converged, or the constraints hem it in.
        self.ledger.take_near(&self.space.decode(&self.population[0].position))
    }

    fn tell(&mut self, outcome: Outcome) {
        self.ledger.take(&outcome.point);
        let parent = self.parents.remove(&outcome.point);
        let Status::Ok(loss) = outcome.status else {
            return;
        };
        if self.population.first().is_none_or(|best| loss < best.loss) {
            tunerd::log!("best loss {loss} at {:?}", outcome.point);
        }
        let member = Member { position: self.space.encode(&outcome.point), loss };
        if self.population.len() < self.size {
            self.population.push(member);
        } else {
            // A trial with no living parent competes with the worst member.
            let rival = (self.population.iter())
                .position(|member| Some(&member.position) == parent.as_ref())
                .unwrap_or(self.size - 1);
            if loss <= self.population[rival].loss {
                self.population[rival] = member;
            }
        }
        self.population.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    }
}
