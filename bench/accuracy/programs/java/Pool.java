import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** WORKERS threads take tasks of two kinds: from a queue, or an `executor`, whose `futures` may be awaited. */
public class Pool {
	static final double PRODUCE = Work.scaleOf("produce"), RENDER = Work.scaleOf("render"), FETCH = Work.scaleOf("fetch");
	static final int WORKERS = Work.setting("WORKERS", 3), TASKS = 450 * Work.setting("LENGTH", 1);

	static void produce(int i) {
		Work.spin(400 * Work.sizeOf(5 * i) * PRODUCE);
	}

	static void render(double us) {
		Work.spin(us * RENDER);
	}

	static void fetch(double us) throws InterruptedException {
		Thread.sleep(Math.round(us * FETCH / 1000));
	}

	static int handle(int i) throws InterruptedException {
		if (Work.sizeOf(13 * i) > 1.25)
			fetch(20000 * Work.sizeOf(i));
		else
			render(1200 * Work.sizeOf(i));
		return i;
	}

	static void useExecutor(boolean awaitsEach) throws Exception {
		ExecutorService executor = Executors.newFixedThreadPool(WORKERS);
		List<Future<Integer>> results = new ArrayList<>();
		for (int i = 0; i < TASKS; i++) {
			int task = i;
			produce(i);
			results.add(executor.submit(() -> handle(task)));
		}
		if (awaitsEach)
			for (Future<Integer> result : results)
				result.get();
		executor.shutdown();
		executor.awaitTermination(1, TimeUnit.HOURS);
	}

	static void useQueue(Queues.Queue tasks) throws InterruptedException {
		List<Thread> workers = new ArrayList<>();
		for (int w = 0; w < WORKERS; w++)
			workers.add(Queues.start("worker", () -> {
				for (int i; (i = tasks.pop()) != Queues.END;)
					handle(i);
			}));
		for (int i = 0; i < TASKS; i++) {
			produce(i);
			tasks.push(i);
		}
		for (int w = 0; w < WORKERS; w++)
			tasks.push(Queues.END);
		for (Thread worker : workers)
			worker.join();
	}

	public static void main(String[] arguments) throws Exception {
		if (arguments[0].equals("executor") || arguments[0].equals("futures"))
			useExecutor(arguments[0].equals("futures"));
		else
			useQueue(Queues.create(arguments[0]));
	}
}
