package taut;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The counts since the JVM started, as a callback is handed them. The program runs on while they are copied, so the
 * counters are not all of one instant.
 *
 * @param contexts those of every thread, each after its parent
 * @param isLast whether the JVM is ending
 */
public record Snapshot(List<Context> contexts, boolean isLast) {
    /**
     * A method as called along one path. A recursive call has only calls: what it did counts for the outer one.
     *
     * @param parent null for a thread's first methods
     * @param thread as from Thread.getId()
     * @param method as in "java.util.HashMap.get"
     * @param bytecodes those of its own code, like the blocks
     */
    public record Context(Context parent, long thread, String method, long calls, long blocks, long bytecodes) {}

    private record Method(String name, int[] counters, int[] lengths, boolean[] beginsBlock) {}

    // As in src/format/tally.h.
    private static final int LAST_THREAD = 12, THREAD_ID = 8, THREAD_PREVIOUS = 32, THREAD_FIRST = 40;
    private static final int PARENT = 4, TARGET = 8, NEXT = 48, KIND = 52, FOLDED = 1, MUTED = 3;

    private static Map<Integer, Method> methods; // Null without a callback.

    static void prepare() {
        methods = new ConcurrentHashMap<>();
    }

    static void describe(int id, String name, Runs runs) {
        if (methods == null)
            return;
        int count = runs.all.size();
        Method method = new Method(name, new int[count], new int[count], new boolean[count]);
        for (int i = 0; i < count; i++) {
            method.counters[i] = runs.all.get(i).counter;
            method.lengths[i] = runs.all.get(i).instructions.size();
            method.beginsBlock[i] = runs.all.get(i).beginsBlock;
        }
        methods.put(id, method);
    }

    static Snapshot of(ByteBuffer file, boolean isLast) {
        file.order(ByteOrder.nativeOrder());
        List<Context> contexts = new ArrayList<>();
        for (int thread = file.getInt(LAST_THREAD); thread != 0; thread = file.getInt(thread + THREAD_PREVIOUS))
            addThread(file, thread, contexts);
        return new Snapshot(contexts, isLast);
    }

    private static void addThread(ByteBuffer file, int thread, List<Context> contexts) {
        List<Integer> offsets = new ArrayList<>();
        Map<Integer, Long> entries = new HashMap<>();
        for (int at = file.getInt(thread + THREAD_FIRST); at != 0; at = file.getInt(at + NEXT)) {
            int target = (int) (file.getLong(at + TARGET) - file.getLong(0));
            if (file.getInt(target + KIND) == MUTED)
                continue;
            offsets.add(at);
            entries.put(target, entries.getOrDefault(target, 0L) + file.getLong(at + Probes.CALLS));
        }
        Map<Integer, Context> made = new HashMap<>();
        for (int at : offsets) {
            Method method = methods.get(file.getInt(at));
            long blocks = 0, bytecodes = 0;
            for (int i = 0; file.getInt(at + KIND) != FOLDED && i < method.counters.length; i++) {
                int counter = method.counters[i];
                long count = counter == Probes.CALLS ? entries.get(at) : file.getLong(at + counter);
                blocks += method.beginsBlock[i] ? count : 0;
                bytecodes += count * method.lengths[i];
            }
            Context context = new Context(made.get(file.getInt(at + PARENT)), file.getLong(thread + THREAD_ID),
                method.name, file.getLong(at + Probes.CALLS), blocks, bytecodes);
            made.put(at, context);
            contexts.add(context);
        }
    }
}
