package brselect.maven;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One conversation with a br-select process about one test task. A message is a series of keys and values, each ended
 * by a zero byte, and then an empty key.
 */
final class Selector {
    private final Process process;

    /** {@code run} is the folder that {@code br-select run} made for this build. */
    Selector(String run) throws IOException {
        String executable = new String(Files.readAllBytes(Paths.get(run, "executable")), StandardCharsets.UTF_8);
        process = new ProcessBuilder(executable, "task", run).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    Map<String, String> ask(List<String> keysAndValues) throws IOException {
        send(keysAndValues);
        InputStream in = process.getInputStream();
        Map<String, String> answer = new HashMap<>();
        for (String key = read(in); !key.isEmpty(); key = read(in)) {
            answer.put(key, read(in));
        }
        return answer;
    }

    /** Says that the task has ended, and waits until its records are saved. */
    void finish() throws IOException, InterruptedException {
        send(Collections.<String>emptyList());
        process.waitFor();
    }

    private void send(List<String> words) throws IOException {
        OutputStream out = process.getOutputStream();
        for (String word : words) {
            out.write(word.replace('\0', '\uFFFD').getBytes(StandardCharsets.UTF_8));
            out.write(0);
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
