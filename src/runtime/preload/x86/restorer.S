// Unwinders know a signal frame by exactly these two instructions, outside any function.
.text
  nop
.globl rafter_return_from_signal
.hidden rafter_return_from_signal
rafter_return_from_signal:
  movq $15, %rax
  syscall

.section .note.GNU-stack, "", @progbits
