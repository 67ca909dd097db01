package taut;

import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.tree.*;

/**
 * Cuts a method into runs: instructions that are all executed if the first is. A basic block is cut after each call,
 * which may never return, and after each instruction whose own exception the method is ready to catch.
 */
final class Runs {
    static final class Run {
        final ArrayList<AbstractInsnNode> instructions = new ArrayList<>();
        boolean beginsBlock, beginsHandler, isJumpedTo;
        int line;    // Of its last instruction.
        int counter; // Its offset in a context.

        AbstractInsnNode last() {
            return instructions.get(instructions.size() - 1);
        }
    }

    record Allocation(AbstractInsnNode instruction, Run run, int line) {}

    private static final int TARGET = 1, HANDLER = 2, GUARDED = 4;
    private static final int ILOAD_0 = 26, ISTORE_0 = 59, LDC2_W = 20;
    private static final Set<String> IMPLICIT = Set.of("java/lang/Throwable", "java/lang/Exception",
        "java/lang/RuntimeException", "java/lang/NullPointerException", "java/lang/ArithmeticException",
        "java/lang/IndexOutOfBoundsException", "java/lang/ArrayIndexOutOfBoundsException",
        "java/lang/ClassCastException", "java/lang/ArrayStoreException", "java/lang/NegativeArraySizeException",
        "java/lang/Error", "java/lang/OutOfMemoryError");

    final ArrayList<Run> all = new ArrayList<>();
    final ArrayList<Allocation> allocations = new ArrayList<>();
    int firstLine;
    boolean hasCalls;
    boolean mayInitialise; // Another class, whose initialiser then runs beneath it.

    Runs(String owner, MethodNode method) {
        AbstractInsnNode[] code = method.instructions.toArray();
        byte[] marks = mark(method, code);
        Run run = null;
        boolean endedBlock = true;
        int line = 0, pending = 0;
        for (int i = 0; i < code.length; i++) {
            AbstractInsnNode instruction = code[i];
            int opcode = instruction.getOpcode();
            pending |= marks[i] & (TARGET | HANDLER);
            if (instruction instanceof LineNumberNode number) {
                line = number.line;
                firstLine = firstLine == 0 ? line : firstLine;
            }
            if (opcode < 0)
                continue;
            if (run == null || pending != 0) {
                all.add(run = new Run());
                run.beginsBlock = endedBlock || pending != 0;
                run.beginsHandler = (pending & HANDLER) != 0;
                run.isJumpedTo = pending != 0;
                pending = 0;
            }
            run.instructions.add(instruction);
            run.line = line;
            if (opcode == NEW || opcode == NEWARRAY || opcode == ANEWARRAY || opcode == MULTIANEWARRAY)
                allocations.add(new Allocation(instruction, run, line));
            hasCalls |= isCall(opcode);
            mayInitialise |= opcode == NEW || instruction instanceof FieldInsnNode field
                && (opcode == GETSTATIC || opcode == PUTSTATIC) && !field.owner.equals(owner);
            endedBlock = opcode >= IFEQ && opcode <= RETURN || opcode == ATHROW || opcode == IFNULL
                || opcode == IFNONNULL;
            if (endedBlock || isCall(opcode) || (marks[i] & GUARDED) != 0 && mayThrow(opcode))
                run = null;
        }
    }

    private static byte[] mark(MethodNode method, AbstractInsnNode[] code) {
        InsnList list = method.instructions;
        byte[] marks = new byte[code.length];
        for (AbstractInsnNode instruction : code) {
            if (instruction instanceof JumpInsnNode jump)
                marks[list.indexOf(jump.label)] |= TARGET;
            else if (instruction instanceof TableSwitchInsnNode table)
                markCases(marks, list, table.dflt, table.labels);
            else if (instruction instanceof LookupSwitchInsnNode lookup)
                markCases(marks, list, lookup.dflt, lookup.labels);
        }
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            marks[list.indexOf(block.handler)] |= HANDLER;
            if (block.type != null && IMPLICIT.contains(block.type))
                for (int i = list.indexOf(block.start), end = list.indexOf(block.end); i < end; i++)
                    marks[i] |= GUARDED;
        }
        return marks;
    }

    private static void markCases(byte[] marks, InsnList list, LabelNode otherwise, List<LabelNode> cases) {
        marks[list.indexOf(otherwise)] |= TARGET;
        for (LabelNode label : cases)
            marks[list.indexOf(label)] |= TARGET;
    }

    static boolean isCall(int opcode) {
        return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
    }

    static boolean isReturn(int opcode) {
        return opcode >= IRETURN && opcode <= RETURN;
    }

    private static boolean mayThrow(int opcode) {
        return switch (opcode) {
            case IDIV, LDIV, IREM, LREM, GETFIELD, PUTFIELD, NEWARRAY, ANEWARRAY, MULTIANEWARRAY, ARRAYLENGTH,
                CHECKCAST -> true;
            default -> opcode >= IALOAD && opcode <= SALOAD || opcode >= IASTORE && opcode <= SASTORE;
        };
    }

    /** ASM hides the short forms, which every compiler uses where it can. */
    static int opcode(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        if (instruction instanceof VarInsnNode access && access.var < 4 && opcode != RET)
            return (opcode < ISTORE ? ILOAD_0 + 4 * (opcode - ILOAD) : ISTORE_0 + 4 * (opcode - ISTORE)) + access.var;
        if (instruction instanceof LdcInsnNode load && (load.cst instanceof Long || load.cst instanceof Double
                || load.cst instanceof ConstantDynamic constant && constant.getSize() == 2))
            return LDC2_W;
        return opcode;
    }
}
