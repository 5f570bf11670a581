package brselect.shim;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the shim and the selector tell each other: keys, each with one value or more. */
public final class Message {
    final Map<String, List<String>> values = new LinkedHashMap<>();

    /** A map becomes one {@code name=value} for each entry, and null becomes nothing. */
    public Message add(String key, Object value) {
        if (value instanceof Map) {
            ((Map<?, ?>) value).forEach((name, item) -> add(key, name + "=" + (item == null ? "" : item)));
        } else if (value instanceof Iterable) {
            ((Iterable<?>) value).forEach(item -> add(key, item));
        } else if (value instanceof Object[]) {
            add(key, Arrays.asList((Object[]) value));
        } else if (value != null) {
            values.computeIfAbsent(key, absent -> new ArrayList<>()).add(value.toString());
        }
        return this;
    }

    public boolean has(String key) {
        return values.containsKey(key);
    }

    public List<String> all(String key) {
        return new ArrayList<>(values.getOrDefault(key, new ArrayList<>()));
    }

    public String one(String key) {
        return has(key) ? values.get(key).get(0) : null;
    }

    /** Whether a field holds configuration, as opposed to a component or the build tool's own state. */
    public static boolean isPlain(Object value) {
        if (value instanceof Map) {
            return isPlain(((Map<?, ?>) value).values());
        }
        if (value instanceof Collection) {
            return ((Collection<?>) value).stream().allMatch(Message::isPlain);
        }
        return value == null || value instanceof String || value instanceof String[] || value instanceof File
                || value instanceof Number || value instanceof Boolean;
    }
}
