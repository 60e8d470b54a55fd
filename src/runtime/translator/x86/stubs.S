// The crossings between translated code and the runtime. core/stubs.h describes each.
#include "runtime/translator/core/layout.h"

.macro entry name
  .globl \name
  .hidden \name
\name:
.endm

.macro each_register operation
  .set slot, 8
  .irp name, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \operation \name, slot
    .set slot, slot + 8
  .endr
.endm

.macro save name, slot
  mov %\name, \slot(%rax)
.endm

.macro restore name, slot
  .ifnc \name, rsp
    mov \slot(%rax), %\name
  .endif
.endm

.macro save_general_registers
  mov %rax, %gs:GS_RAX
  mov %gs:GS_THREAD, %rax
  each_register save
  mov %gs:GS_RAX, %rcx
  mov %rcx, (%rax)
  mov %rax, %rbx
  mov THREAD_STACK(%rbx), %rsp
  pushfq
  popq THREAD_FLAGS(%rbx)
  testl $DIRECTION_AND_ALIGNMENT_FLAGS, THREAD_FLAGS(%rbx)
  jz 3f
  pushq $0
  popfq
3:
.endm

.text

entry rafter_enter_called
  save_general_registers
  mov %rbx, %rdi
  call rafter_dispatch_marker
  mov %rax, %gs:GS_RESUME
  mov %rbx, %rax
  each_register restore
  pushq THREAD_FLAGS(%rax)
  jmp 2f

entry rafter_call_miss
  movl $EXIT_CALL_MISS, %gs:GS_EXIT
  jmp rafter_enter
entry rafter_jump_miss
  movl $EXIT_JUMP_MISS, %gs:GS_EXIT
entry rafter_enter
  save_general_registers
  mov THREAD_VECTORS(%rbx), %rcx
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xsave64 (%rcx)
  testb $4, 512(%rcx)  // whether upper halves are in use, which would slow SSE code down
  jz 1f
  vzeroupper
1:
  ldmxcsr default_mxcsr(%rip)
  mov %rbx, %rdi
  call rafter_dispatch
  mov %rax, %rdi
entry rafter_resume
  mov %rdi, %gs:GS_RESUME
  mov %gs:GS_THREAD, %rbx
  mov THREAD_VECTORS(%rbx), %rcx
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xrstor64 (%rcx)
  mov %rbx, %rax
  each_register restore
  pushq THREAD_FLAGS(%rax)
entry rafter_resume_tail
  cmpw $0, THREAD_DEFERRED(%rax)
  je 1f
  orl $TRAP_FLAG, (%rsp)
1:
  popfq
  mov 32(%rax), %rsp
  mov (%rax), %rax
  jmp *%gs:GS_RESUME
2:  // popfq is slow, and no function expects anything of the status flags
  cmpw $0, THREAD_DEFERRED(%rax)
  jne rafter_resume_tail
  mov 32(%rax), %rsp
  mov (%rax), %rax
  jmp *%gs:GS_RESUME
entry rafter_resume_end

entry rafter_leave
  mov %rsi, 8(%rdi)  // to rcx, which a system call overwrites
  mov THREAD_VECTORS(%rdi), %rcx
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xrstor64 (%rcx)
  mov %rdi, %rax
  each_register restore
  pushq THREAD_FLAGS(%rax)
  popfq
  mov 32(%rax), %rsp
  mov (%rax), %rax
  jmp *%rcx

entry rafter_native_call
  pushfq
  push %rbp
  mov %rsp, %rbp
  .irp name, r9, r8, r10, rdx, rsi, rdi, rax
    push %\name
  .endr
  cld
  mov %rsp, %rdi
  sub $SAVED_VECTOR_BYTES, %rsp
  and $-64, %rsp
  .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512 + 8 * \word(%rsp)
  .endr
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xsave64 (%rsp)
  call rafter_on_native_call
  movzbl %al, %ecx
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xrstor64 (%rsp)
  lea -56(%rbp), %rsp
  .irp name, rax, rdi, rsi, rdx, r10, r8, r9, rbp
    pop %\name
  .endr
  popfq
  ret

entry rafter_system_call
  mov %rdi, %rax
  mov 8(%rsi), %r11
  mov (%rsi), %rdi
  mov 16(%rsi), %rdx
  mov 24(%rsi), %r10
  mov 32(%rsi), %r8
  mov 40(%rsi), %r9
  mov %r11, %rsi
entry rafter_system_call_check
  mov %gs:GS_THREAD, %rcx
  cmpb $0, THREAD_DEFERRED(%rcx)
  jne rafter_system_call_skipped
  syscall
entry rafter_system_call_made
  ret
entry rafter_system_call_skipped
  mov $SYSTEM_CALL_NOT_MADE, %rax
  ret

entry rafter_gate
  mov %rsp, %rdi
  sub $SAVED_VECTOR_BYTES, %rsp
  mov $SAVED_VECTOR_STATE, %eax
  xor %edx, %edx
  xsave64 (%rsp)
  pushq $0
  popfq
  ldmxcsr default_mxcsr(%rip)
  mov %rsp, %rsi
  call rafter_on_gate

entry rafter_unmap_and_exit
  mov %rdi, %rbx
  mov %rsi, %rbp
1:
  mov (%rbx), %rdi
  mov 8(%rbx), %rsi
  add $16, %rbx
  mov $11, %eax
  syscall
  dec %rbp
  jnz 1b
  xor %edi, %edi
  mov $60, %eax
  syscall
entry rafter_unmap_and_exit_end

entry rafter_clone
  push %rbx
  mov %rdx, %rbx
  mov %rdi, %rax
  mov (%rsi), %rdi
  mov 16(%rsi), %rdx
  mov 24(%rsi), %r10
  mov 32(%rsi), %r8
  mov 8(%rsi), %rsi
  syscall
  test %rax, %rax
  jz 1f
  pop %rbx
  ret
1:
  mov %rbx, %rdi
  call rafter_start_thread

entry rafter_exit_thread
  movb $0, (%rsi)
  mov $60, %eax
  syscall

entry rafter_return_through
  mov %rdi, %rsp
entry rafter_return_from_signal
  movq $15, %rax
  syscall

.section .rodata
.balign 4
default_mxcsr:
  .long 0x1f80

.section .note.GNU-stack, "", @progbits
