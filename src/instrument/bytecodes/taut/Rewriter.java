package taut;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/**
 * What the agent calls for each class. It runs while classes are being loaded, so it must need none that is not loaded
 * yet: no lambdas, and nothing on a rare path that rehearse() has not seen.
 */
final class Rewriter {
    // HotSpot knows these by name, but runs their code as it is. The agent's options see to strings and boxes.
    private static final Set<String> NOT_REPLACED = Set.of("java/lang/reflect/Method", "java/lang/StringBuilder",
        "java/lang/StringBuffer", "java/lang/String", "java/util/stream/Streams$RangeIntSpliterator",
        "jdk/internal/vm/Continuation", "java/util/DualPivotQuicksort");

    private Rewriter() {}

    /** Returns the class file of TautCounts. */
    static byte[] rehearse() throws IOException, ClassNotFoundException {
        for (String name : new String[] {"MethodTooLargeException", "ClassTooLargeException", "ConstantDynamic",
                 "TypePath", "Handle", "RecordComponentWriter", "tree.TypeAnnotationNode", "tree.ParameterNode",
                 "tree.LocalVariableAnnotationNode", "tree.RecordComponentNode", "tree.MultiANewArrayInsnNode"})
            Class.forName("org.objectweb.asm." + name);
        reason(new IllegalArgumentException(new ArrayIndexOutOfBoundsException(0)));
        try (InputStream file = Rewriter.class.getResourceAsStream("TautCounts.bin")) {
            return file.readAllBytes();
        }
    }

    /** Returns null to leave the class as it is. */
    static byte[] rewrite(ClassLoader loader, String name, byte[] file) {
        if (loader instanceof Callback.Loader)
            return null;
        Set<String> tooLarge = new HashSet<>();
        for (;;) {
            try {
                return rewrite(file, tooLarge, loader == null);
            } catch (MethodTooLargeException e) {
                if (!tooLarge.add(e.getMethodName() + e.getDescriptor()))
                    return null;
                Entry.uncounted(dotted(e.getClassName()) + "." + e.getMethodName(),
                    "with counters the method would pass the JVM's limit of 64 KB");
            } catch (RuntimeException e) {
                Entry.uncounted(dotted(name), reason(e));
                return null;
            }
        }
    }

    private static String reason(RuntimeException e) {
        String message = String.valueOf(e.getMessage());
        if (message.startsWith("Unsupported class file major version "))
            return "class files of version " + message.substring(message.lastIndexOf(' ') + 1)
                + " are too new for the installed ASM; build taut with a newer one (-DTAUT_ASM_FOLDER=...)";
        return e instanceof ClassTooLargeException ? "with counters the class would have too many constants"
                                                   : "ASM cannot read the class file (" + e.getClass().getName() + ")";
    }

    private static byte[] rewrite(byte[] file, Set<String> tooLarge, boolean isJdk) {
        ClassReader reader = new ClassReader(file);
        ClassNode node = new ClassNode();
        reader.accept(node, ClassReader.EXPAND_FRAMES);
        String name = dotted(node.name);
        String source = node.sourceFile == null
            ? "" : node.name.substring(0, node.name.lastIndexOf('/') + 1) + node.sourceFile;
        describe(name, node);
        Set<String> names = new HashSet<>(), overloaded = new HashSet<>();
        for (MethodNode method : node.methods)
            if (!names.add(simpleName(method)))
                overloaded.add(simpleName(method));
        for (MethodNode method : node.methods) {
            if (isUntouchable(method) || !tooLarge.isEmpty() && tooLarge.contains(method.name + method.desc))
                continue;
            if (isJdk && mayBeReplaced(node, method))
                new Probes(node.name, method).mute();
            else
                new Probes(node.name, method).count(name + "." + distinctName(method, overloaded), source);
        }
        ClassWriter writer = new ClassWriter(reader, 0);
        node.accept(writer);
        return writer.toByteArray();
    }

    private static String simpleName(MethodNode method) {
        return (method.access & Opcodes.ACC_BRIDGE) == 0 ? method.name : method.name + "$bridge";
    }

    /** Under one name, a call from one overload to another would be taken for recursion. */
    private static String distinctName(MethodNode method, Set<String> overloaded) {
        String name = simpleName(method);
        if (!overloaded.contains(name))
            return name;
        StringBuilder text = new StringBuilder(name).append('(');
        Type[] parameters = Type.getArgumentTypes(method.desc);
        for (int i = 0; i < parameters.length; i++) {
            String type = parameters[i].getClassName();
            text.append(i == 0 ? "" : ", ").append(type.startsWith("java.lang.") ? type.substring("java.lang.".length()) : type);
        }
        return text.append(')').toString();
    }

    private static void describe(String name, ClassNode node) {
        int bytes = 0;
        for (FieldNode field : node.fields)
            bytes += (field.access & Opcodes.ACC_STATIC) == 0 ? Probes.valueBytes(field.desc.charAt(0)) : 0;
        new Entry().text(name).text(node.superName == null ? "" : dotted(node.superName)).number(bytes)
            .add(Entry.CLASS, 0);
    }

    /** The JVM skips an empty finalizer, and would queue every instance for one that counts. */
    private static boolean isUntouchable(MethodNode method) {
        return method.instructions.size() == 0
            || method.name.equals("finalize") && new Runs("", method).all.get(0).instructions.get(0).getOpcode() == Opcodes.RETURN
            || has(method, "Ljdk/internal/vm/annotation/ChangesCurrentThread;")
            || has(method, "Ljdk/internal/vm/annotation/JvmtiMountTransition;");
    }

    private static boolean mayBeReplaced(ClassNode owner, MethodNode method) {
        return has(method, "Ljdk/internal/vm/annotation/IntrinsicCandidate;") && !NOT_REPLACED.contains(owner.name)
            && !method.name.equals("valueOf");
    }

    private static boolean has(MethodNode method, String annotation) {
        if (method.visibleAnnotations != null)
            for (AnnotationNode each : method.visibleAnnotations)
                if (each.desc.equals(annotation))
                    return true;
        return false;
    }

    private static String dotted(String name) {
        return name.replace('/', '.');
    }
}
