package java.lang;

import java.util.Date;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedSynchronizer.ConditionObject;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock.ReadLock;
import java.util.concurrent.locks.ReentrantReadWriteLock.WriteLock;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import jdk.internal.vm.annotation.Stable;

/**
 * What rewritten classes call (see plan.c). It is in java.lang so that every loader and module can see it. A closed
 * site costs one load and one branch, and nothing in code that is compiled afterwards.
 */
public final class TautHooks {
	// As enum operation in locks.c.
	private static final int MONITOR = 0, LOCK = 1, READ_LOCK = 2, WRITE_LOCK = 3, CONDITION = 4, SEMAPHORE = 5,
		LATCH = 6, JOIN = 7, HAND_OVER = 8, QUEUE = 9;

	// Permits are recorded one by one, and a program may count bytes with them. A call for more has no hook.
	private static final int MAX_PERMITS = 64;

	// A site never reopens, so the compilers may drop a closed one's hook. Its object then no longer escapes.
	@Stable
	private static final byte[] closed = new byte[1 << 16];
	// A virtual thread changes carriers, and what a carrier holds would then be wrong.
	private static final Class<?> VIRTUAL = find("java.lang.VirtualThread");

	static {
		bind();
	}

	private TautHooks() {}

	/** The JVM prints a warning when the JDK's native methods are bound, unless the JDK's own code is the caller. */
	private static native void bind();

	private static Class<?> find(String name) {
		try {
			return Class.forName(name, false, null);
		} catch (ClassNotFoundException e) {
			return null;
		}
	}

	/** The thread is about to take, and may block. If this returns true, end() must follow. */
	private static native boolean begin(int operation, Object object, int site);

	private static native void end(boolean hasTaken);

	/** It has taken without blocking. */
	private static native void take(int operation, Object object, int site);

	private static native void give(int operation, Object object, boolean isForAll, int site);

	@ForceInline
	private static boolean isOpen(int site) {
		return closed[(char) site] == 0 && (VIRTUAL == null || Thread.currentThread().getClass() != VIRTUAL);
	}

	private static int kindOf(Object lock) {
		return lock instanceof ReentrantLock ? LOCK : lock instanceof ReadLock ? READ_LOCK : lock instanceof WriteLock ? WRITE_LOCK : -1;
	}

	@ForceInline
	private static boolean beginLock(Lock lock, int site) {
		return isOpen(site) && kindOf(lock) >= 0 && begin(kindOf(lock), lock, site);
	}

	@ForceInline
	private static boolean beginAwait(Condition condition, int site) {
		return isOpen(site) && condition instanceof ConditionObject && begin(CONDITION, condition, site);
	}

	@ForceInline
	private static boolean beginAcquire(Semaphore semaphore, int site) {
		return isOpen(site) && semaphore != null && begin(SEMAPHORE, semaphore, site);
	}

	private static boolean isFew(int permits) {
		return permits > 0 && permits <= MAX_PERMITS;
	}

	private static void acquired(Semaphore semaphore, int permits, int site) {
		for (int i = 0; isFew(permits) && i < permits && beginAcquire(semaphore, site); i++)
			end(true);
	}

	// These are called beside the program's own instruction.

	@ForceInline
	public static void entered(Object monitor, int site) {
		if (isOpen(site))
			take(MONITOR, monitor, site);
	}

	@ForceInline
	public static void leaving(int site) {
		if (isOpen(site))
			give(MONITOR, null, false, site);
	}

	@ForceInline
	public static void unlocking(Object lock, int site) {
		if (isOpen(site) && kindOf(lock) >= 0)
			give(kindOf(lock), lock, false, site);
	}

	@ForceInline
	public static void signalling(Object condition, int site) {
		if (isOpen(site) && condition != null)
			give(CONDITION, condition, false, site);
	}

	@ForceInline
	public static void signallingAll(Object condition, int site) {
		if (isOpen(site) && condition != null)
			give(CONDITION, condition, true, site);
	}

	public static void releasing(Object semaphore, int site) {
		if (isOpen(site) && semaphore != null)
			give(SEMAPHORE, semaphore, false, site);
	}

	public static void countingDown(Object latch, int site) {
		if (isOpen(site) && latch != null)
			give(LATCH, latch, true, site);
	}

	/** A join that blocks is seen by JVMTI. */
	public static void joining(Object object, int site) {
		if (isOpen(site) && object instanceof Thread thread && !thread.isAlive())
			take(JOIN, thread, site);
	}

	public static void completing(Object future, int site) {
		if (isOpen(site))
			give(HAND_OVER, future, false, site);
	}

	public static void reporting(Object future, int site) {
		if (isOpen(site))
			take(HAND_OVER, future, site);
	}

	public static void madeQueue(Object queue, int site) {
		if (isOpen(site))
			begin(QUEUE, queue, site);
	}

	public static void enqueuing(Object queue, int site) {
		if (isOpen(site))
			give(QUEUE, queue, false, site);
	}

	public static void dequeuing(Object queue, int site) {
		if (isOpen(site))
			take(QUEUE, queue, site);
	}

	// These are called in place of it.

	@Hidden
	@ForceInline
	public static void lock(Lock lock, int site) {
		boolean isWatched = beginLock(lock, site), has = false;
		try {
			lock.lock();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	@ForceInline
	public static void lockInterruptibly(Lock lock, int site) throws InterruptedException {
		boolean isWatched = beginLock(lock, site), has = false;
		try {
			lock.lockInterruptibly();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	@ForceInline
	public static boolean tryLock(Lock lock, int site) {
		boolean has = lock.tryLock();
		if (has && isOpen(site) && kindOf(lock) >= 0)
			take(kindOf(lock), lock, site);
		return has;
	}

	@Hidden
	public static boolean tryLock(Lock lock, long time, TimeUnit unit, int site) throws InterruptedException {
		boolean isWatched = beginLock(lock, site), has = false;
		try {
			return has = lock.tryLock(time, unit);
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void await(Condition condition, int site) throws InterruptedException {
		boolean isWatched = beginAwait(condition, site), has = false;
		try {
			condition.await();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void awaitUninterruptibly(Condition condition, int site) {
		boolean isWatched = beginAwait(condition, site);
		try {
			condition.awaitUninterruptibly();
		} finally {
			if (isWatched)
				end(true);
		}
	}

	@Hidden
	public static long awaitNanos(Condition condition, long nanos, int site) throws InterruptedException {
		boolean isWatched = beginAwait(condition, site);
		long left = 0;
		try {
			return left = condition.awaitNanos(nanos);
		} finally {
			if (isWatched)
				end(left > 0);
		}
	}

	@Hidden
	public static boolean await(Condition condition, long time, TimeUnit unit, int site) throws InterruptedException {
		boolean isWatched = beginAwait(condition, site), has = false;
		try {
			return has = condition.await(time, unit);
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static boolean awaitUntil(Condition condition, Date deadline, int site) throws InterruptedException {
		boolean isWatched = beginAwait(condition, site), has = false;
		try {
			return has = condition.awaitUntil(deadline);
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void wait(Object monitor, int site) throws InterruptedException {
		boolean isWatched = isOpen(site) && monitor != null && begin(MONITOR, monitor, site), has = false;
		try {
			monitor.wait();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void wait(Object monitor, long millis, int site) throws InterruptedException {
		boolean isWatched = isOpen(site) && monitor != null && begin(MONITOR, monitor, site), has = false;
		try {
			monitor.wait(millis);
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void acquire(Semaphore semaphore, int site) throws InterruptedException {
		boolean isWatched = beginAcquire(semaphore, site), has = false;
		try {
			semaphore.acquire();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static void acquireUninterruptibly(Semaphore semaphore, int site) {
		boolean isWatched = beginAcquire(semaphore, site);
		try {
			semaphore.acquireUninterruptibly();
		} finally {
			if (isWatched)
				end(true);
		}
	}

	@Hidden
	public static void acquire(Semaphore semaphore, int permits, int site) throws InterruptedException {
		boolean isWatched = isFew(permits) && beginAcquire(semaphore, site), has = false;
		try {
			semaphore.acquire(permits);
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
		if (isWatched)
			acquired(semaphore, permits - 1, site);
	}

	@Hidden
	public static void acquireUninterruptibly(Semaphore semaphore, int permits, int site) {
		boolean isWatched = isFew(permits) && beginAcquire(semaphore, site);
		try {
			semaphore.acquireUninterruptibly(permits);
		} finally {
			if (isWatched)
				end(true);
		}
		if (isWatched)
			acquired(semaphore, permits - 1, site);
	}

	@Hidden
	public static boolean tryAcquire(Semaphore semaphore, int site) {
		boolean has = semaphore.tryAcquire();
		acquired(semaphore, has ? 1 : 0, site);
		return has;
	}

	@Hidden
	public static boolean tryAcquire(Semaphore semaphore, long time, TimeUnit unit, int site) throws InterruptedException {
		boolean isWatched = beginAcquire(semaphore, site), has = false;
		try {
			return has = semaphore.tryAcquire(time, unit);
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static boolean tryAcquire(Semaphore semaphore, int permits, int site) {
		boolean has = semaphore.tryAcquire(permits);
		acquired(semaphore, has ? permits : 0, site);
		return has;
	}

	@Hidden
	public static boolean tryAcquire(Semaphore semaphore, int permits, long time, TimeUnit unit, int site)
			throws InterruptedException {
		boolean isWatched = isFew(permits) && beginAcquire(semaphore, site), has = false;
		try {
			has = semaphore.tryAcquire(permits, time, unit);
		} finally {
			if (isWatched)
				end(has);
		}
		if (isWatched && has)
			acquired(semaphore, permits - 1, site);
		return has;
	}

	@Hidden
	public static int drainPermits(Semaphore semaphore, int site) {
		int permits = semaphore.drainPermits();
		acquired(semaphore, permits, site);
		return permits;
	}

	@Hidden
	public static void release(Semaphore semaphore, int permits, int site) {
		for (int i = 0; isFew(permits) && i < permits; i++)
			releasing(semaphore, site);
		semaphore.release(permits);
	}

	@Hidden
	public static void await(CountDownLatch latch, int site) throws InterruptedException {
		boolean isWatched = isOpen(site) && latch != null && begin(LATCH, latch, site), has = false;
		try {
			latch.await();
			has = true;
		} finally {
			if (isWatched)
				end(has);
		}
	}

	@Hidden
	public static boolean await(CountDownLatch latch, long time, TimeUnit unit, int site) throws InterruptedException {
		boolean isWatched = isOpen(site) && latch != null && begin(LATCH, latch, site), has = false;
		try {
			return has = latch.await(time, unit);
		} finally {
			if (isWatched)
				end(has);
		}
	}
}
