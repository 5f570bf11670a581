//! `br-select serve`: its pages in a browser, its API, what it refuses, and what outlasts a kill.

mod journey;
mod kills;
mod refusals;
mod server;
mod shop;
mod work;
