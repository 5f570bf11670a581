//! A pipeline's work through the API, with markup in every text.

use super::server::{Server, send, until};
use super::shop::{self, PRICES};
use br_tests::Project;
use br_tests::free_port;
use serde_json::{Value, json};

const MARKUP: &str = "\"'></textarea></title><img src=x>";
const BRANCH: &str = "<img>$(touch${IFS}owned);'\"";
const JACOCO: &str = "org.jacoco:org.jacoco.agent:0.8.16:jar:runtime";

fn encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02x}")).collect()
}

fn recommended(server: &Server, analysis: &str) -> Vec<Value> {
    let checks = server.get(&format!("{analysis}/checks"));
    checks["items"].as_array().unwrap().iter().map(|check| check["recommended"]["id"].clone()).collect()
}

/// Has the project's servers trust a new certificate, and returns the options that make a JVM present it.
fn certificate(project: &mut Project) -> [String; 2] {
    let [store, public] = ["keys.p12", "public.pem"].map(|name| project.outside(name).display().to_string());
    let keys = ["-keystore", &store, "-storepass", "secret"];
    project
        .execute(
            "keytool",
            &[&["-genkeypair", "-keyalg", "EC", "-dname", "CN=shop", "-ext", "san=ip:127.0.0.1"], &keys[..]].concat(),
        )
        .exits(0);
    project.execute("keytool", &[&["-exportcert", "-rfc", "-file", &public], &keys[..]].concat()).exits(0);
    project.variables.insert("SSL_CERT_FILE".into(), public);
    [format!("-Djavax.net.ssl.keyStore={store}"), "-Djavax.net.ssl.keyStorePassword=secret".into()]
}

#[test]
fn cases_are_recorded_recommended_judged_and_measured_and_all_text_stays_text() {
    let (mut project, ports) = (shop::repository(BRANCH), [free_port(), free_port()]);
    let tools = format!("-DoutputDirectory={}", project.outside("tools").display());
    project.maven(&["dependency:copy", &format!("-Dartifact={JACOCO}"), "-Dmdep.stripVersion", &tools]).succeeds();
    let with_tls = certificate(&mut project);
    let [plain, secure] = [format!("http://127.0.0.1:{}", ports[0]), format!("https://127.0.0.1:{}", ports[1])];
    let options = [shop::BUILD, "--record-on=0.0.0.0", "--allow-target", &plain, "--allow-target", &secure];
    let mut server = Server::start(&project, &options);
    server.token = super::server::add_token(&project, &[MARKUP]);
    let [old, new] = [("main", "old"), (BRANCH, "new")].map(|(branch, folder)| shop::build(&project, branch, folder));
    let mut java = server.traced_java(&project, "service=<img>shop,instance=<img>old,build=<img>1");
    let _old = shop::deploy(&mut java, &old, ports[0]);
    let mut java = server.traced_java(&project, "service=<img>shop,instance=new");
    let _new = shop::deploy(java.args(with_tls), &new, ports[1]);
    until("both connect", || server.get("/api/services")[1]["is_connected"] == true);

    // Three recordings at once, of which one is against HTTPS.
    let (id, link) = (format!("=1+1/{MARKUP}"), format!("https://tracker.example/{MARKUP}"));
    server.post(
        "/api/cases",
        json!({"id": id, "title": format!("@{MARKUP}"), "steps": format!("-1\n{MARKUP}"), "link": link}),
    );
    ["silver", "other"].into_iter().for_each(|id| _ = server.post("/api/cases", json!({"id": id})));
    let keeps = [(&*id, &secure, 1), ("silver", &plain, 2), ("other", &plain, 3)];
    let keeps = keeps.map(|(case, target, tier)| shop::record(&server, case, target, tier));
    let twice = json!({"case": "other", "target": plain}).to_string();
    assert_eq!(server.send("POST", "/api/recordings", twice.as_bytes()).status(), 409);
    let mut pages = vec![server.page("/services")];
    keeps[..2].iter().for_each(|keep| assert_eq!(server.post(keep, json!({}))["services"], "<img>shop"));
    // What the services have reported of a recording outlasts the server.
    server.restart();
    server.post(&keeps[2], json!({}));
    assert_eq!(server.get("/api/cases/other")["requests"][0]["name"], "GET /3");

    let analysis = server.analyse(&project, BRANCH);
    assert_eq!(server.await_end(&analysis, "done")["base"], "main");
    assert_eq!(recommended(&server, &analysis), [&*id, "silver"]);
    let deployments = server.get(&analysis)["deployments"].clone();
    let differing = |name: &str| {
        deployments.as_array().unwrap().iter().find(|each| each["instance"] == name).unwrap()["differing"].clone()
    };
    assert_eq!([differing("<img>old"), differing("new")], [json!(["shop.Prices"]), json!([])]);

    // Line 5 ran in the new deployment, and 7 and 11 in the old one. Line 7 has changed since, and needs JaCoCo's file.
    let code = format!("{analysis}/code?path={PRICES}");
    let statuses = |server: &Server| [5, 7, 11].map(|line| server.get(&code)[line - 1]["status"].clone());
    assert_eq!(statuses(&server), ["covered", "missed", "covered"]);
    let [agent, exec] = ["tools/org.jacoco.agent-runtime.jar", "run.exec"].map(|name| project.outside(name));
    project
        .execute(
            "java",
            &[&format!("-javaagent:{}=destfile={}", agent.display(), exec.display()), "-cp", &new, "shop.Main"],
        )
        .exits(0);
    let upload = format!("{analysis}/exec?name={}", encoded(MARKUP));
    assert_eq!(server.send("POST", &upload, b"no coverage").status(), 400);
    assert_eq!(server.send("POST", &upload, &std::fs::read(exec).unwrap()).status(), 201);
    assert_eq!(statuses(&server), ["covered"; 3]);

    server.post(&format!("{analysis}/checks"), json!({"case": id, "verdict": "failed", "note": format!("+{MARKUP}")}));
    server.post(&format!("{analysis}/comments"), json!({"path": PRICES, "line": 5, "text": MARKUP}));
    server.restart();
    assert_eq!(server.get(&analysis)["checks"], json!({"open": 1, "passed": 0, "failed": 1}));
    assert_eq!(server.get(&format!("{analysis}/coverage"))["changed"]["percent"], 100.0);

    let failed = server.analyse(&project, "<img>none");
    server.await_end(&failed, "failed");
    let (result, id) = (&analysis["/api".len()..], encoded(&id));
    let code = format!("{result}/code?path={PRICES}&case={id}&line=5");
    let [case, search, coverage] = [format!("/case?id={id}"), format!("/cases?q={id}"), format!("{result}/coverage")];
    let sign_in = format!("/sign-in?next={id}&{}", "x='y'");
    pages.extend(
        ["/", "/cases", &search, &case, result, &coverage, &code, &failed["/api".len()..]]
            .map(|path| server.page(path)),
    );
    for page in &pages {
        // The caller's name is on each page, so one more must come from the page's own subject.
        assert!(page.matches("&#60;img").count() > 1 && !page.contains("<img") && !page.contains("\"'>"), "{page}");
    }
    assert!(!send("GET", &format!("{}{sign_in}", server.url), &[], b"").unwrap().body().contains("<img"));
    let refusal = server.send("GET", &format!("/analyses/{}", encoded(MARKUP)), b"").into_body();
    assert!(refusal.matches("&#60;img").count() > 1 && !refusal.contains("<img"), "{refusal}");
    assert!(!br_tests::files_under(&project.outside("")).iter().any(|file| file.ends_with("owned")));

    let csv = server.page(&format!("{analysis}/checklist.csv"));
    for cell in ["\"'=1+1/\"\"'>", ",\"'@\"\"'>", ",\"'-1\n", ",\"failed\",\"'+\"\"'>", "\"silver\""] {
        assert!(csv.contains(cell), "no {cell} in {csv}");
    }
    assert!(server.page(&format!("{result}?lang=zh")).contains("推荐用例"));
}
