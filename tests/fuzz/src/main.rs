//! Mutates real inputs at random, and stops at the first that makes a parser panic or take too long.

mod targets;

use clap::Parser;
use fastrand::Rng;
use std::panic::catch_unwind;
use std::time::{Duration, Instant};
use targets::Target;

/// Far above what any sound input of these sizes takes.
const SLOW: Duration = Duration::from_secs(5);

#[derive(Parser)]
struct Arguments {
    target: Target,
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() {
    let (Arguments { target, seconds, seed }, started) = (Arguments::parse(), Instant::now());
    let (tried, accepted) = fuzz(target, seed, |_| started.elapsed().as_secs() < seconds);
    println!("{tried} inputs, of which {accepted} were accepted");
}

/// Returns how many inputs were tried, and how many of them the parser took.
fn fuzz(target: Target, seed: u64, goes_on: impl Fn(u64) -> bool) -> (u64, u64) {
    let (samples, mut random, mut tried, mut accepted) = (target.samples(), Rng::with_seed(seed), 0, 0);
    let mut last_accepted = samples[0].clone();
    while goes_on(tried) {
        // Building on an input that was taken gets past the first checks.
        let mut input =
            if random.bool() { last_accepted.clone() } else { samples[random.usize(..samples.len())].clone() };
        for _ in 0..1 << random.u8(..3) {
            let donor = &samples[random.usize(..samples.len())];
            mutate(&mut input, donor, &mut random);
        }
        let started = Instant::now();
        let Some(is_accepted) = catch_unwind(|| target.accepts(&input)).ok().filter(|_| started.elapsed() < SLOW)
        else {
            let kept = std::env::temp_dir().join(format!("br-fuzz-{target:?}-{seed}-{tried}"));
            std::fs::write(&kept, &input).expect("the temporary folder is writable");
            panic!("the input in {} failed after {:?}", kept.display(), started.elapsed());
        };
        (tried, accepted) = (tried + 1, accepted + u64::from(is_accepted));
        if is_accepted {
            last_accepted = input;
        }
    }
    (tried, accepted)
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    let mut piece = |length: usize| {
        let start = random.usize(..=length);
        let longest = 1 << random.u8(..8);
        start..length.min(start + random.usize(1..=longest))
    };
    let (own, foreign) = (piece(input.len()), &donor[piece(donor.len())]);
    match (random.u8(..12), input.get_mut(own.start)) {
        (0, _) => _ = input.drain(own),
        (1, _) => _ = input.splice(own.start..own.start, foreign.iter().copied()),
        (2, _) => input[own].iter_mut().zip(foreign).for_each(|(byte, other)| *byte = *other),
        (3, _) => input[own].iter_mut().take(random.usize(1..9)).for_each(|byte| *byte = 0xff),
        (4..=5, Some(byte)) => *byte = [0, 1, 0x7f, 0x80, 0xfb, 0xfc, 0xfd, 0xff][random.usize(..8)],
        (6..=7, Some(byte)) => *byte = byte.wrapping_add_signed(random.i8(-4..=4)),
        (8..=9, Some(byte)) => *byte ^= 1 << random.u8(..8),
        (_, Some(byte)) => *byte = random.u8(..),
        (_, None) => input.push(random.u8(..)),
    }
}

#[test]
fn each_parser_takes_some_mutants_and_refuses_others() {
    for (target, count) in
        [(Target::Class, 3000), (Target::Index, 1000), (Target::Exec, 20_000), (Target::Options, 20_000)]
    {
        let (tried, accepted) = fuzz(target, 1, |tried| tried < count);
        assert!(accepted > tried / 50 && accepted < tried, "{target:?}: {accepted} of {tried}");
    }
}
