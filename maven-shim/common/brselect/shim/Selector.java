package brselect.shim;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;

/**
 * One conversation with a br-select process. A message is a series of keys and values, each ended by a zero byte, and
 * then an empty key.
 */
public final class Selector {
    private final Process process;
    private final Thread remarks;

    /** {@code folder} is one that br-select has made, for one build or for all builds of a project. */
    public Selector(File folder) throws IOException {
        String executable = new String(Files.readAllBytes(new File(folder, "executable").toPath()), StandardCharsets.UTF_8);
        process = new ProcessBuilder(executable, "task", folder.getAbsolutePath()).start();
        remarks = new Thread(this::passOnRemarks, "br-select");
        remarks.setDaemon(true);
        remarks.start();
    }

    public Message ask(Message question) throws IOException {
        send(question);
        InputStream in = process.getInputStream();
        Message answer = new Message();
        for (String key = read(in); !key.isEmpty(); key = read(in)) {
            answer.add(key, read(in));
        }
        return answer;
    }

    /** Sends the last message, and waits until the selector has saved what it knows. */
    public void finish(Message ending) {
        // A cancelled build interrupts its threads, and what ran until then is still worth saving.
        boolean wasInterrupted = Thread.interrupted();
        try {
            send(ending);
            process.getOutputStream().close();
            process.waitFor();
            remarks.join();
        } catch (IOException | InterruptedException error) {
            warn("the records of these tests were not saved", error);
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Ends a conversation that has gone wrong, if there is one, so that a daemon does not keep its process. */
    public static void abandon(Selector selector) {
        if (selector != null) {
            selector.process.destroy();
        }
    }

    public static void warn(String effect, Throwable cause) {
        System.err.println("br-select: warning: " + effect + ": " + (cause.getCause() == null ? cause : cause.getCause()));
    }

    /** Nobody reads a daemon's own standard error, so the selector cannot simply inherit it. */
    private void passOnRemarks() {
        try (BufferedReader in = new BufferedReader(new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8))) {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                System.err.println(line);
            }
        } catch (IOException abandoned) {
            return;
        }
    }

    private void send(Message message) throws IOException {
        OutputStream out = process.getOutputStream();
        for (Map.Entry<String, List<String>> entry : message.values.entrySet()) {
            for (String value : entry.getValue()) {
                out.write((entry.getKey() + '\0' + value.replace('\0', '\uFFFD') + '\0').getBytes(StandardCharsets.UTF_8));
            }
        }
        out.write(0);
        out.flush();
    }

    private static String read(InputStream in) throws IOException {
        ByteArrayOutputStream word = new ByteArrayOutputStream();
        for (int next = in.read(); next != 0; next = in.read()) {
            if (next < 0) {
                throw new IOException("br-select ended without an answer");
            }
            word.write(next);
        }
        return new String(word.toByteArray(), StandardCharsets.UTF_8);
    }
}
