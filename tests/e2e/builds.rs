//! The build tools, and the commands that set br-select up for them.

mod doctor;
mod gradle;
mod init;
mod surefire;

#[test]
#[ignore]
fn a_slice_of_the_matrix_passes() {
    br_tests::matrix::ROWS[..2].iter().for_each(br_tests::matrix::Row::check);
}
