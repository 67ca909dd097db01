import java.util.Date;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** The less usual ways to take, lend and release. Only the Segment is held for long. */
public class Corners {
	static final Lock spanning = new ReentrantLock();
	static final Object first = new Object(), second = new Object();
	static int commits;

	@SuppressWarnings("serial")
	static final class Segment extends ReentrantLock {
		void hold() throws InterruptedException {
			lock();
			Thread.sleep(150);
			unlock();
		}
	}

	static void untilDate(Lock lock) throws InterruptedException {
		lock.lock();
		lock.newCondition().awaitUntil(new Date(System.currentTimeMillis() + 250));
		lock.unlock();
	}

	static void asWriter(Lock lock) throws InterruptedException {
		lock.lock();
		lock.newCondition().await(250, TimeUnit.MILLISECONDS);
		lock.unlock();
	}

	static void begin() {
		spanning.lock();
	}

	/** Its hooks are switched off before those of begin(). */
	static void commit() {
		synchronized (first) {
			synchronized (second) {
				commits++;
			}
		}
		spanning.unlock();
	}

	public static void main(String[] words) throws InterruptedException {
		untilDate(new ReentrantLock());
		asWriter(new ReentrantReadWriteLock().writeLock());
		new Segment().hold();
		Semaphore permits = new Semaphore(0);
		permits.release(12);
		permits.tryAcquire(2);
		permits.tryAcquire(2, 1, TimeUnit.SECONDS);
		permits.acquire(2);
		permits.acquireUninterruptibly(3);
		System.out.println(permits.tryAcquire() + " " + permits.tryAcquire(1, TimeUnit.SECONDS) + " " + permits.drainPermits());
		for (int i = 0; i < 10_000; i++) {
			begin();
			commit();
		}
		Thread.sleep(250);
	}
}
