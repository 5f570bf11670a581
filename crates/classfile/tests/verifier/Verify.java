import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Works on a folder with one subfolder of classes for each JDK module or library jar. */
public final class Verify {
    private Verify() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[1]);
        switch (arguments[0]) {
            case "unpack-jdk" -> copyClasses(Path.of(URI.create("jrt:/")), folder);
            case "unpack-jars" -> unpackJars(Path.of(arguments[2]), folder);
            case "link-jdk" -> link(folder, ClassLoader.getSystemClassLoader());
            case "link-jars" -> link(folder, loaderOf(folder));
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    private static void unpackJars(Path jars, Path folder) throws IOException {
        for (Path jar : children(jars)) {
            try (FileSystem zip = FileSystems.newFileSystem(jar)) {
                copyClasses(zip.getPath("/"), folder.resolve(jar.getFileName().toString()));
            }
        }
    }

    private static void copyClasses(Path from, Path to) throws IOException {
        for (String name : classFiles(from)) {
            Files.createDirectories(to.resolve(name).getParent());
            Files.copy(from.resolve(name), to.resolve(name));
        }
    }

    private static ClassLoader loaderOf(Path folder) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (Path library : children(folder)) {
            urls.add(library.toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }

    /** Prints each class file with "ok" or with the reason why it does not link. */
    private static void link(Path folder, ClassLoader loader) throws IOException {
        StringBuilder verdicts = new StringBuilder();
        for (Path part : children(folder)) {
            for (String file : classFiles(part)) {
                verdicts.append(part.getFileName() + "/" + file + "\t" + verdict(file, loader) + "\n");
            }
        }
        System.out.print(verdicts);
    }

    private static String verdict(String file, ClassLoader loader) {
        String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
        try {
            // HotSpot links, and so verifies, a class before it lists its members. It does not initialise it.
            Class<?> type = Class.forName(name, false, loader);
            type.getDeclaredConstructors();
            URL origin = type.getResource("/" + file);
            return origin != null && origin.getProtocol().equals("file") ? "ok" : "came from " + origin;
        } catch (ClassNotFoundException | LinkageError refusal) {
            return refusal.toString().replace('\n', ' ');
        }
    }

    private static List<Path> children(Path folder) throws IOException {
        try (Stream<Path> children = Files.list(folder)) {
            return children.sorted().toList();
        }
    }

    private static List<String> classFiles(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.map(file -> root.relativize(file).toString())
                    .filter(name -> name.endsWith(".class") && !name.endsWith("module-info.class"))
                    .distinct()
                    .toList();
        }
    }
}
