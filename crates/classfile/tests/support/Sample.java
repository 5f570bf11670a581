import java.io.StringReader;
import java.util.List;
import java.util.function.IntSupplier;

/** Has most kinds of constant, attribute and instruction, for the tests to damage. */
@Sample.Note(values = {1, 2}, kind = Thread.State.NEW, nested = @Deprecated(since = "1"))
final class Sample<T extends Comparable<T>> {
    static final long BIG = 1L << 40;
    private double total = 0.5;

    @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
    @interface Note {
        int[] values() default {};

        Thread.State kind() default Thread.State.BLOCKED;

        Deprecated nested() default @Deprecated;
    }

    record Pair(@Note int left, List<String> right) {}

    int switches(@Note int key, String name) {
        int dense = switch (key) {
            case 1 -> 10;
            case 2 -> 20;
            case 3 -> 30;
            default -> 0;
        };
        return dense + switch (name) {
            case "one" -> 1;
            case "many" -> 1000;
            default -> key += 300;
        };
    }

    int handlers(String text) throws java.io.IOException {
        try (StringReader reader = new StringReader(text.isEmpty() ? "none" : text + BIG)) {
            synchronized (this) {
                return reader.read();
            }
        } catch (IllegalStateException | NullPointerException refusal) {
            return -1;
        } finally {
            total++;
        }
    }

    IntSupplier loops(List<T> items, long[][] grid) {
        for (T item : items) {
            grid[0][item instanceof String ? 0 : 1] += BIG;
        }
        return () -> new int[2][grid.length].length + new Pair(1, List.of()).left();
    }
}
