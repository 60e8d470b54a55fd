// Kernels of known work. Each takes a buffer of 4096 bytes and a number of trips.
.macro begin name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
.endm

.macro end name
  dec %rsi
  jnz 1b
  ret
  .cfi_endproc
  .size \name, .-\name
.endm

.text

begin legacy
1:
  movsd (%rdi), %xmm0
  mulsd 8(%rdi), %xmm0
  addpd 16(%rdi), %xmm0
  sqrtps %xmm1, %xmm1
  cvtsd2ss %xmm0, %xmm2
  ucomisd %xmm0, %xmm0
  fldl (%rdi)
  fadd %st(0), %st(0)
  fstpl 64(%rdi)
  push %rax
  pop %rax
end legacy

begin strings
  mov %rdi, %r8
  mov %rsi, %r9
1:
  lea 1024(%r8), %rdi
  mov %r8, %rsi
  mov $100, %ecx
  rep movsq
  mov %r8, %rdi
  xor %eax, %eax
  mov $500, %ecx
  repne scasb
  movnti %rax, 2048(%r8)
  mov %r9, %rsi
  dec %r9
end strings

begin avx2
  vpcmpeqd %xmm3, %xmm3, %xmm3
  vpxor %xmm4, %xmm4, %xmm4
1:
  vfmadd231pd (%rdi), %ymm0, %ymm0
  vmaskmovpd %ymm0, %ymm3, 64(%rdi)
  vmovdqa %ymm3, %ymm5
  vgatherdps %ymm5, (%rdi, %ymm4, 4), %ymm1
end avx2

begin avx512
  mov $0x107, %eax
  kmovw %eax, %k1
  vpxord %zmm20, %zmm20, %zmm20
1:
  vfmadd231pd (%rdi), %zmm0, %zmm0{%k1}
  vaddps %zmm1, %zmm1, %zmm1{%k1}
  kmovw %k1, %k2
  vscatterqpd %zmm0, 128(%rdi, %zmm20, 8){%k2}
end avx512

// Tiles 0, 1 and 2 have 16 rows of 64 bytes.
begin tiles
  movb $1, (%rdi)
  movl $0x400040, 16(%rdi)
  movw $0x40, 20(%rdi)
  movl $0x101010, 48(%rdi)
  ldtilecfg (%rdi)
  mov $64, %eax
1:
  tileloadd 1024(%rdi, %rax), %tmm1
  tdpbf16ps %tmm2, %tmm1, %tmm0
end tiles

.section .note.GNU-stack, "", @progbits
