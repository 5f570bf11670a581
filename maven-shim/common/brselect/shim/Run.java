package brselect.shim;

import java.io.File;
import java.io.IOException;

/** One build's run folder. Under {@code br-select run} it is given; otherwise the first test task asks for one. */
public final class Run {
    private boolean hasAsked;
    private Selector attendant;
    private String folder;

    /** The selector for one test task, or null if there is to be none. {@code hook} is what {@code init} has left. */
    public synchronized Selector selector(String given, File hook) throws IOException {
        if (given == null && !hasAsked) {
            hasAsked = true;
            try {
                Selector started = new Selector(hook);
                folder = started.ask(new Message().add("property", System.getProperties().stringPropertyNames())).one("run");
                attendant = started;
            } catch (IOException error) {
                Selector.warn("all tests run; `br-select init` repairs this", error);
            }
        }
        String chosen = given == null ? folder : given;
        return chosen == null ? null : new Selector(new File(chosen));
    }

    /** Has the summary printed. A daemon's next build starts afresh. */
    public synchronized void end() {
        if (attendant != null) {
            attendant.finish(new Message());
        }
        hasAsked = false;
        attendant = null;
        folder = null;
    }
}
