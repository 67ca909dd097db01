package taut;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.function.Consumer;
import java.util.jar.JarFile;
import org.objectweb.asm.ClassReader;

/** Hands snapshots to the user's Consumer, on a thread whose calls are not counted. */
final class Callback extends Thread {
    /** Its classes are not rewritten. */
    static final class Loader extends URLClassLoader {
        Loader(File place) throws IOException {
            super(new URL[] {place.toURI().toURL()}, Callback.class.getClassLoader());
        }
    }

    private static Callback only;

    private final String path;
    private final long periodMs;
    private final ByteBuffer counts;
    private Consumer<Snapshot> consumer;
    private boolean hasEnded;

    private Callback(String path, long periodMs, ByteBuffer counts) {
        super(Thread.currentThread().getThreadGroup().getParent(), "taut callback");
        this.path = path;
        this.periodMs = periodMs;
        this.counts = counts;
        setDaemon(true);
    }

    private static native void mute();

    static void prepare(String path, long periodMs, ByteBuffer counts) {
        Snapshot.prepare();
        only = new Callback(path, periodMs, counts);
    }

    static void begin() {
        only.start();
    }

    static void end() {
        only.call(true);
    }

    @Override
    public void run() {
        mute();
        try {
            do
                Thread.sleep(periodMs);
            while (call(false));
        } catch (InterruptedException e) {
            // Some programs interrupt every thread as they end. The last snapshot still comes.
        }
    }

    /** Returns whether to go on. */
    private synchronized boolean call(boolean isLast) {
        if (hasEnded)
            return false;
        hasEnded = isLast;
        try {
            if (consumer == null)
                consumer = load(new File(path));
            consumer.accept(Snapshot.of(counts, isLast));
        } catch (Exception | Error e) {
            Entry.note("the callback " + path + " was given up after " + e + "; it must be a public class that "
                + "implements Consumer<taut.Snapshot>, or a jar that has one as its Main-Class");
            hasEnded = true;
        }
        return !hasEnded;
    }

    @SuppressWarnings("unchecked")
    private static Consumer<Snapshot> load(File file) throws IOException, ReflectiveOperationException {
        String name;
        if (file.getName().endsWith(".class")) {
            byte[] bytes = Files.readAllBytes(file.toPath());
            bytes[6] = bytes[7] = 0; // The version, which ASM may not know; the name is found alike in all.
            name = new ClassReader(bytes).getClassName().replace('/', '.');
            for (int depth = name.split("\\.").length; depth > 0; depth--)
                file = file.getParentFile();
        } else {
            try (JarFile jar = new JarFile(file)) {
                name = jar.getManifest() == null ? null : jar.getManifest().getMainAttributes().getValue("Main-Class");
            }
            if (name == null)
                throw new ClassNotFoundException("the jar names no Main-Class");
        }
        return (Consumer<Snapshot>) new Loader(file).loadClass(name).getConstructor().newInstance();
    }
}
