//! A repository that builds in a second, and whose branch changes two prices. The load benchmark uses this too.

use super::server::{Running, Server, send};
use br_tests::Project;
use serde_json::{Value, json};
use std::process::Command;

pub const BUILD: &str = "--build=sh build";
pub const PRICES: &str = "src/main/java/shop/Prices.java";
const PRICES_TEXT: &str = "package shop;
class Prices { // <img src=x> & co
  static int of(int tier) {
    if (tier == 1) {
      return 10;
    } else if (tier == 2) {
      return 20;
    }
    return listed();
  }
  static int listed() { return 30; }
}
";
const MAIN: &str = r#"package shop;
import com.sun.net.httpserver.*;
public class Main {
  public static void main(String[] arguments) throws Exception {
    if (arguments.length == 0) System.exit(Prices.of(2) > 0 ? 0 : 1);
    var address = new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    var server = System.getProperty("javax.net.ssl.keyStore") == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0);
    if (server instanceof HttpsServer tls) tls.setHttpsConfigurator(new HttpsConfigurator(javax.net.ssl.SSLContext.getDefault()));
    server.createContext("/", Main::serve);
    server.start();
    System.out.println("ready");
  }
  static void serve(HttpExchange exchange) throws java.io.IOException {
    Prices.of(Integer.parseInt(exchange.getRequestURI().getPath().substring(1)));
    exchange.sendResponseHeaders(200, -1);
    exchange.close();
  }
}
"#;

/// On `main`, and not built.
pub fn repository(branch: &str) -> Project {
    let project = Project::empty("the shop");
    project.git(&["init", "--initial-branch=main"]);
    project.write("pom.xml", "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>shop</artifactId><version>1</version></project>");
    project.write(".gitignore", "target\n");
    project.write("build", "javac -J-XX:TieredStopAtLevel=1 -d \"${1:-target/classes}\" src/main/java/shop/*.java\n");
    project.write("src/main/java/shop/Main.java", MAIN);
    project.write(PRICES, PRICES_TEXT);
    project.commit();
    add_branch(&project, branch, PRICES, &PRICES_TEXT.replace("10", "11").replace("20", "21"));
    project
}

pub fn add_branch(project: &Project, branch: &str, path: &str, text: &str) {
    project.git(&["switch", "--create", branch]);
    project.write(path, text);
    project.commit();
    project.git(&["switch", "main"]);
}

/// Returns the folder of the classes.
pub fn build(project: &Project, branch: &str, folder: &str) -> String {
    let classes = project.outside(folder).display().to_string();
    project.git(&["switch", branch]);
    project.execute("sh", &["build", &classes]).exits(0);
    project.git(&["switch", "main"]);
    classes
}

pub fn deploy(java: &mut Command, classes: &str, port: u16) -> Running {
    Running::start(java.args(["-cp", classes, "shop.Main", &port.to_string()])).0
}

/// Starts a recording, and asks for one tier's price as a browser would. Returns the path that keeps it.
pub fn record(server: &Server, case: &str, target: &str, tier: u32) -> String {
    let recording: Value = server.post("/api/recordings", json!({"case": case, "target": target}));
    let link = recording["url"].as_str().unwrap();
    let page = format!("{}/{tier}", link.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
    let mut cookie = String::new();
    if link.contains("/join/") {
        assert_eq!(send("GET", &page, &[], b"").unwrap().status(), 403);
        cookie = send("GET", link, &[], b"").unwrap().headers()["set-cookie"].to_str().unwrap().into();
    }
    let answer = send("GET", &page, &[("cookie", cookie.split(';').next().unwrap())], b"").unwrap();
    assert_eq!(answer.status(), 200, "{}", answer.body());
    format!("/api/recordings/{}/keep", recording["id"])
}
