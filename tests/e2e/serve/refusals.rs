//! What the server refuses, and what a build cannot see.

use super::server::{Server, add_token, send};
use super::shop;
use br_tests::files_under;
use serde_json::json;

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

#[test]
fn strangers_other_sites_and_unlisted_places_are_refused() {
    let project = shop::repository("cheaper");
    let server = Server::start(&project, &[]);
    let ask = |method: &str, path: &str, headers: &[(&str, &str)], body: &str| {
        send(method, &format!("{}{path}", server.url), headers, body.as_bytes()).unwrap()
    };
    let port: u16 = server.url.rsplit(':').next().unwrap().parse().unwrap();
    #[cfg(target_os = "linux")]
    assert!(
        std::fs::read_to_string("/proc/net/tcp").unwrap().contains(&format!("0100007F:{port:04X} 00000000:0000 0A"))
    );

    let [user, agent] = [&server.token, &server.agent_token].map(|token| format!("Bearer {token}"));
    for (method, path, token, status) in [
        ("GET", "/api/cases", "", 401),
        ("GET", "/api/cases", "Bearer wrong", 401),
        ("GET", "/cases", "", 303),
        ("GET", "/analyses/1/checklist.csv", "", 303),
        ("POST", "/api/batches", "", 401),
        ("GET", "/api/cases", &agent, 403),
        ("GET", "/cases", &agent, 403),
        ("POST", "/api/batches", &user, 403),
        ("POST", "/api/batches", &agent, 400),
    ] {
        assert_eq!(ask(method, path, &[("authorization", token)], "").status(), status, "{method} {path} {token}");
    }

    let own = ("origin", &*server.url);
    let sign_in =
        |token: &str| ask("POST", "/sign-in?next=//other.example", &[FORM, own], &format!("name=Tester&token={token}"));
    assert_eq!([sign_in("wrong").status(), sign_in(&server.agent_token).status()], [401; 2]);
    let signed_in = sign_in(&add_token(&project, &["guest"]));
    assert_eq!(signed_in.headers()["location"], "/");
    let cookie = ("cookie", signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap());
    let (other_port, other_name) = (format!("http://127.0.0.1:{}", port - 1), format!("other.example:{port}"));
    for (method, headers, status) in [
        ("POST", &[("origin", "https://other.example")][..], 403),
        ("POST", &[("origin", &other_port)], 403),
        ("POST", &[("origin", "null")], 403),
        ("POST", &[("sec-fetch-site", "same-site")], 403),
        ("POST", &[], 403),
        ("GET", &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "iframe")], 403),
        ("GET", &[("host", &other_name)], 403),
        ("GET", &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")], 200),
        ("POST", &[own, ("sec-fetch-site", "same-origin")], 303),
        ("POST", &[own], 409),
    ] {
        let answer =
            ask(method, "/cases", &[headers, &[cookie, FORM]].concat(), if method == "POST" { "id=one" } else { "" });
        assert_eq!(answer.status(), status, "{method} {headers:?}");
        assert!(answer.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    }
    assert_eq!(ask("GET", "/api/cases", &[cookie], "").status(), 401);
    project
        .br_select(&["serve", "token", "revoke", "guest", "--data", project.outside("data").to_str().unwrap()])
        .exits(0);
    assert_eq!(ask("GET", "/cases", &[cookie], "").status(), 303);

    let root = project.root.to_str().unwrap();
    for (path, body, status, why) in [
        ("analyses", json!({"repository": project.outside("other"), "branch": "a"}), 403, "--allow-repository"),
        ("analyses", json!({"repository": format!("{root}/../other"), "branch": "a"}), 403, "--allow-repository"),
        ("analyses", json!({"repository": "https://a:b@git.example/c", "branch": "a"}), 400, "no password"),
        ("analyses", json!({"repository": root, "branch": "--upload-pack=true"}), 400, "branch's name"),
        ("analyses", json!({"repository": root, "branch": "a", "base": "--all"}), 400, "branch's name"),
        ("analyses", json!({"repository": root}), 422, "missing field `branch`"),
        ("recordings", json!({"case": "one", "target": server.url}), 403, "--allow-target"),
        ("cases", json!({"id": "two", "link": "javascript:alert(1)"}), 400, "starts with http"),
        ("cases", json!({"id": "two", "title": "x".repeat(501)}), 400, "limit of 500"),
        ("cases", json!({"id": "two\n"}), 400, "control character"),
        ("cases", json!({"id": "two", "steps": "x".repeat(1 << 20)}), 413, "at most 1 MiB"),
    ] {
        let answer = server.send("POST", &format!("/api/{path}"), body.to_string().as_bytes());
        assert!(answer.status() == status && answer.body().contains(why), "{why}: {answer:?}");
    }
    assert_eq!([&server.get("/api/analyses")["total"], &server.get("/api/cases")["total"]], [0, 1]);
    project
        .br_select(&["serve", "--port=0", "--data", project.outside("data").to_str().unwrap()])
        .exits(2)
        .remarks("another server");
}

#[test]
fn a_build_sees_no_secret() {
    let mut project = shop::repository("cheaper");
    shop::add_branch(&project, "curious", "build", "env; cat /proc/$PPID/environ /proc/$PPID/cmdline; exit 3");
    project.variables.extend(
        [("DEPLOY_KEY", "hidden-value"), ("MIRROR", "passed-value")].map(|(name, value)| (name.into(), value.into())),
    );
    let server = Server::start(&project, &[shop::BUILD, "--build-env=MIRROR"]);
    let analysis = server.analyse(&project, "curious");
    assert_eq!(server.await_end(&analysis, "failed")["error"], "the build failed: exit status: 3");
    let log = server.page(&format!("{analysis}/log"));
    assert!(log.contains("MIRROR=passed-value") && !log.contains("hidden-value"), "a build saw the server's variables");

    let body = format!("name=Tester&token={}", server.token);
    let signed_in =
        send("POST", &format!("{}/sign-in", server.url), &[FORM, ("origin", &server.url)], body.as_bytes()).unwrap();
    let session = signed_in.headers()["set-cookie"].to_str().unwrap().split(['=', ';']).nth(1).unwrap();
    let files = files_under(&project.outside("data")).into_iter().map(|file| std::fs::read(file).unwrap_or_default());
    for text in files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain([log]) {
        assert!(![&server.token, &server.agent_token, session].iter().any(|secret| text.contains(secret)));
    }
}
