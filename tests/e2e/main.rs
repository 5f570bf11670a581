//! The end-to-end tests, in one binary so that they link once.

mod by_hand;
mod capture;
mod commands;
mod config;
mod example;
mod index;
mod maven;
mod partial_runs;
mod scenarios;
mod shop;
mod windows;
