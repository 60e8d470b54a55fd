// Calls each of 6000 small functions once, and then spends its time in one loop. It has no C
// library, so all of its work is known.

.macro function name
  .type \name, @function
\name:
.endm

// 4 instructions and 26 bytes.
.macro small
  function small_\@
  push %rax
  movw (%rsp), %ax
  pop %rax
  ret
  .size small_\@, . - small_\@
  .subsection 1
  call small_\@
  .subsection 0
.endm

  .text 1
  .globl _start
  function _start

  .text 0
  .rept 6000
  small
  .endr

  function adds_once
  addsd %xmm0, %xmm0
  ret
  .size adds_once, . - adds_once

  function counts_down
  mov $10000000, %ecx
1:
  mov (%rsp), %eax
  dec %ecx
  jnz 1b
  ret
  .size counts_down, . - counts_down

  .text 1
  call adds_once
  call counts_down
  mov $231, %eax  // exit_group
  xor %edi, %edi
  syscall
  .size _start, . - _start

  .section .note.GNU-stack, "", @progbits
