//! Tests that call a traced service.

use super::{Service, built};
use br_tests::free_port;

const GOALS: &[&str] = &["test-compile", "failsafe:integration-test"];

#[test]
#[ignore]
fn a_test_that_calls_a_traced_service_is_selected_by_its_code() {
    let mut project = built();
    project.variables.insert("SERVICE_PORT".into(), free_port().to_string());
    let service = Service::start(&project, "shop", 0);
    project.run(GOALS).succeeds().runs(&["one", "two", "rate", "rateAgain", "alone"]);
    project.run(GOALS).succeeds().runs(&[]);

    // What a service with the old code does is no evidence for the new.
    project.replace("src/main/java/traced/Rates.java", "return 7;", "return 9;");
    project.run(GOALS).succeeds().runs(&["rate", "rateAgain"]);
    drop(service);
    let _service = Service::start(&project, "shop", 0);
    project.run(GOALS).succeeds().runs(&["rate", "rateAgain"]);

    project.write("src/main/resources/service.properties", "a=b");
    project.run(GOALS).succeeds().runs(&["one", "two", "rate", "rateAgain"]);
}
