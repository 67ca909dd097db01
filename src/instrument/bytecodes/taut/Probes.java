package taut;

import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.*;
import taut.Runs.Allocation;
import taut.Runs.Run;

/**
 * Puts the calls of TautCounts into one method. It adds one local, and no branch or handler: every call says afresh
 * where the thread is, so an exception needs nobody to tidy up after it.
 */
final class Probes {
    static final int CALLS = 16, CONTEXT_BYTES = 64;
    private static final int EXTRA_STACK = 6;
    private static final String NEWARRAY_TYPES = "ZCFDBSIJ";

    private final MethodNode method;
    private final InsnList code;
    private final int local;
    private final Runs runs;
    private final HashMap<Object, Object> movedLabels = new HashMap<>();

    Probes(String owner, MethodNode method) {
        this.method = method;
        code = method.instructions;
        local = method.maxLocals;
        runs = new Runs(owner, method);
    }

    /** For a method that the JIT may replace: so that the counts do not depend on whether it has. */
    void mute() {
        if (!runs.hasCalls)
            return;
        for (Run run : runs.all)
            if (Runs.isReturn(run.last().getOpcode()))
                code.insertBefore(run.last(), list(new VarInsnNode(LLOAD, local), helper("unmute", "(J)V")));
        code.insert(list(helper("mute", "()J"), new VarInsnNode(LSTORE, local)));
        declareLocal();
    }

    void count(String name, String file) {
        int end = CONTEXT_BYTES;
        for (Run run : runs.all) {
            boolean isEntry = run == runs.all.get(0) && !run.isJumpedTo;
            run.counter = isEntry ? CALLS : end;
            end += isEntry ? 0 : hasCallees(run) ? 16 : 8;
        }
        Entry entry = describeRuns(name, file).number(runs.allocations.size());
        int firstArray = end;
        for (Allocation allocation : runs.allocations) {
            boolean isArray = allocation.instruction().getOpcode() != NEW;
            entry.number(isArray ? end : allocation.run().counter).number(allocation.line()).number(isArray ? 1 : 0);
            entry.text(type(allocation.instruction()).getClassName());
            end += isArray ? 16 : 0;
        }
        int id = entry.add(Entry.METHOD, end);
        if (id == 0)
            return;
        Snapshot.describe(id, name, runs);
        method.maxStack += EXTRA_STACK;
        if (end == CONTEXT_BYTES && !runs.hasCalls && !runs.mayInitialise) {
            code.insert(list(new LdcInsnNode(id), helper("visit", "(I)V")));
            return;
        }
        for (Run run : runs.all)
            probe(run);
        probeArrays(firstArray);
        code.insert(list(new LdcInsnNode(id), helper("enter", "(I)J"), new VarInsnNode(LSTORE, local)));
        declareLocal();
    }

    private Entry describeRuns(String name, String file) {
        Entry entry = new Entry().text(name).text(file).number(runs.firstLine).number(runs.all.size());
        for (Run run : runs.all) {
            entry.number(run.counter).number(run.line).number(run.beginsBlock ? 1 : 0).number(run.instructions.size());
            for (AbstractInsnNode instruction : run.instructions)
                entry.octet(Runs.opcode(instruction));
            int last = run.last().getOpcode();
            entry.text(last == INVOKEVIRTUAL || last == INVOKEINTERFACE ? ((MethodInsnNode) run.last()).name : "");
        }
        return entry;
    }

    /** A handler must take the thread back from wherever the exception was thrown. */
    private static boolean hasCallees(Run run) {
        return run.beginsHandler || Runs.isCall(run.last().getOpcode());
    }

    /**
     * The JIT refuses a method in which a call could leave a monitor held, so the probe comes after any exits at the
     * start of the run.
     */
    private static AbstractInsnNode place(Run run) {
        for (AbstractInsnNode instruction : run.instructions) {
            int opcode = instruction.getOpcode();
            if (!(instruction instanceof VarInsnNode && opcode != RET) && opcode != MONITOREXIT)
                return instruction;
        }
        return null;
    }

    private void probe(Run run) {
        boolean returns = Runs.isReturn(run.last().getOpcode());
        if (run.counter != CALLS) {
            AbstractInsnNode place = place(run);
            boolean leaves = returns && place == run.last();
            InsnList probe = list(new VarInsnNode(LLOAD, local), constant(run.counter),
                helper(leaves ? "countAndLeave" : hasCallees(run) ? "call" : "count", "(JI)V"));
            if (place == null)
                code.insert(run.last(), probe);
            else
                insertBefore(place, probe);
            returns &= !leaves;
        }
        if (returns)
            code.insertBefore(run.last(), list(new VarInsnNode(LLOAD, local), helper("leave", "(J)V")));
    }

    /** Stack maps know an unfinished object by the label of its `new`, which must stay with that. */
    private void insertBefore(AbstractInsnNode place, InsnList probe) {
        if (place.getOpcode() == NEW) {
            LabelNode moved = new LabelNode();
            for (AbstractInsnNode node = place.getPrevious(); node != null && node.getOpcode() < 0; node = node.getPrevious())
                if (node instanceof LabelNode label)
                    movedLabels.put(label, moved);
            probe.add(moved);
        }
        code.insertBefore(place, probe);
    }

    private void probeArrays(int counter) {
        for (Allocation allocation : runs.allocations) {
            AbstractInsnNode instruction = allocation.instruction();
            if (instruction.getOpcode() == NEW)
                continue;
            int dimensions = instruction instanceof MultiANewArrayInsnNode multi ? multi.dims : 1;
            code.insert(instruction, list(new InsnNode(DUP),
                dimensions > 1 ? constant(dimensions) : new InsnNode(ARRAYLENGTH),
                constant(valueBytes(type(instruction).getDescriptor().charAt(dimensions))),
                new VarInsnNode(LLOAD, local), constant(counter),
                dimensions > 1 ? helper("arrays", "(Ljava/lang/Object;IIJI)V") : helper("array", "(IIJI)V")));
            counter += 16;
        }
    }

    private void declareLocal() {
        method.maxLocals += 2;
        method.maxStack += 2;
        for (AbstractInsnNode node = code.getFirst(); node != null; node = node.getNext()) {
            if (!(node instanceof FrameNode frame))
                continue;
            ArrayList<Object> locals = relabelled(frame.local);
            int slots = 0;
            for (Object type : locals)
                slots += type == LONG || type == DOUBLE ? 2 : 1;
            for (; slots < local; slots++)
                locals.add(TOP);
            locals.add(LONG);
            frame.local = locals;
            frame.stack = relabelled(frame.stack);
        }
    }

    private ArrayList<Object> relabelled(List<Object> types) {
        ArrayList<Object> result = new ArrayList<>();
        for (Object type : types)
            result.add(type instanceof LabelNode ? movedLabels.getOrDefault(type, type) : type);
        return result;
    }

    private static Type type(AbstractInsnNode allocation) {
        if (allocation instanceof MultiANewArrayInsnNode multi)
            return Type.getType(multi.desc);
        if (allocation instanceof IntInsnNode primitive)
            return Type.getType("[" + NEWARRAY_TYPES.charAt(primitive.operand - T_BOOLEAN));
        Type named = Type.getObjectType(((TypeInsnNode) allocation).desc);
        return allocation.getOpcode() == NEW ? named : Type.getType("[" + named.getDescriptor());
    }

    /** With compressed references, whatever this JVM uses. */
    static int valueBytes(char descriptor) {
        return switch (descriptor) {
            case 'Z', 'B' -> 1;
            case 'C', 'S' -> 2;
            case 'J', 'D' -> 8;
            default -> 4;
        };
    }

    private static AbstractInsnNode constant(int value) {
        return value <= Short.MAX_VALUE ? new IntInsnNode(value <= Byte.MAX_VALUE ? BIPUSH : SIPUSH, value)
                                        : new LdcInsnNode(value);
    }

    private static AbstractInsnNode helper(String name, String descriptor) {
        return new MethodInsnNode(INVOKESTATIC, "java/lang/TautCounts", name, descriptor, false);
    }

    private static InsnList list(AbstractInsnNode... instructions) {
        InsnList list = new InsnList();
        for (AbstractInsnNode instruction : instructions)
            list.add(instruction);
        return list;
    }
}
