// Things for taut jit to find, each beside a control. With -Xbatch, what is compiled does not depend on timing.
public class Planted {
    interface Shape { int sides(); }
    static final class Triangle implements Shape { public int sides() { return 3; } }
    static final class Square implements Shape { public int sides() { return 4; } }
    static final class Pentagon implements Shape { public int sides() { return 5; } }
    static final class Hexagon implements Shape { public int sides() { return 6; } }

    static final class Pair {
        final int a, b;

        Pair(int a, int b) {
            this.a = a;
            this.b = b;
        }

        int sum() { return a + b; }

        synchronized int lockedSum() { return a + b; }
    }

    static final StringBuffer BUFFER = new StringBuffer();
    static Pair published;
    static volatile int shared;
    static int plain;

    static int manyReceivers(Shape shape) { return shape.sides(); }
    static int oneReceiver(Shape shape) { return shape.sides(); }
    static int twoReceivers(Shape shape) { return shape.sides(); }

    static int staysLocal(int i) { return new Pair(i, 1).sum(); }
    static int escapes(int i) { return (published = new Pair(i, 2)).sum(); }

    static int locksAlone(int i) { return new StringBuffer(i & 3).length(); }
    static int locksOwn(int i) { return new Pair(i, 3).lockedSum(); }
    static int locksShared(int i) { return BUFFER.length(); }

    static void fenced(int i) { shared = i; }
    static void unfenced(int i) { plain = i; }

    static int surprised(int phase, int i) {
        if (phase == 1) return i * 3;
        if (phase == 2) return i * 5;
        if (phase == 3) return i * 7;
        if (phase == 4) return i * 9;
        return i;
    }

    static int steady(int phase, int i) {
        if (phase == 1) return i * 3;
        if (phase == 2) return i * 5;
        if (phase == 3) return i * 7;
        if (phase == 4) return i * 9;
        return i;
    }

    public static void main(String[] arguments) {
        Shape[] shapes = {new Triangle(), new Square(), new Pentagon(), new Hexagon()};
        int rounds = Integer.parseInt(arguments[0]);
        long sum = 0;
        for (int phase = 0; phase < 5; phase++) {
            for (int i = 0; i < rounds; i++) {
                sum += manyReceivers(shapes[i & 3]) + oneReceiver(shapes[0]) + twoReceivers(shapes[i & 1]);
                sum += staysLocal(i) + escapes(i) + locksAlone(i) + locksOwn(i) + locksShared(i);
                sum += surprised(phase, i) + steady(i % 5, i);
                fenced(i);
                unfenced(i);
            }
        }
        System.out.println(sum);
    }
}
