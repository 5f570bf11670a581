//! A tester's way through the pages, in Chromium, on the example. Each page is saved in `target/tmp/serve`.

use super::server::{Running, Server, until};
use super::shop::add_branch;
use crate::coverage::browser::Browser;
use br_tests::free_port;
use br_tests::{Project, copy_folder};
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const PRICES: &str = "src/main/java/orders/Prices.java";

struct Tester(Browser);

impl Tester {
    /// Null while a page is being replaced.
    fn run(&mut self, script: &str) -> Value {
        let answer = self.0.try_call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}));
        assert!(answer["result"]["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["result"]["value"].clone()
    }

    fn load(&mut self, script: &str) {
        self.run(&format!("window.isOld = true; {script}"));
        until("the next page is there", || self.run("!window.isOld && document.readyState") == "complete");
    }

    fn open(&mut self, url: &str) {
        self.load(&format!("location.href = {}", json!(url)));
    }

    fn fill(&mut self, fields: &[(&str, &str)]) {
        for (name, value) in fields {
            self.run(&format!("document.querySelector('[name={name}]:not([type=hidden])').value = {}", json!(value)));
        }
    }

    fn press(&mut self, text: &str) {
        self.load(&format!(
            "[...document.querySelectorAll('a, button')].find(each => each.innerText == {}).click()",
            json!(text)
        ));
    }

    /// Waits for the texts, since a page may reload itself, and takes a picture.
    #[track_caller]
    fn sees(&mut self, picture: &str, texts: &[&str]) {
        let mut text = String::new();
        until("the page stays", || {
            let page = self.run("document.readyState == 'complete' && [document.body.innerText, !!document.querySelector('[http-equiv]')]");
            text = page[0].as_str().unwrap_or_default().into();
            page[1] == false || texts.iter().all(|part| text.contains(part))
        });
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("serve");
        let file = std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::File::create(folder.join(format!("{picture}.png"))));
        let taken = self.0.try_call("Page.captureScreenshot", json!({}));
        let mut decoder =
            Command::new("base64").arg("--decode").stdin(Stdio::piped()).stdout(file.unwrap()).spawn().unwrap();
        decoder
            .stdin
            .take()
            .unwrap()
            .write_all(taken["result"]["data"].as_str().unwrap_or_default().as_bytes())
            .unwrap();
        decoder.wait().unwrap();
        assert!(texts.iter().all(|part| text.contains(part)), "{picture} lacks some of {texts:?}: {text}");
    }
}

fn example() -> Project {
    let project = Project::empty("orders");
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/services/orders"), &project.root);
    project.git(&["init", "--initial-branch=main"]);
    project.commit();
    add_branch(&project, "member-discount", PRICES, &project.read(PRICES).replace("95", "90"));
    add_branch(&project, "broken", PRICES, &project.read(PRICES).replace("95", "percent"));
    project.maven(&["package", "-Dmaven.test.skip"]).succeeds();
    project
}

#[test]
#[ignore]
fn from_an_empty_server_to_a_comment_on_the_code_of_a_failed_case() {
    let (project, port) = (example(), free_port());
    let target = format!("http://127.0.0.1:{port}");
    // The example's own address stands for the temporary folder.
    let (address, alias) = ("https://git.example/shop/orders.git", format!("url.{}.insteadOf", project.root.display()));
    project.git(&["config", "--global", &alias, address]);
    let server =
        Server::start(&project, &["--allow-target", &target, "--allow-repository", address, "--build-env=MAVEN_OPTS"]);
    let mut tester = Tester(Browser::start(&project.outside("profile")));

    tester.open(&server.url);
    tester.sees("sign-in", &["Your name"]);
    tester.fill(&[("name", "Tester"), ("token", &server.token)]);
    tester.press("Sign in");
    tester.sees("analyses-empty", &["Nothing has been analysed"]);
    tester.press("Services");
    tester.sees("services-empty", &["No service has connected"]);
    let mut java = server.traced_java(&project, "service=orders,instance=staging,build=1.4.0");
    java.args(["-jar", "target/orders-1.jar"])
        .env("ORDERS_PORT", port.to_string())
        .env("STOCK_PORT", free_port().to_string());
    let log = std::fs::File::create(project.outside("orders.log")).unwrap();
    let _orders = Running(java.stdout(log).spawn().unwrap());
    until("the service starts", || {
        std::fs::read_to_string(project.outside("orders.log")).unwrap().contains("Started Orders")
    });
    tester.sees("services", &["orders", "Connected"]);

    tester.open(&format!("{}/cases", server.url));
    tester.sees("cases-empty", &["There is no case yet"]);
    for (id, title, tier) in
        [("gold-price", "A gold member sees 20% off", 2), ("member-price", "A member sees 5% off", 1)]
    {
        tester.press("Cases");
        tester.run("document.querySelector('details').open = true");
        let steps = "Sign in as a member, and open the lamp.";
        tester.fill(&[
            ("id", id),
            ("title", title),
            ("steps", steps),
            ("link", &format!("https://tracker.example/{id}")),
        ]);
        tester.press("Add the case");
        tester.sees("case-new", &["not recorded yet"]);
        tester.press("Start recording");
        tester.sees("case-recording", &["Go through the case"]);
        let [link, back] = ["document.querySelector('.entry').href", "location.href"].map(|script| tester.run(script));
        tester.open(&format!("{}orders/price/lamp?tier={tier}", link.as_str().unwrap()));
        // The recorded service's page is on the same host, and has the tester's cookie sent for it.
        let form = format!("<form method=post action={}/case/remove><input name=id value={id}>", server.url);
        tester.load(&format!("document.body.innerHTML = '{form}'; document.forms[0].submit()"));
        tester.sees("refusal", &["Requests from other sites are refused"]);
        tester.open(back.as_str().unwrap());
        tester.press("Stop and keep");
        tester.sees("case", &["GET /orders/price/lamp", "Prices.cents"]);
    }
    tester.press("Cases");
    tester.sees("cases", &["gold-price", "member-price"]);

    tester.press("Analyses");
    tester.fill(&[("branch", "broken")]);
    tester.press("Analyse");
    tester.sees("progress", &["Building", "Cancel"]);
    tester.sees("failed-build", &["the build failed", "cannot find symbol"]);
    tester.press("Analyses");
    tester.fill(&[("branch", "member-discount")]);
    tester.press("Analyse");
    tester
        .sees("result", &["1 / 2", "member-price", "GET /orders/gift/{item}", "untested", "does not run this branch"]);
    tester.fill(&[("note", "The lamp shows 10% off.")]);
    tester.press("Fail");
    tester.sees("checklist", &["Failed 1"]);

    tester.press(&format!("{PRICES}:16"));
    assert!(tester.run("document.querySelector(':target').innerText").as_str().unwrap().contains("listed * 90 / 100"));
    tester.press("16");
    tester.fill(&[("text", "The requirement says 5%, not <b>10%</b>.")]);
    tester.sees("comment", &["The lamp shows 10% off.", "▶+"]);
    tester.press("Comment");
    tester.sees("code", &["The requirement says 5%, not <b>10%</b>."]);
    tester.press("Changed code and coverage");
    tester.sees("coverage", &["Changed lines covered: 0.0% (0/1)", "Prices.java:16"]);
    tester.press("中文");
    tester.press("用例与接口");
    tester.sees("chinese", &["推荐用例", "受影响的接口"]);
    tester.press("分析");
    tester.sees("analyses", &["已完成", "失败"]);
}
