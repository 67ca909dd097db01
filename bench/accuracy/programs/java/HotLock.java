import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Two threads held back by one lock: a monitor, a synchronized `method`, or a `reentrant` lock. */
public class HotLock {
	static final class Table {
		synchronized void update(double us) {
			inside(us);
		}
	}

	static final double INSIDE = Work.scaleOf("inside"), OUTSIDE = Work.scaleOf("outside");
	static final Table table = new Table();
	static final Lock lock = new ReentrantLock();

	static void inside(double us) {
		Work.spin(us * INSIDE);
	}

	static void outside(double us) {
		Work.spin(us * OUTSIDE);
	}

	static void work(String kind, long seed) {
		for (int i = 0, n = 900 * Work.setting("LENGTH", 1); i < n; i++) {
			outside(250 * Work.sizeOf(i + seed));
			double us = 450 * Work.sizeOf(3 * i + seed);
			if (kind.equals("method")) {
				table.update(us);
			} else if (kind.equals("reentrant")) {
				lock.lock();
				try {
					inside(us);
				} finally {
					lock.unlock();
				}
			} else {
				synchronized (table) {
					inside(us);
				}
			}
		}
	}

	public static void main(String[] arguments) throws InterruptedException {
		Thread a = new Thread(() -> work(arguments[0], 10000), "a"), b = new Thread(() -> work(arguments[0], 90000), "b");
		a.start();
		b.start();
		a.join();
		b.join();
	}
}
