// A callback for exact profiles: prints the methods that ran the most bytecodes since the last snapshot.
//
//   javac -cp build/lib/taut/taut-bytecodes.jar -d /tmp/callback examples/BusiestMethods.java
//   taut record --bytecodes --callback /tmp/callback/BusiestMethods.class --callback-every 2s -- java -jar app.jar
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import taut.Snapshot;

public class BusiestMethods implements Consumer<Snapshot> {
    private Map<String, Long> before = Map.of();

    @Override
    public void accept(Snapshot snapshot) {
        Map<String, Long> totals = new HashMap<>();
        for (Snapshot.Context context : snapshot.contexts())
            totals.merge(context.method(), context.bytecodes(), Long::sum);
        Map<String, Long> recent = new HashMap<>(totals);
        before.forEach((method, count) -> recent.merge(method, -count, Long::sum));
        before = totals;

        System.err.println(snapshot.isLast() ? "Bytecodes, in the last stretch:" : "Bytecodes, lately:");
        recent.entrySet().stream()
            .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
            .limit(5)
            .forEach(entry -> System.err.printf("%,15d  %s%n", entry.getValue(), entry.getKey()));
    }
}
