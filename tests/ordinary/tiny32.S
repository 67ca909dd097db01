/* A dynamic 32-bit program that only exits. Its loader would complain of a 64-bit preload. */
	.globl _start
_start:	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
	.section .note.GNU-stack, ""
