//! The end-to-end tests, in one binary so that they link once.

mod builds;
mod by_hand;
mod capture;
mod commands;
mod config;
mod coverage;
mod example;
#[cfg(unix)]
mod faults;
mod frameworks;
mod index;
mod libraries;
mod maven;
mod partial_runs;
mod replay;
mod scenarios;
mod serve;
mod services;
mod shop;
mod teams;
mod windows;
