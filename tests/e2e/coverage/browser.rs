//! Headless Chromium, driven over a pipe.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

const OPTIONS: &str = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
    --window-size=1200,900 --remote-debugging-pipe";

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u32,
}

impl Browser {
    pub fn start(profile: &Path) -> Self {
        br_tests::tool("chromium");
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("exec chromium {OPTIONS} --user-data-dir=\"$0\" 3<&0 4>&1 >&2")).arg(profile);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut browser =
            Self { answers: BufReader::new(process.stdout.take().unwrap()), process, session: None, calls: 0 };
        let page = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": page["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        let answer = self.try_call(method, parameters);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].clone()
    }

    /// The whole answer, which is an error if the page has been left meanwhile.
    pub fn try_call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let (id, mut request) = (self.calls, json!({"id": self.calls, "method": method, "params": parameters}));
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        _ = write!(self.process.stdin.as_mut().unwrap(), "{request}\0");
        self.wait_for(|message| message["id"] == id)
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages = (&mut self.answers).split(0).map(|bytes| serde_json::from_slice(&bytes.unwrap()).unwrap());
        messages.find(is_wanted).expect("`chromium` is on PATH, and runs")
    }

    pub fn open(&mut self, file: &Path) {
        self.call("Page.navigate", json!({"url": format!("file://{}", file.display())}));
        while self.evaluate("location.protocol + document.readyState") != "file:complete" {}
    }

    /// Waits for the page to be drawn, so that a key has had its effect.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(requestAnimationFrame).then(() => {expression})");
        self.try_call("Runtime.evaluate", json!({"expression": expression, "awaitPromise": true}))["result"]["result"]["value"]
            .clone()
    }

    pub fn press(&mut self, key: &str, code: u8) {
        let text = if key == "Enter" { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// Tabs to the next link or button whose text starts so, and presses it.
    #[track_caller]
    pub fn tab_to(&mut self, start: &str) {
        let is_found = (0..30).any(|_| {
            self.press("Tab", 9);
            self.evaluate("document.activeElement.closest('a, button')?.innerText")
                .as_str()
                .is_some_and(|text| text.starts_with(start))
        });
        assert!(is_found, "the keyboard does not reach `{start}`");
        self.press("Enter", 13);
        self.evaluate("0");
    }

    #[track_caller]
    pub fn shows(&mut self, shown: &[&str], hidden: &[&str]) {
        let text = self.evaluate("document.body.innerText").as_str().unwrap().to_owned();
        assert!(
            shown.iter().all(|part| text.contains(part)) && !hidden.iter().any(|part| text.contains(part)),
            "{text}"
        );
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
