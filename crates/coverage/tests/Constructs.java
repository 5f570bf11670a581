package sample;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.function.IntSupplier;

/** One of each construct for which javac makes code of its own. */
final class Constructs {
    enum Side { LEFT, RIGHT }

    record Point(int x, int y) {}

    record Named(String name) {
        @Override
        public String toString() {
            return name;
        }
    }

    @interface Generated {}

    private Constructs() {}

    @Generated
    static int generated(int n) {
        return n > 0 ? 1 : 2;
    }

    static int exhaustive(Side side) {
        return switch (side) {
            case LEFT -> 1;
            case RIGHT -> 2;
        };
    }

    static int strings(String text) {
        switch (text) {
            case "Aa":
            case "b":
                return 1;
            case "BB":
                return 2;
            default:
                return 0;
        }
    }

    static int resources(Reader given) throws IOException {
        try (Reader first = given; Reader second = new StringReader("")) {
            if (first.ready()) {
                return first.read();
            }
            second.skip(1);
        }
        return 0;
    }

    static int cleanUp(StringBuilder log, int n) {
        while (n-- > 0) {
            try {
                if (n == 3) continue;
                if (n == 4) return n;
                log.append(10 / n);
            } catch (ArithmeticException ignored) {
                // An empty catch has its own copy of the block below.
            } finally {
                if (n > 1) log.append('.');
            }
        }
        return 0;
    }

    static IntSupplier locked(Object lock, int n) {
        assert n > 0 : "negative";
        synchronized (lock) {
            do {
                n--;
            } while (n > 5);
        }
        return () -> lock.hashCode();
    }
}
