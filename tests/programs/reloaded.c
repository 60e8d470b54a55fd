// Built under two names, with the same code.

void NAME(long flops) {
  double sum = 0;
  for (long i = 0; i < flops; ++i) __asm__ volatile("addsd %0, %0" : "+x"(sum));
}
