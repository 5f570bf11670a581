//! What a library keeps between tests.

use br_tests::Project;
use std::net::TcpListener;

const LAZILY: &str = "package lib;
public class Lazily { static final Holder HOLDER = new Holder(); public static int value() { return HOLDER.get(); } }
class Holder { Integer made; synchronized int get() { if (made == null) made = Maker.make(); return made; } }
class Maker { static int make() { return 1; } }";
const GATE: &str = "package lib; import java.util.concurrent.CountDownLatch;
public class Gate { public static final CountDownLatch BEGUN = new CountDownLatch(1), MAY_END = new CountDownLatch(1); }";
const SLOW: &str = "package lib;
public class Slow {
  static { Gate.BEGUN.countDown(); try { Gate.MAY_END.await(); } catch (InterruptedException stopped) { } }
  public static int one() { return 1; }
}";

#[test]
fn a_lazy_value_is_inherited_and_another_threads_work_is_not() {
    let mut project = Project::new("fixtures/own_library");
    let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let mut run = |lazily: &str, server: &TcpListener| {
        project.variables.insert("PEER_PORT".into(), server.local_addr().unwrap().port().to_string());
        project.pack_library(&[("", "Lazily.java", lazily), ("", "Gate.java", GATE), ("", "Slow.java", SLOW)]);
        project.run(&["test"])
    };
    run(LAZILY, &servers[0]).succeeds().runs(&["first", "second", "connects", "standsBy"]);
    run(&LAZILY.replace("return 1", "return 2"), &servers[1]).exits(1).runs(&["first", "second", "connects"]);
}
