import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Links, and so verifies, each mutant in a loader of its own, beside the original classes. Prints each refusal. */
public final class Link extends ClassLoader {
    private final Path classes;
    private final Path kind;
    private final String mutated;

    private Link(Path classes, Path kind, String mutated) {
        super(ClassLoader.getPlatformClassLoader());
        this.classes = classes;
        this.kind = kind;
        this.mutated = mutated;
    }

    /** The arguments are the original classes, and a folder with one subfolder of mutants for each kind. */
    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        Path mutants = Path.of(arguments[1]);
        List<Path> files;
        try (Stream<Path> all = Files.walk(mutants)) {
            files = all.filter(Files::isRegularFile).map(mutants::relativize).toList();
        }
        int linked = 0;
        for (Path file : files) {
            String name = file.subpath(1, file.getNameCount()).toString().replaceAll("[.]class$", "").replaceAll("[/\\\\]", ".");
            try {
                new Link(Path.of(arguments[0]), mutants.resolve(file.getName(0)), name).loadClass(name).getDeclaredConstructors();
                linked++;
            } catch (LinkageError refusal) {
                System.out.println(file + ": " + refusal);
            }
        }
        System.out.println(linked + " linked");
    }

    /** The JDK has the same classes, so the parent is asked last. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        Path file = (name.equals(mutated) ? kind : classes).resolve(name.replace('.', '/') + ".class");
        if (loaded != null || !Files.exists(file)) {
            return loaded != null ? loaded : super.loadClass(name, resolve);
        }
        try {
            byte[] bytes = Files.readAllBytes(file);
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
