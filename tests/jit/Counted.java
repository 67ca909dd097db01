// Each method below runs every instruction a number of times that follows from its listing.
public class Counted {
    static final class Point {
        final long x;
        final int y;

        Point(long x, int y) {
            this.x = x;
            this.y = y;
        }
    }

    static Object kept;

    static long straight(int a, long b) {
        double[][] grid = new double[2][3];
        kept = new Point(b * 100_000_000_000L, a);
        return grid.length + a * 70_000 + b;
    }

    static int loop(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++)
            sum += i;
        return sum;
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void fail() {
        throw new IllegalStateException();
    }

    static int interrupted(int n) {
        fail();
        return n * n;
    }

    static int divide(int by) {
        try {
            return 100 / by + 1;
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    static int locked(boolean fails) {
        synchronized (Counted.class) {
            return interrupted(fails ? 1 : 0);
        }
    }

    interface Source { Object get(); }
    static final class Word implements Source { public String get() { return "word"; } }
    static final class Nothing implements Source { public Object get() { return null; } }

    static int twice(int n) { return twice(n, 2); }
    static int twice(int n, long times) { return (int) (n * times); }

    static void dispatch(Source one, Source[] all) {
        for (Source each : all)
            kept = one.get() == each.get();
    }

    static int library() {
        var words = new java.util.HashMap<Integer, String>();
        for (int i = 0; i < 30_000; i++)
            words.put(i % 100, new StringBuilder().append(Math.max(i, 5)).append('x').toString());
        return words.size();
    }

    static final class Lazy { static final Object VALUE = new Object(); }
    static final class Heavy { static final Object VALUE = new Object(); Heavy(int n) {} }

    static Object lazily() { return Lazy.VALUE; }

    static Object recover(int n) {
        try {
            return Math.addExact(n, Integer.MAX_VALUE);
        } catch (ArithmeticException e) {
            return new Heavy(n > 0 ? 1 : 2);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < 7; i++)
            sum += straight(i, 3);
        sum += loop(10);
        sum += loop(200_000);
        sum += fibonacci(15) + divide(0) + library();
        sum += twice(4);
        kept = lazily() == recover(1);
        dispatch(new Nothing(), new Source[] {new Word(), new Nothing(), new Word(), () -> 1});
        try {
            locked(true);
        } catch (IllegalStateException e) {
            sum += loop(0);
        }
        Thread other = new Thread(() -> fibonacci(5));
        other.start();
        other.join();
        System.out.println(sum);
        if (arguments.length > 0)
            Runtime.getRuntime().halt(3);
    }
}
