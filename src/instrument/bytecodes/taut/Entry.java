package taut;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Something that the recorder must know, as src/format/tally.h lays it out. */
final class Entry {
    static final int METHOD = 0, CLASS = 1, UNCOUNTED = 2, NOTE = 3;

    private byte[] bytes = new byte[256];
    private int length;

    /** Returns the entry's offset in the file, or 0 if that is full. */
    private static native int add(int kind, byte[] bytes, int length, int contextBytes);

    int add(int kind, int contextBytes) {
        return add(kind, bytes, length, contextBytes);
    }

    static void uncounted(String name, String reason) {
        new Entry().text(name).text(reason).add(UNCOUNTED, 0);
    }

    static void note(String text) {
        new Entry().text(text).add(NOTE, 0);
    }

    Entry octet(int value) {
        if (length == bytes.length)
            bytes = Arrays.copyOf(bytes, 2 * length);
        bytes[length++] = (byte) value;
        return this;
    }

    Entry number(int value) {
        return octet(value).octet(value >> 8).octet(value >> 16).octet(value >> 24);
    }

    Entry text(String text) {
        for (byte each : text.getBytes(StandardCharsets.UTF_8))
            octet(each == 0 ? '?' : each);
        return octet(0);
    }
}
