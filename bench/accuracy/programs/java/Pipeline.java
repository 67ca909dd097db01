/** Three stages joined by bounded queues. The slowest sets the pace, until another takes over. */
public class Pipeline {
	static final double PARSE = Work.scaleOf("parse"), TRANSFORM = Work.scaleOf("transform"), STORE = Work.scaleOf("store");

	static void parse(double us) {
		Work.spin(us * PARSE);
	}

	static void transform(double us) {
		Work.spin(us * TRANSFORM);
	}

	static void store(double us) {
		Work.pause(us * STORE);
	}

	public static void main(String[] arguments) throws InterruptedException {
		Queues.Queue parsed = Queues.create(arguments[0]), transformed = Queues.create(arguments[0]);
		Thread a = Queues.start("transformer", () -> {
			for (int i; (i = parsed.pop()) != Queues.END;) {
				transform(2000 * Work.sizeOf(7 * i));
				transformed.push(i);
			}
			transformed.push(Queues.END);
		});
		Thread b = Queues.start("storer", () -> {
			for (int i; (i = transformed.pop()) != Queues.END;)
				store(800 * Work.sizeOf(11 * i));
		});
		for (int i = 0, n = 400 * Work.setting("LENGTH", 1); i < n; i++) {
			parse(1400 * Work.sizeOf(i));
			parsed.push(i);
		}
		parsed.push(Queues.END);
		a.join();
		b.join();
	}
}
