// Cycles that only read memory. Each begins at its label, and is never run.

.macro cycle name
  .globl \name
\name:
1:
.endm

  .section .rodata

  cycle polls_a_flag
  mov (%rdi), %eax
  test %eax, %eax
  jz 1b
  ret

  cycle polls_through_a_pointer
  lea 1b(%rip), %rax
  mov (%rax), %rax
  nop
  cmp %esi, 8(%rax)
  je 1b
  ret

  cycle polls_some_bits
  mov %esi, %eax
  and (%rdi), %eax
  jnz 1b
  ret

  cycle polls_until_a_deadline
  cmpq $0, (%rdi)
  jne 2f
  rdtsc
  sub %esi, %eax
  cmp %ecx, %eax
  jb 1b
2:
  ret

  cycle pauses_so_many_times
  cmp %esi, (%rdi)
  jne 2f
  pause
  dec %rcx
  jnz 1b
2:
  ret

  cycle walks_a_list
  mov (%rdi), %rdi
  test %rdi, %rdi
  jnz 1b
  ret

  cycle tries_a_second_table
  mov (%rdi, %rcx, 8), %rax
  cmpq $0, (%rax)
  jne 2f
  cmp $1, %ecx
  mov $1, %ecx
  jne 1b
2:
  ret

  cycle tries_up_to_the_last_table
  cmpq $0, (%rsi)
  jne 2f
  cmp 16(%rdi), %rsi
  mov %rdx, %rsi
  jne 1b
2:
  ret

  cycle reads_under_a_sequence_lock
  mov (%rdi), %edx
  mov 8(%rdi), %rax
  mov (%rdi), %ecx
  cmp %edx, %ecx
  jne 1b
  ret

  .zero 64

  .section .note.GNU-stack, "", @progbits
