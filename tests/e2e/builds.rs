//! The build tools, and the commands that set br-select up for them.

mod doctor;
mod gradle;
mod init;
mod surefire;
