package java.lang;

import java.lang.reflect.Array;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;

/**
 * What rewritten methods call. It is in java.lang so that every module and loader sees it, and it calls only native
 * methods, since any other may have been rewritten. The counters lie outside the heap, as in src/format/tally.h.
 */
public final class TautCounts {
    private static final int METHOD = 0, TARGET = 8, CALLS = 16, THREAD = 24, SITE = 32, SIBLING = 40, CALLEES = 56;
    private static final int THREAD_ID = 8, THREAD_MUTED = 24, CACHED_THREADS = 4096;

    private static final Unsafe U = Unsafe.getUnsafe();
    private static final long ID_IN_THREAD = U.objectFieldOffset(Thread.class, "tid");
    private static final long CACHE = threadCache();

    // Linking a native method runs Java code, so it must be done before that code counts.
    static {
        addContext(findThread(0), 0, 0);
        Array.getLength(new int[0]);
    }

    private TautCounts() {}

    private static native long threadCache();

    private static native long findThread(long id);

    private static native long addContext(long thread, long site, int method);

    @ForceInline
    private static long thread() {
        long id = U.getLong(Thread.currentThread(), ID_IN_THREAD);
        long thread = U.getLong(null, CACHE + (id & (CACHED_THREADS - 1)) * 8);
        return U.getLong(null, thread + THREAD_ID) == id ? thread : findThread(id);
    }

    @ForceInline
    private static long called(long thread, int method) {
        long site = U.getLong(null, thread);
        long context = U.getLong(null, site);
        while (context != 0 && U.getInt(null, context + METHOD) != method)
            context = U.getLong(null, context + SIBLING);
        if (context == 0)
            context = addContext(thread, site, method);
        U.putLong(null, context + CALLS, U.getLong(null, context + CALLS) + 1);
        return context;
    }

    /** Counts a call, and returns the context that the other methods take. */
    @DontInline
    public static long enter(int method) {
        long thread = thread();
        long context = U.getLong(null, called(thread, method) + TARGET);
        U.putLong(null, thread, context + CALLEES);
        return context;
    }

    /** All that a method needs if it has one run and no call. */
    @DontInline
    public static void visit(int method) {
        called(thread(), method);
    }

    @ForceInline
    public static void count(long context, int counter) {
        long at = context + counter;
        U.putLong(null, at, U.getLong(null, at) + 1);
    }

    /** Counts a run that ends in a call. */
    @ForceInline
    public static void call(long context, int counter) {
        long at = context + counter;
        U.putLong(null, at, U.getLong(null, at) + 1);
        U.putLong(null, U.getLong(null, context + THREAD), at + 8);
    }

    @ForceInline
    public static void leave(long context) {
        U.putLong(null, U.getLong(null, context + THREAD), U.getLong(null, context + SITE));
    }

    @ForceInline
    public static void countAndLeave(long context, int counter) {
        long at = context + counter;
        U.putLong(null, at, U.getLong(null, at) + 1);
        U.putLong(null, U.getLong(null, context + THREAD), U.getLong(null, context + SITE));
    }

    @ForceInline
    public static void array(int length, int elementBytes, long context, int counter) {
        long at = context + counter;
        U.putLong(null, at, U.getLong(null, at) + 1);
        U.putLong(null, at + 8, U.getLong(null, at + 8) + (16 + (long) length * elementBytes + 7 & ~7));
    }

    public static void arrays(Object array, int dimensions, int elementBytes, long context, int counter) {
        array(Array.getLength(array), dimensions > 1 ? 4 : elementBytes, context, counter);
        if (dimensions > 1)
            for (Object inner : (Object[]) array)
                arrays(inner, dimensions - 1, elementBytes, context, counter);
    }

    /** The thread's calls do not count until it passes the result to unmute(), or counted code runs again. */
    @DontInline
    public static long mute() {
        long thread = thread();
        long site = U.getLong(null, thread);
        U.putLong(null, thread, thread + THREAD_MUTED);
        return site;
    }

    @DontInline
    public static void unmute(long site) {
        U.putLong(null, thread(), site);
    }
}
