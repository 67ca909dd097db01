import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** One of each kind of wait, each forced to block, and odd bytecode around monitors. What it prints must not change. */
public class Shop {
	static final class Cart {
		synchronized int fail(int n) {
			if (n > 0)
				throw new IllegalStateException("no");
			return n;
		}
	}

	/** Its fields hide those of the JDK's class, and lie beyond the end of a plain one. */
	static final class Shelf extends LinkedBlockingQueue<Integer> {
		ReentrantLock putLock, takeLock;
		Condition notEmpty, notFull;
	}

	static final Cart cart = new Cart();
	static final ReentrantLock lock = new ReentrantLock(true);
	static volatile long sink;

	static synchronized long shapes(int n, String text) {
		do {
			synchronized (text) {
				while (n > 100)
					n /= 2;
				switch (n) { case 0, 1, 2, 3 -> n += 7; case 4 -> { return -1; } default -> n--; }
				synchronized (text) {
					switch (n) { case 8 -> n = new StringBuilder(n > 2 ? "ab" : "c").length(); case 9000 -> n = 0; default -> n++; }
				}
			}
		} while (n == 2 && text.isEmpty());
		return n;
	}

	static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
		while (thread.getState() != state)
			Thread.sleep(1);
		Thread.sleep(20);
	}

	static Thread start(String name, Callable<?> job) {
		Thread thread = new Thread(new FutureTask<>(job), name);
		thread.start();
		return thread;
	}

	static void holdMonitor() throws InterruptedException {
		Thread waiter;
		synchronized (cart) {
			awaitState(waiter = start("a thread with a long name \ud83d\uded2", () -> cart.fail(0)), Thread.State.BLOCKED);
		}
		waiter.join();
	}

	static void holdLock() throws InterruptedException {
		lock.lock();
		Thread waiter = start("locker", () -> { lock.lock(); lock.unlock(); return 0; });
		awaitState(waiter, Thread.State.WAITING);
		lock.unlock();
		waiter.join();
	}

	/** StringBuffer is in the JDK's core, where there are no hooks. */
	static void holdUnwatched() throws InterruptedException {
		StringBuffer buffer = new StringBuffer();
		Thread[] waiter = { null };
		buffer.append(new Object() {
			public String toString() {
				try {
					awaitState(waiter[0] = start("appender", () -> buffer.append(1)), Thread.State.BLOCKED);
				} catch (InterruptedException e) {
				}
				return "";
			}
		});
		waiter[0].join();
	}

	static void waitWrongly() throws InterruptedException {
		try {
			cart.wait();
		} catch (IllegalMonitorStateException e) {
			System.out.println(e);
		}
	}

	static void wakeOthers() throws Exception {
		new Shelf().put(1);
		BlockingQueue<Integer> queue = new LinkedBlockingQueue<>();
		CountDownLatch latch = new CountDownLatch(1);
		Semaphore tokens = new Semaphore(0);
		CompletableFuture<Integer> future = new CompletableFuture<>();
		Thread[] waiters = { start("taker", queue::take), start("latched", () -> { latch.await(); return 0; }),
			start("tokens", () -> { tokens.acquire(); return 0; }), start("future", future::get),
			start("notified", () -> { synchronized (cart) { cart.wait(); } return 0; }) };
		for (Thread waiter : waiters)
			awaitState(waiter, Thread.State.WAITING);
		queue.put(1);
		latch.countDown();
		tokens.release();
		future.complete(1);
		synchronized (cart) {
			cart.notify();
		}
		for (Thread waiter : waiters)
			waiter.join();
	}

	static long mix(long x) {
		return (x ^ x >>> 7) * 0x9e3779b97f4a7c15L / (x | 1);
	}

	static void compute() {
		long x = 1;
		for (int i = 0; i < 15_000_000; i++)
			x = mix(x + i);
		sink = x;
	}

	public static void main(String[] arguments) throws Exception {
		for (int n : new int[] { 0, 1, 4, 500, 9001 })
			System.out.println(shapes(n, "x"));
		try {
			cart.fail(1);
		} catch (IllegalStateException e) {
			System.out.println(Arrays.toString(e.getStackTrace()));
		}
		waitWrongly();
		holdMonitor();
		holdLock();
		holdUnwatched();
		wakeOthers();
		compute();
		System.gc();
		System.out.println(System.getenv("JAVA_TOOL_OPTIONS") + " " + System.getProperty("mine"));
		Timer heartbeat = new Timer("heartbeat", true);
		heartbeat.schedule(new TimerTask() { public void run() {} }, 1, 1);
		System.exit(3);
	}

	public static void premain(String options) {
		System.out.println("another agent");
	}
}
