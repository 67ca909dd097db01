import java.util.ArrayDeque;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Bounded queues of three kinds: `array`, `linked`, and a `monitor` with wait and notifyAll. */
final class Queues {
	static final int END = -1, CAPACITY = 8;

	interface Queue {
		void push(int item) throws InterruptedException;

		int pop() throws InterruptedException;
	}

	record Blocking(BlockingQueue<Integer> items) implements Queue {
		public void push(int item) throws InterruptedException {
			items.put(item);
		}

		public int pop() throws InterruptedException {
			return items.take();
		}
	}

	static final class Monitor implements Queue {
		final ArrayDeque<Integer> items = new ArrayDeque<>();

		public synchronized void push(int item) throws InterruptedException {
			while (items.size() == CAPACITY)
				wait();
			items.add(item);
			notifyAll();
		}

		public synchronized int pop() throws InterruptedException {
			while (items.isEmpty())
				wait();
			notifyAll();
			return items.remove();
		}
	}

	static Queue create(String kind) {
		if (kind.equals("monitor"))
			return new Monitor();
		return new Blocking(kind.equals("array") ? new ArrayBlockingQueue<>(CAPACITY) : new LinkedBlockingQueue<>(CAPACITY));
	}

	interface Job {
		void run() throws InterruptedException;
	}

	static Thread start(String name, Job job) {
		Thread thread = new Thread(() -> {
			try {
				job.run();
			} catch (InterruptedException e) {
				throw new IllegalStateException(e);
			}
		}, name);
		thread.start();
		return thread;
	}
}
