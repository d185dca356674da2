use super::*;

fn informed() -> Vec<(&'static str, Box<dyn Search>)> {
    let genetic = |local| Box::new(Genetic { operators: Operators::Heuristic, local });
    vec![
        ("ga", genetic(false)),
        ("ga with local search", genetic(true)),
        ("sa", Box::new(Annealing { local: false })),
        ("sa with local search", Box::new(Annealing { local: true })),
        ("pso", Box::new(Swarm)),
        ("avm", Box::new(Avm)),
    ]
}

const GENES: [Gene; 2] = [Gene { low: -1e6, high: 1e6, decimals: 0 }, Gene { low: 0.0, high: 10.0, decimals: 2 }];

fn bowl(genome: &[f64]) -> f64 {
    assert!(GENES.iter().zip(genome).all(|(gene, &x)| gene.snap(x) == x), "{genome:?} is outside the domain");
    let distance = (genome[0] - 4711.0).abs() + (genome[1] - 2.25).abs();
    distance / (distance + 1000.0)
}

#[test]
fn every_informed_search_finds_a_needle_that_random_search_misses() {
    for seed in 0..5 {
        for (name, search) in informed() {
            assert_eq!(minimise(&*search, &GENES, || bowl, 100_000, seed, &()).genome, [4711.0, 2.25], "{name}");
        }
    }
    let blind = minimise(&Random, &GENES, || bowl, 50_000, 0, &());
    assert!(blind.fitness > 0.0 && blind.evaluations == 50_000);
}

#[test]
fn operators_that_cut_assemble_a_sequence() {
    let genes = [Gene::whole(0.0, 5.0); 12];
    let wrong = |genome: &[f64]| genome.iter().filter(|&&gene| gene != 3.0).count() as f64;
    for operators in [Operators::OnePoint, Operators::MultiPoint] {
        assert_eq!(minimise(&Genetic { operators, local: false }, &genes, || wrong, 20_000, 0, &()).fitness, 0.0);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let genes = [Gene::whole(0.0, 1e6)];
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let best = pool.install(|| minimise(&Random, &genes, || |x: &[f64]| x[0] % 200_000.0, 2_000_000, 1, &()));
        (best.genome, best.evaluations)
    };
    assert!(on(1).1 > 20_000);
    assert_eq!(on(1), on(5));
}

#[test]
fn a_descent_crosses_plateaus_in_logarithmic_time() {
    let (genes, mut stairs) = ([Gene::whole(0.0, 1e12)], |x: &[f64]| ((x[0] / 1000.0).floor() - 987_654.0).abs());
    let mut trial = Trial::new(&genes, 400, &mut stairs);
    assert!(descend(&mut trial, &mut [0.0], 987_654.0).is_err());
    assert_eq!(trial.best.fitness, 0.0);
}
