import java.util.concurrent.locks.LockSupport;

/** Work that can really be made faster, as in work.h: FASTER=name:50 halves the method `name`. */
final class Work {
	static double scaleOf(String name) {
		String faster = System.getenv("FASTER");
		if (faster == null || !faster.startsWith(name.concat(":")))
			return 1;
		return 1 - Double.parseDouble(faster.substring(name.length() + 1)) / 100;
	}

	static int setting(String name, int otherwise) {
		String value = System.getenv(name);
		return value == null ? otherwise : Integer.parseInt(value);
	}

	/** A repeatable size for item i, between 0.5 and 1.5. */
	static double sizeOf(long i) {
		i = (i + 1) * 0x9e3779b97f4a7c15L;
		i = (i ^ (i >>> 31)) * 0xbf58476d1ce4e5b9L;
		return 0.5 + (double) (i >>> 40) / (1 << 24);
	}

	/** So many microseconds on a core; a gap of 20 or more is time off it. */
	static void spin(double us) {
		long left = (long) (us * 1000);
		for (long last = System.nanoTime(), now; left > 0; last = now) {
			now = System.nanoTime();
			if (now - last < 20_000)
				left -= now - last;
		}
	}

	/** A wait on something outside the program. */
	static void pause(double us) {
		LockSupport.parkNanos((long) (us * 1000));
	}
}
